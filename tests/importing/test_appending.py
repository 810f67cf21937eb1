"""Adding a month to a dataset, and weeding it."""

import io

import openpyxl

from tests.importing.exports import HEADER, as_csv, desk_csv, desk_rows, tickets_of, upload

PLAIN = ["id", "title", "category"]


def by_id(admin, name):
    return {each["answer"]["source_id"]: each for each in tickets_of(admin, name)}


def test_an_appended_ticket_that_comes_again_replaces_itself_and_none_moves(admin, unique):
    upload(admin, unique, desk_csv(40))
    before, month = by_id(admin, unique), desk_rows(50)[40:]
    edited = desk_rows(1)[0]
    edited[3], edited[6] = "Reworded", "Facilities"
    content = as_csv([HEADER, edited, *month])

    report = upload(admin, unique, content, append=True)

    after = by_id(admin, unique)
    assert (report["imported"], report["replaced"], len(after)) == (11, 1, 50)
    assert (after["INC0000"]["body"], after["INC0000"]["labels"]["category"]) == (
        "Reworded",
        "Facilities",
    )
    assert all(after[key]["split"] == before[key]["split"] for key in before)
    assert {after[row[0]]["split"] for row in month} == {"test"}
    assert upload(admin, unique, content, append=True)["status"] == "unchanged"
    moved = upload(admin, unique, content, append=True, test_from="2025-02-18")
    assert moved["splits"] == {"train": 45, "test": 5}


def test_row_numbers_and_recurring_texts_lose_no_ticket(admin, unique):
    first = [[n, f"Disk {n} is full", "Storage"] for n in range(1, 7)]
    upload(admin, unique, as_csv([PLAIN, *first, [7, "Backup failed", "Jobs"]]), split="train")
    second = [[n, f"Badge {n} is lost", "Access"] for n in range(1, 7)]
    second += [[8, "Backup failed", "Jobs"], [9, "Backup failed", "Jobs"]]
    report = upload(admin, unique, as_csv([PLAIN, *second]), append=True, split="test")
    assert (report["replaced"], report["splits"]) == (1, {"train": 6, "test": 8})
    assert any("known by text and date" in warning for warning in report["warnings"])


def test_appending_needs_the_dataset_and_its_columns(admin, unique):
    assert "to append to" in upload(admin, unique, desk_csv(3), 422, append=True)["detail"]
    upload(admin, unique, desk_csv(3))
    renamed = desk_csv(3).replace("Assignment group", "Solvers")
    assert "from 'Assignment group'" in upload(admin, unique, renamed, 422, append=True)["detail"]
    mapped = upload(admin, unique, renamed, append=True, map="team=Solvers")
    assert mapped["status"] == "unchanged"


def test_rows_are_left_out_and_rare_labels_merged_in_every_later_import(admin, unique):
    header = [*PLAIN, "Status"]
    rows = [[f"A{n}", f"Disk {n} is full", "Storage", "Closed"] for n in range(3)]
    rows += [["B", "Win a prize", "Storage", " SPAM"], ["C", "No badge", "Access", ""]]
    rows += [["D", "No desk", "Moves", "Closed"]]
    first = upload(admin, unique, as_csv([header, *rows]), leave_out="status=spam", merge_rare=2)
    assert first["left_out"] == {"status=spam": 1}
    assert first["label_counts"] == {"category": {"Other": 2, "Storage": 3}}

    more = [["E", "Lost badge", "Access", "Closed"], ["F", "Cheap pills", "Access", "Spam"]]
    second = upload(admin, unique, as_csv([header, *more]), append=True)
    assert second["remembered"] == ["--leave-out status=spam", "--merge-rare 2"]
    assert second["label_counts"] == {"category": {"Access": 2, "Other": 1, "Storage": 3}}


def test_an_encoding_and_a_delimiter_are_remembered_and_never_garble_another_file(admin, unique):
    def month(key, delimiter, encoding):
        return as_csv([PLAIN, [key, "Écran noir", "Matériel"]], delimiter=delimiter).encode(
            encoding
        )

    upload(admin, unique, month("A", "^", "cp1252"), encoding="cp1252", delimiter="^")
    upload(admin, unique, month("B", "^", "cp1252"), append=True)
    report = upload(admin, unique, month("C", ",", "utf-8"), append=True)
    assert report["label_counts"] == {"category": {"Matériel": 3}}


def test_a_sheet_is_remembered_while_the_workbook_has_it(admin, unique):
    def workbook(*sheets):
        book, file = openpyxl.Workbook(), io.BytesIO()
        for name in sheets:
            sheet = book.create_sheet(name)
            sheet.append(PLAIN)
            sheet.append(["A", "It is dark", name])
        book.save(file)
        return file.getvalue()

    upload(admin, unique, workbook("Old", "Closed"), sheet="Closed")
    assert upload(admin, unique, workbook("Closed", "Open"))["status"] == "unchanged"
    assert upload(admin, unique, workbook("May"))["label_counts"] == {"category": {"May": 1}}
