// Drawing the frame, its masks, and what the user is doing to them.

import { byId, freshContext, theme } from "./dom.js";
import { pathsOf } from "./shape.js";
import { colourOf, onChange, state, titleOf, update } from "./state.js";
import { scale, toFrame, toStage } from "./view.js";

const MOST_TAGS = 12;
const SPECK = 12; // An object smaller than this on the screen gets a ring.
const canvas = byId("picture");

function drawStage() {
  const context = freshContext(canvas);
  const { frame, picture } = state;
  const stressed = (item) => state.selected.includes(item.id) || item.id === state.hovered;
  const instances = state.showMasks ? frame.instances.toSorted((a, b) => stressed(a) - stressed(b)) : [];
  const gestures = [...state.sent, state.gesture].filter(Boolean);
  context.save();
  context.translate(...toStage(0, 0));
  context.scale(scale(), scale());
  context.imageSmoothingEnabled = scale() < 4;
  context.drawImage(picture, 0, 0, frame.size[1], frame.size[0]);
  context.lineJoin = context.lineCap = "round";
  instances.forEach((item) => drawMask(context, item, stressed(item)));
  frame.regions.forEach((box) => drawBox(context, box, theme("good")));
  gestures.forEach((gesture) => drawGesture(context, gesture));
  context.restore();
  const tags = [];
  for (const item of instances.toReversed()) {
    if (stressed(item) || instances.length <= MOST_TAGS) drawTag(context, item, stressed(item), tags);
    if (!state.selected.includes(item.id) || state.tool !== "click") continue;
    item.points.forEach((pixel) => drawClick(context, { pixel }));
    item.negativePoints.forEach((pixel) => drawClick(context, { pixel, off: true }));
  }
  gestures.filter(({ kind }) => kind === "click").forEach((gesture) => drawClick(context, gesture));
  if (state.pointer && (state.tool === "brush" || state.tool === "erase")) {
    const centre = toStage(...middleOf(toFrame(...state.pointer.at)));
    ring(context, centre, (state.brushWidth * scale()) / 2, "#000", 3);
    ring(context, centre, (state.brushWidth * scale()) / 2, "#fff", 1);
  }
  Object.assign(canvas.dataset, { frame: frame.index, revision: frame.revision, preview: frame.preview });
}

const middleOf = (point) => point.map((value) => Math.floor(value) + 0.5);

function drawMask(context, item, stressed) {
  const { outline, solid } = pathsOf(item, state.frame.size[0]);
  context.fillStyle = colourOf(item.id);
  context.globalAlpha = stressed ? 0.4 : 0.3;
  if (solid) context.fill(outline);
  context.globalAlpha = 1;
  context.strokeStyle = stressed ? "#fff" : colourOf(item.id);
  context.lineWidth = (stressed || !solid ? 1.5 : 1.2) / scale();
  context.stroke(outline);
}

function drawBox(context, [x0, y0, x1, y1], colour) {
  context.strokeStyle = colour;
  context.lineWidth = 2 / scale();
  context.setLineDash([6 / scale(), 5 / scale()]);
  context.strokeRect(x0, y0, x1 - x0, y1 - y0);
  context.setLineDash([]);
}

function drawGesture(context, { kind, box, points, width, erase }) {
  if (box) drawBox(context, box, kind === "region" ? theme("good") : "#fff");
  if (kind !== "stroke") return;
  const [x, y] = middleOf(points[0]);
  context.beginPath();
  context.moveTo(x + 0.01, y);
  points.forEach((point) => context.lineTo(...middleOf(point)));
  context.strokeStyle = erase ? "#00000088" : `${colourOf(state.selected[0])}99`;
  context.lineWidth = width;
  context.stroke();
}

function ring(context, [x, y], radius, colour, lineWidth) {
  Object.assign(context, { strokeStyle: colour, lineWidth });
  context.beginPath();
  context.arc(x, y, radius, 0, 2 * Math.PI);
  context.stroke();
}

function drawClick(context, { pixel, off }) {
  const [x, y] = toStage(...middleOf(pixel));
  ring(context, [x, y], 5, "#fff", 3);
  context.fillStyle = off ? "#e11d48" : "#16a34a";
  context.fill();
  context.fillStyle = "#fff";
  context.fillRect(x - 3, y - 0.75, 6, 1.5);
  if (!off) context.fillRect(x - 0.75, y - 3, 1.5, 6);
}

// A tag is left out where it would meet one of the `tags` that are there already.
function drawTag(context, item, stressed, tags) {
  const [[x0, y0], [x1, y1]] = [toStage(...item.box.slice(0, 2)), toStage(...item.box.slice(2))];
  const [colour, tiny] = [colourOf(item.id), Math.max(x1 - x0, y1 - y0) < SPECK];
  if (tiny) ring(context, [(x0 + x1) / 2, (y0 + y1) / 2], SPECK, colour, 1.5);
  const text = titleOf(item.id).replace(/^(.{30}).+/u, "$1…");
  const width = context.measureText(text).width + 21;
  const [above, below] = [y0 - (tiny ? 32 : 22), y1 + (tiny ? 15 : 5)];
  const top = above >= 0 ? above : below < canvas.clientHeight - 17 ? below : 4;
  const left = toStage(pathsOf(item, state.frame.size[0]).peak, 0)[0] - width / 2;
  if (
    tags.some((tag) => Math.abs(tag.top - top) < 17 && tag.left < left + width && left < tag.left + tag.width)
  )
    return;
  tags.push({ left, top, width });
  context.beginPath();
  context.roundRect(left, top, width, 17, 4);
  context.fillStyle = stressed ? "#fff" : "#000a";
  context.fill();
  context.fillStyle = colour;
  context.fillRect(left + 5, top + 5, 7, 7);
  context.fillStyle = stressed ? "#000" : "#fff";
  context.fillText(text, left + 16, top + 9);
}

onChange(drawStage);
new ResizeObserver(() => update()).observe(canvas);
