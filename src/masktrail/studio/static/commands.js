// Everything that a key or a button does. The page's list of keys is made from this.

import { call } from "./api.js";
import { openDetect } from "./detect.js";
import { byId, clamp, toast } from "./dom.js";
import { carry, choose, edit, startJob, stopJob } from "./edits.js";
import { openExport } from "./export.js";
import { seek, togglePlay } from "./player.js";
import { onlySelected, select, selectNeighbour, toFollow } from "./selection.js";
import { busy, chosenFrames, instanceOf, state, titleOf, update } from "./state.js";
import { fit, zoomBy, zoomTo } from "./view.js";

const command = (keys, title, run, more = {}) => ({ keys, title, run, ...more });
const tool = (key, name, title) =>
  command([key], title, () => update({ tool: name }), { pressed: () => state.tool === name });
const step = (frames) => () => seek(state.wanted + frames);
const selection = (least, most = Infinity) => ({
  enabled: () => state.selected.length >= least && state.selected.length <= most,
});
const widen = (factor) => () => {
  const round = factor > 1 ? Math.ceil : Math.floor;
  update({ brushWidth: clamp(round(state.brushWidth * factor), 1, 256) });
};

function follow(key, title, direction) {
  // As far as the chosen range goes, or else the video.
  const end = () => (state.range ?? [0, state.run.length - 1])[direction < 0 ? 0 : 1];
  const between = (index, to) => () => {
    // They become the selection, so that the same ones go on after a stop.
    update({ selected: toFollow(direction), adding: false });
    return { ids: state.selected, index, to };
  };
  const hasRoom = () => (end() - state.frame.index) * direction > 0;
  const enabled = () =>
    !state.run.stills &&
    (!busy() || state.job.kind === "carry") &&
    hasRoom() &&
    (state.saving || toFollow(direction).length);
  return command([key], title, () => startJob("follow", between(state.frame.index, end())), { enabled });
}

async function travel(name) {
  const undone = await edit(name);
  if (!undone) return;
  toast(`${name === "undo" ? "undid" : "redid"}: ${undone.title.toLowerCase()}`);
  if (undone.frame !== null) await seek(undone.frame);
}

// Going from doubt to doubt selects each object in turn, which must not narrow the search to that one.
let doubted;
async function goToDoubt(backwards) {
  const ids = state.picked && state.selected !== doubted ? state.selected : [];
  const { doubts } = await call(
    `doubts?index=${state.wanted}&backwards=${backwards}${ids.map((id) => `&ids=${id}`).join("")}`,
  );
  const [doubt] = doubts;
  if (!doubt)
    return toast(
      `no ${backwards ? "earlier" : "further"} doubtful frame${ids.length ? " for the selection" : ""}`,
    );
  if (!ids.length) {
    select(doubt.id);
    doubted = state.selected;
  }
  await seek(doubt.frame);
  const more = doubts.length > 3 ? `, and ${doubts.length - 3} more` : "";
  toast(
    `frame ${doubt.frame}: ${doubts
      .slice(0, 3)
      .map(({ id, reason }) => `${titleOf(id)} ${reason}`)
      .join(", ")}${more}`,
  );
}

export function isComplete() {
  const { start, stop } = chosenFrames();
  const met = state.completeness.filter(([first, after]) => first < stop && start < after);
  return !state.unchecked && met.length > 0 && met.every(([, , value]) => value === 1);
}

function escape() {
  if (state.gesture) update({ gesture: null });
  else if (busy()) stopJob();
  else if (state.range) update({ range: null });
  else choose({ selected: [], adding: false });
}

function newObject() {
  if (state.tool !== "brush") update({ tool: "click" });
  choose({ selected: [], adding: true });
}

const split = async () =>
  select(await edit("split", { index: state.frame.index }, () => ({ id: onlySelected() })));
const editSelected = (name, parameters) => edit(name, parameters, () => ({ ids: state.selected }));

function setRange(first, last) {
  update({ range: [Math.min(first, last), Math.max(first, last)] });
}

