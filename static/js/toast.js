// The message in the corner of the window, for what has no better place on the page.

import { on } from "./events.js";

const toast = document.getElementById("toast");
const FOR_NEXT_PAGE = "harnessweb message";

export function showToast(message, look = "bad") {
  toast.className = `notice ${look}`;
  toast.firstElementChild.textContent = message;
  toast.hidden = false;
}

export function hideToast() {
  toast.hidden = true;
}

export function showToastOnNextPage(message) {
  sessionStorage.setItem(FOR_NEXT_PAGE, message);
}

on("click", "#toast [data-dismiss]", hideToast);
if (sessionStorage.getItem(FOR_NEXT_PAGE)) showToast(sessionStorage.getItem(FOR_NEXT_PAGE), "good");
sessionStorage.removeItem(FOR_NEXT_PAGE);
