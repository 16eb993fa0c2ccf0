// The flow of the page: open an image, draw, finish, move on.

import { address, call, connect } from "./api.js";
import { Clock } from "./clock.js";
import { bindControls } from "./controls.js";
import { paintInk, paintMasks } from "./paint.js";
import { $, cover, notify, setUp, showCounts, showSheet, showTool } from "./panels.js";
import { BRUSHES, CORRECTIONS, hasMask } from "./shapes.js";
import { Sheet } from "./sheet.js";
import { Stage } from "./stage.js";

const REMEMBERED = 20; // images whose undo history is kept
const TICK_MS = 100;
const SECONDS_BETWEEN_BLIND_SAVES = 1; // a reload must not buy a second look
const PASS_DONE = {
  label: "Nothing is left to label. Choose Skipped or Review above, or export.",
  skipped: "No other image is skipped.",
  review: "Nothing is left to review.",
  all: "There is no other image.",
};

const settings = await connect().catch((error) => {
  cover(error.message);
  throw error;
});
const { blind } = settings;
const clock = new Clock(settings.timeLimit);
const visited = new Map();
const photos = new Map(); // the next one, loaded ahead
const stale = new Set(); // the canvases to paint at the next frame
let opened, sheet, tool, firstTool, strokeBegan;
let [moving, hidden] = [false, false];

const author = () => $("author").value.trim() || settings.author;
const reviewing = () => $("pass").value === "review";
const editable = () => Boolean(sheet) && !moving && (!blind || clock.running);

const stage = new Stage($("stage"), {
  toolFor(opposite) {
    if (!editable() || (opposite && blind)) return null;
    return opposite ? { brush: "eraser", eraser: "brush" }[tool] ?? "background" : tool;
  },
  brushWidth: () => $("width").valueAsNumber,
  began: () => (strokeBegan = clock.seconds),
  drew(stroke) {
    sheet.secondsToFirstStroke ??= strokeBegan;
    sheet.seconds = clock.seconds;
    hidden = false;
    if (!sheet.objects.length && !CORRECTIONS.includes(stroke.tool)) firstTool = stroke.tool;
    notify(null);
    sheet.addStroke(stroke);
  },
  moved: () => repaint("view", "masks", "ink"),
  inked: () => repaint("ink"),
});

const sheetPage = {
  blind,
  author,
  changed: refresh,
  saved: (reply) => showCounts(reply.counts),
  warn: (error) => notify(error.message),
  chooseVersion() {
    $("conflict").returnValue = "";
    $("conflict").showModal();
    return new Promise((choose) => ($("conflict").onclose = () => choose($("conflict").returnValue)));
  },
  reopen() {
    visited.delete(opened.name);
    return open(opened.name).catch(sheetPage.warn);
  },
};

function repaint(...parts) {
  if (!stale.size) requestAnimationFrame(paint);
  for (const part of parts) stale.add(part);
}

function paint() {
  if (stale.has("view")) {
    $("photo").style.transform = `translate(${stage.corner[0]}px, ${stage.corner[1]}px) scale(${stage.zoom})`;
    $("photo").style.imageRendering = stage.zoom >= 6 ? "pixelated" : "auto";
    $("zoom").textContent = `${Math.round(100 * stage.zoom)}%`;
  }
  if (stale.has("masks")) paintMasks($("masks"), stage, hidden || blind ? null : sheet);
  const marked = hidden || !sheet ? [] : blind ? sheet.objects : sheet.objects.slice(sheet.selected, sheet.selected + 1);
  paintInk($("ink"), stage, marked, BRUSHES.includes(tool) && $("width").valueAsNumber);
  stale.clear();
}

let painted = [];
function refresh() {
  showSheet(sheet, { editable: editable(), reviewing: reviewing(), model: settings.model });
  showTool(tool, Boolean(sheet?.objects[sheet.selected]?.answer));
  $("hide").ariaPressed = hidden;
  if (sheet?.failure && sheet.failure.status !== 409) notify(sheet.failure.message);
  const showing = [hidden, sheet, ...(sheet?.objects.flatMap((object) => [object, object.answer]) ?? [])];
  const isSame = showing.length === painted.length && showing.every((each, index) => each === painted[index]);
  repaint(isSame ? "ink" : "masks");
  painted = showing;
}

