import csv
import io
import json
from itertools import pairwise

import pyarrow.parquet
import pytest

from tests.reports.runs import answer, play, play_by_keywords
from triage_server.environments.it_triage.presentation import TriagePresentation
from triage_server.installed.registry import ENVIRONMENTS


def export(admin, run, format_, **params):
    return admin.get("/api/v1/runs/export", params={"run": run, "format": format_, **params})


def records(admin, run, format_, **params):
    content = export(admin, run, format_, **params).raise_for_status().content
    return [json.loads(line) for line in content.splitlines()]


@pytest.mark.parametrize(
    "name", [name for name, each in ENVIRONMENTS.items() if not each.presentation.conversational]
)
def test_chat_examples_hold_the_prompts_that_the_agent_was_sent(admin, unique, name):
    replies = play_by_keywords(admin, ENVIRONMENTS[name], unique)
    examples = [record["messages"] for record in records(admin, unique, "chat")]
    assert [each[:-1] for each in examples] == [r["metadata"]["messages"] for r in replies[:-1]]
    first_action = ENVIRONMENTS[name].agent("keyword")(replies[0]["observation"])
    assert json.loads(examples[0][-1]["content"]) == first_action


def test_chat_examples_of_a_conversation_each_extend_the_one_before(admin, unique):
    replies = play_by_keywords(admin, ENVIRONMENTS["service-desk"], unique, task="shift")
    examples = [record["messages"] for record in records(admin, unique, "chat")]
    assert len(examples) == len(replies) - 1 > 1
    assert examples[0][1] == replies[0]["metadata"]["messages"][1]
    assert all(later[:-2] == earlier for earlier, later in pairwise(examples))


def test_chat_examples_keep_the_models_words_and_leave_out_poor_or_unfinished_play(admin, unique):
    said = 'Urgent.\n```json\n{"priority": "HIGH"}\n```'
    play(admin, unique, {"completion": said}, ticket_id="TKT-001")
    answer(admin, unique, "TKT-001", "LOW")
    play(admin, unique, {}, task="HARD")
    assert len(records(admin, unique, "chat")) == 2
    (good,) = records(admin, unique, "chat", min_score=0.9)
    assert good["messages"][-1] == {"role": "assistant", "content": said}


def test_a_pair_is_the_best_and_the_worst_reply_to_one_prompt(admin, unique):
    for priority in ("HIGH", "LOW", "CRITICAL"):
        answer(admin, unique, "TKT-010", priority)
        answer(admin, unique, "TKT-001", "HIGH")
    (pair,) = records(admin, unique, "preference")
    assert (pair["chosen"][0]["content"], pair["chosen_reward"]) == ('{"priority": "CRITICAL"}', 1)
    assert (pair["rejected"][0]["content"], pair["rejected_reward"]) == ('{"priority": "LOW"}', 0)
    assert export(admin, unique, "preference", min_score=0.5).json()["field"] == "min_score"


def test_a_fork_adds_only_its_own_steps(admin, unique):
    parent = play(admin, unique, {}, {}, task="HARD", ticket_id="TKT-001")
    fork = admin.post(f"/api/v1/episodes/{parent}/fork", json={"step": 1, "run": unique}).json()
    admin.post("/step", json=TriagePresentation.example_action | {"episode_id": fork["episode_id"]})
    steps = [(row["forked_from"], row["step"]) for row in records(admin, unique, "jsonl")]
    assert steps == [(None, 1), (None, 2), (parent, 2)]
    assert records(admin, unique, "preference") == [], "their returns are not known yet"
    for episode in (parent, fork["episode_id"]):
        admin.post("/step", json={"episode_id": episode})
    (pair,) = records(admin, unique, "preference")
    assert (pair["chosen_episode_id"], pair["rejected_episode_id"]) == (fork["episode_id"], parent)


def test_csv_and_parquet_hold_the_rows_of_json_lines_over_many_batches(admin, unique):
    resets = [{"run": unique, "seed": seed} for seed in range(700)]
    for _ in range(3):
        started = admin.post("/batch/reset", json={"requests": resets}).json()["results"]
        steps = [{"priority": "LOW", "episode_id": each["episode_id"]} for each in started]
        admin.post("/batch/step", json={"requests": steps})
    lines = records(admin, unique, "jsonl")
    table = pyarrow.parquet.ParquetFile(io.BytesIO(export(admin, unique, "parquet").content))
    sheet = list(csv.DictReader(io.StringIO(export(admin, unique, "csv").text, newline="")))
    assert (len(lines), table.num_row_groups) == (2_100, 2)
    for line, row, cells in zip(lines, table.read().to_pylist(), sheet, strict=True):
        assert list(line) == list(row) == list(cells)
        assert line["reward"] == row["reward"] == float(cells["reward"])
        assert line["truth"] == json.loads(row["truth"]) == json.loads(cells["truth"])


def test_text_stays_text_in_a_cell_and_in_the_files_name(admin, unique):
    run = f'=SUM(1)"\r\n/票{unique}'
    texts = ["=1+1", "+1", "-1", "@A1", "\t=1", "\r=1", "  =1", 'a,"b"\n=1']
    for text in texts:
        play(admin, run, {"completion": text})
    reply = export(admin, run, "csv")
    rows = list(csv.DictReader(io.StringIO(reply.text, newline="")))
    assert [row["completion"] for row in rows] == [*(f"'{t}" for t in texts[:-1]), texts[-1]]
    assert rows[0]["run"] == f"'{run}"
    assert reply.headers["content-disposition"] == f'attachment; filename="SUM-1-{unique}.csv"'


def test_the_command_writes_the_format_that_the_files_name_implies(admin, server, unique, tmp_path):
    answer(admin, unique, "TKT-001", "HIGH")
    result = server.cli("export", unique, "-o", tmp_path / "run.parquet", "--json")
    assert json.loads(result.stdout)["records"] == 1
    assert pyarrow.parquet.read_table(tmp_path / "run.parquet")["reward"].to_pylist() == [1]
    assert server.cli("export", unique).stdout == export(admin, unique, "jsonl").text


def test_the_command_explains_a_refusal_or_an_empty_export(admin, server, unique, tmp_path):
    answer(admin, unique, "TKT-001", "HIGH")
    refused = server.cli("export", unique, "--task", "HARD", "-o", tmp_path / "run.csv")
    assert (refused.returncode, list(tmp_path.iterdir())) == (1, [])
    assert "no episode with task 'HARD'" in refused.stderr
    assert "--repeats" in server.cli("export", unique, "--format", "preference").stderr
