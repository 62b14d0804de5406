// Showing frames. The server decodes each by its number, so picture and masks always belong together.

import { call, request } from "./api.js";
import { clamp } from "./dom.js";
import { instanceOf, onChange, state, update } from "./state.js";
import { fit, keepInView, scale } from "./view.js";

const KEPT_PICTURES = 12;
const REST_MILLISECONDS = 150;
const pictures = new Map();
let loading = null;
let outdated = false;
let nearby = false;
let shownHalvings = 0;
let resting;
let preparing = false;

// No more pixels are fetched than the screen can show.
const halvingsFor = (size) => clamp(Math.floor(-Math.log2(scale(size) * devicePixelRatio) + 0.15), 0, 4);

function pictureOf({ index, preview = false }, halvings) {
  const path = `frames/${index}/picture?halvings=${halvings}&preview=${preview}`;
  const picture =
    pictures.get(path) ??
    request(path)
      .then((response) => response.blob())
      .then(createImageBitmap);
  picture.catch(() => pictures.delete(path));
  pictures.delete(path);
  pictures.set(path, picture);
  if (pictures.size > KEPT_PICTURES) pictures.delete(pictures.keys().next().value);
  return picture;
}

async function load() {
  try {
    while (outdated) {
      outdated = false;
      const frame = await call(`frames/${state.wanted}?glance=${!state.playing}&nearby=${nearby}`);
      const halvings = halvingsFor(frame.size);
      show(frame, await pictureOf(frame, halvings), halvings);
    }
  } finally {
    loading = null;
  }
}

function show(frame, picture, halvings) {
  const moved = frame.index !== state.frame?.index;
  shownHalvings = halvings;
  update({ frame, picture });
  if (!moved) return;
  if (state.run.stills) {
    update({ selected: [] });
    fit();
  }
  const followed = instanceOf(state.selected[0]);
  if (followed) keepInView(followed.box);
  if (state.playing && frame.index + 1 < state.run.length) pictureOf({ index: frame.index + 1 }, halvings);
}

// Once the user dwells on a frame, it takes its preview's place, and the model starts on it for a click.
async function rest() {
  const index = state.wanted;
  if (state.playing || state.watching || loading || preparing) return;
  history.replaceState(null, "", `#${index}`);
  preparing = true;
  // A model that does not load is reported by the click that needs it.
  await call(`frames/${index}/prepare`, {}).catch(() => {});
  preparing = false;
  if (state.wanted !== index) restSoon();
  else if (state.frame.preview || state.frame.index !== index) await refresh();
}

function restSoon() {
  clearTimeout(resting);
  resting = setTimeout(rest, REST_MILLISECONDS);
}

// Requests that come faster than frames are answered by the latest frame only.
export function refresh() {
  outdated = true;
  return (loading ??= load());
}

export async function goTo(index, options = {}) {
  const wanted = clamp(index, 0, state.run.length - 1);
  nearby = Boolean(options.nearby);
  update({ wanted });
  clearTimeout(resting);
  await refresh();
  restSoon();
}

// Going to a frame at the user's wish, which ends playing and keeping up with a job.
export function seek(index, options) {
  update({ playing: false, watching: false });
  return goTo(index, options);
}

// Every frame is shown. Where they cannot be had in time, the video runs slow.
export async function togglePlay() {
  if (state.playing) return seek(state.wanted);
  const turn = Symbol("playing");
  update({ playing: turn, watching: false });
  try {
    if (state.wanted === state.run.length - 1) await goTo(0);
    for (let due = performance.now(); state.playing === turn && state.wanted < state.run.length - 1;) {
      await goTo(state.wanted + 1);
      due = Math.max(due + 1000 / state.run.fps, performance.now());
      await new Promise((resolve) => setTimeout(resolve, due - performance.now()));
    }
  } finally {
    if (state.playing === turn) update({ playing: false });
  }
}

onChange(() => {
  const halvings = halvingsFor(state.frame.size);
  if (halvings >= shownHalvings) return;
  shownHalvings = halvings;
  refresh();
});
