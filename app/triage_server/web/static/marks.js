// A chart is one tab stop, and the arrow keys move among its marks.
const MOVES = { ArrowLeft: ["x", -1], ArrowRight: ["x", 1], ArrowUp: ["y", -1], ArrowDown: ["y", 1] };

// A matrix has marks only in cells with tickets: take the nearest in line, or else the nearest.
function nextInGrid(marks, from, axis, way) {
  const at = (mark, along) => mark.querySelector("rect")[along].baseVal.value;
  const other = axis === "x" ? "y" : "x";
  const ahead = (mark) => way * (at(mark, axis) - at(from, axis));
  const aside = (mark) => Math.abs(at(mark, other) - at(from, other));
  const beyond = marks.filter((mark) => ahead(mark) > 0);
  beyond.sort((a, b) => ahead(a) - ahead(b) || aside(a) - aside(b));
  return beyond.find((mark) => !aside(mark)) ?? beyond[0];
}

addEventListener("keydown", (event) => {
  const chart = event.target.closest?.("[data-marks]");
  if (!chart || !(event.key in MOVES) || event.altKey || event.metaKey) return;
  const marks = [...chart.querySelectorAll("a")];
  const [axis, way] = MOVES[event.key];
  const next = chart.matches(".matrix")
    ? nextInGrid(marks, event.target, axis, way)
    : marks[marks.indexOf(event.target) + way];
  next?.focus();
  event.preventDefault();
});
