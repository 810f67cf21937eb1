"""Writes an upload to disk as it arrives: one file as the body, or several as a form."""

import asyncio
from collections.abc import AsyncIterable, AsyncIterator
from contextlib import ExitStack
from pathlib import Path

from multipart import MultipartError, MultipartSegment, PushMultipartParser

from triage_server.inputs.errors import Invalid, Malformed
from triage_server.inputs.safe_json import storable
from triage_server.services.datasets.importing.sources import (
    Source,
    Sources,
    check_count,
    check_size,
    label_field,
)


async def _within_limit(chunks: AsyncIterable[bytes]) -> AsyncIterator[bytes]:
    size = 0
    async for chunk in chunks:
        size += len(chunk)
        check_size(size)
        if chunk:
            yield chunk


async def save_body(chunks: AsyncIterable[bytes], filename: str, folder: Path) -> Sources:
    path = folder / "upload"
    with path.open("wb") as file:
        async for chunk in _within_limit(chunks):
            await asyncio.to_thread(file.write, chunk)
    return Sources([Source.at(path, filename)])


async def save_form(chunks: AsyncIterable[bytes], boundary: str, folder: Path) -> Sources:
    sources = Sources([], [])
    paths: list[Path] = []
    try:
        with PushMultipartParser(boundary) as parser, ExitStack() as opened:
            async for chunk in _within_limit(chunks):
                for event in parser.parse(chunk):
                    if isinstance(event, MultipartSegment):
                        paths.append(folder / f"upload-{len(paths)}")
                        check_count(paths)
                        _add(sources, event, paths[-1])
                        file = opened.enter_context(paths[-1].open("wb"))
                    elif event is None:
                        opened.close()
                    else:
                        await asyncio.to_thread(file.write, event)
    except MultipartError as error:
        raise Malformed(storable(f"The form can't be read: {error}.")) from None
    return sources


def _add(sources: Sources, part: MultipartSegment, path: Path) -> None:
    source = Source.at(path, part.filename or "upload")
    kind, dot, field = (part.name or "").partition(".")
    if part.name == "file":
        sources.tickets.append(source)
    elif kind == "names" and (not dot or label_field(field)):
        sources.names.append((label_field(field), source))
    else:
        raise Invalid(
            f"The form has a part {(part.name or '')[:80]!r}. Its parts are file, names and "
            "names.FIELD, for a label's field. Options go in the query."
        )
