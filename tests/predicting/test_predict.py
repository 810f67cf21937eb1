"""A run's kept agent labels new tickets as it labelled the test tickets."""

import io
import json

import httpx
import numpy as np
import pytest

from harness.model_server import completion
from harness.stack import ADMIN, ADMIN_TOKEN
from tests.deciding.desk import printed
from tests.importing.exports import as_csv, upload
from tests.predicting.desk import HEADER, export, predicted, rows

TESTED = [row for row in rows(240) if row[1] >= "2025-01-21"]
ANSWERS = """
SELECT ticket_id, max(confidence) AS confidence, json_object_agg(field, answer)::text AS labels
FROM analytics.run_answers WHERE run = $1 AND task = 'MEDIUM' GROUP BY 1
"""


def over_http(http, run, body, status=200):
    reply = http.post("/api/v1/predict", params={"run": run}, json=body)
    assert reply.status_code == status, reply.text
    return reply.json()


def as_records(made):
    return [dict(zip(HEADER[:-2], row, strict=False)) for row in made]


def check_answers_as_in_the_run(server, admin, folder, report):
    run, threshold = report["run"], report["promise"]["threshold"]
    from_file = predicted(server.cli("predict", run, export(folder, TESTED)))
    replied = {it["id"]: it for it in over_http(admin, run, as_records(TESTED))["predictions"]}
    answers = server.sql(ANSWERS, run)
    assert len(answers) == len(from_file) == len(replied) == len(TESTED)
    for answer in answers:
        labels, row, sent = (
            json.loads(answer["labels"]),
            *(each[answer["ticket_id"]] for each in (from_file, replied)),
        )
        assert labels == {field: row[field] for field in labels} == sent["labels"]
        assert answer["confidence"] == float(row["confidence"]) == sent["confidence"]
        is_unsure = threshold is None or answer["confidence"] < threshold
        assert is_unsure == (row["hand_over"] == "true") == sent["hand_over"]
    return sum(not each["hand_over"] for each in replied.values())


def test_a_file_and_a_webhook_get_exactly_the_runs_answers(server, admin, shipped, tmp_path):
    alone = check_answers_as_in_the_run(server, admin, tmp_path, shipped)
    (task,) = (task for task in shipped["decision"] if task["task"] == "MEDIUM")
    assert 0 < alone == task["alone"]["handled"] < len(TESTED)


@pytest.mark.parametrize("agent", ["nearest", "majority"])
def test_an_agent_run_on_a_server_is_kept_there(server, admin, shipped, tmp_path, unique, agent):
    flags = ("--dataset", shipped["dataset"], "--task", "MEDIUM", "--url", server.url, "--json")
    report = printed(server.cli("eval", "--agent", agent, "--run", unique, *flags))
    check_answers_as_in_the_run(server, admin, tmp_path, report)


def test_a_model_is_sent_its_runs_requests_and_a_later_redaction_holds_for_its_examples(
    server, admin, new_desk, model, tmp_path
):
    name = new_desk(server)
    model.usual = completion('{"priority": "high", "category": "Network", "confidence": 0.7}')
    url = model.url.replace("//", "//ann:hunter2@")
    flags = ("--base-url", url, "--model", "m", "--examples", 2, "--param", "top_p=0.5")
    report = printed(
        server.cli(
            "eval", "--dataset", name, "--run", name, "--task", "MEDIUM", "--agent", "llm",
            *flags, "--json",
        )
    )  # fmt: skip

    def sent():
        requests, model.requests = model.requests, []
        return sorted(json.dumps(each | {"authorization": None}) for each in requests)

    in_the_run = sent()
    assert report["promise"] and "@example.com" in in_the_run[0]
    assert (
        "hunter2"
        not in server.sql("SELECT agent FROM kept_agents WHERE run = $1", name)[0]["agent"]
    )
    # Later versions hold other labels and examples, which the kept agent must not see.
    february = rows(30, 2, [("vpn tunnel printer", "Low", "Other")])
    upload(admin, name, as_csv([HEADER, *february]), append=True, split="train")
    first, *_ = predicted(server.cli("predict", name, export(tmp_path, TESTED))).values()
    assert (first["priority"], first["confidence"]) == ("High", "0.7")
    assert sent() == in_the_run
    over_http(admin, name, as_records(TESTED))
    assert sent() == in_the_run

    upload(admin, name, as_csv([HEADER, *february]), append=True, split="train", redact=True)
    server.cli("predict", name, export(tmp_path, TESTED[1:3]))
    over_http(admin, name, as_records(TESTED[1:3]))
    masked = sent()
    assert len(masked) == 4 and all(each.count("[email]") == 3 for each in masked)

    model.usual = 401, {"error": {"message": "No."}}
    (output := tmp_path / "out.csv").write_text("earlier")
    assert server.cli("predict", name, tmp_path / "export.csv", "-o", output).returncode == 1
    assert output.read_text() == "earlier"
    over_http(admin, name, as_records(TESTED[:1]), 502)


