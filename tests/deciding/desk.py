"""A desk with one label, whose tickets' text tells it. Half of each split is Network."""

import json

from tests.importing.exports import as_csv, upload

HEADER = ["id", "submitted_at", "description", "category", "Region"]
PROBLEMS = [
    ("The VPN tunnel drops", "Network"),
    ("The printer tray jams", "Hardware"),
    ("The wifi gateway is unreachable", "Network"),
    ("The payroll report crashes", "Software"),
]
FIRST_OF = {"train": 100, "validation": 200, "test": 300}
SIZE = 24


def rows_of(split):
    """The first 12 are of January and the rest of February. The first 8 are from the North."""
    rows = []
    for n in range(SIZE):
        (text, category), number = PROBLEMS[n % 4], FIRST_OF[split] + n
        day, region = f"2025-0{1 + n // 12}-15", "North" if n < 8 else "South"
        rows.append([f"INC{number}", day, f"{text} at desk {number}", category, region])
    return rows


def upload_desk(admin, name):
    for split in FIRST_OF:
        upload(admin, name, as_csv([HEADER, *rows_of(split)]), split=split, keep="Region")


def printed(result):
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)
