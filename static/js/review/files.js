// The diff's files: loading their rows, opening gaps, folding, viewed marks and the filter.

import { announce, on } from "../events.js";
import { showToast } from "../toast.js";

const ROW_PIXELS = 20;
// This much of the list of files stays in sight below the current one.
const ROOM_PIXELS = 80;
// This many batches of rows load as soon as the page is idle. The others wait until they come near.
const BATCHES_AHEAD = 4;

// Read step by step, a file can stand in several parts, each a .file. The first stands for them all.
export const diff = () => document.getElementById("diff");
export const fileOf = (key) => document.getElementById(`f-${key}`);
export const keyOf = (element) => element.closest(".file").dataset.key;
export const rowAt = (file, side, line) => findIn(file, `.row[data-${side}="${line}"]`)[0] ?? null;
const findIn = (file, selector) => partsOf(file).flatMap((part) => [...part.querySelectorAll(selector)]);
const entryOf = (file) => document.querySelector(`#tree a[href="#f-${keyOf(file)}"]`);

export function partsOf(file) {
  const parts = [fileOf(keyOf(file))];
  for (let next; (next = fileOf(`${keyOf(file)}-part${parts.length + 1}`)); ) parts.push(next);
  return parts;
}

export function post(url, values, source = document.body) {
  const csrfmiddlewaretoken = document.querySelector("[name=csrfmiddlewaretoken]").value;
  return htmx.ajax("POST", url, { source, swap: "none", values: { ...values, csrfmiddlewaretoken } });
}

export async function fetchText(url) {
  const response = await fetch(url, { redirect: "error" }).catch(() => null);
  if (response?.ok) return response.text();
  showToast("Part of the diff could not be loaded. Reload the page and try again.");
  throw new Error(`Could not load ${url}`);
}

// Says that a file's rows have changed. Its first part hears last, since that lays out notes for all.
export function announceRows(file) {
  for (const part of partsOf(file).reverse()) announce(part, "rows");
}

const loading = new WeakMap();

// Replaces each element with its piece of the answer, and gives the elements that took each one's place.
// If one of them is already being replaced, this only waits for that, and gives nothing.
async function replace(elements, url) {
  const busy = elements.find((element) => loading.has(element));
  if (busy) return void (await loading.get(busy));
  const load = async () => {
    const answer = document.createElement("template");
    try {
      answer.innerHTML = await fetchText(url);
    } finally {
      for (const element of elements) {
        loading.delete(element);
        element.ariaBusy = null;
      }
    }
    const files = new Set(elements.map((element) => fileOf(keyOf(element))));
    const pieces = [...answer.content.children].map((piece) => [...piece.children]);
    elements.forEach((element, at) => element.replaceWith(...pieces[at]));
    for (const file of files) {
      findIn(file, ".more").forEach((more) => nearing.observe(more));
      announceRows(file);
    }
    return pieces;
  };
  const loaded = load();
  for (const element of elements) {
    loading.set(element, loaded);
    element.ariaBusy = "true";
  }
  return loaded;
}

const batchOf = (number) => [...diff().querySelectorAll(`.more[data-batch="${number}"]`)];

export async function loadMore(more) {
  if (!more.isConnected) return;
  if (!more.dataset.batch) return replace([more], more.href);
  const batch = batchOf(more.dataset.batch);
  return replace(batch, `${diff().dataset.batchUrl}&spans=${batch.map((each) => each.dataset.span)}`);
}

async function loadAhead() {
  if (document.readyState !== "complete") await new Promise((loaded) => addEventListener("load", loaded));
  for (let number = 0; number < BATCHES_AHEAD; number++) {
    await new Promise((idle) => (window.requestIdleCallback ?? setTimeout)(idle));
    const [more] = batchOf(number);
    if (more) await loadMore(more);
  }
}

// Opens gaps of one file. Each of `shows` is the first new line to show, and how many: "12-20".
export function openGaps(gaps, shows) {
  const query = gaps.map((gap, at) => `&gap=${gap.dataset.gap}&show=${shows[at]}`).join("");
  return replace(gaps, gaps[0].closest(".file").dataset.contextUrl + query);
}

export const openGap = (gap, show) => openGaps([gap], [show]);

// Loads and opens whatever hides a line, and gives its row if it has one.
export async function reveal(file, side, line) {
  while (!rowAt(file, side, line)) {
    const gap = findIn(file, ".gap").find((each) => offsetIn(each, side, line) !== null);
    const [more] = findIn(file, ".more");
    if (gap) await openGap(gap, `${Math.max(+gap.dataset.gap.split("-")[1] + offsetIn(gap, side, line) - 3, 1)}-7`);
    else if (more) await loadMore(more);
    else break;
  }
  return rowAt(file, side, line);
}

