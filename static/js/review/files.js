// The diff's files: loading their rows, opening gaps, folding, viewed marks and the filter.

import { announce, on } from "../events.js";
import { showToast } from "../toast.js";

const ROW_PIXELS = 20;

export const diff = () => document.getElementById("diff");
export const fileOf = (key) => document.getElementById(`f-${key}`);
export const keyOf = (element) => element.closest(".file").id.slice(2);
export const rowAt = (file, side, line) => file.querySelector(`.row[data-${side}="${line}"]`);
const entryOf = (file) => document.querySelector(`#tree a[href="#${file.id}"]`);

export function post(url, values, source = document.body) {
  const csrfmiddlewaretoken = document.querySelector("[name=csrfmiddlewaretoken]").value;
  return htmx.ajax("POST", url, { source, swap: "none", values: { ...values, csrfmiddlewaretoken } });
}

const loading = new WeakMap();

function replace(element, url) {
  const load = async () => {
    const response = await fetch(url, { redirect: "error" }).catch(() => null);
    if (!response?.ok) {
      loading.delete(element);
      showToast("Part of the diff could not be loaded. Reload the page and try again.");
      throw new Error(`Could not load ${url}`);
    }
    const file = element.closest(".file");
    element.outerHTML = await response.text();
    file.querySelectorAll(".more").forEach((more) => nearing.observe(more));
    announce(file, "rows");
  };
  if (!loading.has(element)) loading.set(element, load());
  return loading.get(element);
}

export const loadMore = (more) => replace(more, more.href);

export function openGap(gap, show) {
  return replace(gap, `${gap.closest(".file").dataset.contextUrl}&gap=${gap.dataset.gap}&show=${show}`);
}

// Loads and opens whatever hides a line, and gives its row if it has one.
export async function reveal(file, side, line) {
  while (!rowAt(file, side, line)) {
    const gap = [...file.querySelectorAll(".gap")].find((each) => offsetIn(each, side, line) !== null);
    const more = file.querySelector(".more");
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
  (entries) => entries.forEach(({ isIntersecting, target }) => entryOf(target).classList.toggle("here", isIntersecting)),
  { rootMargin: "-20% 0px -79% 0px" },
);

export function watchFiles() {
  for (const file of document.querySelectorAll(".file")) {
    // The estimate keeps the scroll bar about right until the rows are there.
    file.style.setProperty("--height", `${Math.min(file.dataset.weight, 2000) * ROW_PIXELS}px`);
    file.querySelectorAll(".more").forEach((more) => nearing.observe(more));
    approaching.observe(file);
    reading.observe(file);
  }
}

on("click", ".more", (more, event) => {
  event.preventDefault();
  loadMore(more);
});
on("click", ".gap > button", (button) => openGap(button.parentElement, button.value));
on("click", ".fold", (button) => fold(button.closest(".file")));

on("change", ".file > header input", (box) => {
  const file = box.closest(".file");
  fold(file, box.checked);
  entryOf(file).classList.toggle("viewed", box.checked);
  document.getElementById("viewed-count").textContent = document.querySelectorAll("#tree .viewed").length;
  post(box.dataset.url, { viewed: box.checked }, box);
});

on("input", "#filter", ({ value }) => {
  const words = value.toLowerCase().split(/\s+/);
  for (const entry of document.querySelectorAll("#tree a")) {
    const file = document.getElementById(entry.hash.slice(1));
    const badges = [...entry.querySelectorAll(".badge")].map((badge) => badge.textContent);
    const said = [file.dataset.path, ...badges].join(" ").toLowerCase();
    file.hidden = entry.parentElement.hidden = !words.every((word) => said.includes(word));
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
