import tomllib

import pytest

from tests.deciding.desk import HEADER, printed, rows_of, upload_desk
from tests.importing.exports import as_csv, tickets_of, upload
from triage_gym_sdk import LabelSet
from triage_server.inputs.errors import Invalid
from triage_server.services.datasets.policy.policy import Policy
from triage_server.services.datasets.policy.policy_file import read_policy, write_policy

LABELS = {"category": LabelSet(("Network", 'A "b".c\\', "Zoë"))}


def shown(http, dataset):
    reset = {"dataset": dataset, "task": "MEDIUM", "prompt": True}
    return str(http.post("/reset", json=reset).json()["metadata"]["messages"])


def test_any_text_survives_the_file():
    policy = Policy('Use C:\\new """ \x1b\nand "', {"category": {'A "b".c\\': "Ü # \\"}})
    text = write_policy("x", policy, LABELS, {("category", "Zoë"): ['a\n"Network" = "b"\x7f']})
    assert read_policy(text, LABELS) == policy
    assert read_policy("\ufeff" + text.replace("\n", "\r\n"), LABELS) == policy


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('[category]\nNetwrok = "x"', 'Did you mean "Network"'),
        ('[category]\nNetwork = "x"\n"network." = "y"', "described twice"),
        ('[category]\npolicy = "x"', "Put policy at the top"),
        ("[category]\nNetwork = “x”", "straight quotes"),
        ("[category]\nNetwork = 3", "must be a text"),
        ('[priority]\nLow = "x"', "may hold only"),
    ],
)
def test_a_slip_in_the_file_is_named(text, cause):
    with pytest.raises(Invalid, match=cause):
        read_policy(text, LABELS)


def test_a_draft_is_edited_and_then_shown_to_agents(server, admin, http, tmp_path, unique):
    upload_desk(admin, unique)
    file = tmp_path / "policy.toml"
    printed(server.cli("datasets", "policy", unique, "-o", file, "--json"))
    draft = file.read_text()
    assert "payroll" in tomllib.loads(draft)["category"]["Software"]
    assert "desk 1" in draft and "desk 2" not in draft and "desk 3" not in draft

    file.write_text(draft.replace('policy = """', 'policy = """Badges are Hardware.'), "utf-8-sig")
    assert "may hold your edits" in server.cli("datasets", "policy", unique, "-o", file).stderr
    report = printed(server.cli("datasets", "policy", unique, "--set", file, "--json"))
    assert (report["version"], report["described"]) == (4, 3)
    prompt = shown(http, unique)
    assert "Badges are Hardware." in prompt and "Software: Often mentions" in prompt
    assert "such as" not in prompt
    assert tickets_of(admin, unique, version=3) == tickets_of(admin, unique, version=4)


def test_a_policy_outlives_the_next_import(admin, http, unique):
    upload_desk(admin, unique)
    path, text = f"/api/v1/datasets/{unique}/policy", '[category]\nNetwork = "Cables and wifi."'
    assert (http.get(path).status_code, http.put(path, content=text).status_code) == (401, 401)
    statuses = [admin.put(path, content=text).json()["status"] for _ in range(2)]
    assert statuses == ["created", "unchanged"]
    rows = [HEADER, *rows_of("test"), ["INC9", "2025-01-01", "Locked out", "Access", "North"]]
    for dry_run in (True, False):
        report = upload(admin, unique, as_csv(rows), split="test", dry_run=dry_run)
        assert any("no description of 1 new category" in each for each in report["warnings"])
    assert "Network: Cables and wifi." in shown(http, unique)
    assert "Only an imported" in admin.get("/api/v1/datasets/builtin/policy").text


def test_held_out_tickets_leave_train_with_their_duplicates(admin, unique):
    rows = [["description", "category"], *([f"Fault {n // 2}", "AB"[n // 100]] for n in range(200))]
    upload(admin, unique, as_csv(rows), split="train", hold_out=20)
    train, held = (
        [ticket["body"] for ticket in tickets_of(admin, unique, split=split)]
        for split in ("train", "validation")
    )
    assert 20 <= len(held) == 200 - len(train) <= 60
    assert set(train).isdisjoint(held)
    assert "held out only" in str(upload(admin, unique, as_csv(rows), 422, hold_out=20))
