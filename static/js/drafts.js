// Keeps what is typed into any form in the browser's storage, until the server has accepted it.
//
// A form with `data-no-draft` is left out, and so are passwords, files and fields with
// `data-secret`. Forms that post to one address are told apart by their `data-draft-key` inputs.

import { announce, on } from "./events.js";

const user = document.body.dataset.user;
const PREFIX = `harnessweb draft ${user} `;
const KEPT_FOR_MS = 30 * 24 * 60 * 60 * 1000;
const RETRY_MS = 2000;
const FORMS = "form[method=post]:not([data-no-draft])";
const LEFT_OUT = "button, output, fieldset, :disabled, [type=password], [type=file], [data-secret], [name=csrfmiddlewaretoken]";
// These hidden fields go with a draft, and are no edits of the person's.
const NOT_TYPED = ["seen", "opened_as"];

function keyOf(form) {
  const inputs = [...form.querySelectorAll("[data-draft-key]")];
  const place = Object.fromEntries(inputs.map((input) => [input.name, input.value]));
  return PREFIX + JSON.stringify([form.getAttribute("action") ?? location.pathname, place]);
}

const fieldsOf = (form) => [...form.elements].filter((field) => field.name && !field.matches(LEFT_OUT));
// Several checkboxes can share a name, so each is stored under its value too.
const isBox = (field) => field.type === "checkbox" || field.type === "radio";
const nameOf = (field) => (isBox(field) ? `${field.name}=${field.value}` : field.name);
const valueOf = (field) => (isBox(field) ? field.checked : field.value);

function defaultOf(field) {
  if (isBox(field)) return field.defaultChecked;
  if (field.options) return ([...field.options].find((option) => option.defaultSelected) ?? field.options[0])?.value;
  return field.defaultValue;
}

export const isEdited = (field) => valueOf(field) !== defaultOf(field);

const collect = (form, read) => Object.fromEntries(fieldsOf(form).map((field) => [nameOf(field), read(field)]));
const load = (key) => JSON.parse(localStorage.getItem(key));
const editsIn = ({ values, original }) => Object.entries(values).filter(([name, value]) => value !== original[name]);

// A form whose rows can be added and moved has a hidden button that has the server draw it again.
const hasRows = (form) => !!form.querySelector("[data-redraw]");

// The forms that have a draft from this tab. Another tab may have the same form, and may replace or
// delete that draft, so each is stored once more when the page is left.
const withDrafts = new Set();

// A draft has the form's values, and those that it had before the first edit.
export function keep(form, { evenIfUnchanged = false } = {}) {
  if (!user || !form.matches(FORMS)) return;
  const key = keyOf(form);
  const earlier = load(key);
  const original = earlier?.original ?? collect(form, defaultOf);
  const draft = { values: collect(form, valueOf), original, keptAt: Date.now() };
  const hasEdits = editsIn(draft).some(([name]) => !NOT_TYPED.includes(name));
  if (!(hasEdits || evenIfUnchanged || (earlier && hasRows(form)))) return forget(form);
  localStorage.setItem(key, JSON.stringify(draft));
  withDrafts.add(form);
}

export function forget(form) {
  withDrafts.delete(form);
  if (form.matches(FORMS)) localStorage.removeItem(keyOf(form));
}

// Puts the edits back, and returns whether there were any. Other fields keep today's values.
export function restore(form) {
  const draft = form.matches(FORMS) && load(keyOf(form));
  if (!draft) return false;
  if (hasRows(form)) {
    redraw(form, draft.values);
    return true;
  }
  const edits = new Map(editsIn(draft));
  const lacksEdit = (field) => field.type !== "hidden" && edits.has(nameOf(field)) && edits.get(nameOf(field)) !== valueOf(field);
  const edited = fieldsOf(form).filter(lacksEdit);
  for (const field of edited) field[isBox(field) ? "checked" : "value"] = edits.get(nameOf(field));
  if (form.elements.loaded) form.elements.loaded.value = mergeLoaded(form.elements.loaded.value, draft.values.loaded, edited);
  // From here on, edits are measured against today's values.
  forget(form);
  keep(form);
  announce(form, "restored");
  return edited.length > 0;
}

// `loaded` says which value each field was opened with (see reviews/forms/editing.py). A restored
// edit was made to the value of its own time, so the server has to compare it with that.
function mergeLoaded(now, then, edited) {
  const names = new Set(edited.map((field) => field.name));
  const isOfEdited = (entry) => names.has(entry.split(":")[0]);
  return [...now.split(" ").filter((entry) => !isOfEdited(entry)), ...then.split(" ").filter(isOfEdited)].join(" ");
}

// Only the server can draw rows, so the form is filled with the draft and sent to be drawn again.
// It cannot be used until that has worked, since what it shows is not what it would send.
function redraw(form, values) {
  form.inert = true;
  for (const field of fieldsOf(form)) field.disabled = true;
  for (const [name, value] of Object.entries(values)) {
    const [boxName, boxValue] = name.split(/=(.*)/);
    const sent = value === true ? { name: boxName, value: boxValue } : { name, value };
    if (value !== false) form.append(Object.assign(document.createElement("input"), { type: "hidden", ...sent }));
  }
  const send = () => form.querySelector("[data-redraw]").click();
  form.addEventListener("htmx:afterRequest", ({ detail }) => detail.successful || setTimeout(send, RETRY_MS));
  send();
}

// Lists the drafts of forms that post to an address beneath this one.
export function under(url) {
  return ownKeys()
    .map((key) => {
      const [action, place] = JSON.parse(key.slice(PREFIX.length));
      const draft = load(key);
      const edits = editsIn(draft).filter(([name]) => !NOT_TYPED.includes(name));
      return { key, action, place, values: draft.values, text: edits.map(([, value]) => value).join(" ") };
    })
    .filter(({ action }) => action.startsWith(url));
}

const ownKeys = () => Object.keys(localStorage).filter((key) => key.startsWith(PREFIX));

function offerToDiscard(form) {
  const notice = document.importNode(document.getElementById("restored-draft").content.firstElementChild, true);
  const key = keyOf(form);
  notice.querySelector("button").addEventListener("click", () => {
    withDrafts.clear();
    localStorage.removeItem(key);
    location.reload();
  });
  form.before(notice);
}

on("input", FORMS, (form) => keep(form));
addEventListener("pagehide", () => {
  for (const form of withDrafts) {
    if (form.isConnected && !form.inert && !form.closest("dialog:not([open])")) keep(form);
  }
});

// htmx has taken charge of the forms by the time of this event. A dialog's is restored on opening.
addEventListener("DOMContentLoaded", () => {
  for (const key of ownKeys()) {
    if (load(key).keptAt < Date.now() - KEPT_FOR_MS) localStorage.removeItem(key);
  }
  for (const form of document.querySelectorAll(FORMS)) {
    if (!form.closest("dialog") && restore(form)) offerToDiscard(form);
  }
});