function loadPhoto(name) {
  if (!photos.has(name)) {
    const photo = Object.assign(new Image(), { alt: "", draggable: false, src: address("photo", { name }) });
    photos.set(name, photo);
  }
  return photos.get(name);
}

async function open(name) {
  const found = await call("open", { name, within: $("pass").value });
  const photo = found.problem ? new Image() : loadPhoto(name);
  photos.clear();
  if (!found.problem) await loaded(photo, found.size);
  clock.stop();
  const isSameImage = opened?.name === name;
  opened = found;
  sheet = found.problem ? null : sheetFor(found);
  $("photo").replaceWith(Object.assign(photo, { id: "photo" }));
  // A name such as COD10K-CAM-1-Aquatic-3-Crab-55 would tell what to look for.
  $("name").textContent = $("name").title = blind ? "" : name;
  $("number").textContent = `#${found.number}`;
  history.replaceState(null, "", `#${new URLSearchParams({ ...(!blind && { image: name }), pass: $("pass").value })}`);
  showCounts(found.counts);
  cover(found.problem);
  notify(null);
  hidden = false;
  clock.reset(sheet?.seconds ?? 0);
  if (sheet) {
    if (!isSameImage) stage.fit(found.size);
    if (!sheet.objects.length) tool = firstTool; // not the eraser that the last image ended with
    stale.add("view").add("masks");
    paint();
    if (!blind) clock.start();
    else if (!sheet.finished) coverBlind();
    sheet.ask();
  }
  if (found.upcoming.length) loadPhoto(found.upcoming[0]);
  refresh();
}

async function loaded(photo, [width, height]) {
  if (!photo.complete) await new Promise((resume) => (photo.onload = photo.onerror = resume));
  if (photo.naturalWidth !== width || photo.naturalHeight !== height) {
    throw new Error("The browser could not load the image as it is on disk. Reload the page.");
  }
}

function sheetFor(found) {
  const known = visited.get(found.name);
  const current = known?.revision === (found.annotation?.revision ?? 0) && !blind ? known : new Sheet(found, sheetPage);
  visited.delete(found.name);
  visited.set(found.name, current);
  if (visited.size > REMEMBERED) visited.delete(visited.keys().next().value);
  return current;
}

/** Run one step that may leave the image. The work on it is saved before it does. */
async function leave(step) {
  if (moving || stage.stroke) return;
  moving = true;
  try {
    if (!sheet || (await sheet.settled())) await step();
  } catch (error) {
    notify(error.message);
  }
  moving = false;
  refresh();
}

async function goTo(name) {
  if (blind) pause();
  if (!sheet || (await sheet.settled())) await open(name);
}

async function advance() {
  const { name } = await call("following", { within: $("pass").value, ...(opened && { name: opened.name }) });
  if (name) return goTo(name);
  if (!opened) await open((await call("following", { within: "all" })).name);
  notify(PASS_DONE[$("pass").value]);
}

async function finish(status, { automatic = false } = {}) {
  if (sheet) {
    const approves = reviewing() && status !== "skipped";
    const reviewer = approves ? author() : status === sheet.state.status ? sheet.state.reviewer : null;
    if (blind) clock.stop();
    if (blind && status === "skipped") coverBlind();
    sheet.seconds = clock.seconds;
    if (status !== sheet.state.status || reviewer !== sheet.state.reviewer) sheet.change({ status, reviewer });
    if (!(await sheet.settled())) return;
  }
  const left = opened;
  await advance();
  if (blind && !automatic && opened !== left) start(); // after the time ran out, the next image waits for the user
}

async function accept() {
  if (!sheet) return advance();
  if (!$("cover").hidden) return start();
  if (sheet.state.status === "no-object") return finish("no-object");
  await sheet.ask();
  if (!sheet.objects.length) throw new Error('Draw the object first, or choose "No object".');
  if (blind) return finish("accepted");
  if (!sheet.objects.some(hasMask)) throw new Error('The mask is empty. Add marks, or remove them and choose "No object".');
  if (sheet.objects.every((object) => object.answer)) return finish("accepted");
}

