// Marks in the gutter which lines the tests ran, where there is a coverage report.

import { on } from "../events.js";
import { fileOf, partsOf } from "./files.js";

const TITLES = { covered: "The tests run this line", uncovered: "No test runs this line" };

// A batch of rows has each of its files marked in turn, so the report is parsed only when it changes.
let parsed = { text: null, coverage: {} };

function mark(within) {
  const text = document.getElementById("notes").dataset.coverage || "{}";
  if (text !== parsed.text) parsed = { text, coverage: JSON.parse(text) };
  for (const [key, lines] of Object.entries(parsed.coverage)) {
    const file = fileOf(key);
    if (!within.contains(file)) continue;
    const [hit, missed] = [new Set(lines.hit), new Set(lines.missed)];
    for (const row of partsOf(file).flatMap((part) => [...part.querySelectorAll(".row[data-new]")])) {
      const line = +row.dataset.new;
      const kind = hit.has(line) ? "covered" : missed.has(line) && "uncovered";
      if (!kind) continue;
      row.classList.remove(...Object.keys(TITLES));
      row.classList.add(kind);
      row.querySelector(":scope > i:last-of-type").title = TITLES[kind];
    }
  }
}

on("rows", ".file", mark);
on("updated", "main", mark);
mark(document.body);
