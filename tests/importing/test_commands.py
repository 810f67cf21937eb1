"""From an export to a score, with the command."""

import json

from tests.importing.exports import as_csv, desk_csv, upload
from triage_server.inputs.limits import MAX_IMPORT_BYTES


def run(server, *arguments):
    done = server.cli(*arguments)
    assert done.returncode == 0, done.stderr
    return done.stdout


def nearest_scores(server, dataset, *flags):
    flags = ("--dataset", dataset, "--agent", "nearest", "--json", *flags)
    return json.loads(run(server, "eval", *flags))["scores"]


def test_two_commands_give_a_score(server, tmp_path, unique):
    export = tmp_path / "incidents.csv"
    export.write_text(desk_csv(60) + "INC9999,,,,,4 - Low\n", encoding="utf-8")
    preview = run(server, "import", export, "--name", unique, "--dry-run")
    assert "Skipped row 62: It has no title" in preview
    assert "Assignment group" in preview and "1 - Critical" in preview
    report = json.loads(run(server, "import", export, "--name", unique, "--json"))
    assert (report["imported"], report["skipped"], report["version"]) == (60, 1, 1)
    scores = nearest_scores(server, unique)
    assert scores["EASY"] == scores["MEDIUM"] == 1
    assert scores["HARD"] > 0.85
    assert nearest_scores(server, unique, "--url", server.url) == scores

    assert unique in run(server, "datasets")
    assert "NetOps" in run(server, "datasets", "show", unique)
    assert "--with-episodes" in server.cli("datasets", "delete", unique).stderr
    run(server, "datasets", "delete", unique, "--with-episodes")
    assert unique not in run(server, "datasets", "list", "--json")


def test_nearest_learns_from_other_training_tickets_only(server, admin, unique):
    header = ["description", "category"]
    test = [header, ["toner is low", "Printing"], ["toner is out", "Printing"]]
    upload(admin, unique, as_csv(test), split="test")
    assert (
        "no split 'train'" in server.cli("eval", "--dataset", unique, "--agent", "nearest").stderr
    )
    train = [header, ["my toner leaks", "Supplies"], ["my badge broke", "Access"]]
    upload(admin, unique, as_csv(train), split="train")
    assert nearest_scores(server, unique, "--task", "MEDIUM", "--split", "all") == {"MEDIUM": 0}


def test_pages_and_names_are_given_to_one_command(server, tmp_path, unique):
    for number in (1, 2):
        ticket = {"id": number, "subject": f"Page {number}", "team": 7, "Site": "Lyon"}
        (tmp_path / f"{number}.json").write_text(json.dumps({"tickets": [ticket], "count": 3}))
    (tmp_path / "groups.json").write_text('{"groups": [{"id": 7, "name": "Billing"}]}')
    files = [tmp_path / f"{number}.json" for number in (1, 2, 1)]
    flags = ("--names", f"team={tmp_path}/groups.json", "--keep", "site", "--name", unique)
    printed = run(server, "import", *files, *flags)
    assert "only 2 of the export's 3 tickets" in printed
    assert "too rare to learn" in printed and "'Billing'" in printed
    shown = run(server, "datasets", "show", unique)
    assert "Kept columns: ['Site']" in shown and "too rare to learn" in shown


def test_a_file_past_the_limit_is_refused(server, tmp_path):
    export = tmp_path / "huge.csv"
    with export.open("wb") as sparse:
        sparse.truncate(MAX_IMPORT_BYTES + 1)
    refused = server.cli("import", export, "--name", "huge")
    assert refused.returncode == 1
    assert "over the limit" in refused.stderr
