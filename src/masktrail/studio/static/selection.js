// Which objects are meant.

import { choose } from "./edits.js";
import { covers } from "./shape.js";
import { instanceOf, state, valueAt } from "./state.js";

export function select(id, extend = false) {
  const others = state.selected.filter((other) => other !== id);
  const selected = !extend ? [id] : state.selected.includes(id) ? others : [...others, id];
  choose({ selected, picked: true, adding: false });
}

export function selectNeighbour(step) {
  const ids = state.frame.instances.map((item) => item.id);
  const place = ids.indexOf(state.selected.at(-1));
  if (ids.length) select(ids.at(place < 0 ? Math.min(step, 0) : (place + step) % ids.length));
}

export const onlySelected = () => (state.selected.length === 1 ? state.selected[0] : null);

const area = ({ box: [x0, y0, x1, y1] }) => (x1 - x0) * (y1 - y0);

function objectAt(x, y) {
  const under = state.frame.instances.filter((item) => covers(item, x, y, state.frame.size[0]));
  return under.sort((a, b) => area(a) - area(b))[0]?.id ?? null;
}

// What a click does: it picks an object, or draws on one, or with neither makes a new one.
export function meaningOfClick(x, y, { altKey, shiftKey }) {
  const [own, under] = [onlySelected(), state.showMasks ? objectAt(x, y) : null];
  if (altKey || state.adding) return { drawsOn: own };
  if (under !== null && (under !== own || shiftKey)) return { picks: under };
  // Clicking one car after another makes one object of each, unless the last was picked to be corrected.
  return { drawsOn: state.picked || isNear(own, [x, y, x, y], 1) ? own : null };
}

export const meaningOfBox = (box, { altKey }) =>
  altKey || isNear(onlySelected(), box, 0) ? onlySelected() : null;

// An object that is absent from the frame may be anywhere.
function isNear(id, [left, top, right, bottom], sides) {
  const [x0, y0, x1, y1] = instanceOf(id)?.box ?? [left, top, right, bottom];
  const [x, y, reach] = [(left + right) / 2, (top + bottom) / 2, sides * Math.max(x1 - x0, y1 - y0)];
  const holdsIt =
    left <= (x0 + x1) / 2 && (x0 + x1) / 2 <= right && top <= (y0 + y1) / 2 && (y0 + y1) / 2 <= bottom;
  return holdsIt || Math.max(x0 - x, x - x1, y0 - y, y - y1) <= reach;
}

// The picked objects. Without any, also those that get no further than this frame, or else all in it.
export function toFollow(step) {
  const { index, instances } = state.frame;
  if (state.picked && state.selected.length) return state.selected;
  const here = instances.map((item) => item.id).filter((id) => state.tracks.has(id));
  const ending = here.filter((id) => valueAt(state.tracks.get(id).stretches, index + step) === undefined);
  const ids = [...new Set([...state.selected, ...ending])];
  return ids.length ? ids : here;
}