def test_predictions_are_stored_without_their_text(server, admin, shipped, unique):
    ticket = {"id": unique, "title": "vpn", "description": "vpn tunnel, ann@example.com"}
    (sent,) = over_http(admin, shipped["run"], {"ticket": ticket})["predictions"]
    (row,) = server.sql("SELECT * FROM analytics.predictions WHERE ticket_id = $1", unique)
    assert (
        json.loads(row["labels"]) == sent["labels"] == {"priority": "High", "category": "Network"}
    )
    assert (row["source"], row["hand_over"]) == ("http", sent["hand_over"])
    stored = server.sql("SELECT p::text FROM predictions p WHERE ticket_id = $1", unique)
    assert "tunnel" not in str(stored) and "ann@" not in str(stored)


def test_every_row_gets_a_line_that_a_spreadsheet_will_not_run(server, shipped, tmp_path):
    made = [["=1+1", "", "vpn", "vpn tunnel", "", "", ""], ["R2", "", "", "", "Ann", "", ""]]
    lines = predicted(server.cli("predict", shipped["run"], export(tmp_path, made)))
    assert [(key, it["category"], it["row"]) for key, it in lines.items()] == [
        ("'=1+1", "Network", "2"),
        ("R2", "", "3"),
    ]
    assert lines["R2"]["hand_over"] == "true" and "no title" in lines["R2"]["reason"]


def test_a_file_that_lacks_the_measured_text_or_is_the_output_is_refused(server, shipped, tmp_path):
    (path := tmp_path / "a.csv").write_text("Ref,Headline,Notes\nR1,vpn,vpn tunnel\n")
    assert "'Story' as description" in server.cli("predict", shipped["run"], path).stderr
    assert predicted(server.cli("predict", shipped["run"], path, "--map", "description=Notes"))
    path.write_text("```csv\nRef,Headline,Story\nR1,vpn,\n```\n")
    emptied = server.cli("predict", shipped["run"], path)
    assert list(predicted(emptied)) == ["R1"]
    assert "'Story' is mapped to description, but is empty" in emptied.stderr
    assert "the export itself" in server.cli("predict", shipped["run"], path, "-o", path).stderr


@pytest.mark.parametrize("body", [None, {}, [], "vpn", [1], {"colour": "red"}])
def test_a_body_that_holds_no_ticket_is_refused(admin, shipped, body):
    over_http(admin, shipped["run"], body, 422)


def test_a_function_is_never_loaded_by_a_name_from_the_database(
    server, admin, shipped, tmp_path, unique
):
    (code := tmp_path / f"{unique}.py").write_text(
        "def triage(seen):\n    return {'priority': 'Low', 'category': 'Hardware'}\n"
    )
    agent, path = ("--agent", f"{code}:triage"), export(tmp_path, TESTED[:1])
    server.cli("eval", "--dataset", shipped["dataset"], "--task", "MEDIUM", "--run", unique, *agent)
    assert "no code is loaded" in over_http(admin, unique, as_records(TESTED[:1]), 422)["detail"]
    (line,) = predicted(server.cli("predict", unique, path, *agent)).values()
    # It gives no confidence and is mostly wrong.
    assert (line["category"], line["hand_over"]) == ("Hardware", "true")
    code.write_text("def triage(seen):\n    return {}\n")
    assert "not the code" in server.cli("predict", unique, path, *agent).stderr


def test_a_kept_agent_outlives_a_prune_and_a_restore_behind_a_key_of_its_own(
    start_server, new_desk, postgres, tmp_path
):
    first = start_server()
    name, ticket = new_desk(first), as_records(TESTED[1:2])
    flags = ("--dataset", name, "--task", "MEDIUM", "--url", first.url)
    assert first.cli("eval", "--agent", "linear", "--run", "r", *flags).returncode == 0
    with httpx.Client(base_url=first.url, headers=ADMIN) as admin:
        before = over_http(admin, "r", ticket)
    assert first.cli("db", "prune", "--run", "r").returncode == 0
    first.cli("db", "prune", "--run", "r-validation")
    assert "run 'r' keeps" in first.cli("datasets", "delete", name).stderr
    assert first.cli("db", "backup", tmp_path / "backup").returncode == 0
    database = postgres.new_database()
    restored = first.cli("db", "restore", tmp_path / "backup", DATABASE_URL=database)
    assert restored.returncode == 0, restored.stderr

    second = start_server(database=database, TRIAGE_API_KEY="play", TRIAGE_PREDICT_KEY="hook")
    for key, status in (("", 401), ("play", 401), ("hook", 200), (ADMIN_TOKEN, 200)):
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        with httpx.Client(base_url=second.url, headers=headers, timeout=60) as http:
            reply = over_http(http, "r", ticket, status)
            assert status == 401 or reply == before
            assert key == ADMIN_TOKEN or http.put("/api/v1/runs/agent").status_code == 401
    assert len(second.sql("SELECT FROM analytics.predictions")) == 3

    np.savez(pickled := io.BytesIO(), **{"text.0.columns": np.array([{}], dtype=object)})
    second.sql("UPDATE kept_agents SET weights = $1", pickled.getvalue())
    assert "damaged" in second.cli("predict", "r", export(tmp_path, TESTED)).stderr
    assert second.cli("promise", "r", "--withdraw").returncode == 0
    assert not second.sql("SELECT FROM predictions UNION ALL SELECT FROM kept_agents")
