// The list of the frame's objects, and the fields of the selected ones.

import { byId, counted, element, setText } from "./dom.js";
import { edit } from "./edits.js";
import { select } from "./selection.js";
import { colourOf, instanceOf, onChange, state, titleOf, update, valueAt } from "./state.js";
import { keepInView } from "./view.js";

const FIELDS = { label: byId("class"), name: byId("name"), colour: byId("colour") };
const list = byId("objects");
let listedTracks;
let revealed;

function newRow() {
  const parts = ["swatch", "title", "score"].map((className) => element("span", { className }));
  const button = element("button", { className: "plain" }, ...parts);
  const id = () => Number(button.dataset.id);
  button.onclick = (event) => {
    select(id(), event.shiftKey || event.ctrlKey || event.metaKey);
    keepInView(instanceOf(id()).box);
  };
  button.onpointerenter = () => update({ hovered: id() });
  button.onpointerleave = () => update({ hovered: null });
  return element("li", {}, button);
}

// Rows are reused, so that they can be clicked while frames go by.
function showList() {
  const { instances } = state.frame;
  const all = state.run.stills || instances.length === state.tracks.size ? "" : `, of ${state.tracks.size}`;
  setText(
    byId("objects-title"),
    instances.length
      ? `${counted(instances.length, "object")} in this frame${all}`
      : "No objects in this frame",
  );
  while (list.children.length > instances.length) list.lastChild.remove();
  instances.forEach(({ id, score, modelLabelled }, place) => {
    const button = (list.children[place] ?? list.appendChild(newRow())).firstChild;
    const [swatch, title, note] = button.children;
    const track = state.tracks.get(id);
    button.dataset.id = id;
    button.ariaPressed = state.selected.includes(id);
    button.title = modelLabelled ? "Model-labelled" : "Drawn or imported, not model-labelled";
    swatch.style.background = colourOf(id);
    setText(title, track?.name ? `${track.name} (${track.label} ${id})` : titleOf(id));
    setText(note, valueAt(track?.anchors ?? [], state.frame.index) ? "◆" : score.toFixed(2));
    if (id === state.selected.at(-1) && id !== revealed) button.scrollIntoView({ block: "nearest" });
  });
  revealed = state.selected.at(-1);
}

function showInspector() {
  const tracks = state.selected.map((id) => state.tracks.get(id));
  byId("inspector").hidden = !tracks.length;
  if (!tracks.length) return;
  setText(
    byId("inspector-title"),
    tracks.length > 1 ? `${tracks.length} objects selected` : titleOf(tracks[0].id),
  );
  for (const [key, field] of Object.entries(FIELDS)) {
    if (field === document.activeElement || state.saving) continue;
    const shared = key === "colour" || tracks.every((track) => track[key] === tracks[0][key]);
    field.value = shared ? tracks[0][key] : "";
  }
}

function showClasses() {
  if (listedTracks === state.tracks) return;
  listedTracks = state.tracks;
  const labels = new Set([...state.tracks.values()].map((track) => track.label));
  byId("classes").replaceChildren(...[...labels].sort().map((value) => element("option", { value })));
}

for (const [key, field] of Object.entries(FIELDS)) {
  // A click elsewhere may change the selection before the field reports its text.
  let ids;
  field.oninput = () => (ids = state.selected);
  field.onchange = () => {
    edit("describe", { ids, [key]: field.value });
    field.blur();
  };
}
onChange(() => [showInspector, showList, showClasses].forEach((show) => show()));
