"""A user's prompt, examples, code and prices."""

import json
import math
from hashlib import sha256

import pytest

from harness.model_server import completion
from harness.snippets import snippet
from tests.deciding.desk import printed
from triage_server.agents.log_probabilities import confidence_in
from triage_server.agents.prompting import Prompt, PromptFile
from triage_server.inputs.errors import Invalid
from triage_server.installed.registry import ENVIRONMENTS

PRICES = ("--input-price", 1000, "--output-price", 10_000)
# Each scripted reply takes 100 tokens in and 7 out.
A_REQUEST = 0.17


def tokens(*pieces):
    return [{"token": text, "logprob": math.log(chance)} for text, chance in pieces]


@pytest.fixture
def ask(server, model, desk, unique):
    def run(*flags):
        common = ("eval", "--agent", "llm", "--dataset", desk, "--run", unique)
        return server.cli(*common, "--base-url", model.url, *flags)

    return run


def test_a_confidence_is_the_chance_of_the_labels_own_tokens():
    thought = ('category: "Hardware"? No. {"category": "', 0.1)
    reply = tokens(thought, ("Net", 0.8), ("work", 0.5), ('", "priority": "', 0.1), ("Low", 0.5))
    reply += tokens(('"}', 0.1))
    assert confidence_in(reply, ["category"]) == pytest.approx(0.4)
    assert confidence_in(reply, ["category", "priority"]) == pytest.approx(0.2)
    for unusable in (None, [], [{"token": "x"}], tokens(("No idea.", 1))):
        assert confidence_in(unusable, ["category"]) is None


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "must hold from 1"),
        ("Classify {ticket}", "never shows the ticket"),
        ("{{ tickte }}", "Did you mean ticket"),
        ("{{ ticket }}\n{% if %}", "Line 2"),
    ],
)
def test_a_prompt_that_cannot_work_is_refused_before_any_request(text, cause):
    with pytest.raises(Invalid, match=cause):
        Prompt(PromptFile("p.j2", text), ENVIRONMENTS["it-triage"])


def test_the_model_gets_the_prompt_and_training_examples(ask, model, server, tmp_path, unique):
    file = tmp_path / "prompt.j2"
    file.write_text(snippet("own-agents.md", "{% set system", ""))
    status, reply = completion('{"category": "Network"}')
    said = tokens(('{"category": "', 0.5), ("Network", 0.75), ('"}', 0.5))
    reply["choices"][0]["logprobs"] = {"content": said}
    model.usual = status, reply
    report = printed(ask("--prompt", file, "--examples", 2, "--json"))

    assert len(model.requests) == 24
    (request,) = (it for it in model.requests if "desk 301" in it["messages"][-1]["content"])
    system, *examples, question = (message["content"] for message in request["messages"])
    assert "Hardware, Network, Software" in system and request["logprobs"]
    assert question == "The printer tray jams at desk 301"
    assert [text[:-2] for text in examples[::2]] == ["The printer tray jams at desk 1"] * 2
    assert examples[1::2] == ['{"category": "Hardware"}'] * 2
    (stored,) = server.sql("SELECT plan FROM analytics.run_plans WHERE run = $1", unique)
    assert json.loads(stored["plan"]) == report["plan"]
    assert report["plan"]["prompt"]["sha256"] == sha256(file.read_bytes()).hexdigest()
    assert report["plan"]["training"] == {"dataset_version": 3, "tickets": 24}
    assert report["decision"][0]["alone"]["curve"] == [
        {"threshold": 0.75, "share": 1, "accuracy": 0.5}
    ]

    file.write_text("{{ ticket }}")
    changed = ask("--prompt", file, "--examples", 2)
    assert changed.returncode == 1 and "prompt" in changed.stderr


def test_an_api_with_no_log_probabilities_is_asked_without_them(ask, model):
    model.script = [(400, {"error": {"message": "Logprobs is not enabled for this model."}})]
    report = printed(ask("--episodes", 1, "--json"))
    assert ["logprobs" in request for request in model.requests] == [True, False]
    assert report["decision"][0]["alone"] is None


def test_a_budget_stops_a_run_that_can_be_resumed(ask, model):
    estimate = printed(ask(*PRICES, "--dry-run", "--json"))
    assert (estimate["requests"], model.requests) == (24, [])
    tokens_in, tokens_out = estimate["prompt_tokens"], estimate["completion_tokens"]
    assert estimate["cost"] == pytest.approx(tokens_in / 1000 + tokens_out / 100)

    stopped = ask(*PRICES, "--budget", 1)
    assert (stopped.returncode, stopped.stdout) == (1, "")
    assert "The budget of 1.00 stopped the run: 0.85 is spent" in stopped.stderr
    assert len(model.requests) == 5

    cost = printed(ask(*PRICES, "--json"))["decision"][0]["cost"]
    assert len(model.requests) == 24
    assert (cost["total"], cost["per_thousand"]) == pytest.approx((24 * A_REQUEST, 170))


def test_the_documented_function_is_an_agent(server, desk, tmp_path):
    file = tmp_path / "my_agent.py"
    file.write_text(snippet("own-agents.md", "def triage", ""))
    report = printed(server.cli("eval", "--dataset", desk, "--agent", f"{file}:triage", "--json"))
    assert report["plan"]["code"]["sha256"] == sha256(file.read_bytes()).hexdigest()
    alone = report["decision"][0]["alone"]
    assert (report["mean_score"], alone["handed_over"]) == (0.25, 18)


def test_a_function_that_fails_gives_no_score(server, desk, tmp_path):
    (tmp_path / "broken.py").write_text("def act(seen):\n    return seen['category']\n")
    done = server.cli("eval", "--dataset", desk, "--agent", "broken:act", PYTHONPATH=str(tmp_path))
    assert (done.returncode, done.stdout) == (1, "")
    assert "raised KeyError" in done.stderr and 'broken.py", line 2' in done.stderr


@pytest.mark.parametrize("agent", ["os:getpid", "linear", "embedding"])
def test_the_server_neither_imports_nor_trains_for_a_caller(admin, agent):
    assert admin.post("/baseline/run", params={"agent": agent}).status_code == 422


def test_a_run_is_not_resumed_once_a_file_that_its_code_imports_has_changed(
    server, unique, tmp_path
):
    (tmp_path / "bot.py").write_text("import csv, rules\ndef answer(seen): return rules.ANSWER\n")
    command = ("eval", "--task", "EASY", "--episodes", 1, "--run", unique)
    command += ("--agent", f"{tmp_path}/bot.py:answer")
    (tmp_path / "rules.py").write_text("ANSWER = 'HIGH'")
    assert [server.cli(*command).returncode for _ in range(2)] == [0, 0]
    (tmp_path / "rules.py").write_text("ANSWER = 'MEDIUM'")
    assert "another code" in server.cli(*command).stderr


def test_a_classifier_is_not_scored_on_what_it_learnt_unless_asked(server):
    assert "only a train split" in server.cli("eval", "--agent", "linear").stderr
