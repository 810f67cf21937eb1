"""What the admin asks about stored runs and episodes."""

from collections.abc import Iterable, Mapping
from typing import Annotated, Literal, TypeVar
from uuid import UUID

from msgspec import Meta, Struct

from triage_server.inputs.errors import Invalid
from triage_server.inputs.safe_json import storable
from triage_server.playing.commands import Name, decode
from triage_server.repositories.reports.episodes import EpisodeFilter, Score, TaskFilter

T = TypeVar("T")

MAX_PAGE = 500
TARGET_ACCURACY = 0.95
TASK_KEYS = TaskFilter.__struct_fields__

PageSize = Annotated[int, Meta(ge=1, le=MAX_PAGE)]
ExportFormat = Literal["jsonl", "csv", "parquet", "chat", "conversation", "preference"]


class RunsQuery(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    text: Name | None = None
    cursor: str | None = None
    limit: PageSize = 20


class ReportQuery(TaskFilter, frozen=True, kw_only=True):
    """The filter picks the task that is broken down."""

    run: Name
    newest_steps: Annotated[int, Meta(ge=1, lt=2**31)] | None = None
    """Score and break down only as many of each task's newest episodes as hold this many steps."""


class DecisionQuery(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    run: Name
    target_accuracy: Annotated[float, Meta(gt=0, lt=1)] = TARGET_ACCURACY
    label_targets: str = ""
    """FIELD=LABEL:SHARE, one a line."""
    hand_over: str = ""
    """FIELD=LABEL, one a line."""
    newest: Annotated[int, Meta(ge=1, lt=2**31)] | None = None
    """Count only this many of each task's newest episodes."""


class CompareQuery(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    a: Name
    b: Name
    metric: Literal["score", "success"] = "score"
    limit: PageSize = 10


class EpisodesQuery(EpisodeFilter, frozen=True, kw_only=True):
    cursor: UUID | None = None
    limit: PageSize = 50


class ExportQuery(TaskFilter, frozen=True, kw_only=True):
    run: Name
    format: ExportFormat = "jsonl"
    min_score: Score | None = None


def each_once(pairs: Iterable[tuple[str, str]]) -> dict[str, str]:
    """Of a name that is given twice, neither value is surely the one meant."""
    given: dict[str, str] = {}
    for name, value in pairs:
        if given.setdefault(name, value) != value:
            field = storable(name[:80])
            raise Invalid(f"{field} is given twice. Give it once.", field=field)
    return given


def read_query(given: Mapping[str, object], shape: type[T]) -> T:
    """From a URL or a form, where a blank value is one that was not given."""
    for name, value in given.items():
        if isinstance(value, str) and storable(value) != value:
            field = storable(name[:80])
            raise Invalid(f"{field} is not valid: it holds NUL or broken Unicode.", field=field)
    return decode({name: value for name, value in given.items() if value not in ("", None)}, shape)
