// Each board's curves and cost, drawn as SVG for the first rows that its table shows.
"use strict";

const MAX_SERIES = 8; // as many as the style sheet has colours
const CURVE_UNITS = 1000;
const FRAME = { width: 300, height: 230, left: 52, right: 288, top: 10, bottom: 190 };

function add(parent, tag, attributes = {}, text = "") {
  const inSvg = tag === "svg" || parent instanceof SVGElement;
  const node = inSvg ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.textContent = text;
  return parent.appendChild(node);
}

function linearAxis(values) {
  const [least, most] = [Math.min(...values), Math.max(...values)];
  const step = [0.005, 0.01, 0.02, 0.05, 0.1, 0.2].find((each) => (most - least) / each <= 5) ?? 0.5;
  const first = Math.floor(least / step);
  const last = Math.max(Math.ceil(most / step - 1e-9), first + 1);
  const ticks = Array.from({ length: last - first + 1 }, (_, index) => (first + index) * step);
  return { ticks, share: (value) => (value / step - first) / (last - first) };
}

function logAxis(values) {
  const first = Math.floor(Math.log10(Math.min(...values)));
  const last = Math.max(Math.ceil(Math.log10(Math.max(...values))), first + 1);
  const ticks = Array.from({ length: last - first + 1 }, (_, index) => 10 ** (first + index));
  return { ticks, share: (value) => (Math.log10(value) - first) / (last - first) };
}

// Draws the frame, and returns the SVG with a function from data to its coordinates.
function chart(parent, title, xName, xAxis, yName, yAxis) {
  const { width, height, left, right, top, bottom } = FRAME;
  const figure = add(parent, "figure");
  add(figure, "figcaption", {}, title);
  const svg = add(figure, "svg", { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": title });
  const x = (value) => left + xAxis.share(value) * (right - left);
  const y = (value) => bottom - yAxis.share(value) * (bottom - top);
  const shown = (tick) => Number(tick.toPrecision(3));
  for (const tick of xAxis.ticks) {
    add(svg, "line", { x1: x(tick), x2: x(tick), y1: top, y2: bottom });
    add(svg, "text", { x: x(tick), y: bottom + 15, "text-anchor": "middle" }, shown(tick));
  }
  for (const tick of yAxis.ticks) {
    add(svg, "line", { x1: left, x2: right, y1: y(tick), y2: y(tick) });
    add(svg, "text", { x: left - 5, y: y(tick) + 4, "text-anchor": "end" }, shown(tick));
  }
  add(svg, "text", { x: (left + right) / 2, y: height - 6, "text-anchor": "middle" }, xName);
  add(svg, "text", { transform: `translate(10 ${(top + bottom) / 2}) rotate(-90)`, "text-anchor": "middle" }, yName);
  return { svg, x, y };
}

function drawCurves(parent, rows, title, xName, xKey, yName, yKey) {
  const lines = rows.map((row) =>
    row[yKey].map((value, index) => [xKey ? row[xKey][index] / CURVE_UNITS : index / 255, value / CURVE_UNITS]),
  );
  const heights = lines.flat().map(([, value]) => Math.min(value, 1));
  const { svg, x, y } = chart(parent, title, xName, linearAxis([0, 1]), yName, linearAxis(heights));
  lines.forEach((line, index) => {
    const points = line.map(([a, b]) => `${x(a).toFixed(1)},${y(b).toFixed(1)}`).join(" ");
    add(add(svg, "polyline", { points, class: `series-${index}` }), "title", {}, rows[index].label);
  });
}

function drawCost(parent, rows, title, xName, cost) {
  const known = rows.filter((row) => cost(row) > 0);
  if (!known.length) return;
  const scores = linearAxis(known.map((row) => row.score));
  const { svg, x, y } = chart(parent, title, xName, logAxis(known.map(cost)), "S", scores);
  for (const row of known) {
    const dot = add(svg, "circle", { cx: x(cost(row)), cy: y(row.score), r: 5, class: `series-${rows.indexOf(row)}` });
    add(dot, "title", {}, `${row.label}: S ${row.score.toFixed(3)} at ${Number(cost(row).toPrecision(3))} ${xName}`);
  }
}

function draw(details) {
  const board = details.closest(".board");
  if (!details.open || board.hidden) return;
  const data = JSON.parse(details.querySelector("script").textContent);
  const shown = [...board.querySelector("tbody").rows].filter((row) => !row.hidden);
  const rows = shown.slice(0, MAX_SERIES).map((row) => data[row.dataset.rank - 1]);
  const holder = details.querySelector("div");
  holder.replaceChildren();
  const key = add(holder, "ul", { class: "key" });
  rows.forEach((row, index) => add(key, "li", { class: `series-${index}` }, `#${row.rank} ${row.label}`));
  if (shown.length > rows.length) add(holder, "p", { class: "legend" }, "Sort or filter the table to plot other rows.");
  const charts = add(holder, "div", { class: "charts" });
  drawCurves(charts, rows, "Precision and recall", "recall", "recall", "precision", "precision");
  drawCurves(charts, rows, "F-measure", "threshold", null, "F", "f");
  drawCurves(charts, rows, "E-measure", "threshold", null, "E at the threshold", "e");
  drawCost(charts, rows, "S against parameters", "million parameters", (row) => row.parameters / 1e6);
  // Latencies from different machines do not compare, so each machine has its own chart.
  for (const hardware of new Set(rows.map((row) => row.hardware))) {
    drawCost(charts, rows, `S against latency, ${hardware}`, "ms an image", (row) => row.hardware === hardware && row.latency);
  }
}

for (const details of document.querySelectorAll(".plots")) {
  details.addEventListener("toggle", () => draw(details));
  details.closest(".board").addEventListener("rowschange", () => draw(details));
  draw(details);
}
