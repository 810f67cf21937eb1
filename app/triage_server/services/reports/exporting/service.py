"""Streams a run as a file, in memory that does not grow with the run."""

import asyncio
import re
from codecs import BOM_UTF8
from collections.abc import AsyncIterator, Callable
from contextlib import aclosing

from msgspec import Struct

from triage_gym_sdk.data import Json
from triage_server.inputs.errors import Invalid, NotFound
from triage_server.playing.history import History
from triage_server.repositories.reports.episodes import EpisodeFilter, EpisodeSearchRepository
from triage_server.services.play.episode_loader import EpisodeLoader
from triage_server.services.reports.exporting.encodings import (
    Batches,
    csv_file,
    json_lines,
    parquet_file,
)
from triage_server.services.reports.exporting.records import step_records
from triage_server.services.reports.exporting.training import (
    chat_records,
    conversation_records,
    preference_records,
)
from triage_server.services.reports.queries import TASK_KEYS, ExportQuery
from triage_server.services.reports.runs import RunReports
from triage_server.services.sharing import Pauses


class _Format(Struct, frozen=True):
    records: Callable[[AsyncIterator[History]], AsyncIterator[Json]]
    encode: Callable[[Batches], AsyncIterator[bytes]]
    suffix: str
    media_type: str = "application/x-ndjson"
    batch_size: int = 1
    """A record to train on holds a whole conversation, which may be long."""


FORMATS = {
    "jsonl": _Format(step_records, json_lines, ".jsonl", batch_size=100),
    "csv": _Format(step_records, csv_file, ".csv", "text/csv", 100),
    "parquet": _Format(
        step_records, parquet_file, ".parquet", "application/vnd.apache.parquet", 2_000
    ),
    "chat": _Format(chat_records, json_lines, ".chat.jsonl"),
    "conversation": _Format(conversation_records, json_lines, ".conversation.jsonl"),
    "preference": _Format(preference_records, json_lines, ".preference.jsonl"),
}


_TO_TRAIN_ON = ("chat", "conversation", "preference")
_WHY_EMPTY = {
    "preference": "A pair needs two replies to one prompt that led to different returns, as "
    "from `eval --repeats` with a temperature above 0.",
    "chat": "Only finished episodes make chat examples.",
    "conversation": "Only finished episodes make conversations.",
}


class Export:
    def __init__(self, query: ExportQuery, histories: AsyncIterator[History]) -> None:
        form = FORMATS[query.format]
        stem = re.sub(r"[^A-Za-z0-9_-]+", "-", query.run).strip("-")[:100] or "run"
        self.filename = stem + form.suffix
        self.media_type = form.media_type
        self.warning: str | None = None
        self.why_empty = f"The export is empty. {_WHY_EMPTY.get(query.format, '')}".rstrip()
        self.records = 0
        """How many have been written so far."""
        self.chunks = form.encode(self._batches(form.records(histories), form.batch_size))

    async def _batches(self, records: AsyncIterator[Json], size: int) -> Batches:
        batch, pauses = [], Pauses()
        async for record in records:
            await pauses.if_due()
            self.records += 1
            batch.append(record)
            if len(batch) == size:
                yield batch
                batch = []
        if batch:
            yield batch


async def _chained(first: bytes, rest: AsyncIterator[bytes]) -> AsyncIterator[bytes]:
    yield first
    async for chunk in rest:
        yield chunk


class ExportService:
    def __init__(
        self, episodes: EpisodeSearchRepository, runs: RunReports, loader: EpisodeLoader
    ) -> None:
        self._episodes = episodes
        self._runs = runs
        self._loader = loader

    async def open(self, query: ExportQuery) -> Export:
        """Any refusal comes now, before the first byte."""
        if query.format == "preference" and query.min_score is not None:
            raise Invalid(
                "A pair needs its worse reply too, so a least score can't go with preference.",
                field="min_score",
            )
        tasks = await self._runs.check_played(query.run, query)
        export = Export(query, self._histories(query))
        if query.format in _TO_TRAIN_ON and any(task["split"] == "test" for task in tasks):
            export.warning = (
                "This export holds episodes of a test split. A model that is trained on it can't "
                "be judged on that split. Play training data with eval --split train."
            )
        return export

    async def open_for_a_browser(self, query: ExportQuery) -> Export:
        """Refuses to be an empty file. Excel reads a CSV as UTF-8 only after a byte-order mark."""
        export = await self.open(query)
        first = await anext(export.chunks, None)
        if first is None:
            raise NotFound(export.why_empty, field="format")
        mark = BOM_UTF8 if query.format == "csv" else b""
        export.chunks = _chained(mark + first, export.chunks)
        return export

    async def _histories(self, query: ExportQuery) -> AsyncIterator[History]:
        wanted = EpisodeFilter(
            run=query.run,
            min_score=query.min_score,
            status="done" if query.format in ("chat", "conversation") else None,
            **{key: getattr(query, key) for key in TASK_KEYS},
        )
        by_tickets, pauses = query.format == "preference", Pauses()
        async with aclosing(self._episodes.id_pages(wanted, by_tickets=by_tickets)) as pages:
            async for ids in pages:
                for stored in await asyncio.gather(*map(self._loader.stored, ids)):
                    yield await self._loader.history(stored)
                    await pauses.if_due()
