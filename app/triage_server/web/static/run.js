// While the run is open, its report is fetched again, and less often if that is slow.
const LEAST_WAIT_MS = 3000;
const pause = document.getElementById("pause");
const report = () => document.getElementById("report");
const isPaused = () => pause.ariaPressed === "true";
pause.addEventListener("click", () => (pause.ariaPressed = String(!isPaused())));

// What is unfolded, scrolled and focused, as a function that makes it so again.
function readersPlace() {
  const all = (selector) => [...report().querySelectorAll(selector)];
  const stops = "a, summary, [tabindex]";
  const unfolded = all("details").map((fold) => fold.open);
  const scrolled = all(".scroll").map((box) => [box.scrollLeft, box.scrollTop]);
  const focused = all(stops).indexOf(document.activeElement);
  const link = document.activeElement.getAttribute("href");
  return () => {
    all("details").forEach((fold, at) => (fold.open = unfolded[at] ?? false));
    all(".scroll").forEach((box, at) => box.scrollTo(...(scrolled[at] ?? [0, 0])));
    if (focused < 0) return;
    const now = all(stops);
    const same = [now[focused], ...now].find((stop) => stop?.getAttribute("href") === link);
    (same ?? now[focused] ?? now.at(-1))?.focus({ preventScroll: true });
  };
}

async function refresh() {
  const reply = await fetch(location.href);
  if (reply.redirected) return location.reload();
  if (!reply.ok) throw new Error(`The server answered ${reply.status}.`);
  const fresh = new DOMParser().parseFromString(await reply.text(), "text/html");
  const putBack = readersPlace();
  for (const part of fresh.querySelectorAll("[data-refreshed]")) {
    document.getElementById(part.id).replaceWith(part);
  }
  putBack();
}

function showNoAnswer() {
  const badge = document.querySelector("#status .badge");
  badge.className = "badge bad";
  badge.textContent = "no answer from the server";
}

async function follow() {
  let took = 0;
  while (report().hasAttribute("data-live")) {
    pause.hidden = false;
    await new Promise((wake) => setTimeout(wake, Math.max(LEAST_WAIT_MS, 20 * took)));
    const began = performance.now();
    // A server that is restarting will answer a later try.
    if (!document.hidden && !isPaused()) await refresh().catch(showNoAnswer);
    took = Math.min(performance.now() - began, 3000);
  }
  pause.hidden = true;
}
follow();
