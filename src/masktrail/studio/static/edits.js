// Sending edits and starting jobs, one after the other in the order in which they were asked for.

import { call } from "./api.js";
import { byId } from "./dom.js";
import { refresh } from "./player.js";
import { busy, onChange, state, update } from "./state.js";
import { sync } from "./sync.js";

let queue = Promise.resolve();
let correctedAt = null;

const place = () => `${state.wanted} ${state.selected}`;

function inTurn(work) {
  update({ saving: state.saving + 1 });
  const done = queue.then(work).finally(() => update({ saving: state.saving - 1 }));
  queue = done.catch(() => {});
  return done;
}

// Calls the editor's method, and shows what it did.
async function send(name, parameters) {
  const { result } = await call(`edits/${name}`, parameters);
  if (name === "undo" || name === "redo") correctedAt = null;
  await Promise.all([refresh(), sync()]);
  return result;
}

// Frames are named at once, as the user may move on. Objects are named `later`, as an edit before may make them.
export const edit = (name, parameters = {}, later = () => ({})) =>
  inTurn(() => send(name, { ...parameters, ...later() }));

// Drawing selects its object when the mask comes, which must not undo a choice that was made since.
export const choose = (changes) => (state.sent.length ? inTurn(() => update(changes)) : update(changes));

// A click, a box or a stroke. `target` gives the object's id, or null for a new one.
export function draw(name, gesture, parameters, target) {
  const [index, label] = [state.frame.index, byId("new-class").value];
  update({ sent: [...state.sent, gesture], playing: false, watching: false, wanted: index });
  return inTurn(async () => {
    const id = target();
    const drawn = await send(name, { index, id, label, ...parameters });
    const stretches = state.tracks.get(drawn)?.stretches;
    // To draw on an object that is in other frames too is to correct it.
    const picked =
      id !== null && (state.picked || stretches?.some(([start, stop]) => start < index || stop > index + 1));
    if (stretches && (!state.run.stills || state.wanted === index))
      update({ selected: [drawn], picked, adding: false });
    correctedAt = `${index} ${drawn}`;
  }).finally(() => update({ sent: state.sent.filter((other) => other !== gesture) }));
}

export function startJob(kind, parameters = () => ({})) {
  return inTurn(async () => {
    const watching = kind === "follow" || kind === "detect";
    await call(`jobs/${kind}`, parameters());
    if (watching) update({ watching, playing: false });
    await sync();
  });
}

export function carry() {
  correctedAt = null;
  return startJob("carry");
}

export async function stopJob() {
  await call("jobs/stop", {});
  await sync();
}

// A correction may take several clicks, so it is carried on once the user turns to something else.
onChange(() => {
  if (correctedAt && correctedAt !== place() && state.corrected.length && !busy() && !state.saving) carry();
});
