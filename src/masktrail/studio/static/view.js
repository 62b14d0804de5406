// Zoom and pan: which part of the frame the stage shows.

import { byId, clamp } from "./dom.js";
import { state, update } from "./state.js";

const MOST_SCALE = 64;
const canvas = byId("picture");
let zoomed = null; // The scale and the frame's point at the centre, unless the whole frame is shown.

function fitted([height, width] = state.frame.size) {
  const scale = Math.min((canvas.clientWidth - 16) / width, (canvas.clientHeight - 16) / height);
  return { scale: clamp(scale, 0.01, MOST_SCALE), x: width / 2, y: height / 2 };
}

export const scale = (size) => (zoomed ?? fitted(size)).scale;

export function toStage(x, y) {
  const view = zoomed ?? fitted();
  return [
    (x - view.x) * view.scale + canvas.clientWidth / 2,
    (y - view.y) * view.scale + canvas.clientHeight / 2,
  ];
}

export function toFrame(x, y) {
  const [left, top] = toStage(0, 0);
  return [(x - left) / scale(), (y - top) / scale()];
}

// The part of the frame that is shown, unless that is all of it.
export const sight = () => zoomed && [...toFrame(0, 0), ...toFrame(canvas.clientWidth, canvas.clientHeight)];

function show(newScale, x, y) {
  const [height, width] = state.frame.size;
  const whole = newScale <= fitted().scale;
  zoomed = whole
    ? null
    : { scale: Math.min(newScale, MOST_SCALE), x: clamp(x, 0, width), y: clamp(y, 0, height) };
  update();
}

export function fit() {
  zoomed = null;
  update();
}

// The point of the stage stays over the same pixel.
export function zoomBy(factor, [x, y] = [canvas.clientWidth / 2, canvas.clientHeight / 2]) {
  const [fixed, next] = [toFrame(x, y), Math.min(scale() * factor, MOST_SCALE)];
  show(next, fixed[0] - (x - canvas.clientWidth / 2) / next, fixed[1] - (y - canvas.clientHeight / 2) / next);
}

export function panBy(right, down) {
  if (zoomed) show(zoomed.scale, zoomed.x - right / zoomed.scale, zoomed.y - down / zoomed.scale);
}

export function zoomTo([x0, y0, x1, y1]) {
  const room = Math.min(canvas.clientWidth / (x1 - x0 + 8), canvas.clientHeight / (y1 - y0 + 8));
  show(room / 2, (x0 + x1) / 2, (y0 + y1) / 2);
}

export function keepInView([x0, y0, x1, y1]) {
  const centre = [(x0 + x1) / 2, (y0 + y1) / 2];
  const [x, y] = toStage(...centre);
  const strays =
    Math.max(Math.abs(x / canvas.clientWidth - 0.5), Math.abs(y / canvas.clientHeight - 0.5)) > 0.35;
  if (zoomed && strays) show(zoomed.scale, ...centre);
}
