// Line drawings on a grid of 16.

const PATHS = {
  pointer: "M3 2l10 5-4.3 1.7L7 13z",
  brush: "M14 2L7.5 8.5M7.5 8.5C5 7.5 4 9.5 4 11c0 1.2-.8 2-2 2.5 4 1 7-1 5.5-5z",
  eraser: "M6 13.5L2 9.5 9.5 2 14 6.5l-7 7h7M5 6.5L9.5 11",
  region: "M2 5V2h3M11 2h3v3M14 11v3h-3M5 14H2v-3M5.5 8l2 2 3-4",
  pan: "M8 1.5v13M1.5 8h13M6 3.5l2-2 2 2M6 12.5l2 2 2-2M3.5 6l-2 2 2 2M12.5 6l2 2-2 2",
  undo: "M5.5 3L2.5 6l3 3M2.5 6h7a3.5 3.5 0 010 7H7",
  redo: "M10.5 3l3 3-3 3M13.5 6h-7a3.5 3.5 0 000 7H9",
  search: "M11.5 7a4.5 4.5 0 11-9 0 4.5 4.5 0 019 0zM10.5 10.5L14 14",
  export: "M8 2v8M5 7l3 3 3-3M2.5 11v2.5h11V11",
  keyboard: "M1 4h14v8.5H1zM4 7h.01M6.7 7h.01M9.3 7h.01M12 7h.01M5 10h6",
  eye: "M1 8c3.5-6 10.5-6 14 0-3.5 6-10.5 6-14 0zM10 8a2 2 0 11-4 0 2 2 0 014 0z",
  target: "M12.5 8a4.5 4.5 0 11-9 0 4.5 4.5 0 019 0zM8 1v4M8 11v4M1 8h4M11 8h4",
  stop: "M4 4h8v8H4z",
  plus: "M8 3v10M3 8h10",
  bin: "M2.5 4h11M6 4V2h4v2M4 4l.5 10h7L12 4",
  previous: "M10 3.5L5.5 8l4.5 4.5",
  next: "M6 3.5L10.5 8 6 12.5",
  play: "M4.5 2.5L13 8l-8.5 5.5z",
  pause: "M5 3v10M11 3v10",
  backwards: "M7.5 4l-4 4 4 4M12.5 4l-4 4 4 4",
  forwards: "M8.5 4l4 4-4 4M3.5 4l4 4-4 4",
  close: "M4 4l8 8M12 4l-8 8",
  doubt: "M8 2l6.5 11.5h-13zM8 6.5v3M8 11.5v.01",
  tick: "M3 8.5L6.5 12 13 4",
};

export function setIcon(button, name) {
  const create = (tag) => document.createElementNS("http://www.w3.org/2000/svg", tag);
  if (!button.querySelector("svg")) {
    const svg = create("svg");
    svg.setAttribute("viewBox", "0 0 16 16");
    svg.append(create("path"));
    button.prepend(svg);
  }
  button.querySelector("path").setAttribute("d", PATHS[name]);
}
