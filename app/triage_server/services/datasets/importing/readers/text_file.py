"""Opens a file as text, in the encoding given and no other."""

import codecs
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from triage_server.inputs.errors import TooLarge
from triage_server.inputs.limits import MAX_IMPORT_ROW_LENGTH
from triage_server.services.datasets.importing.refusals import NeedsOption

_ADVICE = "Name the encoding that it was saved in with --encoding, or save it as UTF-8."


class TextFile:
    def __init__(self, stream: TextIO, size: int) -> None:
        self._stream, self._size = stream, size
        self._row_length = 0

    def lines(self) -> Iterator[str]:
        while line := self._stream.readline(MAX_IMPORT_ROW_LENGTH + 1):
            yield self._counted(line)

    def read(self, size: int) -> str:
        return self._stream.read(size)

    def end_row(self) -> float:
        """Returns the share of the file that has been read."""
        self._row_length = 0
        return self._stream.buffer.tell() / self._size

    def _counted(self, text: str) -> str:
        self._row_length += len(text)
        check_row_length(self._row_length)
        return text


def check_row_length(length: int) -> None:
    if length > MAX_IMPORT_ROW_LENGTH:
        raise TooLarge(f"A row is over the limit of {MAX_IMPORT_ROW_LENGTH:,} characters.")


@contextmanager
def open_text(path: Path, encoding: str | None) -> Iterator[TextFile]:
    try:
        codec = codecs.lookup(encoding or "utf-8").name
        stream = path.open(encoding="utf-8-sig" if codec == "utf-8" else codec, newline="")
    except (LookupError, ValueError):
        cause = f"There is no encoding {encoding!r}."
        raise NeedsOption(cause, _ADVICE, field="encoding") from None
    with stream:
        try:
            # UTF-16 with no byte-order mark is also valid UTF-8, with a NUL in every other place.
            if stream.read(8).count("\x00") > 2:
                raise UnicodeError("it is full of NUL bytes")
            stream.seek(0)
            yield TextFile(stream, path.stat().st_size)
        except UnicodeError as error:
            cause = str(error)
            if isinstance(error, UnicodeDecodeError):
                cause = f"it holds the byte 0x{error.object[error.start]:02x}"
            raise NeedsOption(
                f"The file is not {codec.upper()} text: {cause}.", _ADVICE, field="encoding"
            ) from None
