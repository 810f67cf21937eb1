"""Turns batches of records into the bytes of a file, one batch at a time."""

import asyncio
import csv
import io
from collections.abc import AsyncIterator
from importlib import import_module

import msgspec

from triage_gym_sdk.data import Json
from triage_server.services.reports.exporting.records import STEP_COLUMNS

Batches = AsyncIterator[list[Json]]

_FORMULA_STARTS = tuple("=+-@\uff1d\uff0b\uff0d\uff20")
_encoder = msgspec.json.Encoder()


async def json_lines(batches: Batches) -> AsyncIterator[bytes]:
    async for batch in batches:
        yield _encoder.encode_lines(batch)


def _flat(value: object) -> object:
    return _encoder.encode(value).decode() if isinstance(value, dict) else value


def inert(value: object) -> object:
    """A spreadsheet shows text that follows an apostrophe, and never runs it."""
    is_risky = isinstance(value, str) and (
        value.startswith(("\t", "\r", "\n")) or value.lstrip().startswith(_FORMULA_STARTS)
    )
    return f"'{value}" if is_risky else value


def _csv_rows(rows: list[list[object]]) -> bytes:
    written = io.StringIO()
    csv.writer(written, quoting=csv.QUOTE_NONNUMERIC).writerows(rows)
    return written.getvalue().encode()


async def csv_file(batches: Batches) -> AsyncIterator[bytes]:
    yield _csv_rows([list(STEP_COLUMNS)])
    async for batch in batches:
        yield _csv_rows([[inert(_flat(row[name])) for name in STEP_COLUMNS] for row in batch])


def _drained(sink: io.BytesIO) -> bytes:
    written = sink.getvalue()
    sink.seek(0)
    sink.truncate()
    return written


async def parquet_file(batches: Batches) -> AsyncIterator[bytes]:
    # Too slow to import at every start, or on the event loop.
    parquet = await asyncio.to_thread(import_module, "pyarrow.parquet")
    arrow = import_module("pyarrow")
    types = {int: "int64", float: "float64", bool: "bool"}
    schema = arrow.schema((name, types.get(kind, "string")) for name, kind in STEP_COLUMNS.items())
    # The writer counts its own offsets, so the sink may be emptied under it.
    sink = io.BytesIO()
    with parquet.ParquetWriter(sink, schema, compression="zstd") as writer:
        async for batch in batches:
            columns = {name: [_flat(row[name]) for row in batch] for name in STEP_COLUMNS}
            await asyncio.to_thread(writer.write_table, arrow.table(columns, schema))
            yield _drained(sink)
    yield _drained(sink)
