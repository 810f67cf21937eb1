"""What the last release imported goes on as it began."""

import json

import httpx

from harness.release import server_from
from harness.stack import ADMIN, Server
from tests.importing.exports import tickets_of, upload
from tests.importing.test_later_imports import export, month, splits


def test_a_dataset_keeps_its_redaction_and_its_kind_of_split(postgres, last_release):
    url = postgres.new_database()
    with (
        server_from(last_release, url) as old,
        httpx.Client(base_url=old.url, headers=ADMIN, timeout=120) as admin,
    ):
        upload(admin, "hashed", export(month(1, 28)))
        upload(admin, "dated", export(month(1)), split_by="date")
        upload(admin, "dated", export(month(1)), split_by="date", redact=True, keep="Region")
        before = splits(admin, "dated")
    with Server(url) as new, httpx.Client(base_url=new.url, headers=ADMIN, timeout=120) as admin:
        for version, status in ((1, 401), (2, 200)):
            reset = {"dataset": "dated", "dataset_version": version, "task": "MEDIUM"}
            assert httpx.post(f"{new.url}/reset", json=reset).status_code == status
        again = upload(admin, "hashed", export(month(1, 28)))
        assert (again["split_by"], again["status"]) == ("hash", "unchanged")
        assert upload(admin, "dated", export(month(1)))["status"] == "unchanged"
        report = upload(admin, "dated", export(month(1), month(2)), split_by="date")
        assert report["remembered"] == ["--keep Region", "--redact"]
        assert before.items() <= splits(admin, "dated").items()
        assert "@" not in json.dumps(tickets_of(admin, "dated"))
