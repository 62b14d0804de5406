// Tying the commands to keys and buttons, and listing them.

import { GROUPS, MOUSE } from "./commands.js";
import { byId, element } from "./dom.js";
import { setIcon } from "./icons.js";
import { onChange, state } from "./state.js";

const commands = Object.assign({}, ...Object.values(GROUPS));
const NAMES = { " ": "Space", ArrowLeft: "←", ArrowRight: "→", ArrowUp: "↑", ArrowDown: "↓" };
const buttons = [...document.querySelectorAll("[data-command]")].map((button) => [
  button,
  commands[button.dataset.command],
]);

const isEnabled = (command) => Boolean(state.frame && (!command.enabled || command.enabled()));

function chordOf({ key, ctrlKey, metaKey, shiftKey, altKey }) {
  const name = NAMES[key] ?? (key.length === 1 ? key.toUpperCase() : key);
  // Which modifiers a sign such as ? or [ needs depends on the keyboard.
  const isSign = /^[^A-Z←→↑↓]$/u.test(name);
  if (isSign) return metaKey || (ctrlKey && !altKey) ? "" : name;
  return altKey ? "" : `${ctrlKey || metaKey ? "Ctrl+" : ""}${shiftKey ? "Shift+" : ""}${name}`;
}

function onKey(event) {
  const { target, key } = event;
  if (document.querySelector("dialog[open]") || !key || event.isComposing) return;
  if (target.matches("input:not([type=range], [type=color])")) {
    if (key === "Escape" || key === "Enter") target.blur();
    return;
  }
  // These press a button that was reached with Tab.
  if (target.matches("button") && (key === "Enter" || key === " ")) return;
  const command = Object.values(commands).find(({ keys }) => keys.includes(chordOf(event)));
  if (!command) return;
  event.preventDefault();
  if (isEnabled(command)) command.run();
}

function listKeys() {
  const line = (title, keys) => element("li", {}, title, element("kbd", {}, keys));
  const section = (title, lines) =>
    element("section", {}, element("h3", {}, title), element("ul", {}, ...lines));
  const keyed = (group) => Object.values(group).filter(({ keys }) => keys.length);
  byId("shortcuts").append(
    section(
      "Mouse",
      Object.entries(MOUSE).map((entry) => line(...entry)),
    ),
    ...Object.entries(GROUPS).map(([title, group]) =>
      section(
        title,
        keyed(group).map((item) => line(item.title, item.keys[0])),
      ),
    ),
  );
}

for (const [button, command] of buttons) {
  if (button.dataset.icon) setIcon(button, button.dataset.icon);
  button.title = command.title + (command.keys.length ? ` (${command.keys[0]})` : "");
  if (button.classList.contains("plain")) button.ariaLabel = command.title;
  button.onclick = () => isEnabled(command) && command.run();
}
for (const button of document.querySelectorAll("[data-close]"))
  button.onclick = () => button.closest("dialog").close();

// A clicked button does not keep the focus, so that Space goes on playing the video.
addEventListener("click", ({ target, detail }) => detail && target.closest("button")?.blur(), {
  capture: true,
});
addEventListener("keydown", onKey);
listKeys();
onChange(() => {
  for (const [button, command] of buttons) {
    button.disabled = !isEnabled(command);
    if (command.pressed) button.ariaPressed = command.pressed();
  }
});
