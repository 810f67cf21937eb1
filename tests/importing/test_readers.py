import io
import json
import zipfile
from datetime import datetime

import openpyxl
import pytest

from tests.importing.exports import HEADER, as_csv, desk_rows, read
from triage_server.inputs.errors import Invalid, TooLarge
from triage_server.inputs.limits import (
    MAX_IMPORT_ROW_LENGTH,
    MAX_TEXT_LENGTH,
    MAX_UNPACKED_WORKBOOK_BYTES,
    MIB,
)

ROWS = desk_rows(3)
ROWS[0][3] = 'It drops, then; it says "no"\nand stays down'
PLAIN = as_csv([HEADER, *ROWS])
RECORDS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]
LINES = "\n".join(map(json.dumps, RECORDS))


def workbook(**sheets):
    book, saved = openpyxl.Workbook(), io.BytesIO()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append([datetime.fromisoformat(c) if c[:5] == "2025-" else c for c in row])
    book.save(saved)
    return saved.getvalue()


SAVED = {
    "semicolons.csv": as_csv([HEADER, *ROWS], delimiter=";"),
    "tabs.tsv": as_csv([HEADER, *ROWS], delimiter="\t"),
    "bom.csv": "\ufeff" + PLAIN,
    "crlf.csv": PLAIN.replace("\n", "\r\n"),
    "title.csv": "sep=,\nIncidents, all of them\n\n" + PLAIN,
    "gaps.csv": as_csv([[], HEADER, [""] * 11, ROWS[0], [], *ROWS[1:], [" "]]),
    "capitals.csv": as_csv([[f" {name.upper()} " for name in HEADER], *ROWS]),
    "list.json": json.dumps(RECORDS, indent=2),
    "wrapped.json": json.dumps({"count": 3, "tags": [{"a": 1}], "records": RECORDS}),
    "lines.jsonl": LINES + "\n\n",
    "lines.json": LINES,
    "list.jsonl": json.dumps(RECORDS),
    "json-with-no-extension": json.dumps(RECORDS),
    "book.xlsx": workbook(Notes=[["Read me"]], Page=[["Incidents"], [], HEADER, *ROWS]),
}


@pytest.mark.parametrize("filename", SAVED)
def test_every_way_of_saving_gives_the_same_tickets(tmp_path, filename):
    reading, tickets = read(tmp_path, SAVED[filename], filename)
    assert tickets == read(tmp_path, PLAIN)[1]
    assert (tickets[0].body, tickets[0].user_name) == (ROWS[0][3], "Zoë")
    assert (reading.imported, reading.skipped, reading.warnings) == (3, 0, [])


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le"])
@pytest.mark.parametrize("filename", ["a.csv", "a.json"])
def test_another_encoding_must_be_named(tmp_path, encoding, filename):
    text = PLAIN if filename == "a.csv" else json.dumps(RECORDS, ensure_ascii=False)
    with pytest.raises(Invalid, match=r"not UTF-8.*--encoding"):
        read(tmp_path, text.encode(encoding), filename)
    assert (
        read(tmp_path, text.encode(encoding), filename, encoding=encoding)[1][0].user_name == "Zoë"
    )


@pytest.mark.parametrize(
    ("filename", "content", "cause"),
    [
        ("a.csv", "", "empty"),
        ("a.csv", "title,category\n", "no tickets"),
        ("a.csv", 'title,category\nok,a\n"open,b\nlost,c\n', "line 3 has a quote"),
        ("a.csv", "title,category\n,no text\n", "Every row was skipped"),
        ("a.jsonl", '{"title": "a", "category": "b"}\n{"title": ', "Line 2 is not valid JSON"),
        ("a.json", '[{"title": "a", "category": "b"}, {"ti', "not valid JSON"),
        ("a.json", '[{"title": "a", "category": "b"}, 7]', "Record 2 is not"),
        ("a.json", "[]", "no records"),
        ("a.json", "[" * 5_000, "nested deeper"),
        ("a.xlsx", b"PK\x03\x04 and no more", "can't be read as an XLSX"),
        ("a.csv", b"\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR", "this is a picture"),
        ("a.jpg", b"\xff\xd8\xff\xe0\x00\x10JFIF", "this is a picture"),
        ("a", b"RIFF\n\x01\x00\x00WEBPVP8", "this is a picture"),
        ("a.heic", b"\x00\x00\x00\x18ftypheic", "this is a picture"),
        ("a.xls", "<html><table><tr><td>1", "a web page"),
        ("a.parquet", b"PAR1\x15\x04", "Parquet"),
        ("a.xls", b"\xd0\xcf\x11\xe0", "Save it as XLSX or CSV"),
    ],
    ids=lambda value: repr(value)[:24],
)
def test_a_broken_file_is_refused_with_its_cause(tmp_path, filename, content, cause):
    with pytest.raises(Invalid, match=cause):
        read(tmp_path, content, filename)


