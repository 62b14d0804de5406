// Building the page. Strings always become text nodes, so a label can never be markup.

export const byId = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// Replacing a text node between a press and its release would swallow the click.
export function setText(node, text) {
  const own = node.lastChild;
  if (own?.nodeType !== Node.TEXT_NODE) node.append(text);
  else if (own.data !== text) own.data = text;
}

export function toast(message, className = "") {
  const note = element(
    "p",
    { className },
    message.replace(/^./, (letter) => letter.toUpperCase()),
  );
  byId("toasts").replaceChildren(note);
  setTimeout(() => note.remove(), 2500 + 50 * message.length);
}

export const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

export const clamp = (value, least, most) => Math.min(Math.max(value, least), most);

const style = getComputedStyle(document.documentElement);
export const theme = (name) => style.getPropertyValue(`--${name}`);

// A canvas's context, cleared, with one unit to a CSS pixel.
export function freshContext(canvas) {
  const [width, height] = [canvas.clientWidth, canvas.clientHeight].map((side) =>
    Math.round(side * devicePixelRatio),
  );
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  const context = canvas.getContext("2d");
  context.reset();
  context.scale(devicePixelRatio, devicePixelRatio);
  context.font = `12px ${style.fontFamily}`;
  context.textBaseline = "middle";
  return context;
}
