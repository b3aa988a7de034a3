// The review page's keyboard shortcuts. templates/review/keys.html lists them for the reader.

import "./file-views.js";
import { diff, fold, loadMore, openGap } from "./files.js";
import { decideByKey } from "./moving-on.js";
import { act, drop, revealNotes, startOnFile } from "./notes.js";
import { isChanged, select, state, unitOf } from "./selection.js";

const OPEN = ".file:not([hidden], .folded)";
const HEADERS = ".file:not([hidden]) > header";
const LINES = `${HEADERS}, ${OPEN} :is(.gap, .more, .rows > .row, .pair > .row:last-child, .pair > .del)`;
const HUNKS = `${OPEN} :is(.more, .add, .del)`;
const NOTES = "#notes > :is(.unplaced, :not([data-file])), #conversation[open] .note, .file:not([hidden]) .note";

const click = (selector) => document.querySelector(selector)?.click();

// Returns the cursor if it is in sight, or else whatever the reader has scrolled to.
function here() {
  const box = state.cursor?.isConnected && state.cursor.getBoundingClientRect();
  if (box && box.bottom > 0 && box.top < innerHeight) return state.cursor;
  const { left, width, top } = diff().getBoundingClientRect();
  return top < 100 ? document.elementFromPoint(left + width / 2, 140)?.closest(".row, .gap, .file > header") : null;
}

function startsHunk(row) {
  let before = unitOf(row).previousElementSibling;
  while (before?.matches(".note")) before = before.previousElementSibling;
  return !(before && isChanged(before)) && !row.matches(".del + .add");
}

async function move(selector, way, { extend = false, block = "nearest", accepts = () => true } = {}) {
  const from = here();
  const beyond = way > 0 ? Node.DOCUMENT_POSITION_FOLLOWING : Node.DOCUMENT_POSITION_PRECEDING;
  const isNext = (each) => (!from || from.compareDocumentPosition(each) & beyond) && (each.matches(".more") || accepts(each));
  const next = [...document.querySelectorAll(selector)][way > 0 ? "find" : "findLast"](isNext);
  if (!next) return;
  if (next.matches(".more")) return loadMore(next).then(() => move(selector, way, { extend, block, accepts }));
  select(next, extend);
  // A header sticks to the top of the window, so it is its file that has to be scrolled to.
  if (next.matches("header")) next.parentElement.scrollIntoView({ block: block === "start" ? block : "nearest" });
  else next.scrollIntoView({ block });
  return next;
}

const current = () => here() ?? document.querySelector(HEADERS);
const onRowOrFile = (onRow, onFile) => () => {
  const at = current();
  if (at?.matches(".row")) onRow(at);
  else if (at?.closest(".file")) onFile(at);
};

function open() {
  const at = current();
  if (!at?.matches(".gap")) return at?.closest(".file") && fold(at.closest(".file"));
  const before = at.previousElementSibling ?? at.closest(".file").firstElementChild;
  openGap(at, at.querySelector("button").value).then(() => select(before.querySelector(".row") ?? before));
}

// This drops only what the reader has selected, never what merely happens to be in view.
function dropSelected() {
  const at = here();
  if (!at || at !== state.cursor) return;
  if (at.matches("header")) drop(at);
  else if (at.matches(".row") && (isChanged(unitOf(at)) || state.rows.length > 1)) act("drop", at);
}

function markViewed() {
  const header = current()?.closest(".file")?.firstElementChild;
  if (!header) return;
  const box = header.querySelector("input");
  box.click();
  select(header);
  if (box.checked) move(HEADERS, 1, { block: "start" });
}

function decide(selector) {
  const button = document.querySelector(selector);
  if (!button) return;
  // One key is too little for a merge, so it is confirmed here unless something else will ask.
  const asksAnyway = !button.title || button.form.matches("[hx-confirm]");
  if (asksAnyway || confirm(button.title)) decideByKey(button);
}

// A finding or flag in a folded file is unfolded, so that none is passed over.
async function moveToNote(way) {
  const note = await move(NOTES, way, { block: "center" });
  const file = note?.closest(".file.folded");
  if (!file) return;
  fold(file, false);
  select(note);
  note.scrollIntoView({ block: "center" });
  await revealNotes();
}

const clickInHeader = (selector) => () => current()?.closest(".file")?.firstElementChild.querySelector(selector)?.click();

const switchTo = (selector) => () => {
  const link = document.querySelector(selector);
  if (link) location.assign(link.href + location.hash);
};

const KEYS = {
  j: () => move(LINES, 1),
  k: () => move(LINES, -1),
  J: () => move(LINES, 1, { extend: true }),
  K: () => move(LINES, -1, { extend: true }),
  n: () => move(HUNKS, 1, { block: "center", accepts: startsHunk }),
  p: () => move(HUNKS, -1, { block: "center", accepts: startsHunk }),
  "]": () => move(HEADERS, 1, { block: "start" }),
  "[": () => move(HEADERS, -1, { block: "start" }),
  f: () => moveToNote(1),
  F: () => moveToNote(-1),
  o: open,
  "/": () => document.getElementById("filter")?.select(),
  v: markViewed,
  x: clickInHeader("[data-whole-file]"),
  u: clickInHeader("[data-rendered-url]"),
  b: switchTo("#order > :not([aria-current])"),
  s: switchTo("#layout > :not([aria-current])"),
  w: switchTo("#space"),
  a: switchTo("#whole"),
  e: () => click(".lines .sign:not(.pass) + a"),
  c: onRowOrFile((row) => act("flag", row), (header) => startOnFile(header, "flag")),
  t: onRowOrFile((row) => act("comment", row), (header) => startOnFile(header, "comment")),
  h: onRowOrFile((row) => isChanged(row) && act("flag-hunk", row), (header) => startOnFile(header, "flag")),
  C: () => click("#flag-round"),
  d: dropSelected,
  r: () => decide("#request-changes-button"),
  A: () => decide("#approve-button"),
  m: () => decide("#merge-button"),
  g: () => click("#next"),
  "?": () => click("[data-open=keys]"),
};

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (target.id === "filter" && (key === "Enter" || key === "Escape")) return select(document.querySelector(HEADERS) ?? diff());
  // A field of a dialog that has just been closed keeps the focus for a moment.
  const isInField = target.matches("textarea, select, input:not([type=checkbox])") && !target.closest("dialog");
  const isTyping = isInField || document.querySelector("dialog[open]");
  // Some layouts type a bracket with AltGr, which browsers report as Ctrl and Alt together.
  const isChord = event.metaKey || event.ctrlKey !== event.altKey;
  if (isTyping || isChord || !diff() || !Object.hasOwn(KEYS, key)) return;
  if (document.body.matches(".as-viewer") && "cthCdrAm".includes(key)) return;
  event.preventDefault();
  KEYS[key]();
});
