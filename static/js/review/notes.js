// Lays findings and threads over the diff, and offers what can be done to its lines.

import * as drafts from "../drafts.js";
import { on } from "../events.js";
import { showToast } from "../toast.js";
import { diff, fileOf, fold, keyOf, post, reveal, watchFiles } from "./files.js";
import { hasLine, lastOf, put, template } from "./placing.js";
import { goToLink, hunkOf, isChanged, linesOf, placeOf, select, state } from "./selection.js";
import { goToThread, layThreads, openThreadForm, reopenDraft } from "./threads.js";

const tools = template("line-tools");
const MOST_REVEALED = 30;
const isTouchScreen = () => matchMedia("(pointer: coarse)").matches;

function layFindings(within = diff()) {
  const copies = () => [...within.querySelectorAll(".finding")];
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
  const open = document.querySelectorAll(":is(#notes, #thread-sources) > [data-file]:not(.settled, .level-note)");
  const counts = new Map();
  for (const { dataset } of open) counts.set(`#f-${dataset.file}`, (counts.get(`#f-${dataset.file}`) ?? 0) + 1);
  for (const count of document.querySelectorAll("#tree .noted")) {
    const text = String(counts.get(count.parentElement.getAttribute("href")) ?? "");
    if (count.textContent !== text) count.textContent = text;
  }
}

// Opens the gaps and loads the rows that hide a note's line.
export async function revealNotes() {
  for (const { dataset: place } of [...document.querySelectorAll(".notes > .note[data-lines]")].slice(0, MOST_REVEALED)) {
    if (hasLine(place)) await reveal(fileOf(place.file), place.side, lastOf(place.lines));
  }
}

export const startOnFile = (element, kind) => openThreadForm({ file: keyOf(element), side: "new", lines: "" }, kind).focus();
const startOnRows = (rows, kind) => openThreadForm(placeOf(rows), kind).focus();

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

// Opens each unsent thread or reply where it was typed. A draft that this page has no way to open is shown as text.
async function restoreDrafts() {
  const { featureUrl, url, since: shown } = diff().dataset;
  for (const { key, action, place: { since, ...place }, values, text } of drafts.under(featureUrl)) {
    const reply = await reopenDraft(action);
    if (reply) {
      goOnTyping(reply);
      continue;
    }
    const dialog = document.querySelector(`dialog:has(> form[action="${CSS.escape(action)}"])`);
    const file = place.file && action.startsWith(url) && since === shown && fileOf(place.file);
    const round = document.querySelector(".rounds").querySelector(`a[href="${CSS.escape(action.replace(/[^/]+\/$/, ""))}"]`);
    if (file) {
      fold(file, false);
      if (place.lines) await reveal(file, place.side, lastOf(place.lines));
      goOnTyping(openThreadForm(place, values.opened_as));
    } else if ((dialog || round) && (place.file || !document.querySelector(`[data-open="${dialog?.id}"]`))) {
      showUnsent(key, text, round && `${round.pathname}?since=${since ?? 0}`);
    }
  }
}

// Without the focus, the rest of the sentence would be taken for keys, one of which drops code.
function goOnTyping(field) {
  field.focus();
  field.selectionStart = field.value.length;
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
  layThreads();
  if (!diff()) return;
  diff().classList.toggle("can-drop", "droppable" in diff().dataset && !!document.querySelector("[data-can-drop]"));
  layFindings();
  countOpenNotes();
  if (watched !== diff()) {
    watched = diff();
    watchFiles();
    await goToLink();
    await goToThread();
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
  flag: (row) => startOnRows(chosen(row), "flag"),
  comment: (row) => startOnRows(chosen(row), "comment"),
  "flag-hunk": (row) => startOnRows(hunkOf(row), "flag"),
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
on("click", "[data-flag]", (button) => startOnFile(button, "flag"));
on("click", "[data-drop]", (button) => drop(button));

// Many files get their rows in one go, and the threads are laid out once for them all.
let isLayingSoon = false;
on("rows", ".file", (file) => {
  layFindings(file);
  if (isLayingSoon) return;
  isLayingSoon = true;
  queueMicrotask(() => {
    isLayingSoon = false;
    layThreads();
  });
});
on("updated", "main", refresh);
// Once something has been typed, a reload has to come back to this round, and not to a later one.
on("input", "form", () => {
  if (!diff() || location.pathname === diff().dataset.url) return;
  history.replaceState(null, "", `${diff().dataset.url}?${diff().dataset.query}${location.hash}`);
});
refresh();
