// Sorting and filtering. A row never leaves its table, so no order can mix two kinds of figure.
"use strict";

const controls = document.querySelector(".controls");

function announce(board) {
  board.dispatchEvent(new Event("rowschange"));
}

function compareCells(a, b, sign) {
  const [x, y] = [a.dataset.value, b.dataset.value];
  if (x === undefined) return sign * a.textContent.localeCompare(b.textContent, "en", { numeric: true });
  if (x === "" || y === "") return (x === "") - (y === ""); // an empty cell comes last either way
  return sign * (x - y);
}

function sortBy(button) {
  const heading = button.closest("th");
  const table = heading.closest("table");
  const reversed = { ascending: "descending", descending: "ascending" };
  const order = reversed[heading.getAttribute("aria-sort")] ?? button.dataset.first;
  for (const other of heading.parentNode.cells) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", order);
  const [column, sign] = [heading.cellIndex, order === "ascending" ? 1 : -1];
  const body = table.tBodies[0];
  body.append(...[...body.rows].sort((a, b) => compareCells(a.cells[column], b.cells[column], sign)));
  announce(table.closest(".board"));
}

function filterRows() {
  const words = controls.elements.method.value.toLowerCase().split(/\s+/);
  const dataset = controls.elements.dataset.value;
  for (const board of document.querySelectorAll(".board")) {
    const rows = [...board.querySelectorAll("tbody tr")];
    for (const row of rows) {
      const name = row.querySelector(".name").firstElementChild.textContent.toLowerCase();
      row.hidden = !words.every((word) => name.includes(word));
    }
    board.hidden = rows.every((row) => row.hidden) || (dataset !== "" && board.dataset.dataset !== dataset);
    announce(board);
  }
  const isEmpty = (parent) => !parent.querySelector(".board:not([hidden])");
  for (const source of document.querySelectorAll(".source")) source.hidden = isEmpty(source);
  document.querySelector(".nothing").textContent = isEmpty(document) ? "No row matches." : "";
}

function chooseMetrics() {
  const chosen = new Set(new FormData(controls).getAll("metric"));
  for (const cell of document.querySelectorAll("[data-key]")) cell.hidden = !chosen.has(cell.dataset.key);
}

if (controls) {
  controls.addEventListener("submit", (event) => event.preventDefault());
  controls.addEventListener("input", (event) => (event.target.name === "metric" ? chooseMetrics() : filterRows()));
  for (const button of document.querySelectorAll("th button")) button.addEventListener("click", () => sortBy(button));
  chooseMetrics();
}
