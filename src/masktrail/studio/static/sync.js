// Keeping the page in step with the run and its job.

import { Offline, call } from "./api.js";
import { byId, toast } from "./dom.js";
import { goTo, refresh } from "./player.js";
import { busy, state, update } from "./state.js";

let reported;

export async function sync() {
  const { ids, tracks, ...changes } = await call(`state?since=${state.revision}`);
  if (changes.revision < state.revision) return;
  if (ids) {
    const changed = new Map(tracks.map((track) => [track.id, track]));
    changes.tracks = new Map(ids.map((id) => [id, changed.get(id) ?? state.tracks.get(id)]));
    changes.selected = state.selected.filter((id) => changes.tracks.has(id));
  }
  update(changes);
  const { job } = state;
  reported ??= job && !job.running ? job.number : 0;
  const latest = state.watching ? job?.watch.frame : null;
  if (job && !job.running && job.number > reported) finish(job);
  if (latest != null && latest !== state.wanted) await goTo(latest);
  else if (state.frame && state.frame.revision < state.revision) await refresh();
}

function finish(job) {
  reported = job.number;
  update({ watching: false });
  if (job.kind === "export" && byId("export-dialog").open) return;
  if (job.error) toast(job.error, "error");
  else if (job.notes.length) toast(job.notes.join("; "));
}

// Quickly while a job runs. Otherwise only to notice another tab's edits, or that the server has gone.
export async function keepInSync() {
  const offline = byId("offline-dialog");
  for (let turn = 1; ; turn++) {
    await new Promise((resolve) => setTimeout(resolve, 200));
    if (!busy() && turn % 5) continue;
    try {
      await sync();
      offline.close();
    } catch (error) {
      if (error instanceof Offline) offline.showModal();
      else toast(error.message, "error");
    }
  }
}
