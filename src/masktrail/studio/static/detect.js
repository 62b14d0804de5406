// The dialog that starts detection.

import { byId } from "./dom.js";
import { startJob } from "./edits.js";
import { state } from "./state.js";

const dialog = byId("detect-dialog");

export function openDetect() {
  const [{ index }, { range, run }] = [state.frame, state];
  const choice = (title, start, stop) => new Option(title, JSON.stringify({ start, stop }));
  if (!byId("detector").length)
    byId("detector").append(...run.detectors.map((name) => new Option(name, name)));
  byId("detect-frames").replaceChildren(
    ...(range ? [choice(`The range, ${range.join(" to ")}`, range[0], range[1] + 1)] : []),
    ...(index ? [choice(`From frame ${index} on`, index)] : []),
    choice("All", 0),
    choice(`Only frame ${index}`, index, index + 1),
  );
  dialog.showModal();
}

dialog.querySelector("form").onsubmit = () => {
  startJob("detect", () => ({
    frames: JSON.parse(byId("detect-frames").value),
    model: byId("detector").value,
    classes: byId("detect-classes").value.trim() || null,
    min_score: byId("detect-score").valueAsNumber || null,
  }));
};
