"""Small exports, and two ways to read them: in this process, or through a server."""

import csv
import io
import json

from triage_server.repositories.staged_ticket import StagedTicket
from triage_server.services.datasets.importing.extraction import extract
from triage_server.services.datasets.importing.options import ImportOptions
from triage_server.services.datasets.importing.sources import Source

HEADER = [
    *("Number", "Opened", "Short description", "Description", "Caller", "Priority", "Category"),
    *("Assignment group", "Assigned to", "Close notes", "Resolved"),
]
PROBLEMS = [
    ("VPN tunnel drops", "2 - High", "Network", "NetOps", "Reissued the gateway certificate"),
    ("Printer tray jams", "4 - Low", "Hardware", "Desk", "Cleaned the pickup rollers"),
    ("Payroll report crashes", "1 - Critical", "Software", "Apps", "Rebuilt the ledger cache"),
]


def desk_rows(count):
    """ServiceNow rows in which the text tells the labels, and no two texts are the same."""
    rows = []
    for n in range(count):
        title, priority, category, team, fix = PROBLEMS[n % len(PROBLEMS)]
        day = f"2025-{1 + n // 28:02}-{1 + n % 28:02}"
        shown = [f"INC{n:04}", f"{day} 09:00:00", title, f"Seen at desk {n}", "Zoë"]
        afterwards = ["Agent Quill", f"{fix}, job J{n}X", f"{day} 15:00:00"]
        rows.append([*shown, priority, category, team, *afterwards])
    return rows


def as_csv(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n"} | dialect).writerows(rows)
    return text.getvalue()


def desk_csv(count):
    return as_csv([HEADER, *desk_rows(count)])


def saved(folder, filename, content):
    (folder / filename).write_bytes(content.encode() if isinstance(content, str) else content)
    return Source.at(folder / filename)


def read(folder, content, filename="export.csv", **options):
    """What the file says, and its tickets."""
    return read_several(folder, {filename: content}, **options)


def read_several(folder, files, **options):
    sources, spool = [saved(folder, *file) for file in files.items()], folder / "spool"
    reading = extract(sources, ImportOptions(name="x", **options), spool, lambda _: None)
    with spool.open(encoding="utf-8", newline="") as file:
        tickets = [StagedTicket(*row) for row in csv.reader(file)]
    return reading, [ticket._replace(answer=json.loads(ticket.answer)) for ticket in tickets]


def upload(admin, name, content, status=200, **options):
    reply = admin.post("/api/v1/datasets", params={"name": name, **options}, content=content)
    assert reply.status_code == status, reply.text
    return reply.json()


def tickets_of(admin, name, **query):
    reply = admin.get(f"/api/v1/datasets/{name}/tickets", params={"limit": 1000} | query)
    return reply.raise_for_status().json()["tickets"]
