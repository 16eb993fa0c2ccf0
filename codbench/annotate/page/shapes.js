// Strokes and objects as the annotation file has them. Objects are replaced, never changed, apart
// from the model's answer arriving.

export const BRUSHES = ["brush", "eraser"];

/** [left, top, right, bottom] */
export function bounds(points, margin = 0) {
  const box = [Infinity, Infinity, -Infinity, -Infinity];
  for (const [x, y] of points) {
    box[0] = Math.min(box[0], x - margin);
    box[1] = Math.min(box[1], y - margin);
    box[2] = Math.max(box[2], x + margin);
    box[3] = Math.max(box[3], y + margin);
  }
  return box;
}

/** Whether a sketch or a box lies so far from an object that it must mean another one. */
export function isApart(stroke, object) {
  if (!["sketch", "box"].includes(stroke.tool)) return false;
  const marks = object.strokes.filter((each) => !["background", "eraser"].includes(each.tool));
  const known = bounds([...marks.map((each) => each.points), ...(object.answer?.outline ?? [])].flat());
  if (!marks.length) return false;
  const margin = 0.1 * Math.max(known[2] - known[0], known[3] - known[1]);
  const drawn = bounds(stroke.points, stroke.tool === "box" ? 0 : margin);
  return drawn[0] > known[2] || drawn[2] < known[0] || drawn[1] > known[3] || drawn[3] < known[1];
}

/** The object with one more stroke. A box replaces the last one. Brushes leave the answer as it is. */
export function withStroke(object, stroke) {
  const kept = (object?.strokes ?? []).filter((each) => stroke.tool !== "box" || each.tool !== "box");
  return { strokes: [...kept, stroke], answer: BRUSHES.includes(stroke.tool) ? (object?.answer ?? null) : null };
}

export function hasMask(object) {
  return object.answer?.outline.length > 0 || object.strokes.some((each) => each.tool === "brush");
}
