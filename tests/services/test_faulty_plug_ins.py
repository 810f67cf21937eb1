"""What an environment gives is stored only if it can be read back."""

import json
import math

import pytest
from msgspec.structs import replace

from harness.stack import query
from triage_gym_sdk import Check, Grade, TicketState, Trace
from triage_server.installed.registry import ENVIRONMENTS
from triage_server.playing.addressing import Address
from triage_server.playing.checking import BrokenEnvironment
from triage_server.playing.commands import End, Reset, Step
from triage_server.runtime.settings import Settings
from triage_server.services.administration.startup import ready_services

ADDRESS = Address(ENVIRONMENTS["it-triage"], "mine")
FAULTS = [
    {"grade": Grade(reward=0.0, components={"part": math.nan})},
    {"grade": Grade(reward=0.0, penalties={"part": "much"})},
    {"grade": Grade(reward=math.inf)},
    {"grade": Grade(reward=0.0, feedback=None)},
    {"result": "text"},
    {"score": 7},
    {"score": -0.5},
    {"score": math.nan},
    {"success": "yes"},
    {"info": {"when": object()}},
    {"change": {"undeclared": 1}},
    {"tickets": {0: TicketState(score=math.nan)}},
    {"tickets": {0: TicketState(labels={"priority": 3})}},
    {"tickets": {4: TicketState()}},
    {"trace": Trace(checks=(Check(name="a", kind="goal", passed=None),))},
]


async def test_an_outcome_that_is_not_valid_is_not_stored(postgres, monkeypatch):
    url, rules = postgres.migrated_database(), ADDRESS.environment.rules
    async with ready_services(Settings(), url) as services:
        state = (await services.play.reset(ADDRESS, Reset())).moment.progress
        sound = rules.decide(state, {}, {})
        for fault in FAULTS:
            for method in ("decide", "end"):
                monkeypatch.setattr(rules, method, lambda *_, it=fault: replace(sound, **it))
            for command in (Step({}), End()):
                with pytest.raises(BrokenEnvironment):
                    await services.play.step(ADDRESS, command)
    assert query(url, "SELECT count(*) FROM steps") == [{"count": 0}]


async def test_a_shaped_score_below_zero_is_stored_with_its_info_and_checks(postgres, monkeypatch):
    url, rules = postgres.migrated_database(), ADDRESS.environment.rules
    monkeypatch.setattr(rules, "profiles", {"shaped": 1})
    check = Check(name="no harm", kind="rule", passed=False, step=7)
    harm = {"score": -1.0, "info": {"credit": [7]}, "trace": Trace(checks=(check,))}
    end = rules.end
    monkeypatch.setattr(rules, "end", lambda *given: replace(end(*given), **harm))
    async with ready_services(Settings(), url) as services:
        await services.play.reset(ADDRESS, Reset())
        first, again = [await services.play.end(ADDRESS, End(request_id=1)) for _ in range(2)]
    assert (first.reply["metadata"]["credit"], first.encoded) == ([7], again.encoded)
    assert query(url, "SELECT score FROM analytics.episodes") == [{"score": -1}]
    assert query(url, "SELECT step FROM analytics.checks") == [{"step": 7}]
    assert query(url, "SELECT step FROM analytics.tool_calls") == []


def test_rows_that_an_earlier_release_stored_so_are_still_read(server, admin, unique):
    episode = admin.post("/reset", json={"run": unique}).json()["episode_id"]
    admin.post("/step", json={})
    grade = {"reward": 0, "components": {"nan": None, "kept": 0.5}, "feedback": None}
    outcome = {"score": 7, "result": "text", "tickets": {"0": {"labels": {"priority": 3}}}}
    spoil = "UPDATE steps SET breakdown = $2, outcome = $3 WHERE episode_id = $1"
    server.sql(spoil, episode, json.dumps(grade), json.dumps(outcome))
    assert admin.get("/state").json()["score"] == 7
    assert admin.get(f"/api/v1/episodes/{episode}").json()["steps"][0]["result"] == "text"
    exports = {
        form: admin.get("/api/v1/runs/export", params={"run": unique, "format": form})
        for form in ("jsonl", "csv", "parquet", "chat", "conversation")
    }
    assert all(each.raise_for_status().content for each in exports.values())
    assert exports["jsonl"].json()["components"] == {"kept": 0.5}
    assert "Replayed 1 episodes" in server.cli("replay", unique).stdout
