// The selected lines, and the address that links to them.

import { announce, on } from "../events.js";
import { diff, fileOf, fold, keyOf, reveal } from "./files.js";

// The cursor may also rest on a gap, a note or a file's header. Only rows are selected.
export const state = { cursor: null, anchor: null, rows: [] };

export const unitOf = (row) => row.closest(".pair") ?? row;
const rowsIn = (unit) => (unit.matches(".pair") ? [...unit.querySelectorAll(".row")] : [unit]);
export const isChanged = (unit) => unit.matches(".add, .del, .pair:has(> .add, > .del)");

export function hunkOf(row) {
  const units = [unitOf(row)];
  for (const [way, put] of [["previousElementSibling", "unshift"], ["nextElementSibling", "push"]]) {
    for (let unit = unitOf(row)[way]; unit && (isChanged(unit) || unit.matches(".note")); unit = unit[way]) {
      if (isChanged(unit)) units[put](unit);
    }
  }
  return units.flatMap(rowsIn);
}

// Returns "12" or "12-20", or nothing if no row has a line on that side.
export function linesOf(rows, side) {
  const numbers = rows.map((row) => row.dataset[side]).filter(Boolean);
  return numbers.length > 1 ? `${numbers[0]}-${numbers.at(-1)}` : (numbers[0] ?? "");
}

export function placeOf(rows) {
  const side = rows.some((row) => row.matches(".add")) || !rows.some((row) => row.matches(".del")) ? "new" : "old";
  return { file: keyOf(rows[0]), side, lines: linesOf(rows, side) };
}

function between(one, other) {
  const column = one.parentElement.matches(".pair") ? (one.previousElementSibling ? ":last-child" : ":first-child") : "";
  const units = [...one.closest(".rows").querySelectorAll(":scope > :is(.row, .pair)")];
  const [from, to] = [one, other].map((row) => units.indexOf(unitOf(row))).sort((a, b) => a - b);
  return units.slice(from, to + 1).flatMap(rowsIn).filter((row) => row.matches(`.row${column}`));
}

export function select(element, extend = false) {
  const isRow = element.matches(".row");
  const extends_ = extend && isRow && state.anchor?.closest(".rows") === element.closest(".rows");
  for (const row of state.rows) row.classList.remove("selected");
  state.cursor = element;
  state.anchor = extends_ ? state.anchor : isRow ? element : null;
  state.rows = extends_ ? between(state.anchor, element) : isRow ? [element] : [];
  for (const row of state.rows) row.classList.add("selected");
  element.tabIndex = -1;
  element.focus({ preventScroll: true });
  announce(element, "selected");
  if (!state.rows.length) return;
  const { file, side, lines } = placeOf(state.rows);
  // The link names the round, since the same number is another line in the next one.
  const { url, query } = diff().dataset;
  history.replaceState(null, "", `${url}?${query}#f-${file}-${side}${lines}`);
}

// Rows get their true height only once they are in sight, so this aims again over the next frames.
export async function scrollToCentre(element) {
  for (let frame = 0; frame < 4; frame++) {
    element.scrollIntoView({ block: "center" });
    await new Promise(requestAnimationFrame);
  }
}

export async function goToLink(hash = location.hash) {
  const [, key, side, first, last] = hash.match(/^#f-(\w+)(?:-(old|new)(\d+)(?:-(\d+))?)?$/) ?? [];
  const file = key && fileOf(key);
  if (!file) return false;
  const [start, end] = side ? [await reveal(file, side, +first), await reveal(file, side, +(last ?? first))] : [];
  const part = start?.closest(".file") ?? file;
  part.hidden = false;
  fold(part, false);
  if (!start) {
    select(file.firstElementChild);
    history.replaceState(null, "", `#f-${key}`);
    file.scrollIntoView();
    return true;
  }
  const own = (row) => (side === "new" && row.nextElementSibling?.matches(".pair > .row") ? row.nextElementSibling : row);
  select(own(start));
  if (last && end) select(own(end), true);
  scrollToCentre(start);
  return true;
}

let isDragging = false;
on("mousedown", ".row > i", ({ parentElement: row }, event) => {
  event.preventDefault();
  isDragging = true;
  select(row, event.shiftKey);
});
on("mouseover", ".row", (row) => isDragging && row !== state.cursor && select(row, true));
document.addEventListener("mouseup", () => (isDragging = false));

// Side by side, dragging over text takes from one column only.
on("mousedown", ".pair code", ({ parentElement: row }) => {
  row.closest(".rows").dataset.copying = row.previousElementSibling ? "new" : "old";
});

on("click", 'a[href*="#f-"]:not([data-other-round])', async (link, event) => {
  if (event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  link.closest("dialog")?.close();
  // What this comparison leaves out may be in the whole change.
  if (!(await goToLink(link.hash)) && document.querySelector("#whole:not([aria-current])")) {
    location.assign(document.getElementById("whole").href + link.hash);
  }
});
addEventListener("hashchange", () => goToLink());
