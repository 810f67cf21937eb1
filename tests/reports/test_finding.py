import pytest

from tests.reports.runs import get, play
from triage_server.cli.output import interval
from triage_server.web.rendering import TEMPLATES


@pytest.mark.parametrize(
    ("typed", "is_found"),
    [
        ("printer can't", True),
        ("  CAN\u2019T   printer ", True),
        ("it's 50% (c++)", True),
        ("printer toner", False),
        ("can.t", False),
        ("pr_nter", False),
        ("***:(", False),
    ],
)
def test_a_search_takes_all_its_words_in_any_order(admin, unique, typed, is_found):
    play(admin, unique, {"completion": "I can't reach the printer, it\u2019s 50% (C++) \\"})
    assert len(get(admin, "episodes", run=unique, text=typed)["episodes"]) == is_found


def test_so_does_a_search_of_runs(admin, unique):
    play(admin, f"Ann's {unique} trial")
    assert len(get(admin, "runs", text=f"trial ann\u2019s {unique} ")["runs"]) == 1


def test_a_version_that_cannot_be_played_is_named(http):
    reply = http.post("/reset", json={"dataset_version": 99})
    assert (reply.status_code, reply.json()["field"]) == (404, "dataset_version")


def test_a_tie_is_rounded_alike_whatever_the_order_of_its_sum():
    in_sql, in_eval = 0.17250000000000001, 0.1725
    shown = TEMPLATES.from_string("{{ low|score }} to {{ high|score }}")
    assert f"{in_sql:.3f}" != f"{in_eval:.3f}"
    assert shown.render(low=in_sql, high=in_eval) == "0.172 to 0.172"
    assert interval({"low": in_sql, "high": in_eval}) == "0.172 to 0.172"


@pytest.mark.parametrize("typed", ['"{a} {b}"', "{a}, {b}", "“{a} {b}” zebra"])
def test_a_search_takes_a_phrase_a_comma_or_words_from_both_ticket_and_reply(admin, unique, typed):
    episode = play(
        admin, unique, {"completion": 'A zebra. {"priority": "LOW"}'}, ticket_id="TKT-001"
    )
    a, b = get(admin, f"episodes/{episode}")["tickets"][0]["title"].split()[:2]
    found = get(admin, "episodes", run=unique, text=typed.format(a=a, b=b))["episodes"]
    assert [each["episode_id"] for each in found] == [episode]
    assert not get(admin, "episodes", run=unique, text=f'"{b} {a}"')["episodes"]
