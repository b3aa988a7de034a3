// Puts a finding, a thread or a form at its lines in the diff, whose rows are stored without them.

import { diff, fileOf, rowAt } from "./files.js";
import { unitOf } from "./selection.js";

export const template = (id) => document.importNode(document.getElementById(id).content.firstElementChild, true);
export const lastOf = (lines) => +lines.split("-").at(-1);

// Between two rounds, the old side is not the base that findings and threads speak of.
export const hasLine = ({ side, lines }, isDraft) => lines && (side === "new" || isDraft || diff().dataset.since === "0");

// Puts an element below its last line, or at the top of its file if that line is not shown.
// One that is there already is not moved, since that would take the focus from it.
export function put(element, place, isDraft = false) {
  const file = fileOf(place.file);
  const row = hasLine(place, isDraft) && rowAt(file, place.side, lastOf(place.lines));
  if (!row) return keepIn(file.querySelector(".notes"), element);
  let above = unitOf(row);
  // A finding comes before the threads on its line, which may be about it.
  const comesFirst = element.matches(".finding") ? ".finding" : "div.note";
  while (above.nextElementSibling !== element && above.nextElementSibling?.matches(comesFirst)) above = above.nextElementSibling;
  if (above.nextElementSibling !== element) above.after(element);
}

export function keepIn(container, element) {
  if (element.parentElement !== container) container.append(element);
}
