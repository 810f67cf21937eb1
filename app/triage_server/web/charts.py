"""Where the marks of a chart go. The templates draw them as SVG."""

import math
from collections import Counter

from msgspec import Struct

from triage_gym_sdk.data import Json

_ROOMY_UP_TO = 12
_MOST_LABELS = 100
_MISTAKES_LISTED = 12
_LONGEST_LABEL = 34
_FAR_WORSE = 0.4


class Point(Struct, frozen=True):
    """Positions are percentages of the plot, from its top left."""

    block: Json
    next_id: str | None
    left: float
    width: float
    x: float
    y: float


class Curve(Struct, frozen=True):
    points: list[Point]
    line: str
    band: str
    ticks: list[tuple[float, int]]


def curve(blocks: list[Json], least: float) -> Curve:
    def y(score: float) -> float:
        return round(100 - along(min(max(score, least), 1), least), 2)

    total = sum(block["episodes"] for block in blocks)
    next_ids = [*(block["first_id"] for block in blocks[1:]), None]
    points, upper, lower = [], [], []
    for block, next_id in zip(blocks, next_ids, strict=True):
        left, width = 100 * (block["first"] - 1) / total, 100 * block["episodes"] / total
        x = round(left + width / 2, 2)
        points.append(Point(block, next_id, round(left, 2), round(width, 2), x, y(block["score"])))
        if block["margin"] is not None:
            upper.append(f"{x},{y(block['score'] + block['margin'])}")
            lower.append(f"{x},{y(block['score'] - block['margin'])}")
    scale = 10 ** int(math.log10(max(total / 4, 1)))
    step = next(scale * each for each in (1, 2, 5, 10) if 4 * scale * each >= total)
    return Curve(
        points,
        " ".join(f"{point.x},{point.y}" for point in points),
        " ".join([*upper, *reversed(lower)]),
        [(round(100 * at / total, 2), at) for at in range(0, total + 1, step)],
    )


class TradeOff(Struct, frozen=True):
    levels: list[tuple[float, float]]
    target: float
    series: list[tuple[str, tuple[float, float] | None]]
    """Each run's line, and the dot of its threshold."""


def trade_off(runs: list[Json], target: float) -> TradeOff:
    """The axis starts where the runs near the target need it to. A far worse run lies under it."""
    ends = [run["curve"][-1]["accuracy"] if run["curve"] else run["accuracy"] or 0 for run in runs]
    lowest = min(target, *(end for end in ends if end >= max(ends) - _FAR_WORSE))
    span = next(span for span in (0.08, 0.12, 0.2, 0.4, 0.6, 0.8, 1) if 1 - span <= lowest)

    def place(point: Json) -> tuple[float, float]:
        return along(point["share"]), round(100 - along(point["accuracy"], 1 - span), 2)

    series = []
    for run in runs:
        line = " ".join("{},{}".format(*place(point)) for point in run["curve"])
        is_on_it = run["handled"] and run["accuracy"] >= 1 - span
        series.append((line, place(run) if is_on_it else None))
    levels = [(25.0 * step, 1 - span * step / 4) for step in range(5)]
    return TradeOff(levels, 100 - along(target, 1 - span), series)


class Cell(Struct, frozen=True):
    truth: str
    answer: str | None
    tickets: int
    share: float
    """Of the tickets with this truth."""


class Matrix(Struct, frozen=True):
    """Sizes are pixels. Only a roomy matrix has space for counts in its cells."""

    is_roomy: bool
    rows: dict[str, int]
    columns: dict[str | None, int]
    cells: list[Cell]
    mistakes: list[Cell]
    labels_left_out: int
    size: int
    left: int
    top: int
    width: int
    height: int
    longest_label: int = _LONGEST_LABEL


def matrix(confusion: Json) -> Matrix:
    held, wrong = Counter[str](), Counter[str | None]()
    for cell in confusion["cells"]:
        held[cell["truth"]] += cell["tickets"]
        if cell["truth"] != cell["answer"]:
            wrong.update({cell["truth"]: cell["tickets"], cell["answer"]: cell["tickets"]})
    cells = [
        Cell(**cell, share=cell["tickets"] / held[cell["truth"]]) for cell in confusion["cells"]
    ]
    labels = list(confusion["labels"])
    if len(labels) > _ROOMY_UP_TO:
        labels = [label for label in labels if held[label] or wrong[label]]
    kept = set(sorted(labels, key=lambda label: -wrong[label])[:_MOST_LABELS])
    rows = [label for label in labels if label in kept]
    columns: list[str | None] = [*rows, None] if wrong[None] else [*rows]
    is_roomy = len(rows) <= _ROOMY_UP_TO
    size, letter = (36, 7.4) if is_roomy else (12, 5.6)
    text = math.ceil(letter * min(max(4, *map(len, rows)), _LONGEST_LABEL))
    # A roomy matrix's column names slant, and the others' stand upright.
    left, top = text + 12, (math.ceil(text * 0.72) if is_roomy else text) + 16
    overhang = max(top - size, 4) if is_roomy else 4
    return Matrix(
        is_roomy=is_roomy,
        rows={label: top + size * at for at, label in enumerate(rows)},
        columns={label: left + size * at for at, label in enumerate(columns)},
        cells=[c for c in cells if c.truth in kept and (c.answer is None or c.answer in kept)],
        mistakes=[cell for cell in cells if cell.truth != cell.answer][:_MISTAKES_LISTED],
        labels_left_out=len(labels) - len(rows),
        size=size,
        left=left,
        top=top,
        width=left + size * len(columns) + overhang,
        height=top + size * len(rows) + 2,
    )


def along(value: float, least: float = 0.0, most: float = 1.0) -> float:
    """A value's place on an axis, as a percentage."""
    return round(100 * (value - least) / (most - least), 2) if most > least else 0.0
