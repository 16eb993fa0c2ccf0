// Strokes and objects as the annotation file has them. Objects are replaced, never changed, apart
// from the model's answer arriving.

export const BRUSHES = ["brush", "eraser"];
export const CORRECTIONS = ["background", ...BRUSHES];
const LEAST_OVERLAP = 0.55; // IoU of two loops' boxes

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

function area([left, top, right, bottom]) {
  return Math.max(0, right - left) * Math.max(0, bottom - top);
}

function isLoop({ points }) {
  const [left, top, right, bottom] = bounds(points);
  const gap = Math.hypot(points[0][0] - points.at(-1)[0], points[0][1] - points.at(-1)[1]);
  return gap < 0.3 * Math.hypot(right - left, bottom - top);
}

/** A second box, or a second loop much like the first, is another try. As a hole it would leave a thin ring. */
function replaces(stroke, earlier) {
  if (stroke.tool !== earlier.tool) return false;
  if (stroke.tool !== "sketch") return stroke.tool === "box";
  const [a, b] = [bounds(stroke.points), bounds(earlier.points)];
  const shared = area(a.map((value, side) => (side < 2 ? Math.max : Math.min)(value, b[side])));
  return isLoop(stroke) && isLoop(earlier) && shared > LEAST_OVERLAP * (area(a) + area(b) - shared);
}

/** The object with one more stroke. Brushes leave the model's answer as it is. */
export function withStroke(object, stroke) {
  const kept = (object?.strokes ?? []).filter((earlier) => !replaces(stroke, earlier));
  return { strokes: [...kept, stroke], answer: BRUSHES.includes(stroke.tool) ? (object?.answer ?? null) : null };
}

export function hasMask(object) {
  return object.answer?.outline.length > 0 || object.strokes.some((each) => each.tool === "brush");
}
