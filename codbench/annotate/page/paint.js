// Drawing masks and strokes over the photo. Both are lines, so they are sharp at any zoom.

import { BRUSHES, bounds } from "./shapes.js";

const OBJECT_COLOURS = ["#22d3f0", "#ff5fd2", "#8f8bff", "#ff9d3c", "#58f08a"];
const INK = { background: "#ff4438", eraser: "#ff443899", brush: "#ffffff99" };
const EDGE = 2; // screen pixels
const layers = [document.createElement("canvas"), document.createElement("canvas")];

export function colourOf(index) {
  return OBJECT_COLOURS[index % OBJECT_COLOURS.length];
}

/** An empty canvas of the stage's size, whose coordinates are the image's. */
function blank(canvas, stage) {
  const [width, height] = stage.extent.map((side) => Math.max(1, Math.round(side * devicePixelRatio)));
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  const context = canvas.getContext("2d");
  const scale = stage.zoom * devicePixelRatio;
  context.reset();
  context.setTransform(scale, 0, 0, scale, ...stage.corner.map((value) => value * devicePixelRatio + scale / 2));
  context.lineCap = context.lineJoin = "round";
  return context;
}

function pathOf(lines) {
  const path = new Path2D();
  for (const points of lines) {
    path.moveTo(...points[0]);
    for (const point of points) path.lineTo(...point);
    if (points.length === 1) path.lineTo(points[0][0] + 0.01, points[0][1]); // a dot
  }
  return path;
}

/** One object's mask, `inset` image pixels smaller all round. */
function fillObject(context, outline, strokes, inset) {
  const path = pathOf(outline);
  context.fill(path);
  const line = (shape, width, adds) => {
    context.globalCompositeOperation = adds ? "source-over" : "destination-out";
    context.lineWidth = width;
    if (width > 0) context.stroke(shape);
  };
  line(path, 2 * inset, false);
  for (const { tool, points, width } of strokes) {
    line(pathOf([points]), width + (tool === "brush" ? -2 : 2) * inset, tool === "brush");
  }
}

/** Lay the part of `layer` that shows the image's `box` over `context`, pixel on pixel. */
function overlay(context, layer, box) {
  const [from, to] = [box.slice(0, 2), box.slice(2)].map(([x, y]) => context.getTransform().transformPoint({ x, y }));
  const area = [from.x, from.y, to.x - from.x, to.y - from.y].map(Math.round);
  context.save();
  context.resetTransform();
  if (area[2] > 0 && area[3] > 0) context.drawImage(layer, ...area, ...area);
  context.restore();
}

export function paintMasks(canvas, stage, sheet) {
  const context = blank(canvas, stage);
  sheet?.objects.forEach((object, index) => {
    const outline = sheet.outline(object);
    const strokes = object.strokes.filter((each) => BRUSHES.includes(each.tool));
    const reach = Math.max(2 / stage.zoom, ...strokes.map((each) => each.width));
    const box = bounds([...outline, ...strokes.map((each) => each.points)].flat(), reach).map((value, side) =>
      Math.min(Math.max(value, -0.5), sheet.size[side % 2] - 0.5),
    );
    // A solid edge around a faint inside: the whole mask, less most of a smaller one.
    const [whole, inside] = layers.map((layer) => blank(layer, stage));
    whole.fillStyle = whole.strokeStyle = colourOf(index);
    fillObject(whole, outline, strokes, 0);
    fillObject(inside, outline, strokes, EDGE / stage.zoom);
    Object.assign(whole, { globalCompositeOperation: "destination-out", globalAlpha: 0.84 });
    overlay(whole, inside.canvas, box);
    overlay(context, whole.canvas, box);
  });
}

function drawStroke(context, { tool, points, width }, zoom) {
  const [[left, top], [right, bottom] = []] = points;
  const corners = [[left, top], [right, top], [right, bottom], [left, bottom], [left, top]];
  const path = pathOf([tool === "box" && points.length === 2 ? corners : points]);
  const pen = (points.length === 1 ? 8 : 1.5) / zoom;
  if (!width) {
    Object.assign(context, { strokeStyle: "#0009", lineWidth: pen + 1.5 / zoom }).stroke(path);
  }
  Object.assign(context, { strokeStyle: INK[tool] ?? "#ffe84a", lineWidth: width ?? pen }).stroke(path);
}

/** The marks of `objects`, the stroke under the pen, and the size of the brush if there is one. */
export function paintInk(canvas, stage, objects, brushWidth) {
  const context = blank(canvas, stage);
  const marks = objects.flatMap((object) => object.strokes).filter((each) => !BRUSHES.includes(each.tool));
  for (const stroke of marks) {
    // An outline that has its mask fades, so that the eye can check the mask's edge.
    context.globalAlpha = ["sketch", "box"].includes(stroke.tool) && objects.every((each) => each.answer) ? 0.5 : 1;
    drawStroke(context, stroke, stage.zoom);
  }
  context.globalAlpha = 1;
  if (stage.stroke) drawStroke(context, stage.stroke, stage.zoom);
  if (brushWidth && stage.hover) {
    context.arc(...stage.inImage(stage.hover), brushWidth / stage.zoom / 2, 0, 2 * Math.PI);
    Object.assign(context, { strokeStyle: "#000", lineWidth: 3 / stage.zoom }).stroke();
    Object.assign(context, { strokeStyle: "#fff", lineWidth: 1 / stage.zoom }).stroke();
  }
}
