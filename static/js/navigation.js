// The project switcher: typing narrows its list, the arrow keys move through it, and Enter opens one.

import { on } from "./events.js";

const switcher = document.getElementById("switcher");
const search = switcher?.querySelector("input");

function narrowList() {
  const wanted = search.value.trim().toLowerCase();
  const projects = [...switcher.querySelectorAll(".projects a")];
  for (const link of projects) link.hidden = !link.textContent.toLowerCase().includes(wanted);
  switcher.querySelector("[role=status]").hidden = projects.some((link) => !link.hidden);
}

// A name that was typed in full is preferred to a longer one that contains it.
function bestMatch() {
  const matches = [...switcher.querySelectorAll(".projects a:not([hidden])")];
  return matches.find((link) => link.textContent.toLowerCase() === search.value.trim().toLowerCase()) ?? matches[0];
}

function moveFocus(step) {
  const stops = [search, ...switcher.querySelectorAll("a:not([hidden])")];
  stops.at((stops.indexOf(document.activeElement) + step) % stops.length).focus();
}

on("input", "#switcher", narrowList);
on("keydown", "#switcher", (dialog, event) => {
  const { key, target } = event;
  if (key === "ArrowDown" || key === "ArrowUp") {
    event.preventDefault();
    moveFocus(key === "ArrowDown" ? 1 : -1);
  } else if (key === "Enter" && target === search) {
    bestMatch()?.click();
  } else if (key === "Escape") {
    dialog.close(); // A search field would keep the first Escape, to clear itself.
  } else if (key.length === 1 || key === "Backspace") {
    search.focus();
  }
});
switcher?.addEventListener("close", () => {
  search.value = "";
  narrowList();
});

// On a phone the tabs scroll sideways, so the current one is brought to the middle.
// Measuring it any sooner would have the page laid out once more, before the other scripts change it.
const tab = document.querySelector(".project-tabs [aria-current]");
if (tab) requestAnimationFrame(() => (tab.parentElement.scrollLeft = tab.offsetLeft - (tab.parentElement.clientWidth - tab.offsetWidth) / 2));
