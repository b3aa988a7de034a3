// The only ways in which the review page leaves by itself. Each follows from something that its
// own reader has done, and is called off as soon as they do anything else.

import { on } from "../events.js";
import { showToastOnNextPage } from "../toast.js";

// The form of a decision that was begun by key, until that decision has been accepted.
let begunByKey = null;
// What the reader is waiting for: "round", "next item", or nothing.
// The generator may need several rounds, so that wait is handed from each round's page to the next.
const HANDED_ON = "harnessweb awaited";
let awaited = sessionStorage.getItem(HANDED_ON);
sessionStorage.removeItem(HANDED_ON);
const isAtWork = () => !!document.querySelector("[data-at-work]");
if (!isAtWork()) awaited = null;

export function decideByKey(button) {
  begunByKey = document.getElementById(button.dataset.open)?.querySelector("form") ?? button.form;
  button.click();
}

for (const type of ["keydown", "pointerdown", "wheel"]) {
  addEventListener(type, ({ repeat }) => repeat || (awaited = null), { capture: true, passive: true });
}
addEventListener("pointerdown", ({ target }) => begunByKey?.contains(target) || (begunByKey = null), true);
// This event does not bubble. It also comes after "sent", for a dialog whose form was accepted.
addEventListener("close", ({ target }) => target.contains(begunByKey) && (begunByKey = null), true);

on("sent", "form", (form) => {
  if (form === begunByKey && form.querySelector("#approve-button")) {
    showToastOnNextPage(`${document.querySelector("h1").textContent}: Approved.`);
    document.getElementById("next").click();
  } else if (form === begunByKey) {
    awaited = "next item";
  }
  begunByKey = null;
});
document.addEventListener("round-requested", () => (awaited ??= "round"));

function goToNextItem() {
  const outcome = document.querySelector("[data-decided] > p");
  const offer = document.querySelector("#lesson[data-fresh] button");
  const feedback = document.getElementById("feedback-button");
  const next = () => document.getElementById("next").click();
  if (outcome && offer) {
    awaited = null;
    offer.focus();
  } else if (outcome) {
    showToastOnNextPage(`${document.querySelector("h1").textContent}: ${outcome.innerText}`);
    next();
  } else if (feedback) {
    awaited = null;
    feedback.click();
    document.getElementById("feedback").addEventListener("close", next, { once: true });
  }
}

on("updated", "main", () => {
  if (document.querySelector("dialog[open]")) return;
  const newRound = document.getElementById("current-round");
  // A page without a round has nothing to read, and only waits for the first.
  if (newRound && (awaited || document.querySelector(".unbuilt"))) {
    sessionStorage.setItem(HANDED_ON, "round");
    newRound.click();
  } else if (awaited === "next item") {
    goToNextItem();
  } else if (!isAtWork()) {
    awaited = null;
  }
});
