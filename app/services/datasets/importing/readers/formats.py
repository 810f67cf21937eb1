"""Chooses a file's reader, by its name or else its first bytes."""

from pathlib import Path, PurePath

from app.errors import Invalid
from app.services.datasets.importing.options import ImportOptions
from app.services.datasets.importing.readers.delimited import read_delimited
from app.services.datasets.importing.readers.json_records import read_json_records
from app.services.datasets.importing.readers.table import Table
from app.services.datasets.importing.readers.workbook import read_workbook

_ZIP = b"PK\x03\x04"
_NOT_READ = {
    b"\xd0\xcf\x11\xe0": "an old .xls workbook, or one with a password. Save it as XLSX or CSV",
    b"\x1f\x8b": "compressed with gzip. Unpack it first",
    b"%PDF": "a PDF. Export the tickets as CSV, XLSX or JSON",
    b"<?xml": "XML. Export the tickets as CSV, XLSX or JSON",
}


def read_table(path: Path, filename: str, options: ImportOptions, telling: frozenset[str]) -> Table:
    with path.open("rb") as file:
        start = file.read(256)
    if not start:
        raise Invalid("The file is empty.")
    for mark, what in _NOT_READ.items():
        if start.startswith(mark):
            raise Invalid(f"The file is {what}.")
    if start.startswith(_ZIP):
        return read_workbook(path, options.sheet, telling)
    suffix = PurePath(filename).suffix.lower()
    opener = start.lstrip(b"\xef\xbb\xbf\xff\xfe\x00 \t\r\n")[:1]
    by_line = suffix in (".jsonl", ".ndjson") and opener != b"["
    if by_line or suffix == ".json" or (opener in (b"{", b"[") and suffix not in (".csv", ".tsv")):
        return read_json_records(path, options.encoding, by_line=by_line)
    return read_delimited(path, options.encoding, telling)
