"""Chooses a file's reader, by its name or else its first bytes."""

import re
from pathlib import Path, PurePath

from triage_server.inputs.errors import Invalid
from triage_server.services.datasets.importing.options import ImportOptions
from triage_server.services.datasets.importing.readers.delimited import read_delimited
from triage_server.services.datasets.importing.readers.json_records import read_json_records
from triage_server.services.datasets.importing.readers.table import Meaning, Table
from triage_server.services.datasets.importing.readers.workbook import read_workbook

_ZIP = b"PK\x03\x04"
_EXPORT = "Export the tickets as CSV, XLSX or JSON"
_NOT_READ = {
    rb"\xd0\xcf\x11\xe0": "an old .xls workbook, or one with a password. Save it as XLSX or CSV",
    rb"\x1f\x8b": "compressed with gzip. Unpack it first",
    rb"BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|7z\xbc\xaf|Rar!\x1a": "compressed. Unpack it first",
    rb"%PDF": f"a PDF. {_EXPORT}",
    rb"(?:\xef\xbb\xbf)?<\?xml": f"XML. {_EXPORT}",
    rb"(?i:(?:\xef\xbb\xbf)?\s*<(?:!doctype html|html))": f"a web page. {_EXPORT}",
    rb"PAR1\x15": f"Parquet. {_EXPORT}",
    rb"SQLite format 3\x00|PGDMP": f"a database. {_EXPORT}",
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|RIFF....WEBP|BM....\x00{4}|II\*\x00|MM\x00\*|<svg\s|"
    rb"\x00\x00\x01\x00|....ftyp(?:hei|mif|avif)": f"not a table: this is a picture. {_EXPORT}",
    rb"\x00...ftyp|RIFF....(?:WAVE|AVI )|OggS\x00|ID3[\x02-\x04]": f"sound or video. {_EXPORT}",
}


def read_table(path: Path, filename: str, options: ImportOptions, meaning: Meaning) -> Table:
    with path.open("rb") as file:
        start = file.read(256)
    if not start:
        raise Invalid("The file is empty.")
    for mark, what in _NOT_READ.items():
        if re.match(mark, start, re.DOTALL):
            raise Invalid(f"The file is {what}.")
    if start.startswith(_ZIP):
        return read_workbook(path, options.sheet, meaning)
    suffix = PurePath(filename).suffix.lower()
    opener = start.lstrip(b"\xef\xbb\xbf\xff\xfe\x00 \t\r\n")[:1]
    by_line = suffix in (".jsonl", ".ndjson") and opener != b"["
    if by_line or suffix == ".json" or (opener in (b"{", b"[") and suffix not in (".csv", ".tsv")):
        return read_json_records(path, options.encoding, meaning, by_line=by_line)
    return read_delimited(path, options.encoding, meaning, options.separator)
