// The work on one image: its history, the model's answers, and saving each change.

import { call } from "./api.js";
import { isApart, withStroke } from "./shapes.js";

const RETRY_MS = 1000;
const PATIENCE_MS = 150; // a quick answer is saved together with its stroke

const sleep = (milliseconds) => new Promise((resume) => setTimeout(resume, milliseconds));

export class Sheet {
  /** `page` gives: blind, author(), changed(), saved(reply), warn(error), chooseVersion(), reopen(). */
  constructor(opened, page) {
    const stored = opened.annotation;
    Object.assign(this, { name: opened.name, size: opened.size, page });
    this.revision = stored?.revision ?? 0;
    this.authors = stored?.authors ?? [];
    this.seconds = stored?.seconds ?? 0;
    this.secondsToFirstStroke = stored?.seconds_to_first_stroke ?? null;
    const objects = stored?.objects ?? [];
    this.state = { objects, status: stored?.status ?? "draft", reviewer: stored?.reviewer ?? null };
    this.selected = Math.max(0, objects.length - 1); // one past the last: the next stroke starts an object
    this.past = [];
    this.future = [];
    this.standIns = new WeakMap(); // object -> the last outline, shown until its own arrives
    this.asking = this.saving = this.failure = null;
    this.unsaved = false;
  }

  get objects() {
    return this.state.objects;
  }

  get finished() {
    return ["accepted", "no-object"].includes(this.state.status);
  }

  outline(object) {
    return object.answer?.outline ?? this.standIns.get(object) ?? [];
  }

  addStroke(stroke) {
    const objects = [...this.objects];
    if (objects[this.selected] && isApart(stroke, objects[this.selected])) this.selected = objects.length;
    const before = objects[this.selected];
    objects[this.selected] = withStroke(before, stroke);
    if (before) this.standIns.set(objects[this.selected], this.outline(before));
    this.change({ objects });
  }

  removeObject() {
    const objects = this.objects.filter((_, index) => index !== this.selected);
    this.selected = Math.max(0, objects.length - 1);
    this.change({ objects });
  }

  /** Whatever is not stated starts again as an unreviewed draft. */
  change(changes) {
    this.past.push(this.state);
    this.future = [];
    this.enter({ objects: this.objects, status: "draft", reviewer: null, ...changes });
  }

  undo() {
    this.travel(this.past, this.future);
  }

  redo() {
    this.travel(this.future, this.past);
  }

  travel(from, to) {
    if (!from.length) return;
    const state = from.pop();
    const differing = state.objects.findIndex((object) => !this.objects.includes(object));
    this.selected = differing >= 0 ? differing : Math.max(0, Math.min(this.selected, state.objects.length - 1));
    to.push(this.state);
    this.enter(state);
  }

  enter(state) {
    this.state = state;
    this.ask();
    this.save();
  }

  /** Resolves when every object has its answer, or the model has failed. */
  ask() {
    this.asking ??= this.askForAll().finally(() => {
      this.asking = null;
      this.page.changed();
    });
    return this.asking;
  }

  async askForAll() {
    let object;
    while (!this.page.blind && (object = this.objects.find((each) => !each.answer))) {
      try {
        object.answer = await call("answer", { name: this.name }, { strokes: object.strokes });
      } catch (error) {
        return this.page.warn(error);
      }
      this.save();
    }
  }

  save() {
    this.unsaved = true;
    this.saving ??= this.saveUntilCurrent().finally(() => {
      this.saving = null;
      this.page.changed();
    });
    this.page.changed();
  }

  async saveUntilCurrent() {
    let overwrite = false;
    await Promise.race([this.asking, sleep(PATIENCE_MS)]); // the model may still be encoding
    while (this.unsaved) {
      this.unsaved = false;
      const times = { seconds: this.seconds, seconds_to_first_stroke: this.secondsToFirstStroke };
      const body = { work: { ...this.state, ...times }, author: this.page.author(), revision: this.revision, overwrite };
      try {
        const reply = await call("save", { name: this.name }, body);
        if (this.failure) this.ask();
        Object.assign(this, { revision: reply.revision, authors: reply.authors, failure: null });
        overwrite = false;
        this.page.saved(reply);
      } catch (error) {
        this.unsaved = true;
        this.failure = error;
        this.page.changed();
        if (error.status !== 409) {
          await sleep(RETRY_MS);
        } else if (!(overwrite = (await this.page.chooseVersion()) === "mine")) {
          this.unsaved = false;
          return this.page.reopen();
        }
      }
    }
  }

  /** Whether all the work is on disk. It waits for the model and the save, unless that is failing. */
  async settled() {
    await this.asking;
    if (!this.failure) await this.saving;
    return !this.failure;
  }
}
