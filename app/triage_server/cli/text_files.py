"""Reads and writes the small text files that a command is given."""

from pathlib import Path

import click

from triage_server.inputs.errors import Invalid, TooLarge
from triage_server.inputs.limits import MAX_BODY_BYTES

INPUT_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
OUTPUT_FILE = click.Path(dir_okay=False, writable=True, path_type=Path)


def read_text_file(path: Path) -> str:
    with path.open("rb") as file:
        content = file.read(MAX_BODY_BYTES + 1)
    if len(content) > MAX_BODY_BYTES:
        raise TooLarge(f"{path} is over the limit of {MAX_BODY_BYTES:,} bytes.")
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise Invalid(f"{path} is not UTF-8 text. Save it as plain text, in UTF-8.") from None
    if "\x00" in text:
        raise Invalid(f"{path} holds NUL. Save it as plain text, in UTF-8.")
    return text.replace("\r\n", "\n").replace("\r", "\n")