function offsetIn(gap, side, line) {
  const [old, first, length] = gap.dataset.gap.split("-").map(Number);
  const offset = line - (side === "old" ? old : first);
  return offset >= 0 && offset < length ? offset : null;
}

export function fold(file, folded = !file.classList.contains("folded")) {
  file.classList.toggle("folded", folded);
  file.querySelector(".fold").ariaExpanded = !folded;
  if (folded && file.getBoundingClientRect().top < 0) file.scrollIntoView();
}

const nearing = new IntersectionObserver(
  (entries) => entries.forEach(({ isIntersecting, target }) => isIntersecting && loadMore(target)),
  { rootMargin: "1500px" },
);
// A file that is far off is not laid out, so nothing in it would be seen to come near.
const approaching = new IntersectionObserver(
  (entries) => {
    for (const { isIntersecting, target } of entries) {
      const first = target.querySelector(".rows > .more:first-child");
      if (isIntersecting && first && !target.matches(".folded")) loadMore(first);
    }
  },
  { rootMargin: "1500px" },
);
const reading = new IntersectionObserver(
  (entries) => {
    for (const { isIntersecting, target } of entries) {
      entryOf(target).classList.toggle("here", isIntersecting);
      if (isIntersecting && scrollY && !side.matches(":hover")) showInSide(entryOf(target));
    }
  },
  { rootMargin: "-20% 0px -79% 0px" },
);

// A long verdict can push the list of files out of sight, so the side follows the file that is read.
const side = document.getElementById("side");

function showInSide(element) {
  const [box, frame] = [element.getBoundingClientRect(), side.getBoundingClientRect()];
  const bottom = Math.min(frame.bottom, innerHeight) - ROOM_PIXELS;
  if (box.bottom > bottom) side.scrollTop += Math.min(box.bottom - bottom, box.top - frame.top);
  else if (box.height && box.top < frame.top) side.scrollTop += box.top - frame.top;
}

// At the top of the page, the verdict comes back.
addEventListener("scroll", () => scrollY || side.scrollTo(0, 0));
on("click", "#history:not([open]) > summary", ({ parentElement: panel }) => {
  panel.addEventListener("htmx:afterSwap", () => showInSide(panel), { once: true });
});
on("click", "#to-files", (link, event) => {
  event.preventDefault();
  showInSide(document.getElementById("tree"));
  document.getElementById("filter").focus({ preventScroll: true });
});

export function watchFiles() {
  for (const file of document.querySelectorAll(".file")) {
    // The estimate keeps the scroll bar about right until the rows are there.
    const height = `${Math.min(file.dataset.weight, 2000) * ROW_PIXELS}px`;
    const links = [...file.querySelectorAll(".more")];
    for (const element of [file, ...links]) element.style.setProperty("--height", height);
    for (const more of links) nearing.observe(more);
    approaching.observe(file);
    reading.observe(file);
  }
  loadAhead();
}

on("click", ".more", (more, event) => {
  event.preventDefault();
  loadMore(more);
});
on("click", ".gap > button", (button) => openGap(button.parentElement, button.value));
on("click", ".fold", (button) => fold(button.closest(".file")));

// A file that stands in several parts is viewed once all of them are.
on("change", ".file > header input", (box) => {
  const file = box.closest(".file");
  const viewed = findIn(file, ":scope > header input").every((each) => each.checked);
  fold(file, box.checked);
  if (viewed === entryOf(file).matches(".viewed")) return;
  entryOf(file).classList.toggle("viewed", viewed);
  document.getElementById("viewed-count").textContent = document.querySelectorAll("#tree .viewed").length;
  post(box.dataset.url, { viewed }, box);
});

on("input", "#filter", ({ value }) => {
  const words = value.toLowerCase().split(/\s+/);
  for (const entry of document.querySelectorAll("#tree a")) {
    const file = document.getElementById(entry.hash.slice(1));
    const badges = [...entry.querySelectorAll(".badge")].map((badge) => badge.textContent);
    const said = [file.dataset.path, ...badges].join(" ").toLowerCase();
    const isLeftOut = !words.every((word) => said.includes(word));
    for (const element of [entry.parentElement, ...partsOf(file)]) element.hidden = isLeftOut;
  }
  for (const group of document.querySelectorAll("#tree li:has(details), #tree section")) {
    group.hidden = !group.querySelector("li:not([hidden]) > a");
  }
});

// The heading grows with a long title or many rounds, and the files' headers stick beneath it.
new ResizeObserver(([{ target }]) => {
  const style = getComputedStyle(target);
  const height = `${style.position === "sticky" ? target.offsetHeight : 0}px`;
  // Setting it has every row styled again, even if it is the same.
  if (style.getPropertyValue("--below-heading") !== height) document.documentElement.style.setProperty("--below-heading", height);
}).observe(document.getElementById("heading"));
