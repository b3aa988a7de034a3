// Shows one section of the Settings page at a time: the one that the address names.
//
// The sections are one form, so Save also sends those that are out of sight. The list of sections
// therefore says which have edits, and settings.css never hides one that has an error.

import { isEdited } from "./drafts.js";

const SECTIONS = ".settings form > section";
const sections = () => [...document.querySelectorAll(SECTIONS)];
const linkTo = (section) => document.querySelector(`.settings > nav [href="#${section.id}"]`);
const hasError = (section) => !!section.querySelector(".errorlist");

// A refused form comes back with what was typed as its defaults, so its edits are remembered here.
const refusedEdits = new Set();
const hasEdits = (section) => refusedEdits.has(section.id) || [...section.querySelectorAll("input, select, textarea")].some(isEdited);

// The address can name a section, or a field within one.
const named = () => document.getElementById(location.hash.slice(1));
const namedSection = () => named()?.closest(SECTIONS);

function show(current) {
  for (const section of sections()) {
    section.classList.toggle("current", section === current);
    linkTo(section).ariaCurrent = section === current ? "true" : null;
  }
}

function switchTo(section) {
  history.replaceState(null, "", `#${section.id}`);
  show(section);
}

function followAddress() {
  if (location.hash && !namedSection()) return;
  show(namedSection() ?? sections()[0]);
  if (named()?.matches("input, select, textarea")) named().focus();
  else if (sections().some(hasError)) named()?.scrollIntoView({ block: "nearest" });
}

function markSections() {
  for (const section of sections()) {
    const badge = linkTo(section).querySelector(".badge");
    badge.textContent = hasError(section) ? "error" : "edited";
    badge.classList.toggle("removed", hasError(section));
    badge.hidden = !hasError(section) && !hasEdits(section);
  }
}

addEventListener("hashchange", followAddress);
for (const type of ["input", "restored"]) document.addEventListener(type, markSections);

document.addEventListener("htmx:beforeSwap", ({ target }) => {
  if (!target.matches(".settings form")) return;
  for (const section of sections().filter(hasEdits)) refusedEdits.add(section.id);
});
document.addEventListener("htmx:afterSwap", ({ target }) => {
  if (!target.matches(".settings form")) return;
  switchTo(sections().find(hasError) ?? namedSection() ?? sections()[0]);
  markSections();
});

// The browser refuses to send a form with an invalid field, and has to be able to point at it.
document.addEventListener(
  "invalid",
  ({ target }) => {
    const section = target.form.querySelector(":is(input, select, textarea):invalid").closest(SECTIONS);
    if (section) switchTo(section);
  },
  { capture: true },
);

followAddress();
markSections();
