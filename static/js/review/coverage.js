// Marks in the gutter which lines the tests ran, where there is a coverage report.

import { on } from "../events.js";
import { fileOf, partsOf } from "./files.js";

const TITLES = { covered: "The tests run this line", uncovered: "No test runs this line" };

function mark(within) {
  const coverage = JSON.parse(document.getElementById("notes").dataset.coverage || "{}");
  for (const [key, lines] of Object.entries(coverage)) {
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
