// Opening and closing dialogs and menus.

import * as drafts from "./drafts.js";
import { on } from "./events.js";

// A button with `data-open` names its dialog. Each of its `data-set-NAME` attributes gives a value
// to the field of that name, which so holds what the page showed at the moment of opening.
on("click", "[data-open]", (button) => {
  const dialog = document.getElementById(button.dataset.open);
  if (!dialog) return;
  document.querySelector("dialog[open]")?.close();
  for (const form of dialog.querySelectorAll("form:has([data-refusal])")) {
    for (const [name, value] of Object.entries(button.dataset)) {
      if (name.startsWith("set")) form.elements[name.slice(3).toLowerCase()].defaultValue = value;
    }
    form.reset();
    form.querySelector("[data-refusal]").hidden = true;
    drafts.restore(form);
  }
  // In the same way, an element with `data-copy-of` shows that part of the page, less its forms.
  for (const copy of dialog.querySelectorAll("[data-copy-of]")) {
    copy.replaceChildren(document.querySelector(copy.dataset.copyOf).cloneNode(true));
    for (const form of copy.querySelectorAll("form")) form.remove();
  }
  dialog.showModal();
});
on("click", "dialog :is([data-dismiss], .place)", (button) => button.closest("dialog").close());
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

document.addEventListener("click", (event) => {
  for (const menu of document.querySelectorAll(".menu[open]")) {
    if (!menu.firstElementChild.contains(event.target)) menu.open = false;
  }
});
on("keydown", ".menu[open]", (menu, { key }) => {
  if (key !== "Escape") return;
  menu.open = false;
  menu.firstElementChild.focus();
});

// A link can open a dialog, by ending in its id.
if (location.hash) document.querySelector(`[data-open="${CSS.escape(location.hash.slice(1))}"]`)?.click();
