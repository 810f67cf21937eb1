// A chart is one tab stop, and the arrow keys move among its marks.
const MOVES = { ArrowLeft: -1, ArrowUp: -1, ArrowRight: 1, ArrowDown: 1 };
addEventListener("keydown", (event) => {
  const chart = event.target.closest?.("[data-marks]");
  if (!chart || !(event.key in MOVES) || event.altKey || event.metaKey) return;
  const marks = [...chart.querySelectorAll("a")];
  marks[marks.indexOf(event.target) + MOVES[event.key]]?.focus();
  event.preventDefault();
});

// While the run is going, its report is fetched again, and less often if that is slow.
const LEAST_WAIT_MS = 3000;
const pause = document.getElementById("pause");
const report = () => document.getElementById("report");
const isPaused = () => pause.ariaPressed === "true";
pause.addEventListener("click", () => (pause.ariaPressed = String(!isPaused())));

async function refresh() {
  const reply = await fetch(location.href);
  if (reply.redirected) return location.reload();
  if (!reply.ok || report().querySelector(":focus-visible")) return;
  const fresh = new DOMParser().parseFromString(await reply.text(), "text/html");
  const scrolled = [...report().querySelectorAll(".scroll")].map((box) => box.scrollLeft);
  for (const part of fresh.querySelectorAll("[data-refreshed]")) {
    document.getElementById(part.id).replaceWith(part);
  }
  report().querySelectorAll(".scroll").forEach((box, at) => (box.scrollLeft = scrolled[at] ?? 0));
}

async function follow() {
  let took = 0;
  while (report().hasAttribute("data-live")) {
    pause.hidden = false;
    await new Promise((wake) => setTimeout(wake, Math.max(LEAST_WAIT_MS, 20 * took)));
    const began = performance.now();
    // A server that is restarting will answer a later try.
    if (!document.hidden && !isPaused()) await refresh().catch(console.warn);
    took = Math.min(performance.now() - began, 3000);
  }
  pause.hidden = true;
}
follow();
