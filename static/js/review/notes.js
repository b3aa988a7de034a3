// Lays findings and flags over the diff, whose rows are stored without them.

import * as drafts from "../drafts.js";
import { on } from "../events.js";
import { showToast } from "../toast.js";
import { diff, fileOf, fold, keyOf, post, reveal, rowAt, watchFiles } from "./files.js";
import { goToLink, hunkOf, isChanged, linesOf, placeOf, select, state, unitOf } from "./selection.js";

const template = (id) => document.importNode(document.getElementById(id).content.firstElementChild, true);
const tools = template("line-tools");
const lastOf = (lines) => +lines.split("-").at(-1);
const MOST_REVEALED = 30;
const isTouchScreen = () => matchMedia("(pointer: coarse)").matches;

// Between two rounds, the old side is not the base that findings and flags speak of.
const hasLine = ({ side, lines }, isDraft) => lines && (side === "new" || isDraft || diff().dataset.since === "0");

// Puts an element below its last line, or at the top of its file if that line is not shown.
function put(element, place, isDraft = false) {
  const file = fileOf(place.file);
  const row = hasLine(place, isDraft) && rowAt(file, place.side, lastOf(place.lines));
  if (!row) return file.querySelector(".notes").append(element);
  let above = unitOf(row);
  while (above.nextElementSibling?.matches("div.note")) above = above.nextElementSibling;
  above.after(element);
}

function layNotes(within = diff()) {
  const copies = () => [...within.querySelectorAll("div.note")];
  const cursorAt = copies().indexOf(state.cursor);
  const hadFocus = state.cursor?.contains(document.activeElement);
  for (const copy of copies()) copy.remove();
  for (const note of document.querySelectorAll("#notes > [data-file]")) {
    const file = fileOf(note.dataset.file);
    note.classList.toggle("unplaced", !file);
    if (!within.contains(file)) continue;
    const copy = note.cloneNode(true);
    put(copy, note.dataset);
    htmx.process(copy);
  }
  state.cursor = copies()[cursorAt] ?? state.cursor;
  if (cursorAt >= 0 && hadFocus) select(state.cursor);
}

function countOpenNotes() {
  const open = [...document.querySelectorAll("#notes > [data-file]:not(.settled, .level-note)")];
  for (const count of document.querySelectorAll("#tree .noted")) {
    const text = String(open.filter((note) => count.parentElement.hash === `#f-${note.dataset.file}`).length || "");
    if (count.textContent !== text) count.textContent = text;
  }
}

// Opens the gaps and loads the rows that hide a note's line.
export async function revealNotes() {
  for (const { dataset: place } of [...document.querySelectorAll(".notes > .note[data-lines]")].slice(0, MOST_REVEALED)) {
    if (hasLine(place)) await reveal(fileOf(place.file), place.side, lastOf(place.lines));
  }
}

function openFlagForm(place) {
  const fields = { ...place, since: diff().dataset.since };
  const isHere = (form) => Object.entries(fields).every(([name, value]) => form.elements[name].value === value);
  let form = [...document.querySelectorAll("form.note")].find(isHere);
  if (!form) {
    form = template("flag-form");
    for (const [name, value] of Object.entries(fields)) form.elements[name].value = value;
    const what = place.lines ? `${place.lines.includes("-") ? "lines" : "line"} ${place.lines}` : "this file";
    form.querySelector("output").value = `Flag ${place.side === "old" ? "removed " : ""}${what}`;
    drafts.restore(form);
    put(form, place, true);
    htmx.process(form);
  }
  return form.elements.text;
}

export const flagFile = (element) => openFlagForm({ file: keyOf(element), side: "new", lines: "" }).focus();
const flagRows = (rows) => openFlagForm(placeOf(rows)).focus();

// Drops these rows or, with no rows, the whole file.
export function drop(element, rows = []) {
  if (!("droppable" in diff().dataset)) return showToast("To drop something, show the whole change with its white space.");
  if (!diff().matches(".can-drop")) return;
  const changed = rows.filter((row) => row.matches(".add, .del"));
  if (rows.length && !changed.length) return;
  // A finger is too easily put in the wrong place for one tap to be enough.
  if (isTouchScreen() && !confirm(`Make a new round without ${rows.length ? "these lines" : "this"}?`)) return;
  post(diff().dataset.dropUrl, { file: element.dataset.drop || keyOf(element), old: linesOf(changed, "old"), new: linesOf(changed, "new") });
}

