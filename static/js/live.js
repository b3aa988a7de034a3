// Keeps each region that the `live` template tag has marked up to date, and says when it cannot.
//
// A region asks again only after its last answer has come, so a slow link makes updates slower and
// never stops them. An action's answer fires `changed`, which has every region ask at once.
// After each update, `updated` is fired at the element around the region.

import { announce } from "./events.js";

const SLOW_MS = 10_000;
const GIVE_UP_MS = 120_000;
const banner = document.getElementById("connection");

const watched = new WeakSet();
// For each region that is out of date, why it is.
const troubles = new Map();
let updatedAt = new Date();
let changeCount = 0;
let isPointerDown = false;

function report(region, trouble) {
  if (trouble) troubles.set(region, trouble);
  else troubles.delete(region);
  const [first] = troubles.values();
  const text = first ? `${first} This page was last updated at ${updatedAt.toLocaleTimeString()}. What you have typed is kept.` : "";
  if (banner.textContent !== text) banner.textContent = text;
  banner.hidden = !first;
}

function troubleOf(response) {
  if (!response || response.status >= 500) return "harnessweb is not answering. Trying again…";
  if (response.status === 401) return "You are signed out. Sign in again in another tab.";
  return response.ok ? "" : "What this page shows is gone, or you may no longer see it.";
}

// Waits for some seconds, or less if there is reason to think that there is news.
function pause(seconds) {
  const done = new AbortController();
  return new Promise((resolve) => {
    setTimeout(resolve, seconds * 1000);
    for (const type of ["changed", "online", "visibilitychange"]) addEventListener(type, resolve, { signal: done.signal });
  }).finally(() => done.abort());
}

async function ask(region) {
  const warning = setTimeout(() => report(region, "harnessweb is slow to answer."), SLOW_MS);
  try {
    const response = await fetch(region.dataset.url, { headers: { "HX-Request": "true" }, signal: AbortSignal.timeout(GIVE_UP_MS) });
    return { response, html: await response.text() };
  } catch {
    return {};
  } finally {
    clearTimeout(warning);
  }
}

// Replacing a button that is being pressed would lose the click, or the answer to it.
async function untilNothingIsPressed() {
  while (isPointerDown || document.querySelector(":is(form, [data-post]).htmx-request")) await pause(0.05);
}

// Returns whether to ask again at once.
async function update(region) {
  const changesBefore = changeCount;
  const { response, html } = await ask(region);
  const trouble = troubleOf(response);
  if (!trouble) updatedAt = new Date();
  report(region, trouble);
  if (response?.status === 200) await untilNothingIsPressed();
  // The answer is older than an action of this page, and would show that as undone.
  if (changeCount !== changesBefore) return true;
  if (response?.status !== 200 || !region.isConnected) return false;

  // Only a page that does nothing but wait for a job is sent on to another.
  const nextPage = response.headers.get("HX-Redirect");
  if (!nextPage) {
    swap(region, html);
  } else if (!document.querySelector("dialog[open]")) {
    announce(region, "leaving");
    region.classList.remove("live");
    location.assign(nextPage);
  }
  return false;
}

// An update leaves open what the reader has opened, and keeps the end of a transcript in view.
function swap(region, html) {
  const wasOpen = [...document.querySelectorAll("details[id]")].filter(isReadersChoice).map(({ id, open }) => [id, open]);
  const isAtEnd = region.matches("main > .transcript > *") && scrollY + innerHeight > document.body.scrollHeight - 60;
  const container = region.parentElement;
  htmx.swap(region, html, { swapStyle: "outerHTML", settleDelay: 0 });
  for (const [id, open] of wasOpen) document.getElementById(id)?.toggleAttribute("open", open);
  if (isAtEnd) scrollTo(0, document.body.scrollHeight);
  // A panel that loads its content when it is opened may be out of date too.
  for (const panel of container.querySelectorAll("details[open][hx-get]")) htmx.trigger(panel, "toggle");
  watchNewRegions();
  announce(container, "updated");
}

const toggled = new Set();
const isReadersChoice = (details) => toggled.has(details.id);
document.addEventListener("click", ({ target }) => toggled.add(target.closest("details[id] > summary")?.parentElement.id));

async function keepCurrent(region) {
  let isUrgent = false;
  while (region.isConnected && region.matches(".live")) {
    if (!isUrgent) await pause(troubles.has(region) ? 2 : +region.dataset.seconds);
    if (region.isConnected) isUrgent = await update(region);
  }
  report(region, "");
}

function watchNewRegions() {
  for (const region of document.querySelectorAll(".live")) {
    if (!watched.has(region)) keepCurrent(region);
    watched.add(region);
  }
}

document.addEventListener("changed", () => changeCount++);
addEventListener("pointerdown", ({ button }) => (isPointerDown = button === 0));
for (const type of ["pointerup", "pointercancel", "blur", "dragend"]) addEventListener(type, () => setTimeout(() => (isPointerDown = false)));
document.addEventListener("htmx:afterSettle", watchNewRegions);
watchNewRegions();
