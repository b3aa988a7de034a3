// The inbox and a project's page: searching as one types, the keys, and dismissing the demo's tour.
//
// The keyboard's cursor is the focus on a row's link. htmx gives that back after an update.

import { announce, on } from "./events.js";

const TYPING_PAUSE_MS = 250;
const form = document.getElementById("search");
const rowLinks = () => [...document.querySelectorAll(".row-title")];

// Searching

let typingTimer;
let isTyping = false;

// Points the list's live region at the address of the page, and has it ask at once.
function showResults() {
  const region = document.querySelector("main > .live");
  region.dataset.url = location.pathname + location.search;
  announce(region, "changed");
}

// Each search is a step in the browser's history, but the letters of one are not.
function search({ byTyping = false } = {}) {
  clearTimeout(typingTimer);
  const query = new URLSearchParams([...new FormData(form)].filter(([, value]) => value.trim())).toString();
  const address = location.pathname + (query && `?${query}`);
  if (address === location.pathname + location.search) return;
  history[isTyping && byTyping ? "replaceState" : "pushState"](null, "", address);
  isTyping = byTyping;
  showResults();
}

function fillFromAddress() {
  const query = new URLSearchParams(location.search);
  for (const field of form.querySelectorAll("[name]")) {
    if (field.type === "checkbox") field.checked = query.has(field.name);
    else field.value = query.get(field.name) ?? "";
  }
}

on("input", "#search [name]", (field) => {
  clearTimeout(typingTimer);
  if (field.name === "q") typingTimer = setTimeout(search, TYPING_PAUSE_MS, { byTyping: true });
  else search();
});

on("submit", "#search", (_, event) => {
  event.preventDefault();
  search({ byTyping: true });
  isTyping = false;
  form.elements.q.blur();
});

addEventListener("popstate", () => {
  if (!form) return;
  clearTimeout(typingTimer);
  isTyping = false;
  fillFromAddress();
  showResults();
});

// The keys

// Where the cursor last was, so that it can go on from there if its row has left the list.
let lastIndex = 0;
const cursor = () => document.activeElement.closest(".feature-rows > li")?.querySelector(".row-title");

function move(step) {
  const links = rowLinks();
  const index = cursor() ? links.indexOf(cursor()) + step : lastIndex;
  const link = links[Math.max(0, Math.min(index, links.length - 1))];
  link?.focus({ preventScroll: true });
  link?.closest("li").scrollIntoView({ block: "nearest" });
}

const KEYS = {
  j: () => move(1),
  k: () => move(-1),
  o: () => cursor()?.click(),
  "/": () => {
    form?.elements.q.focus();
    form?.elements.q.select();
  },
};

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (target === form?.elements.q && key === "Escape") {
    event.preventDefault(); // The browser would empty the box.
    return target.blur();
  }
  const isInField = target.matches("textarea, select, input:not([type=checkbox])");
  const isChord = event.metaKey || event.ctrlKey || event.altKey;
  if (isInField || isChord || document.querySelector("dialog[open]") || !Object.hasOwn(KEYS, key)) return;
  event.preventDefault();
  KEYS[key]();
});

on("focusin", ".row-title", (link) => (lastIndex = rowLinks().indexOf(link)));
on("input", "#search", () => (lastIndex = 0));

// Coming back from a feature puts the cursor where it was.
on("click", ".row-title", (link) => history.replaceState({ id: link.id, index: rowLinks().indexOf(link) }, ""));
if (history.state?.id) {
  lastIndex = history.state.index;
  document.getElementById(history.state.id)?.focus({ preventScroll: true });
}

// The demo's tour

const tour = document.getElementById("tour");
const DISMISSED = `harnessweb tour dismissed ${document.body.dataset.user}`;
if (tour) tour.hidden = DISMISSED in localStorage;

on("click", "#dismiss-tour", () => {
  localStorage.setItem(DISMISSED, "yes");
  tour.hidden = true;
  move(0);
});