def test_every_skipped_row_has_its_number_and_reason(tmp_path):
    header = ["id", "description", "category"]
    rows = [["1", "kept", "a"], [], ["2", "", "a"], ["3", "unlabelled", "-"], ["1", "again", "a"]]
    rows += [["4", "a comma", " astray", "a"], header, ["5", "x" * (MAX_TEXT_LENGTH + 1), "a"]]
    reading, tickets = read(tmp_path, as_csv([header, *rows]))
    causes = ["no title", "no label", "id of row 2", "more cells", "the header", "262,144"]
    assert [ticket.body for ticket in tickets] == ["kept"]
    assert [skipped.row for skipped in reading.skipped_rows] == [4, 5, 6, 7, 8, 9]
    assert all(c in s.reason for c, s in zip(causes, reading.skipped_rows, strict=True))


def test_a_key_that_only_a_late_record_has_is_read(tmp_path):
    records = [{"title": f"t{n}", "category": "a"} for n in range(500)]
    records[-1]["team"] = "Desk"
    assert read(tmp_path, json.dumps(records), "a.json")[1][-1].assigned_team == "Desk"


def test_what_postgres_cannot_hold_is_replaced(tmp_path):
    line = r'{"title": "a\u0000b \ud800c\u0000", "category": "x"}'
    assert read(tmp_path, line, "a.jsonl")[1][0].title == "a\ufffdb \ufffdc"


def test_two_sheets_of_tickets_need_a_choice(tmp_path):
    book = workbook(March=[HEADER, ROWS[0]], April=[HEADER, *ROWS[1:]])
    with pytest.raises(Invalid, match="--sheet"):
        read(tmp_path, book, "a.xlsx")
    assert read(tmp_path, book, "a.xlsx", sheet="april")[0].imported == 2


def test_a_workbook_that_unpacks_past_the_limit_is_refused(tmp_path):
    packed = io.BytesIO(workbook(Page=[HEADER, *ROWS]))
    with zipfile.ZipFile(packed, "a") as archive:
        archive.writestr("xl/padding.xml", "")
        archive.getinfo("xl/padding.xml").file_size = MAX_UNPACKED_WORKBOOK_BYTES + MIB
    with pytest.raises(TooLarge, match="unpacks to"):
        read(tmp_path, packed.getvalue(), "a.xlsx")


@pytest.mark.parametrize("filename", ["a.csv", "a.json", "a.jsonl"])
def test_an_endless_row_is_refused(tmp_path, filename):
    with pytest.raises(TooLarge, match="A row is over the limit"):
        read(tmp_path, '{"title": "' + "x" * (MAX_IMPORT_ROW_LENGTH + 1), filename)


def test_a_workbooks_rows_keep_their_numbers(tmp_path):
    book = workbook(Page=[[], [], ["title", "category"], ["a_x000D_\nb", "c"], ["unlabelled"]])
    reading, (ticket,) = read(tmp_path, book, "a.xlsx")
    assert (ticket.title, reading.skipped_rows[0].row) == ("a\nb", 5)


def test_a_header_that_starts_like_a_picture_is_a_header(tmp_path):
    assert read(tmp_path, "BMC id,title,category\n1,a,b\n")[0].imported == 1


@pytest.mark.parametrize(("number", "style"), [(2e9, "[h]:mm:ss"), (-1e12, "yyyy-mm-dd")])
def test_a_cell_that_no_date_or_duration_can_hold_is_named(tmp_path, number, style):
    book, saved = openpyxl.Workbook(), io.BytesIO()
    for row in (["title", "category", "hours"], ["a", "b", 1], ["c", "d", number]):
        book.active.append(row)
    book.active["C3"].number_format = style
    book.save(saved)
    with pytest.raises(Invalid, match=r"Row 3 of the sheet 'Sheet'.*too large"):
        read(tmp_path, saved.getvalue(), "a.xlsx")
