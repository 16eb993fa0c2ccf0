// Buttons and keys. A key presses its button, so it does nothing while that is disabled.

import { $, toolButtons } from "./panels.js";

const BUTTONS = {
  enter: "accept", s: "skip", 0: "nothing", arrowleft: "previous", arrowright: "next",
  z: "undo", y: "redo", n: "add", delete: "remove", backspace: "remove",
  "+": "in", "=": "in", "-": "out", f: "fit", h: "hide",
};
const MAY_REPEAT = ["undo", "redo", "in", "out", "previous", "next"];

/** `actions` has a function for each button's id, and: tool, select, grab, cancel, resized. */
export function bindControls(actions) {
  for (const id of new Set([...Object.values(BUTTONS), "start"])) $(id).onclick = actions[id];
  for (const button of toolButtons) button.onclick = () => actions.tool(button.dataset.tool);
  $("objects").onclick = (event) => actions.select([...$("objects").children].indexOf(event.target));
  // After a click, Enter and Space belong to the image again, not to what was clicked.
  addEventListener("click", (event) => event.detail && event.target.closest("button")?.blur());
  addEventListener("change", (event) => event.target.matches("select, #width, #author") && event.target.blur());
  $("stage").addEventListener("pointerdown", () => document.activeElement.blur());
  addEventListener("keyup", (event) => event.key === " " && actions.grab(false));
  addEventListener("blur", () => actions.grab(false));
  addEventListener("keydown", (event) => onKey(event, actions) && event.preventDefault());
}

/** Whether the key was ours. */
function onKey(event, actions) {
  const key = event.key?.toLowerCase();
  if (event.target.matches("input, select") || $("conflict").open) return false;
  if (event.target.matches("button") && ["enter", " "].includes(key)) return false;
  const isBracket = ["[", "]"].includes(key); // many keyboards type these with AltGr
  const isHistory = ["z", "y"].includes(key) && !event.altKey;
  if ((event.ctrlKey || event.metaKey || event.altKey) && !isBracket && !isHistory) return false;
  const id = key === "z" && event.shiftKey ? "redo" : BUTTONS[key];
  const tool = toolButtons.find((button) => !button.hidden && button.lastChild.textContent.toLowerCase() === key);
  if (id) {
    if (!event.repeat || MAY_REPEAT.includes(id)) $(id).click();
  } else if (tool) tool.click();
  else if (key === " ") actions.grab(true);
  else if (key === "escape") actions.cancel();
  else if (isBracket) {
    $("width").stepUp(key === "]" ? 4 : -4);
    actions.resized();
  } else return false;
  return true;
}
