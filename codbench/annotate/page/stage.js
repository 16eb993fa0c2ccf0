// Zooming, panning, and turning a mouse, a pen or a finger into strokes in the image's own pixels.

import { BRUSHES, bounds } from "./shapes.js";

const LARGEST_ZOOM = 32;
const LEAST_DRAG = 4; // screen pixels; anything shorter is a click
const PEN_ERASER = 5; // PointerEvent.button
const ZOOM_STEPS = [1 / 32, 1 / 16, 1 / 8, 1 / 4, 1 / 3, 1 / 2, 2 / 3, 1, 1.5, 2, 3, 4, 6, 8, 12, 16, LARGEST_ZOOM];

export class Stage {
  /** `page` gives: toolFor(opposite), brushWidth(), began(), drew(stroke), moved(), inked(). */
  constructor(element, page) {
    Object.assign(this, { element, page, size: [1, 1], zoom: 1, corner: [0, 0], fitted: true });
    this.pointers = new Map(); // those that are down: id -> place on the stage
    this.stroke = this.hover = null;
    this.grabbing = this.penSeen = false;
    element.addEventListener("pointerdown", (event) => this.press(event));
    element.addEventListener("pointermove", (event) => this.move(event));
    element.addEventListener("pointerup", (event) => this.release(event, true));
    element.addEventListener("pointercancel", (event) => this.release(event, false));
    element.addEventListener("pointerleave", () => ((this.hover = null), page.inked()));
    element.addEventListener("contextmenu", (event) => event.preventDefault());
    element.addEventListener("wheel", (event) => this.wheel(event), { passive: false });
    new ResizeObserver(() => (this.fitted ? this.fit() : page.moved())).observe(element);
  }

  get extent() {
    return [this.element.clientWidth, this.element.clientHeight];
  }

  get fittingZoom() {
    // The margin leaves room to draw around an object at the border.
    return 0.95 * Math.min(...this.extent.map((side, axis) => side / this.size[axis]));
  }

  fit(size = this.size) {
    this.size = size;
    this.zoom = Math.min(this.fittingZoom, LARGEST_ZOOM);
    this.corner = this.extent.map((side, axis) => Math.round((side - size[axis] * this.zoom) / 2));
    this.fitted = true;
    this.page.moved();
  }

  step(direction) {
    const steps = direction > 0 ? ZOOM_STEPS : ZOOM_STEPS.toReversed();
    const zoom = steps.find((each) => (each - this.zoom) * direction > 1e-6) ?? this.zoom;
    const about = this.hover ?? this.extent.map((side) => side / 2);
    this.shift(about, about, zoom / this.zoom);
  }

  /** Move what lies under `from` to `to`, and magnify it. Some of the image stays in sight. */
  shift(from, to, factor = 1) {
    const zoom = Math.min(Math.max(this.zoom * factor, Math.min(this.fittingZoom / 4, 0.5)), LARGEST_ZOOM);
    this.corner = this.corner.map((corner, axis) => {
      const moved = to[axis] - ((from[axis] - corner) * zoom) / this.zoom;
      return Math.min(Math.max(moved, 40 - this.size[axis] * zoom), this.extent[axis] - 40);
    });
    Object.assign(this, { zoom, fitted: false });
    this.page.moved();
  }

  place(event) {
    const { left, top } = this.element.getBoundingClientRect();
    return [event.clientX - left, event.clientY - top];
  }

  /** Whole numbers are the centres of pixels. */
  inImage(place) {
    return place.map((value, axis) => Math.round(((value - this.corner[axis]) / this.zoom - 0.5) * 100) / 100);
  }

  wheel(event) {
    event.preventDefault();
    const pixels = event.deltaY * (event.deltaMode ? 30 : 1) * (event.ctrlKey ? 4 : 1); // Ctrl: a touchpad's pinch
    this.shift(this.place(event), this.place(event), Math.exp(-Math.max(-150, Math.min(150, pixels)) / 500));
  }

  press(event) {
    if (event.target !== this.element) return;
    if (event.pointerType === "pen") {
      this.penSeen = true;
      this.pointers.clear(); // a palm that landed first
    } else if (this.stroke && this.drawer.pointerType !== "touch") return;
    this.element.setPointerCapture(event.pointerId);
    this.pointers.set(event.pointerId, this.place(event));
    this.stroke = null; // a second finger means a pinch
    const pans = this.grabbing || event.button === 1 || (event.pointerType === "touch" && this.penSeen);
    const tool = !pans && this.pointers.size === 1 && this.page.toolFor([2, PEN_ERASER].includes(event.button));
    if (tool) {
      this.drawer = event;
      this.dragged = false;
      this.stroke = { tool, points: [this.inImage(this.place(event))] };
      if (BRUSHES.includes(tool)) this.stroke.width = Math.max(1, Math.round(this.page.brushWidth() / this.zoom));
      this.page.began();
    }
    this.page.inked();
  }

  move(event) {
    const place = this.place(event);
    const before = this.pointers.get(event.pointerId);
    this.hover = event.pointerType === "touch" ? null : place;
    if (before && this.stroke) {
      this.dragged ||= distance(place, this.place(this.drawer)) >= LEAST_DRAG;
      const passed = event.getCoalescedEvents?.() ?? [];
      for (const each of passed.length ? passed : [event]) this.extend(this.inImage(this.place(each)));
    } else if (before) {
      const other = [...this.pointers].find(([id]) => id !== event.pointerId)?.[1];
      if (other) {
        const factor = Math.max(1, distance(place, other)) / Math.max(1, distance(before, other));
        this.shift(middle(before, other), middle(place, other), factor);
      } else this.shift(before, place);
    }
    if (before) this.pointers.set(event.pointerId, place);
    this.page.inked();
  }

  extend(point) {
    const { tool, points } = this.stroke;
    if (tool === "box") points[1] = point;
    else if (tool !== "point" && distance(point, points.at(-1))) points.push(point);
  }

  release(event, completed) {
    if (this.pointers.delete(event.pointerId)) this.endStroke(completed);
  }

  /** Also called when time runs out, or to cancel, while the pen is still down. */
  endStroke(keep) {
    const stroke = this.stroke;
    if (!stroke) return;
    this.stroke = null;
    this.pointers.clear();
    if (!this.dragged && !stroke.width) stroke.points.length = 1;
    const [left, top, right, bottom] = bounds(stroke.points, 0.5 + (stroke.width ?? 0) / 2);
    const touchesImage = right >= 0 && bottom >= 0 && left <= this.size[0] - 1 && top <= this.size[1] - 1;
    if (keep && touchesImage && (this.dragged || !["sketch", "box"].includes(stroke.tool))) this.page.drew(stroke);
    this.page.inked();
  }
}

function distance(a, b) {
  return Math.hypot(a[0] - b[0], a[1] - b[1]);
}

function middle(a, b) {
  return [(a[0] + b[0]) / 2, (a[1] + b[1]) / 2];
}
