"""Reads a classifier's answers from files in any of the formats that an import takes."""

import hashlib
import logging
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from msgspec import Struct

from triage_gym_sdk import Json, LabelSet
from triage_gym_sdk.help_desk import HOURS, RESOLUTION
from triage_gym_sdk.values import quote
from triage_server.agents.predictions import Predictions, text_key
from triage_server.agents.tickets import CONFIDENCE, HAND_OVER, joined
from triage_server.inputs.errors import Invalid, TooLarge
from triage_server.inputs.limits import MAX_PREDICTIONS, MAX_PREDICTIONS_BYTES
from triage_server.services.datasets.importing.label_sets import label_finder
from triage_server.services.datasets.importing.options import ImportOptions
from triage_server.services.datasets.importing.readers.formats import read_table
from triage_server.services.datasets.importing.readers.table import Row
from triage_server.services.evaluation.predictions import cells
from triage_server.services.evaluation.predictions.columns import choose_columns, meaning

logger = logging.getLogger(__name__)

_OTHER_FIELDS: dict[str, tuple[str, Callable[[str], object]]] = {
    "resolution": (RESOLUTION, str.strip),
    "hours": (HOURS, cells.read_hours),
    CONFIDENCE: (CONFIDENCE, cells.read_confidence),
    HAND_OVER: (HAND_OVER, cells.read_flag),
}


class PredictionFiles(Struct, frozen=True, kw_only=True):
    paths: Sequence[Path]
    maps: Sequence[str] = ()
    encoding: str | None = None
    sheet: str | None = None


def read_predictions(files: PredictionFiles, labels: Mapping[str, LabelSet]) -> Predictions:
    predictions = Predictions({}, {}, [])
    for path in files.paths:
        try:
            _Reader(predictions, labels).read(path, files)
        except (Invalid, TooLarge) as error:
            raise Invalid(f"{path.name}: {error}", field="predictions") from None
    return predictions


class _Reader:
    def __init__(self, predictions: Predictions, labels: Mapping[str, LabelSet]) -> None:
        self._predictions, self._labels = predictions, labels
        self._finders = {field: label_finder(known) for field, known in labels.items()}
        self._given = Counter[str]()
        self._unknown = {field: Counter[str]() for field in labels}

    def read(self, path: Path, files: PredictionFiles) -> None:
        if not path.is_file():
            raise Invalid("It is a pipe or a device. Save it as a file first.")
        if path.stat().st_size > MAX_PREDICTIONS_BYTES:
            raise TooLarge(f"The file is over the limit of {MAX_PREDICTIONS_BYTES:,} bytes.")
        options = ImportOptions(name=path.name, encoding=files.encoding, sheet=files.sheet)
        table = read_table(path, path.name, options, meaning)
        columns, count = choose_columns(table.header, self._labels, files.maps), 0
        for row in table.rows():
            if row.cells == table.header or not any(map(str.strip, row.cells)):
                continue
            if any(map(str.strip, row.cells[len(table.header) :])):
                raise Invalid(f"Row {row.number} has more cells than the header.")
            if (count := count + 1) > MAX_PREDICTIONS:
                raise TooLarge(f"The file has more than the limit of {MAX_PREDICTIONS:,} rows.")
            self._add(row, {f: row.cells[at] for f, at in columns.items() if at < len(row.cells)})
        if not count:
            raise Invalid("The file has no rows under its header.")
        self._check_labels()
        named = {field: table.header[at].strip() for field, at in columns.items()}
        logger.info("Read %s rows of %s: %s.", f"{count:,}", path.name, named)
        with path.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()
        self._predictions.files.append(
            {"file": path.name, "sha256": digest, "rows": count, "columns": named}
        )

    def _add(self, row: Row, values: dict[str, str]) -> None:
        action = self._action(row, values)
        title, body = (values.get(field, "").strip() for field in ("title", "description"))
        id_, text = cells.read_id(values.get("id", "")), text_key(joined(title, body or title))
        for known, key in ((self._predictions.by_id, id_), (self._predictions.by_text, text)):
            if not key:
                continue
            is_same = known.setdefault(key, action) | {CONFIDENCE: 0} == action | {CONFIDENCE: 0}
            if not is_same and (known is self._predictions.by_id or not id_):
                raise Invalid(
                    f"Row {row.number} gives {quote(key)} another answer than an earlier row does."
                )

    def _action(self, row: Row, values: dict[str, str]) -> Json:
        action: Json = {}
        for field, cell in values.items():
            label = self._finders[field](cell) if field in self._labels else None
            if label is None and cells.is_blank(cell):
                continue
            if field in self._labels:
                action[field] = label or cell.strip()[:255]
                self._given[field] += 1
                if label is None:
                    self._unknown[field][action[field]] += 1
            elif field in _OTHER_FIELDS:
                name, read = _OTHER_FIELDS[field]
                try:
                    action[name] = read(cell)
                except ValueError as wanted:
                    raise Invalid(
                        f"Row {row.number} has the {field} {quote(cell)}. It must be {wanted}. "
                        f"To leave the column out, add --map {field}="
                    ) from None
        is_handed_over = action.pop(HAND_OVER, False) or action.keys() <= {CONFIDENCE}
        return action | ({HAND_OVER: True} if is_handed_over else {})

    def _check_labels(self) -> None:
        for field, unknown in self._unknown.items():
            if not unknown:
                continue
            cause = (
                f"{unknown.total():,} of {self._given[field]:,} rows give a {field} that the "
                f"dataset does not have, such as {quote(unknown.most_common(1)[0][0])}."
            )
            if 2 * unknown.total() > self._given[field]:
                spelt = ", ".join(map(quote, self._labels[field].values[:3]))
                raise Invalid(f"{cause} Write labels as the dataset does: {spelt}.")
            logger.warning("%s They count as wrong.", cause)
