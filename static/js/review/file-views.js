// Two more ways to see a file: whole, and rendered if it is Markdown.

import { on } from "../events.js";
import { announceRows, fetchText, fileOf, fold, loadMore, openGaps } from "./files.js";
import { select, state } from "./selection.js";

// The first keeps an address short. The second stops a huge file, whose other gaps open by hand.
const GAPS_A_REQUEST = 50;
const MOST_REQUESTS = 20;

// The gaps that Whole file has opened in each file, latest first, each with what took its place.
const opened = new WeakMap();

const isPressed = (button) => button.ariaPressed === "true";

// Makes a change to the rows, and keeps the cursor's line where it is in the window.
async function keepingPlace(change) {
  const { cursor } = state;
  const top = cursor?.getBoundingClientRect().top;
  await change();
  const isStillRead = cursor?.isConnected && cursor === state.cursor && cursor.matches(".row");
  if (isStillRead && top > 0 && top < innerHeight) scrollBy(0, cursor.getBoundingClientRect().top - top);
}

async function showWhole(file) {
  for (let request = 0; request < MOST_REQUESTS; request++) {
    const more = file.querySelector(".more");
    const gaps = [...file.querySelectorAll(".gap")].slice(0, GAPS_A_REQUEST);
    if (gaps.length) {
      const pieces = await openGaps(gaps, gaps.map((gap) => gap.querySelector("button:last-of-type").value));
      if (pieces) opened.set(file, [...gaps.map((gap, at) => [gap, pieces[at]]), ...(opened.get(file) ?? [])]);
    } else if (more) await loadMore(more);
    else return;
  }
}

// Closes the gaps again, except those in which a note stands or is being typed.
function showOnlyChanges(file) {
  for (const [gap, rows] of opened.get(file) ?? []) {
    if (rows.some((row) => !row.isConnected || row.nextElementSibling?.matches(".note"))) continue;
    if (rows.some((row) => row.contains(state.cursor))) select(file.firstElementChild);
    rows[0].before(gap);
    for (const row of rows) row.remove();
  }
  opened.delete(file);
  announceRows(file);
}

// Runs one of two changes to a button's file, and ignores the button until that is done.
async function toggle(button, turnOn, turnOff) {
  if (button.ariaBusy === "true") return;
  const file = button.closest(".file");
  fold(file, false);
  button.ariaBusy = true;
  try {
    await (isPressed(button) ? turnOff : turnOn)(file);
    button.ariaPressed = !isPressed(button);
  } finally {
    button.ariaBusy = false;
  }
}

on("click", "button[data-whole-file]", (button) => keepingPlace(() => toggle(button, showWhole, showOnlyChanges)));

// A file that stands in several parts links to where it is in one piece.
const linked = fileOf(location.hash.match(/^#whole-(\w+)$/)?.[1]);
if (linked) {
  linked.querySelector("button[data-whole-file]")?.click();
  select(linked.firstElementChild);
  linked.scrollIntoView();
}

// The rows stay below the document, because Markdown can hold text that is never rendered.
async function showRendered(file, url) {
  const article = document.createElement("article");
  Object.assign(article, { className: "document", tabIndex: 0, ariaLabel: `${file.dataset.path}, rendered` });
  article.innerHTML = await fetchText(url);
  file.querySelector(".content").prepend(article);
  article.scrollIntoView({ block: "nearest" });
  const change = article.querySelector(".changed");
  if (change) article.scrollTop = change.getBoundingClientRect().top - article.getBoundingClientRect().top - 80;
}

on("click", "[data-rendered-url]", (button) => {
  toggle(button, (file) => showRendered(file, button.dataset.renderedUrl), (file) => file.querySelector(".document").remove());
});
