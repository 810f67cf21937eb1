"""A desk whose tickets' text mostly tells their labels, with some that nobody could be sure of."""

import csv
import io
import random

from tests.importing.exports import as_csv

HEADER = ["Ref", "Raised", "Headline", "Story", "Who", "Level", "Kind"]
FIELDS = ("id", "submitted_at", "title", "description", "user_name", "priority", "category")
MAP = [f"{field}={column}" for field, column in zip(FIELDS, HEADER, strict=True)]
PROBLEMS = [
    ("vpn tunnel gateway wifi", "High", "Network"),
    ("printer tray toner jams", "Low", "Hardware"),
    ("payroll ledger report crashes", "Urgent", "Software"),
]
NOISE = ["amber", "birch", "cedar", "delta", "ember", "fjord", "grove", "heron", "inlet", "kelp"]


def rows(count, month=1, problems=PROBLEMS):
    dice, made = random.Random(month), []
    for n in range(count):
        words, priority, category = dice.choice(problems)
        told = [] if n % 8 == 0 else dice.sample(words.split(), 2)
        story = f"<p>{' '.join(told + dice.sample(NOISE, 4))}, says ann{n}@example.com</p>"
        day = f"2025-{month:02}-{1 + 27 * n // count:02} 09:00"
        made.append([f"R{month}-{n}", day, " ".join(told[:1]), story, "Ann", priority, category])
    return made


def export(folder, made, *, labelled=False):
    path = folder / "export.csv"
    path.write_text(as_csv(row[: None if labelled else -2] for row in [HEADER, *made]))
    return path


def predicted(result):
    assert result.returncode == 0, result.stderr
    return {row["id"]: row for row in csv.DictReader(io.StringIO(result.stdout))}
