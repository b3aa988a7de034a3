// Handles an event on any element that matches a selector, now or after the page has been updated.
export function on(type, selector, handle) {
  document.addEventListener(type, (event) => {
    const element = event.target.closest?.(selector);
    if (element) handle(element, event);
  });
}

export function announce(element, type) {
  element.dispatchEvent(new Event(type, { bubbles: true }));
}
