// What every page does: dialogs, refusals, drafts, local times, and calm live updates.

import * as drafts from "./drafts.js";

const toast = document.getElementById("toast");
const times = new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric", hour: "numeric", minute: "2-digit" });
const OFFLINE = "harnessweb is not answering. What you have typed is kept.";

export function on(type, selector, handle) {
  document.addEventListener(type, (event) => {
    const element = event.target.closest?.(selector);
    if (element) handle(element, event);
  });
}

function localiseTimes() {
  for (const time of document.querySelectorAll("time:not([title])")) {
    time.title = time.textContent;
    time.textContent = times.format(new Date(time.dateTime));
  }
}

export function tell(message, look = "bad") {
  toast.className = `notice ${look}`;
  toast.firstElementChild.textContent = message;
  toast.hidden = false;
}

function complain(element, message) {
  const slot = element.querySelector(":scope > [data-refusal]");
  if (!slot) return tell(message);
  slot.textContent = message;
  slot.hidden = false;
}

function countInTitle() {
  const count = document.getElementById("waiting")?.textContent;
  document.title = document.title.replace(/^(\(\d+\) )?/, count ? `(${count}) ` : "");
}

// For the next page, which this one is about to open.
export const leaveWord = (message) => sessionStorage.setItem("word", message);

on("click", "[data-open]", (button) => {
  const dialog = document.getElementById(button.dataset.open);
  if (!dialog) return;
  document.querySelector("dialog[open]")?.close();
  for (const [name, value] of Object.entries(button.dataset)) {
    if (name.startsWith("set")) dialog.querySelector(`[name=${name.slice(3).toLowerCase()}]`).value = value;
  }
  dialog.showModal();
});
on("click", "dialog [data-dismiss]", (button) => button.closest("dialog").close());
on("mousedown", "dialog", (dialog, { clientX: x, clientY: y, target }) => {
  const box = dialog.getBoundingClientRect();
  if (target === dialog && (x < box.left || x > box.right || y < box.top || y > box.bottom)) dialog.close();
});
on("click", "[data-copy]", async (button) => {
  const text = button.closest("dialog, [data-copyable]").querySelector("pre");
  getSelection().selectAllChildren(text);
  // There is no clipboard API on a plain http address other than localhost.
  await (navigator.clipboard?.writeText(text.textContent) ?? document.execCommand("copy"));
  button.textContent = "Copied";
  setTimeout(() => (button.textContent = "Copy"), 1500);
});
on("click", "#toast [data-dismiss]", () => (toast.hidden = true));
document.addEventListener("click", (event) => {
  for (const menu of document.querySelectorAll(".menu[open]")) {
    if (!menu.firstElementChild.contains(event.target)) menu.open = false;
  }
});
on("keydown", "form textarea", (field, event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) field.form.requestSubmit();
});

on("change", ".rubric .checker select", ({ form }) => form.querySelector("[data-redraw]").click());

// A form of many parts is not kept as a draft, so leaving it unsaved asks first.
on("input", "form[data-guarded]", (form) => (form.dataset.guarded = "edited"));
on("htmx:beforeOnLoad", "form[data-guarded]", (form, { detail }) => detail.xhr.getResponseHeader("HX-Redirect") && (form.dataset.guarded = ""));
addEventListener("beforeunload", (event) => document.querySelector("[data-guarded=edited]") && event.preventDefault());

on("input", "form[data-draft]", drafts.keep);
on("htmx:beforeOnLoad", "form[hx-post]", (form, { detail }) => {
  if (detail.elt !== form || detail.xhr.status >= 300 || detail.xhr.getResponseHeader("HX-Refresh")) return;
  drafts.forget(form);
  toast.hidden = true;
  if (detail.xhr.status !== 204) return;
  form.reset();
  form.querySelector("[data-refusal]")?.setAttribute("hidden", "");
  form.closest("dialog")?.close();
  form.dispatchEvent(new Event("sent", { bubbles: true }));
});
on("htmx:responseError", "*", (element, { detail: { xhr } }) => {
  complain(element, xhr.getResponseHeader("Content-Type")?.startsWith("text/plain") ? xhr.responseText : `The server answered ${xhr.status}. Reload the page and try again.`);
});
on("htmx:sendError", "*", (element) => complain(element, OFFLINE));
on("htmx:afterOnLoad", "*", () => {
  if (toast.firstElementChild.textContent === OFFLINE) toast.hidden = true;
});

// A live update must not undo what the reader has opened or closed.
const toggled = new Map();
on("click", "details[id]:not(.menu) > summary", ({ parentElement: details }) => toggled.set(details.id, !details.open));
let wasAtEnd = false;
let menuWasOpen = null;
document.addEventListener("htmx:beforeSwap", () => {
  wasAtEnd = document.querySelector("main > .transcript") && scrollY + innerHeight > document.body.scrollHeight - 60;
  menuWasOpen = document.querySelector(".menu[open]")?.id;
});
document.addEventListener("htmx:afterSwap", () => {
  for (const [id, open] of [...toggled, [menuWasOpen, true]]) document.getElementById(id)?.toggleAttribute("open", open);
  localiseTimes();
  countInTitle();
  if (wasAtEnd && document.querySelector("main > .transcript .live")) scrollTo(0, document.body.scrollHeight);
  document.querySelector("form[hx-swap] [aria-invalid=true]:not([data-seen])")?.focus();
  for (const field of document.querySelectorAll("[aria-invalid=true]")) field.dataset.seen = "";
});

localiseTimes();
document.querySelectorAll("form[data-draft]").forEach(drafts.restore);
if (sessionStorage.getItem("word")) tell(sessionStorage.getItem("word"), "good");
sessionStorage.removeItem("word");
