// Offers the project's people while an @mention is being typed. Tab or Enter takes the first.

import { announce, on } from "../events.js";

const FIELDS = ":is(form.note, form.reply, #thread-dialog, #request-changes) textarea";
const MOST_OFFERED = 6;
const usernames = document.getElementById("thread-tools").dataset.usernames.split(" ");
const offers = Object.assign(document.createElement("div"), { className: "actions mentions", role: "group", ariaLabel: "People to mention" });

const typedName = (field) => field.value.slice(0, field.selectionStart).match(/(?<![\w@/.])@([\w.+-]*)$/)?.[1].toLowerCase();

function complete(field, username) {
  const end = field.selectionStart;
  field.setRangeText(`${username} `, end - typedName(field).length, end, "end");
  field.focus();
  announce(field, "input");
}

on("input", FIELDS, (field) => {
  const typed = typedName(field);
  const matching = typed === undefined ? [] : usernames.filter((name) => name.startsWith(typed)).slice(0, MOST_OFFERED);
  offers.replaceChildren(...matching.map((name) => Object.assign(document.createElement("button"), { type: "button", value: name, textContent: `@${name}` })));
  if (matching.length) field.after(offers);
  else offers.remove();
});
on("keydown", FIELDS, (field, event) => {
  const isPlain = !(event.shiftKey || event.ctrlKey || event.metaKey);
  if (!["Tab", "Enter"].includes(event.key) || !isPlain || field.nextElementSibling !== offers || typedName(field) === undefined) return;
  event.preventDefault();
  complete(field, offers.firstElementChild.value);
});
on("click", ".mentions > button", ({ value }) => {
  const field = offers.previousElementSibling;
  if (typedName(field) !== undefined) complete(field, value);
});
