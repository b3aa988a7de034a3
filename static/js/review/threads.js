// Shows the threads that the server has listed, and opens the forms in which people write.
//
// A thread's outer element stays for as long as the page does. An update replaces only what was
// said, so a reply that is being typed keeps its text, its caret and the focus.

import * as drafts from "../drafts.js";
import { on } from "../events.js";
import { showToast } from "../toast.js";
import { diff, fileOf, fold, post, reveal } from "./files.js";
import { hasLine, keepIn, lastOf, put, template } from "./placing.js";
import { scrollToCentre, select, state } from "./selection.js";

const csrfField = document.querySelector("[name=csrfmiddlewaretoken]");
const tab = document.getElementById("conversation");
// Each thread's outer element, by its number, and the listed element that it last showed.
const shown = new Map();
const sourceOf = new WeakMap();

function update(source) {
  const number = source.dataset.thread;
  if (!shown.has(number)) shown.set(number, Object.assign(document.createElement("div"), { id: `thread-${number}` }));
  const thread = shown.get(number);
  if (sourceOf.get(thread) === source) return thread;
  sourceOf.set(thread, source);
  const [before, said] = [thread.querySelector("details"), source.firstElementChild];
  for (const form of said.querySelectorAll("form")) form.append(csrfField.cloneNode());
  for (const button of said.querySelectorAll(`[data-edit]:not([data-author="${document.body.dataset.user}"])`)) button.remove();
  // What the reader has folded or unfolded stays so, unless the thread was resolved or reopened.
  if (before && thread.className === source.className) said.open = before.open;
  const hadFocus = before?.contains(document.activeElement);
  for (const name of Object.keys(thread.dataset)) delete thread.dataset[name];
  Object.assign(Object.assign(thread, { className: source.className }).dataset, source.dataset);
  if (before) before.replaceWith(said);
  else thread.append(said);
  if (hadFocus) said.firstElementChild.focus({ preventScroll: true });
  return thread;
}

export function layThreads() {
  for (const source of document.querySelectorAll("#thread-sources > .thread")) {
    const thread = update(source);
    if (diff() && thread.dataset.file && fileOf(thread.dataset.file)) put(thread, thread.dataset);
    else keepIn(tab.querySelector(".threads"), thread);
  }
  fillTab();
}

// While the tab is open, it links to each thread that stands in the diff.
function fillTab() {
  for (const slot of tab.querySelectorAll("[data-from]")) slot.replaceChildren(document.getElementById(slot.dataset.from).content.cloneNode(true));
  if (!tab.open) return;
  for (const thread of [...shown.values()].filter((each) => each.closest(".file"))) {
    const link = Object.assign(document.createElement("a"), { href: `#${thread.id}`, className: thread.matches(".settled") ? "muted" : "" });
    link.append(...thread.querySelector("summary").cloneNode(true).childNodes);
    tab.querySelector(".thread-index").appendChild(document.createElement("li")).append(link);
  }
}

// Unfolds whatever hides a thread.
async function uncover(thread) {
  const file = thread.closest(".file");
  if (file) {
    file.hidden = false;
    fold(file, false);
    if (hasLine(thread.dataset)) await reveal(file, thread.dataset.side, lastOf(thread.dataset.lines));
  } else {
    tab.open = true;
  }
  thread.firstElementChild.open = true;
}

