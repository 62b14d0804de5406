// All that the page knows. A change redraws it once, before the next paint.

export const state = {
  run: null, // What never changes: the video's name and length, the formats.
  revision: -1,
  tracks: new Map(),
  completeness: [],
  unchecked: false,
  corrected: [], // The objects with a correction that has yet to be carried on.
  undo: null,
  redo: null,
  job: null,
  modelReady: false,
  saving: 0,

  wanted: 0, // The frame asked for. `frame` and `picture` are always of one frame, which may be another.
  frame: null,
  picture: null,
  playing: false,
  watching: false, // Whether the player keeps up with the job.
  range: null, // The first and the last of the chosen frames.

  selected: [],
  picked: false, // Whether the selection was chosen, and not just left over from making an object.
  adding: false,
  hovered: null,
  tool: "click",
  brushWidth: 8,
  showMasks: true,
  pointer: null,
  gesture: null,
  sent: [], // Gestures that the server has yet to answer.
};

const drawers = [];
let due = false;

export const onChange = (drawer) => drawers.push(drawer);

export function update(changes = {}) {
  Object.assign(state, changes);
  if (due) return;
  due = true;
  requestAnimationFrame(() => {
    due = false;
    if (state.frame) drawers.forEach((drawer) => drawer());
  });
}

export function titleOf(id) {
  const track = state.tracks.get(id);
  return track?.name || `${track?.label ?? "object"} ${id}`;
}

export const colourOf = (id) => state.tracks.get(id)?.colour ?? "#ffffff";

export const instanceOf = (id) => state.frame.instances.find((item) => item.id === id);

export const busy = () => Boolean(state.job?.running);

// The value of the stretch that holds a frame, if one does.
export const valueAt = (stretches, index) =>
  stretches.find(([start, stop]) => start <= index && index < stop)?.[2];

// The chosen range, or else the frame that is shown.
export function chosenFrames() {
  const [first, last] = state.range ?? [state.frame.index, state.frame.index];
  return { start: first, stop: last + 1 };
}
