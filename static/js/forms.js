// What happens when a form is sent: its refusal is shown, or its draft is done with.
//
// The answer's status says which. 204 or a redirect: done. 200: done, and drawn again, unless a
// `step` button only rearranged it. 202: a job is at work on it. 422: drawn again, with errors.
// Any other: refused, with the reason as text.

import * as drafts from "./drafts.js";
import { announce, on } from "./events.js";
import { hideToast, showToast } from "./toast.js";

const NO_ANSWER = "harnessweb did not answer, so this may not have been done. What you have typed is kept.";
const GO_AHEAD = "Press the button again if you still mean it.";

// For each form that waits for its answer: the `step` button that sent it, and whether it has been
// edited since.
const inFlight = new WeakMap();
const withUnsentSecrets = new Set();

function showRefusal(element, message) {
  const slot = element.querySelector(":scope > [data-refusal]");
  if (!slot || element.closest("dialog:not([open])")) return showToast(message);
  slot.textContent = message;
  slot.hidden = false;
}

on("htmx:beforeSend", "form", (form, { detail }) => {
  if (detail.elt !== form) return;
  const button = detail.requestConfig.triggeringEvent?.submitter;
  inFlight.set(form, { step: button?.name === "step" ? button : null, isEdited: false });
});
on("htmx:afterRequest", "form", (form, { detail }) => detail.elt === form && inFlight.delete(form));

// What is typed after Save would be neither saved nor kept, so the form is closed until the answer.
on("beforeinput", "form", (form, event) => inFlight.has(form) && !inFlight.get(form).step && event.preventDefault());
on("input", "form", (form, { target }) => {
  if (inFlight.has(form)) inFlight.get(form).isEdited = true;
  if (target.matches("[data-secret]")) withUnsentSecrets.add(form);
});

// The answer to a step would erase what has been typed since, so the step is sent again instead.
on("htmx:beforeSwap", "form", (form, { detail }) => {
  const sent = detail.requestConfig.elt === form && inFlight.get(form);
  if (!sent?.step || !sent.isEdited || !detail.shouldSwap) return;
  detail.shouldSwap = false;
  setTimeout(() => sent.step.click());
});

on("htmx:beforeOnLoad", "form", (form, { detail: { elt, xhr } }) => {
  if (elt !== form || (xhr.status >= 300 && xhr.status !== 422)) return;
  hideToast();
  withUnsentSecrets.delete(form);
  if (inFlight.get(form)?.step || xhr.status === 202 || xhr.status === 422) {
    drafts.keep(form, { evenIfUnchanged: !!inFlight.get(form)?.step });
    keepOnceDrawn(form.getAttribute("action"));
    return;
  }
  drafts.forget(form);
  // The server has stored what was typed at this address, so Back leads there.
  if (xhr.getResponseHeader("X-Saved-At")) history.replaceState(null, "", xhr.getResponseHeader("X-Saved-At"));
  if (xhr.status !== 204) return;
  announce(form, "accepted");
  form.reset();
  form.querySelector("[data-refusal]")?.setAttribute("hidden", "");
  form.closest("dialog")?.close();
  announce(form, "sent");
});

function keepOnceDrawn(action) {
  setTimeout(() => {
    const form = document.querySelector(`form[action="${CSS.escape(action)}"][hx-post]`);
    if (form) drafts.keep(form);
  });
}

on("submit", "form:not([hx-post])", drafts.forget);
// A form that waited for a job is done once the page leaves to show what the job has made.
on("leaving", "form", drafts.forget);

on("htmx:responseError", "*", (element, { detail: { xhr } }) => {
  const isText = xhr.getResponseHeader("Content-Type")?.startsWith("text/plain");
  let message = isText ? xhr.responseText : `The server answered ${xhr.status}. What you have typed is kept. Reload the page and try again.`;
  // Only a dialog stays as it was. A button in a live region is replaced by one that is up to date.
  if (xhr.getResponseHeader("X-Seen") && element.closest("dialog[open]")) {
    drafts.forget(element);
    element.elements.seen.value = xhr.getResponseHeader("X-Seen");
    drafts.keep(element);
    message += `\n${GO_AHEAD}`;
  }
  showRefusal(element, message);
});
for (const type of ["htmx:sendError", "htmx:timeout"]) on(type, "*", (element) => showRefusal(element, NO_ANSWER));

on("keydown", "form textarea", (field, event) => {
  if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
  // htmx sends a button's value only if the button was clicked.
  const button = field.form.querySelector("[name=kind].primary");
  if (button) button.click();
  else field.form.requestSubmit();
});
on("change", ".rubric .checker select", ({ form }) => {
  if (!inFlight.has(form)) form.querySelector("[data-redraw]").click();
});

// The browser can only point at a field that it refuses if the field is in sight.
document.addEventListener("invalid", ({ target }) => target.closest("details")?.setAttribute("open", ""), { capture: true });

document.addEventListener("htmx:afterSwap", () => {
  document.querySelector("form[hx-swap] [aria-invalid=true]:not([data-was-focused])")?.focus();
  for (const field of document.querySelectorAll("[aria-invalid=true]")) field.dataset.wasFocused = "";
});

// A draft leaves secrets out, so the browser asks before they are lost.
addEventListener("beforeunload", (event) => {
  if ([...withUnsentSecrets].some((form) => form.isConnected)) event.preventDefault();
});