export async function goToThread(hash = location.hash) {
  const thread = shown.get(hash.match(/^#thread-(\d+)$/)?.[1]);
  if (!thread) return;
  await uncover(thread);
  select(thread);
  scrollToCentre(thread);
}

// Opens the form that a Reply or an Edit button stands for, and returns its text field.
function openFormOf(button) {
  const { reply, edit, text } = button.dataset;
  const thread = button.closest(".thread");
  let form = thread.querySelector(`:scope > form[action="${CSS.escape(reply ?? edit)}"]`);
  if (!form) {
    form = template(reply ? "reply-form" : "edit-form");
    for (const name of ["action", "hx-post"]) form.setAttribute(name, reply ?? edit);
    form.elements.text.defaultValue = text ?? "";
    form.querySelector("[data-suggest]")?.toggleAttribute("hidden", !("takesSuggestions" in thread.dataset));
    drafts.restore(form);
    thread.append(form);
    htmx.process(form);
  }
  return form.elements.text;
}

// Reopens the reply or the edit that has a draft for this address, and returns its text field, if any.
export async function reopenDraft(action) {
  const buttons = [...shown.values()].flatMap((thread) => [...thread.querySelectorAll("[data-reply], [data-edit]")]);
  const button = buttons.find(({ dataset }) => (dataset.reply ?? dataset.edit) === action);
  if (!button) return null;
  const field = openFormOf(button);
  await uncover(button.closest(".thread"));
  return field;
}

// Opens the form for a new thread, and returns its text field. `kind` is what Ctrl+Enter sends.
export function openThreadForm(place, kind = "flag") {
  const fields = { ...place, since: diff().dataset.since };
  const isHere = (form) => Object.entries(fields).every(([name, value]) => form.elements[name].value === value);
  let form = [...document.querySelectorAll("form.note")].find(isHere);
  if (!form) {
    form = template("thread-form");
    for (const [name, value] of Object.entries(fields)) form.elements[name].value = value;
    const what = place.lines ? `${place.lines.includes("-") ? "lines" : "line"} ${place.lines}` : "this file";
    form.querySelector("output").value = `On ${place.side === "old" ? "removed " : ""}${what}`;
    form.querySelector("[data-suggest]").hidden = !(place.lines && place.side === "new");
    drafts.restore(form);
    put(form, place, true);
    htmx.process(form);
  }
  for (const button of form.querySelectorAll("[type=submit]")) button.classList.toggle("primary", button.value === kind);
  form.elements.opened_as.value = kind;
  return form.elements.text;
}

// Adds the lines as they are to the text, in a block that the person then edits.
async function suggest(button) {
  const { form } = button;
  const field = form.elements.text;
  if (/^`{3,}suggestion/m.test(field.value)) return field.focus();
  const place = form.closest(".thread")?.dataset ?? Object.fromEntries(new FormData(form));
  const query = new URLSearchParams({ file: place.file, lines: place.lines, since: diff().dataset.since });
  const url = `${document.getElementById("thread-tools").dataset.linesUrl}?${query}`;
  button.disabled = true;
  const response = await fetch(url, { headers: { "HX-Request": "true" } }).catch(() => null);
  button.disabled = false;
  if (!response?.ok) return showToast("The lines could not be loaded. Try again.");
  const code = (await response.json()).lines.join("\n");
  const fence = "`".repeat(Math.max(3, ...(code.match(/`+/g) ?? []).map((run) => run.length + 1)));
  field.classList.add("code");
  field.value = `${field.value.trimEnd()}\n\n${fence}suggestion\n${code}\n${fence}`.trimStart();
  field.focus();
  field.selectionStart = field.selectionEnd = field.value.length - fence.length - 1;
  drafts.keep(form);
}

function closeForm(form) {
  const next = form.closest(".thread")?.querySelector("summary") ?? state.cursor;
  form.remove();
  next?.focus({ preventScroll: true });
}

const FORMS = "form.note, form.reply";
on("click", "[data-reply], [data-edit]", (button) => openFormOf(button).focus());
// Reopen turns into Resolve so soon that the second half of a double click would undo the first.
on("click", "[data-post]", (button, { detail: clicks }) => {
  if (clicks > 1) return;
  button.ariaBusy = true;
  post(button.dataset.post, {}, button);
});
on("htmx:afterRequest", "[data-post]", (button, { detail }) => (button.ariaBusy = !!detail.successful));
on("click", "[data-suggest]", suggest);
// On a slow link the update comes well after the answer, so what was sent stands in until then.
on("accepted", FORMS, (form) => {
  const { value, defaultValue } = form.elements.text;
  const className = `sending ${form.matches(".note") ? "note" : "message"}`;
  if (value.trim() !== defaultValue) form.before(Object.assign(document.createElement("p"), { className, textContent: value }));
});
on("updated", "main", () => document.querySelectorAll(".sending").forEach((each) => each.remove()));
on("sent", FORMS, closeForm);
on("click", `:is(${FORMS}) [data-dismiss]`, ({ form }) => {
  drafts.forget(form);
  closeForm(form);
});
// Escape never throws words away.
on("keydown", FORMS, (form, { key }) => {
  if (key !== "Escape") return;
  const { value, defaultValue } = form.elements.text;
  if (value !== defaultValue) (state.cursor ?? form.querySelector("button")).focus();
  else closeForm(form);
});
// A thread on the whole round has no line, so the tab that shows it is opened.
on("sent", "#thread-dialog form", (form) => (tab.open ||= !form.elements.finding.value));
on("click", 'a[href^="#thread-"]', (link, event) => {
  event.preventDefault();
  goToThread(link.hash);
});
tab.addEventListener("toggle", fillTab);
addEventListener("hashchange", () => goToThread());
