// Lays findings and flags over the diff, whose rows are stored without them.

import * as drafts from "./drafts.js";
import { on } from "./page.js";

const flagForm = document.getElementById("flag-form")?.content.firstElementChild;

const fileAt = (path) => document.querySelector(`.file[data-file="${CSS.escape(path)}"]`);
const rowAt = ({ path, side, line }) => line && fileAt(path)?.querySelector(`.row[data-${side}="${line}"]`);

// Below its line and what is already there, or at the top of its file if that line is not shown.
function put(element, place) {
  let above = rowAt(place);
  if (!above) return fileAt(place.path)?.querySelector(".notes").append(element);
  while (above.nextElementSibling?.matches("div.note")) above = above.nextElementSibling;
  above.after(element);
}

function layNotes() {
  for (const copy of document.querySelectorAll(".file div.note")) copy.remove();
  for (const note of document.querySelectorAll(".overview .note[data-path]")) {
    const copy = note.cloneNode(true);
    put(copy, note.dataset);
    if (copy.isConnected) htmx.process(copy);
    else note.querySelector(".place")?.setAttribute("disabled", "");
  }
}

function openFlagForm(place) {
  const isHere = (form) => ["path", "side", "line"].every((name) => form.elements[name].value === place[name]);
  let form = [...document.querySelectorAll(".file form.note")].find(isHere);
  if (!form) {
    form = document.importNode(flagForm, true);
    for (const [name, value] of Object.entries(place)) form.elements[name].value = value;
    drafts.restore(form);
    put(form, place);
    htmx.process(form);
  }
  return form;
}

function refresh() {
  if (!document.getElementById("diff")) return;
  layNotes();
  drafts.placesOf(flagForm.getAttribute("action")).forEach(openFlagForm);
}

on("click", ".row:not(.gap) > i", ({ parentElement: row }) => {
  const side = row.dataset.new ? "new" : "old";
  openFlagForm({ path: row.closest(".file").dataset.file, side, line: row.dataset[side] }).elements.text.focus();
});
on("click", "[data-flag-file]", (button) => {
  openFlagForm({ path: button.closest(".file").dataset.file, side: "new", line: "" }).elements.text.focus();
});
on("sent", "form.note", (form) => form.remove());
on("click", "form.note [data-dismiss]", ({ form }) => {
  drafts.forget(form);
  form.remove();
});
on("click", "[data-show]", (button) => {
  const place = button.closest(".note").dataset;
  const target = rowAt(place) || fileAt(place.path);
  document.querySelector(".shown")?.classList.remove("shown");
  target?.classList.add("shown");
  target?.scrollIntoView({ block: rowAt(place) ? "center" : "start" });
});

document.addEventListener("htmx:afterSwap", refresh);
refresh();
