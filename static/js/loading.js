// Watches the page's other scripts load. It is no module, so that it runs before any of them.
//
// A review page without its scripts looks whole, but lacks its threads and findings. So every page
// comes with a notice that says so, and that is removed here once all of its scripts have run.
{
  const FIRST_PAINT_WAIT_MS = 500;
  let hasFailed = false;

  addEventListener("error", ({ target }) => (hasFailed ||= target === window || target.matches("script")), { capture: true });

  // On a slow link, the code is shown without waiting for the script that lays out its threads.
  const stopBlocking = () => document.querySelector("script[blocking]")?.removeAttribute("blocking");
  // This repeats, because the part of the page that names the script may not have arrived yet.
  const timer = setInterval(stopBlocking, FIRST_PAINT_WAIT_MS);

  // Browsers fire this once every module has either run or failed.
  addEventListener("DOMContentLoaded", () => {
    clearInterval(timer);
    if (!hasFailed) document.getElementById("not-loaded").remove();
  });
}