export const GROUPS = {
  Draw: {
    clickTool: tool("V", "click", "Click and box"),
    brushTool: tool("B", "brush", "Brush"),
    eraseTool: tool("E", "erase", "Eraser"),
    narrower: command(["["], "Narrower brush", widen(0.75)),
    wider: command(["]"], "Wider brush", widen(1.33)),
    newObject: command(["N"], "New object", newObject, { pressed: () => state.adding }),
    undo: command(["Ctrl+Z"], "Undo", () => travel("undo"), { enabled: () => state.undo || state.saving }),
    redo: command(["Ctrl+Shift+Z", "Ctrl+Y"], "Redo", () => travel("redo"), {
      enabled: () => state.redo || state.saving,
    }),
  },
  Follow: {
    follow: follow("F", "Follow forwards", 1),
    followBack: follow("Shift+F", "Follow backwards", -1),
    carry: command(["Enter"], "Apply corrections to the frames around", carry, {
      enabled: () => state.corrected.length && !busy(),
    }),
    nextDoubt: command(["D"], "Next doubtful frame", () => goToDoubt(false)),
    lastDoubt: command(["Shift+D"], "Previous doubtful frame", () => goToDoubt(true)),
    detect: command(["Shift+N"], "Detect objects", openDetect, { enabled: () => !busy() }),
    stop: command([], "Stop", stopJob),
    escape: command(["Escape"], "Stop, or else select nothing", escape),
  },
  Objects: {
    nextObject: command(["↓"], "Select the next", () => selectNeighbour(1)),
    lastObject: command(["↑"], "Select the previous", () => selectNeighbour(-1)),
    all: command(["Ctrl+A"], "Select all in the frame", () =>
      update({ selected: state.frame.instances.map((item) => item.id), picked: true, adding: false }),
    ),
    relabel: command(["L"], "Change the class", () =>
      byId(state.selected.length ? "class" : "new-class").select(),
    ),
    split: command(["S"], "Split: a new object from this frame on", split, selection(1, 1)),
    merge: command(["M"], "Merge into the first selected", () => editSelected("merge"), selection(2)),
    swap: command(
      ["W"],
      "Swap two objects from this frame on",
      () => editSelected("swap", { index: state.frame.index }),
      selection(2, 2),
    ),
    removeHere: command(
      ["Delete", "Backspace"],
      "Remove from this frame or range",
      () => editSelected("delete", { frames: chosenFrames() }),
      selection(1),
    ),
    deleteObjects: command(
      ["Shift+Delete", "Shift+Backspace"],
      "Delete from all frames",
      () => editSelected("delete"),
      selection(1),
    ),
  },
  Play: {
    play: command(["Space"], "Play or pause", togglePlay),
    stepOn: command(["→"], "Next frame", step(1)),
    stepBack: command(["←"], "Previous frame", step(-1)),
    leapOn: command(["Shift+→"], "Ten frames on", step(10)),
    leapBack: command(["Shift+←"], "Ten frames back", step(-10)),
    first: command(["Home"], "First frame", step(-Infinity)),
    last: command(["End"], "Last frame", step(Infinity)),
  },
  View: {
    zoomIn: command(["+", "="], "Zoom in", () => zoomBy(1.5)),
    zoomOut: command(["-"], "Zoom out", () => zoomBy(1 / 1.5)),
    zoomToObject: command(["Z"], "Zoom to the object", () => zoomTo(instanceOf(state.selected.at(-1)).box), {
      enabled: () => instanceOf(state.selected.at(-1)),
    }),
    fit: command(["0"], "Show the whole frame", fit),
    panTool: tool("H", "pan", "Pan"),
    toggleMasks: command(["T"], "Hide or show the masks", () => update({ showMasks: !state.showMasks }), {
      pressed: () => !state.showMasks,
    }),
    help: command(["?"], "Keys and mouse", () => byId("help-dialog").showModal()),
  },
  Train: {
    toggleComplete: command(
      ["C"],
      "Mark as complete: every object is labelled",
      () => edit(isComplete() ? "unmark" : "mark_complete", { frames: chosenFrames() }),
      { pressed: isComplete },
    ),
    regionTool: tool("R", "region", "Mark a region as complete"),
    unmark: command(["Shift+C"], "Clear the marks and regions", () =>
      edit("unmark", { frames: chosenFrames() }),
    ),
    rangeStart: command(["I"], "Start a range here", () =>
      setRange(state.wanted, state.range?.[1] ?? state.run.length - 1),
    ),
    rangeEnd: command(["O"], "End a range here", () => setRange(state.range?.[0] ?? 0, state.wanted)),
    clearRange: command([], "Clear the range", () => update({ range: null })),
    export: command(["X"], "Export and train", openExport),
  },
};

export const MOUSE = {
  "Mark an object, or add to it": "Click",
  "Take a part away": "Right-click",
  "Put a box around an object": "Drag",
  "Add to the selected object, always": "Alt+click",
  "Select several": "Shift+click",
  "Zoom the frame or the ruler": "Wheel",
  Pan: "Right or middle drag",
  "Choose a range on the timeline": "Shift+drag",
};