// Opens each unsent flag at its line. A draft that this page has no way to open is shown as text.
async function restoreDrafts() {
  const { featureUrl, url, since: shown } = diff().dataset;
  for (const { key, action, place: { since, ...place }, text } of drafts.under(featureUrl)) {
    const dialog = document.querySelector(`dialog:has(> form[action="${CSS.escape(action)}"])`);
    const file = place.file && action.startsWith(url) && since === shown && fileOf(place.file);
    const round = document.querySelector(".rounds").querySelector(`a[href="${CSS.escape(action.replace(/[^/]+\/$/, ""))}"]`);
    if (file) {
      fold(file, false);
      if (place.lines) await reveal(file, place.side, lastOf(place.lines));
      openFlagForm(place);
    } else if ((dialog || round) && (place.file || !document.querySelector(`[data-open="${dialog?.id}"]`))) {
      showUnsent(key, text, round && `${round.pathname}?since=${since ?? 0}`);
    }
  }
}

function showUnsent(key, text, typedAt) {
  const notice = template("unsent-draft");
  notice.querySelector("q").textContent = text;
  if (typedAt) notice.querySelector("a").href = typedAt;
  notice.querySelector("button").addEventListener("click", () => {
    localStorage.removeItem(key);
    notice.remove();
  });
  diff().querySelector(".toolbar").after(notice);
}

let watched = null;

async function refresh() {
  if (!diff()) return;
  diff().classList.toggle("can-drop", "droppable" in diff().dataset && !!document.querySelector("[data-can-drop]"));
  layNotes();
  countOpenNotes();
  if (watched !== diff()) {
    watched = diff();
    watchFiles();
    await goToLink();
    await restoreDrafts();
  }
  await revealNotes();
}

// One set of buttons follows the pointer and the cursor.
function offerTools(row) {
  tools.classList.toggle("on-change", isChanged(row));
  if (tools.parentElement !== row) row.append(tools);
}

const chosen = (row) => (state.rows.includes(row) ? state.rows : [row]);
const hunks = (row) => (state.rows.length > 1 && state.rows.includes(row) ? state.rows : hunkOf(row));
const ACTS = {
  flag: (row) => flagRows(chosen(row)),
  "flag-hunk": (row) => flagRows(hunkOf(row)),
  drop: (row) => drop(row, hunks(row)),
};
export const act = (name, row) => ACTS[name](row);

on("mouseover", ".row", offerTools);
on("selected", ".row", offerTools);
on("click", "[data-act]", (button) => act(button.dataset.act, button.closest(".row")));
for (const type of ["mouseover", "mouseout"]) {
  on(type, ".line-tools > span", (buttons) => {
    for (const row of hunkOf(buttons.closest(".row"))) row.classList.toggle("meant", type === "mouseover");
  });
}
on("click", "[data-flag]", flagFile);
on("click", "[data-drop]", (button) => drop(button));
on("click", "[data-flag-finding]", (button) => {
  const { file, side, lines } = button.closest(".note").dataset;
  const text = openFlagForm({ file, side, lines: hasLine({ side, lines }) ? lines : "" });
  text.value ||= button.dataset.flagFinding;
  text.focus();
});

function closeForm(form) {
  form.remove();
  state.cursor?.focus({ preventScroll: true });
}
on("sent", "form.note", closeForm);
on("click", "form.note [data-dismiss]", ({ form }) => {
  drafts.forget(form);
  closeForm(form);
});
// Escape never throws words away.
on("keydown", "form.note", (form, { key }) => {
  if (key !== "Escape") return;
  if (form.elements.text.value) (state.cursor ?? form.querySelector("button")).focus();
  else closeForm(form);
});

on("rows", ".file", layNotes);
on("updated", "main", refresh);
// Once something has been typed, a reload has to come back to this round, and not to a later one.
on("input", "form", () => {
  if (!diff() || location.pathname === diff().dataset.url) return;
  history.replaceState(null, "", `${diff().dataset.url}?${diff().dataset.query}${location.hash}`);
});
refresh();
