from typing import Any

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec import Struct
from msgspec.json import decode, encode
from msgspec.structs import replace

from tests.environments.offline import start
from triage_server.installed.registry import ENVIRONMENTS
from triage_server.playing.addressing import Address
from triage_server.playing.commands import Fork, Reset, Step, StepControls
from triage_server.playing.observations import as_json, difference, observed, patched
from triage_server.runtime.settings import Settings
from triage_server.services.administration.startup import ready_services
from triage_server.services.reports.exporting.service import FORMATS
from triage_server.services.reports.queries import ExportQuery


async def test_no_read_decides_or_observes(postgres, monkeypatch):
    url, keyed, played = postgres.migrated_database(), StepControls(request_id="first"), []
    async with ready_services(Settings(), url) as services:
        for environment in ENVIRONMENTS.values():
            address = Address(environment, "mine")
            reset = Reset(task=environment.rules.tasks[-1].name, run="run")
            await services.play.reset(address, reset)
            played.append((address, (await services.play.step(address, Step({}, keyed))).moment))
    for environment in ENVIRONMENTS.values():
        monkeypatch.setattr(environment.rules, "decide", lambda *_: pytest.fail("decided"))
        monkeypatch.setattr(environment.presentation, "observe", lambda *_: pytest.fail("observed"))
    async with ready_services(Settings(), url) as services:
        for address, first in played:
            retried = await services.play.step(address, Step({}, keyed))
            read = (await services.play.state(address)).moments[-1]
            fork = await services.play.fork(first.id, Fork(), is_admin=True)
            shown = await services.episode_reports.show(first.id)
            seen = (
                retried.moment.observation,
                read.observation,
                fork.moment.observation,
                shown["last_observation"],
            )
            assert set(map(encode, seen)) == {encode(first.observation)}
        written = {}
        for name in FORMATS:
            export = await services.exports.open(ExportQuery(run="run", format=name))
            written[name] = b"".join([chunk async for chunk in export.chunks])
        assert written["jsonl"].count(b"\n") == len(played)


_, STATE = start("it-triage", "HARD")
ITEM = STATE.items[0]
VALUES = st.recursive(
    st.sampled_from(
        [None, True, False, 0, 1, 1.0, "", "a", ITEM.body, ITEM.context["similar_tickets"]]
    ),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from("ab0"), inner),
    max_leaves=6,
)
OBSERVATIONS = st.dictionaries(st.sampled_from("xy"), VALUES, min_size=1)


@settings(max_examples=300, derandomize=True, deadline=None, database=None)
@given(OBSERVATIONS, OBSERVATIONS)
def test_a_stored_difference_gives_back_the_very_same_json(old, new):
    stored = decode(encode(difference(old, new, STATE)))
    assert encode(patched(old, stored, STATE)) == encode(new)


class Seen(Struct):
    x: Any
    y: Any


ACTION = {"priority": "LOW"}
FIELDS = VALUES | st.lists(st.sampled_from([ACTION, {"priority": "HIGH"}]), max_size=3)


@settings(max_examples=500, derandomize=True, deadline=None, database=None)
@given(st.builds(Seen, FIELDS, FIELDS), st.builds(Seen, FIELDS, FIELDS), st.booleans())
def test_sharing_objects_changes_neither_an_observation_nor_what_is_read_back(old, new, has_acted):
    state = replace(STATE, actions=(ACTION,) * has_acted)
    observation, change = observed(new, old, as_json(old), state)
    assert encode(observation) == encode(new)
    assert encode(patched(as_json(old), decode(encode(change)), state)) == encode(new)


def test_neither_the_policy_nor_the_ticket_is_stored_again(http, server):
    for seed in (1, 2):
        body = {"task": "HARD", "dataset": "generated", "seed": seed, "prompt": True}
        episode = http.post("/reset", json=body).json()["episode_id"]
    http.post("/step", json={"priority": "LOW", "resolution_suggestion": "Restart it. " * 50})
    sizes = """SELECT length(e.shown::text) + length(s.shown::text) AS size
               FROM episodes e JOIN steps s ON s.episode_id = e.id WHERE e.id = $1"""
    assert server.sql(sizes, episode)[0]["size"] < 450
