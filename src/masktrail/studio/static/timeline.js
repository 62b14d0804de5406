// Drawing the timeline: a ruler, the frames marked complete, and a row for each object.

import { byId, clamp, freshContext, theme } from "./dom.js";
import { onChange, state, titleOf, update } from "./state.js";

export const [NAMES, RULER, ROW] = [140, 26, 20];
export const HEAD = RULER + ROW;
const MARGIN = 14;
const canvas = byId("timeline");

// The frames that are shown, and how far the rows are scrolled.
export const extent = { start: 0, count: Infinity, scroll: 0 };
let revealed = {};

export const rows = () => (state.run.stills ? [] : [...state.tracks.values()]);
const perFrame = () => (canvas.clientWidth - NAMES - MARGIN) / extent.count;
const xOf = (index) => NAMES + (index - extent.start) * perFrame();
export const frameAt = (x) => extent.start + (x - NAMES) / perFrame();

// The playhead and the selected row come into view when they change, and may then be scrolled away.
function settle() {
  const [{ wanted, run }, id, room] = [state, state.selected.at(-1), canvas.clientHeight - HEAD];
  extent.count = clamp(extent.count, Math.min(20, run.length), run.length);
  const outside = wanted < extent.start || wanted + 1 > extent.start + extent.count;
  if (wanted !== revealed.wanted && outside) extent.start = wanted - extent.count / 2;
  const top = id === revealed.id ? -1 : rows().findIndex((track) => track.id === id) * ROW;
  if (top >= 0) extent.scroll = clamp(extent.scroll, top + ROW - room, top);
  extent.start = clamp(extent.start, 0, run.length - extent.count);
  extent.scroll = clamp(extent.scroll, 0, Math.max(rows().length * ROW - room, 0));
  revealed = { wanted, id };
}

function drawTimeline() {
  settle();
  const context = freshContext(canvas);
  const { clientWidth: width, clientHeight: height } = canvas;
  const tracks = rows();
  const fill = (colour, ...rectangle) => Object.assign(context, { fillStyle: colour }).fillRect(...rectangle);
  fill(theme("ground"), NAMES, HEAD, width, height);
  tracks.forEach((track, place) => {
    const y = HEAD + place * ROW - extent.scroll;
    if (y < HEAD - ROW || y > height) return;
    if (state.selected.includes(track.id)) fill("#15384a", 0, y, width, ROW);
    fill(track.colour, 12, y + 5, 10, 10);
    within(context, 28, NAMES - 34, () => label(context, titleOf(track.id), 28, y + ROW / 2, "text"));
    within(context, NAMES, width, () => drawTrack(context, track, y));
  });
  if (!tracks.length)
    label(
      context,
      "Each object gets a row here, which shows where it is and how sure that is.",
      NAMES + 12,
      HEAD + 22,
    );
  const share = (height - HEAD) / (tracks.length * ROW);
  if (share < 1)
    fill(theme("faint"), width - 6, HEAD + extent.scroll * share, 3, Math.max((height - HEAD) * share, 8));
  fill(theme("panel"), 0, 0, width, HEAD);
  fill(theme("raised"), NAMES, 0, width, RULER);
  label(context, "Complete", 12, RULER + ROW / 2);
  label(context, "Frame", 12, RULER / 2);
  within(context, NAMES, width, () => {
    drawRuler(context);
    for (const [start, stop, value] of state.completeness) {
      context.globalAlpha = state.unchecked ? 0.35 : 1;
      bar(context, start, stop, RULER + 16, value ? 12 * value : 2, theme(value ? "good" : "line"));
    }
    context.globalAlpha = 0.2;
    if (state.range) bar(context, state.range[0], state.range[1] + 1, height, height, theme("accent"));
    context.globalAlpha = 1;
    drawPlayhead(context, height);
  });
}

function within(context, left, width, draw) {
  context.save();
  context.beginPath();
  context.rect(left, 0, width, canvas.clientHeight);
  context.clip();
  draw();
  context.restore();
}

function label(context, text, x, y, colour = "faint") {
  context.fillStyle = theme(colour);
  context.fillText(text, x, y);
}

function bar(context, start, stop, bottom, height, colour) {
  const left = Math.round(xOf(start));
  context.fillStyle = colour;
  context.fillRect(left, bottom - height, Math.max(Math.round(xOf(stop)) - left, 1), height);
}

function drawRuler(context) {
  const power = 10 ** Math.floor(Math.log10(Math.max(70 / perFrame(), 1)));
  const step = [1, 2, 5, 10].map((factor) => factor * power).find((frames) => frames * perFrame() >= 70);
  for (
    let index = Math.floor(extent.start / step) * step;
    index < extent.start + extent.count;
    index += step
  ) {
    label(context, String(index), xOf(index) + 5, RULER / 2);
    context.fillRect(Math.round(xOf(index)), 8, 1, RULER - 8);
  }
}

// The height of the bar is the score.
function drawTrack(context, track, y) {
  for (const [start, stop, score] of track.stretches)
    bar(context, start, stop, y + ROW - 2, 2 + 12 * score, `${track.colour}b0`);
  for (const [start, stop] of track.anchors) {
    if (stop > start + 1) bar(context, start + 0.5, stop - 0.5, y + 12, 2, "#fff");
    for (const index of [start, stop - 1])
      marker(
        context,
        index,
        y + 11,
        [
          [0, -5],
          [5, 0],
          [0, 5],
          [-5, 0],
        ],
        "#fff",
      );
  }
  for (const [index] of track.doubts)
    marker(
      context,
      index,
      y + 1,
      [
        [-5, 0],
        [5, 0],
        [0, 8],
      ],
      theme("doubt"),
    );
}

function marker(context, index, y, corners, colour) {
  context.beginPath();
  corners.forEach(([right, down]) => context.lineTo(xOf(index + 0.5) + right, y + down));
  context.closePath();
  Object.assign(context, { fillStyle: colour, strokeStyle: theme("ground") });
  context.fill();
  context.stroke();
}

function drawPlayhead(context, height) {
  const [x, text] = [xOf(state.wanted + 0.5), String(state.wanted)];
  const width = context.measureText(text).width + 12;
  const left = clamp(x - width / 2, Math.min(NAMES, x), Math.max(canvas.clientWidth - width, x - width));
  context.fillStyle = theme("text");
  context.fillRect(x - 0.75, 4, 1.5, height);
  context.beginPath();
  context.roundRect(left, 4, width, RULER - 8, 4);
  context.fill();
  label(context, text, left + 6, RULER / 2, "ground");
}

onChange(drawTimeline);
new ResizeObserver(() => update()).observe(canvas);
