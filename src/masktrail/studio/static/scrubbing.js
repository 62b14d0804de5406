// The mouse on the timeline.

import { byId, clamp } from "./dom.js";
import { seek } from "./player.js";
import { select } from "./selection.js";
import { state, update } from "./state.js";
import { HEAD, NAMES, ROW, extent, frameAt, rows } from "./timeline.js";

const canvas = byId("timeline");
let drag = null;

const indexAt = ({ offsetX }) =>
  clamp(Math.floor(frameAt(Math.max(offsetX, NAMES))), 0, state.run.length - 1);

function press(event) {
  if (event.button || !state.frame) return;
  const track = event.offsetY > HEAD && rows()[Math.floor((event.offsetY - HEAD + extent.scroll) / ROW)];
  if (event.offsetX < NAMES) {
    if (track) select(track.id, event.shiftKey);
    return;
  }
  canvas.setPointerCapture(event.pointerId);
  drag = { from: indexAt(event), choosing: event.shiftKey };
  if (drag.choosing) return;
  if (track && !state.selected.includes(track.id)) select(track.id);
  // A mark is wider than its frame, so a press on it means that frame.
  const reach = frameAt(event.offsetX + 5) - frameAt(event.offsetX);
  const marks = track ? [...track.doubts, ...track.anchors].map(([index]) => index) : [];
  const off = (index) => Math.abs(index - drag.from);
  seek(marks.filter((index) => off(index) < reach).sort((a, b) => off(a) - off(b))[0] ?? drag.from);
}

function move(event) {
  const index = drag && indexAt(event);
  if (drag?.choosing) {
    update({ range: [Math.min(drag.from, index), Math.max(drag.from, index)] });
  } else if (drag && index !== (drag.to ?? drag.from)) {
    drag.to = index;
    // While the pointer moves, a frame nearby at once is worth more than the very frame later.
    seek(index, { nearby: true });
  }
}

function release() {
  if (drag?.to !== undefined) seek(drag.to);
  drag = null;
}

function turn(event) {
  event.preventDefault();
  const { deltaX, deltaY, offsetX } = event;
  if (event.shiftKey || Math.abs(deltaX) > Math.abs(deltaY)) {
    extent.start += frameAt(deltaX || deltaY) - frameAt(0);
  } else if (event.ctrlKey || event.offsetY < HEAD) {
    const fixed = frameAt(offsetX);
    extent.count = clamp(extent.count * 2 ** (deltaY / 240), 20, state.run.length);
    extent.start += fixed - frameAt(offsetX);
  } else {
    extent.scroll += deltaY / 2;
  }
  update();
}

canvas.addEventListener("pointerdown", press);
canvas.addEventListener("pointermove", move);
canvas.addEventListener("lostpointercapture", release);
canvas.addEventListener("wheel", turn, { passive: false });
