// The script of every page. It loads the others, and shows times and the inbox's count.

import "./dialogs.js";
import "./forms.js";
import "./live.js";
import "./navigation.js";

let times = null;

function showLocalTimes() {
  times ??= new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric", hour: "numeric", minute: "2-digit" });
  for (const time of document.querySelectorAll("time:not([title])")) {
    time.title = time.textContent;
    time.textContent = times.format(new Date(time.dateTime));
  }
}

function showCountInTitle() {
  const count = document.getElementById("waiting")?.textContent;
  document.title = document.title.replace(/^(\(\d+\) )?/, count ? `(${count}) ` : "");
}

for (const type of ["htmx:afterSwap", "updated"]) document.addEventListener(type, showLocalTimes);
document.addEventListener("updated", showCountInTitle);
// A browser takes a while to load its date formats, so the page is shown first.
if (window.requestIdleCallback) requestIdleCallback(showLocalTimes, { timeout: 300 });
else setTimeout(showLocalTimes);