function coverBlind() {
  const limit = settings.timeLimit ? ` You have ${Math.ceil(Math.max(0, clock.limit - clock.seconds))} seconds.` : "";
  cover(`Find the object, mark it with a ${tool}, and press Accept. The clock starts when the image appears.${limit}`, true);
}

function start() {
  if (!sheet || sheet.finished) return;
  cover(null);
  clock.start();
  refresh();
}

function pause() {
  if (!clock.running) return;
  stage.endStroke(true);
  clock.stop();
  sheet.seconds = clock.seconds;
  if (blind) {
    coverBlind();
    sheet.save();
  }
}

function tick() {
  const limit = settings.timeLimit;
  $("clock").textContent = limit ? `${Math.ceil(Math.max(0, limit - clock.seconds))} s left` : `${Math.floor(clock.seconds)} s`;
  if (!clock.running || moving) return;
  if (clock.expired) {
    pause();
    sheet.change({ status: sheet.objects.length ? "accepted" : "no-object" });
    cover(null);
    const message = `The time ran out. ${sheet.objects.length ? "Your marks were kept." : 'It counts as "No object".'}`;
    leave(() => finish(sheet.state.status, { automatic: true }).then(() => notify(message)));
  } else if (clock.seconds - sheet.seconds >= SECONDS_BETWEEN_BLIND_SAVES) {
    sheet.seconds = clock.seconds;
    sheet.save();
  }
}

function chooseTool(chosen) {
  tool = chosen;
  refresh();
}

/** An action on the sheet. It is ignored while a stroke or a move is under way. */
const edit = (action) => (argument) => {
  if (editable() && !stage.stroke) action(argument);
  refresh();
};

bindControls({
  accept: () => leave(accept),
  skip: () => leave(() => finish("skipped")),
  nothing: () => leave(() => finish("no-object")),
  previous: () => leave(() => goTo(opened.neighbours[0])),
  next: () => leave(() => goTo(opened.neighbours[1])),
  undo: edit(() => sheet.undo()),
  redo: edit(() => sheet.redo()),
  add: edit(() => (sheet.selected = sheet.objects.length)),
  remove: edit(() => sheet.removeObject()),
  select: edit((index) => index >= 0 && (sheet.selected = index)),
  in: () => stage.step(1),
  out: () => stage.step(-1),
  fit: () => stage.fit(),
  hide: () => ((hidden = !hidden), refresh()),
  start,
  tool: chooseTool,
  grab: (held) => $("stage").classList.toggle("panning", (stage.grabbing = held)),
  cancel: () => (stage.endStroke(false), notify(null)),
  resized: () => repaint("ink"),
});
$("pass").onchange = () =>
  leave(async () => {
    const { name } = await call("following", { within: $("pass").value });
    if (name) await goTo(name);
    notify(name ? null : PASS_DONE[$("pass").value]);
  });
$("search").onsubmit = (event) => {
  event.preventDefault();
  leave(async () => {
    await goTo((await call("find", { text: $("wanted").value })).name);
    $("search").reset();
    $("wanted").blur();
  });
};
$("export").onchange = () => {
  const kind = $("export").value;
  $("export").value = "";
  leave(async () => {
    notify("Exporting…", true);
    notify((await call("export", { kind }, {})).message, true);
  });
};
$("author").onchange = () => localStorage.setItem(`author ${settings.author}`, author());
addEventListener("beforeunload", (event) => sheet?.saving && event.preventDefault());
document.addEventListener("visibilitychange", () => (document.hidden ? pause() : sheet && !blind && clock.start()));

setUp(settings);
$("author").value = localStorage.getItem(`author ${settings.author}`) ?? settings.author;
chooseTool((firstTool = settings.tools.includes("sketch") ? "sketch" : settings.tools[0]));
if (blind) setInterval(tick, TICK_MS);
const wanted = new URLSearchParams(location.hash.slice(1));
if (Object.hasOwn(PASS_DONE, wanted.get("pass"))) $("pass").value = wanted.get("pass");
leave(() => (wanted.has("image") ? open(wanted.get("image")).catch(advance) : advance()));
