// The frame's number, the zoom, the brush's width, and the buttons whose words change.

import { isComplete } from "./commands.js";
import { byId, counted, setText } from "./dom.js";
import { setIcon } from "./icons.js";
import { seek } from "./player.js";
import { toFollow } from "./selection.js";
import { onChange, state, update } from "./state.js";
import { scale } from "./view.js";

const [field, slider] = [byId("frame"), byId("brush-width")];

function clock(seconds) {
  const text = new Date(Math.round(seconds * 1000)).toISOString();
  return text.slice(seconds < 3600 ? 14 : 11, 23);
}

function showTransport() {
  const { frame, run, range } = state;
  if (field !== document.activeElement) field.value = frame.index;
  setText(byId("place"), `of ${run.length - 1} · ${frame.name ?? clock(frame.time)}`);
  setIcon(document.querySelector("[data-command=play]"), state.playing ? "pause" : "play");
  const followed = toFollow(1);
  setText(byId("follow"), followed.length ? `Follow ${counted(followed.length, "object")}` : "Follow");
  byId("range").hidden = !range;
  setText(byId("range"), range?.join(" to ") ?? "");
  setText(
    byId("complete"),
    isComplete() ? "Marked complete" : range ? "Mark range complete" : "Mark complete",
  );
  setText(byId("remove-here"), range ? "Remove from range" : "Remove from frame");
  setText(byId("zoom-level"), `${Math.round(100 * scale())}%`);
  byId("brush").hidden = state.tool !== "brush" && state.tool !== "erase";
  if (!slider.matches(":active")) slider.value = Math.log2(state.brushWidth);
  setText(byId("brush-pixels"), `${state.brushWidth} px`);
}

field.onfocus = () => field.select();
field.onchange = () => /^\s*\d+\s*$/.test(field.value) && seek(Number(field.value));
field.onblur = () => update();
slider.oninput = () => update({ brushWidth: Math.round(2 ** slider.value) });
onChange(showTransport);
