// The line under the stage: how the job is getting on, or else what to do next.

import { byId, counted, element, setText } from "./dom.js";
import { onlySelected } from "./selection.js";
import { busy, instanceOf, onChange, state, titleOf } from "./state.js";

const STARTING = {
  follow: "Starting to follow",
  carry: "Correcting",
  detect: "Loading the detector",
  export: "Exporting",
};

export function progressText({ kind, watch: { stage, done, total, stopped } }) {
  if (stopped) return "Stopping…";
  if (stage === "starting") return `${STARTING[kind]}…`;
  return `${stage[0].toUpperCase()}${stage.slice(1)}: ${total ? `${done} of ${total} frames` : counted(done, "frame")}.`;
}

// A lead, and advice in which keys stand between braces.
function hint() {
  const [id, { tool, run }] = [onlySelected(), state];
  if (busy())
    return [progressText(state.job), state.job.kind === "follow" ? "A click on a mistake stops it." : ""];
  if (state.sent.length && !state.modelReady)
    return ["Loading the model…", "The first time, it is downloaded and converted."];
  if (state.corrected.length)
    return [
      `Corrected ${state.corrected.map(titleOf).join(", ")}.`,
      "The frames around are redone when you move on.",
    ];
  if (tool === "region")
    return [
      "Drag a region in which every object is labelled.",
      "Training takes the rest of it for background. {Shift+C} clears.",
    ];
  if (tool === "pan") return ["Drag to pan.", "The wheel zooms, and {0} shows the whole frame."];
  if (tool === "erase")
    return [
      id ? `Erasing from ${titleOf(id)}.` : "Select an object to erase from.",
      "{[} and {]} change the width.",
    ];
  if (tool === "brush")
    return [
      id ? `Painting ${titleOf(id)}.` : "Start on a mask, or elsewhere for a new object.",
      "The right button erases. {[} and {]} change the width.",
    ];
  if (state.selected.length > 1)
    return [
      `${state.selected.length} objects.`,
      "{F} follows them, {M} merges them, {L} changes their class.",
    ];
  if (id && !instanceOf(id))
    return [`${titleOf(id)} is not in this frame.`, "Click it if you see it, or press {N} for a new object."];
  if (id)
    return [
      "Click to add, right-click to take away.",
      `${run.stills ? "" : "{F} follows it. "}{N} starts a new object.`,
    ];
  if (state.adding || !state.frame.instances.length)
    return ["Click an object, or drag a box around it.", "The wheel zooms. {?} lists all keys."];
  return [
    "Click a mask to select it, or anything else for a new object.",
    run.stills ? "" : "{D} goes to the next doubtful frame.",
  ];
}

function showStatus() {
  const [lead, advice] = hint();
  const parts = advice.split(/[{}]/).map((part, place) => (place % 2 ? element("kbd", {}, part) : part));
  byId("hint").replaceChildren(element("b", {}, lead), " ", ...parts);
  const [progress, watch] = [byId("progress"), state.job?.watch];
  byId("stop").hidden = !busy();
  progress.hidden = !(busy() && watch.total);
  if (!progress.hidden) progress.value = watch.done / watch.total;
  byId("carry").hidden = busy() || !state.corrected.length;
  setText(byId("saved"), state.saving ? "Saving…" : "Saved");
}

onChange(showStatus);
