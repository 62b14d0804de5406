// The dialog that exports the run, and shows the command that trains on it.

import { call } from "./api.js";
import { byId, counted, element, setText } from "./dom.js";
import { carry, startJob } from "./edits.js";
import { busy, onChange, state } from "./state.js";
import { progressText } from "./status.js";

const dialog = byId("export-dialog");
let earlierJob;
let listed;

export function openExport() {
  if (!byId("format").length) byId("format").append(...state.run.formats.map((name) => new Option(name)));
  if (state.corrected.length && !busy()) carry();
  [earlierJob, listed] = [busy() ? null : state.job?.number, null];
  setText(byId("training"), state.run.training);
  setText(byId("copy"), "Copy");
  dialog.showModal();
  showExport();
}

function trainingNotes() {
  if (state.unchecked)
    return "No frame is marked, so training takes every frame of this run as completely labelled. Once you mark some, it trusts only those.";
  const frames = (share) =>
    state.completeness.reduce((sum, [start, stop, value]) => sum + (value === share) * (stop - start), 0);
  if (!frames(1) && !frames(0.5))
    return "No frame is marked complete, so the model would see little real background and raise false alarms. Label every object in a few frames, and mark those.";
  return `Marked complete: ${counted(frames(1), "frame")}, and regions of ${frames(0.5)} more. Elsewhere, nothing unlabelled is taken for background.`;
}

async function listExports() {
  const row = ({ format, name, outdated }) =>
    element(
      "li",
      {},
      element("a", { href: `api/exports/${format}`, download: "" }, `Download ${name}`),
      element(
        "span",
        { className: outdated ? "outdated" : "" },
        outdated ? "Made before the last edit" : "Up to date",
      ),
    );
  byId("exports").replaceChildren(...(await call("exports")).map(row));
}

function showExport() {
  if (!dialog.open) return;
  const job = state.job?.number === earlierJob ? null : state.job;
  const notes = byId("export-notes");
  const said = (job?.error ? [job.error] : (job?.notes ?? [])).map(
    (note) => note[0].toUpperCase() + note.slice(1),
  );
  setText(notes, busy() ? progressText(state.job) : said.join("\n"));
  notes.className = job?.error ? "error" : "";
  byId("export-now").disabled = busy() || state.saving > 0;
  byId("export-stop").hidden = !busy();
  setText(byId("training-notes"), trainingNotes());
  const moment = `${state.revision} ${job?.number}`;
  if (busy() || listed === moment) return;
  listed = moment;
  listExports();
}

byId("export-now").onclick = () => startJob("export", () => ({ format: byId("format").value }));
byId("copy").onclick = async () => {
  // Without HTTPS, only a page on localhost has the clipboard.
  getSelection().selectAllChildren(byId("training"));
  await navigator.clipboard?.writeText(state.run.training);
  setText(byId("copy"), navigator.clipboard ? "Copied" : "Press Ctrl+C");
};
onChange(showExport);
