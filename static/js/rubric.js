// The Rubric page, where each line is a summary that opens to show its fields.

import { on } from "./events.js";

// The server draws the form again after most buttons, so it is told which lines are open.
document.addEventListener(
  "toggle",
  ({ target }) => {
    if (target.matches(".rubric details")) target.querySelector("[name$=is_open]").value = target.open;
  },
  { capture: true },
);

// A part of a summary shows a field's value, or is shown only if the field has one, or has none.
on("input", ".rubric details", (line, { target: field }) => {
  const value = field.type === "checkbox" ? field.checked : field.value;
  const parts = (attribute) => line.querySelectorAll(`[${attribute}="${field.id}"]`);
  for (const part of parts("data-value-of")) part.textContent = value;
  for (const part of parts("data-if")) part.hidden = !value;
  for (const part of parts("data-unless")) part.hidden = !!value;
});
