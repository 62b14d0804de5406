// The mouse and the pen on the stage.

import { byId, clamp, setText, toast } from "./dom.js";
import { draw, edit } from "./edits.js";
import { meaningOfBox, meaningOfClick, onlySelected, select } from "./selection.js";
import { chosenFrames, instanceOf, onChange, state, titleOf, update } from "./state.js";
import { panBy, sight, toFrame, zoomBy } from "./view.js";

const DRAG_PIXELS = 5;
const canvas = byId("picture");

const pointerOf = ({ offsetX, offsetY, altKey, shiftKey }) => ({ at: [offsetX, offsetY], altKey, shiftKey });

const inFrame = ([x, y]) => x >= 0 && y >= 0 && x < state.frame.size[1] && y < state.frame.size[0];

function boxOf([from, to]) {
  const [height, width] = state.frame.size;
  const sides = (axis, limit) =>
    [from[axis], to[axis]].map((value) => clamp(value, 0, limit)).sort((a, b) => a - b);
  const [[x0, x1], [y0, y1]] = [sides(0, width), sides(1, height)];
  return [Math.floor(x0), Math.floor(y0), Math.ceil(x1), Math.ceil(y1)];
}

function press(event) {
  if (!state.frame || state.gesture) return;
  canvas.setPointerCapture(event.pointerId);
  const { tool } = state;
  const paints = (tool === "brush" || tool === "erase") && event.button !== 1;
  const kind = paints
    ? "stroke"
    : event.button || tool === "pan"
      ? "pan"
      : tool === "region"
        ? "region"
        : "box";
  const start = [event.offsetX, event.offsetY];
  const erase = tool === "erase" || event.button === 2;
  // The frame must hold still under the pointer.
  if (kind !== "pan") update({ playing: false, watching: false, wanted: state.frame.index });
  update({
    pointer: pointerOf(event),
    gesture: { kind, start, points: [toFrame(...start)], erase, width: state.brushWidth },
  });
}

function move(event) {
  const [{ gesture, pointer: before }, pointer] = [state, pointerOf(event)];
  if (gesture) {
    const [x, y] = pointer.at;
    gesture.dragged ||= Math.hypot(x - gesture.start[0], y - gesture.start[1]) > DRAG_PIXELS;
    if (gesture.kind === "stroke") gesture.points.push(toFrame(x, y));
    else if (gesture.kind !== "pan")
      gesture.box = gesture.dragged && boxOf([gesture.points[0], toFrame(x, y)]);
    else if (gesture.dragged && before) panBy(x - before.at[0], y - before.at[1]);
  }
  update({ pointer });
}

function release(event) {
  const { gesture } = state;
  update({ gesture: null });
  if (!gesture) return;
  const { kind, box, points, width, erase } = gesture;
  if (kind === "stroke") {
    const target = () => onlySelected() ?? meaningOfClick(...points[0], {}).picks ?? null;
    if (erase && !instanceOf(target())) toast("select the object to erase from");
    else draw("paint", gesture, { points, width, erase }, target);
  } else if (box) {
    if (box[0] === box[2] || box[1] === box[3]) return;
    if (kind === "region") edit("mark_complete", { frames: chosenFrames(), box });
    else draw("prompt", gesture, { box }, () => meaningOfBox(box, event));
  } else if (!gesture.dragged && state.tool === "click" && event.button !== 1) {
    click(points[0], event);
  }
}

function click(point, event) {
  const pixel = point.map(Math.floor);
  const { picks } = meaningOfClick(...point, event);
  if (!inFrame(point)) {
    update({ selected: [], adding: false });
  } else if (event.button === 2) {
    const target = () => onlySelected() ?? picks;
    if (target() || state.saving)
      draw("prompt", { kind: "click", pixel, off: true }, { negative_points: [pixel] }, target);
    else toast("a right-click takes a part from an object's mask");
  } else if (picks) {
    select(picks, event.shiftKey);
  } else {
    const target = () => meaningOfClick(...point, event).drawsOn ?? null;
    draw("prompt", { kind: "click", pixel }, { points: [pixel], sight: sight() }, target);
  }
}

// Beside the pointer, what a click would do there.
function showIntent() {
  const { pointer, gesture, tool } = state;
  const point = pointer && toFrame(...pointer.at);
  const meaning =
    point && tool === "click" && !gesture && inFrame(point) && meaningOfClick(...point, pointer);
  const intent = byId("intent");
  intent.hidden = !meaning;
  canvas.style.cursor =
    gesture?.kind === "pan" && gesture.dragged
      ? "grabbing"
      : tool === "pan"
        ? "grab"
        : meaning?.picks
          ? "pointer"
          : "crosshair";
  if (!meaning) return;
  const { picks, drawsOn } = meaning;
  const onto =
    drawsOn && (instanceOf(drawsOn) ? `Add to ${titleOf(drawsOn)}` : `Put ${titleOf(drawsOn)} here`);
  setText(
    intent,
    picks ? `Select ${titleOf(picks)}` : onto || `New ${byId("new-class").value.trim() || "object"}`,
  );
  intent.style.translate = `${pointer.at[0]}px ${pointer.at[1]}px`;
}

canvas.addEventListener("pointerdown", press);
canvas.addEventListener("pointermove", move);
canvas.addEventListener("pointerup", release);
canvas.addEventListener("pointercancel", () => update({ gesture: null }));
canvas.addEventListener("pointerleave", () => update({ pointer: null }));
canvas.addEventListener("contextmenu", (event) => event.preventDefault());
canvas.addEventListener(
  "wheel",
  (event) => {
    event.preventDefault();
    // A pinch on a trackpad comes as a wheel with Ctrl, in small steps.
    zoomBy(2 ** clamp(-event.deltaY / (event.ctrlKey ? 60 : 240), -1, 1), [event.offsetX, event.offsetY]);
  },
  { passive: false },
);
onChange(showIntent);
