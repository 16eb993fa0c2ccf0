// The text and the buttons around the stage. Names and messages are only ever set as text.

import { colourOf } from "./paint.js";
import { BRUSHES } from "./shapes.js";

const NOTICE_MS = 5000;
const STATUS = { draft: "Not accepted yet", accepted: "Accepted", "no-object": "No object", skipped: "Skipped" };
const EXPORTS = { folder: "Training folder", coco: "COCO JSON", labelme: "labelme JSON" };
const HOW_TO_CORRECT = "Not right? Draw it again, mark the background, or use the brush.";
let noticeTimer;

export const $ = (id) => document.getElementById(id);
export const toolButtons = [...$("tools").children];

export function notify(message, lasting = false) {
  clearTimeout(noticeTimer);
  Object.assign($("notice"), { textContent: message ?? "", hidden: !message, className: lasting ? "lasting" : "" });
  if (!lasting) noticeTimer = setTimeout(() => ($("notice").hidden = true), NOTICE_MS);
}

export function cover(text, canStart = false) {
  $("cover").hidden = !text;
  $("cover-text").textContent = text ?? "";
  $("start").hidden = !canStart;
}

export function setUp(settings) {
  document.title = `${settings.folder} · codbench annotate`;
  $("author").value = settings.author;
  for (const button of toolButtons) button.hidden = !settings.tools.includes(button.dataset.tool);
  const formats = Object.entries(settings.blind ? { prompts: "Prompt file" } : EXPORTS);
  $("export").append(new Option("Export…", ""), ...formats.map(([value, text]) => new Option(text, value)));
}

export function showCounts(counts) {
  const sum = (...stages) => stages.reduce((total, stage) => total + (counts[stage] ?? 0), 0);
  const [done, total] = [sum("accepted", "no-object", "reviewed"), sum(...Object.keys(counts))];
  const others = ["skipped", "reviewed"].filter(sum).map((stage) => `, ${sum(stage)} ${stage}`);
  Object.assign($("bar"), { max: total, value: done });
  $("counts").textContent = `${done} of ${total} done${others.join("")}`;
}

export function showTool(tool, hasMask) {
  for (const button of toolButtons) button.ariaPressed = button.dataset.tool === tool;
  const { title } = toolButtons.find((button) => button.dataset.tool === tool);
  $("hint").textContent = hasMask && ["sketch", "box"].includes(tool) ? HOW_TO_CORRECT : title;
  $("width").disabled = !BRUSHES.includes(tool);
}

export function showSheet(sheet, { editable, reviewing, model }) {
  const objects = sheet?.objects ?? [];
  const enabled = {
    undo: editable && sheet.past.length,
    redo: editable && sheet.future.length,
    add: editable && sheet.selected < objects.length,
    remove: editable && sheet.selected < objects.length,
    nothing: editable && !objects.length,
  };
  for (const [id, isEnabled] of Object.entries(enabled)) $(id).disabled = !isEnabled;
  $("accept-text").textContent = reviewing ? "Approve" : "Accept";
  $("skip-text").textContent = reviewing ? "Reject" : "Skip";
  showObjects(objects.length, sheet?.selected, editable);

  const { status, reviewer } = sheet?.state ?? {};
  const isNew = status === "draft" && !objects.length;
  $("status").textContent = reviewer ? `Approved by ${reviewer}` : isNew ? "New" : (STATUS[status] ?? "Unreadable");
  $("status").className = sheet?.finished ? "finished" : "";
  const models = [...new Set(objects.flatMap((object) => object.answer?.model?.name ?? []))];
  const credits = [sheet?.authors.join(", "), models.join(", ") || model];
  $("credit").textContent = credits.filter(Boolean).join(" with ");
  const busy = sheet?.asking ? "Thinking…" : sheet?.saving ? "Saving…" : sheet?.revision ? "Saved" : "";
  $("saving").textContent = sheet?.failure ? "Not saved" : busy;
  $("stage").classList.toggle("waiting", Boolean(sheet?.asking));
  $("saving").className = sheet?.failure ? "failing" : "";
}

function showObjects(count, selected, editable) {
  const list = $("objects");
  const shown = editable ? Math.max(count, selected + 1) : count;
  while (list.children.length > shown) list.lastChild.remove();
  while (list.children.length < shown) list.append(document.createElement("button"));
  [...list.children].forEach((button, index) => {
    button.textContent = `Object ${index + 1}${index < count ? "" : ": draw it"}`;
    button.ariaPressed = index === selected;
    button.style.borderLeftColor = colourOf(index);
  });
}
