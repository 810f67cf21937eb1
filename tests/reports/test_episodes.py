import pytest

from tests.reports.runs import answer, get, play, play_by_keywords
from triage_server.installed.registry import ENVIRONMENTS
from triage_server.runtime.settings import Settings
from triage_server.services.container import open_services
from triage_server.services.reports.queries import EpisodesQuery


def test_each_filter_finds_its_episodes(admin, server, unique):
    right = answer(admin, unique, "TKT-001", "HIGH")
    near = answer(admin, unique, "TKT-010", "HIGH")
    prose = play(admin, unique, {"completion": "100% Sure_thing"}, ticket_id="TKT-010")
    active = play(admin, unique, task="HARD", ticket_id="TKT-002")
    left = play(admin, unique, task="HARD", ticket_id="TKT-002")
    server.sql("UPDATE episodes SET updated_at = now() - interval '1 hour' WHERE id = $1", left)
    title = get(admin, f"episodes/{right}")["tickets"][0]["title"]
    for wanted, expected in (
        ({"task": "HARD"}, [left, active]),
        ({"environment": "smart-inbox"}, []),
        ({"dataset": "builtin", "dataset_version": 1, "status": "active"}, [active]),
        ({"status": "abandoned"}, [left]),
        ({"min_score": 0.5, "max_score": 0.9}, [near]),
        ({"text": title.upper()}, [right]),
        ({"text": "0% sure_"}, [prose]),
        ({"text": "1%sure"}, []),
        ({"ticket_id": "TKT-010"}, [prose, near]),
        ({"field": "priority", "truth": "CRITICAL", "answer": "HIGH"}, [near]),
        ({"field": "priority", "truth": "CRITICAL"}, [prose]),
        ({"part": "priority"}, [prose, near, right]),
        ({"part": "priority", "unpaid": True}, [prose]),
        ({"from_id": near, "before_id": active}, [prose, near]),
        ({"fork": True}, []),
    ):
        found = get(admin, "episodes", run=unique, **wanted)["episodes"]
        assert [episode["episode_id"] for episode in found] == expected, wanted


def test_pages_neither_skip_nor_repeat_while_episodes_arrive(admin, unique):
    played, seen, cursor = [play(admin, unique) for _ in range(5)], [], ""
    while cursor is not None:
        page = get(admin, "episodes", run=unique, limit=2, cursor=cursor)
        seen, cursor = seen + [row["episode_id"] for row in page["episodes"]], page["next_cursor"]
        play(admin, unique)
    assert seen == played[::-1]


async def test_a_search_that_is_cut_short_says_where_to_go_on(admin, server, unique):
    wanted, _, last_read, _ = (play(admin, unique, ticket_id=f"TKT-00{n}") for n in (1, 2, 2, 2))
    asked = {"run": unique, "ticket_id": "TKT-001"}
    async with open_services(Settings(), server.database_url) as services:
        first = await services.episode_reports.listing(EpisodesQuery(**asked), reach=2)
        query = EpisodesQuery(**asked, cursor=first["next_cursor"])
        second = await services.episode_reports.listing(query, reach=2)
    assert (first["episodes"], str(first["next_cursor"])) == ([], last_read)
    assert [str(row["episode_id"]) for row in second["episodes"]] == [wanted]


@pytest.mark.parametrize("name", ENVIRONMENTS)
def test_an_episode_shows_what_the_agent_was_told_at_each_step(admin, unique, name):
    replies = play_by_keywords(admin, ENVIRONMENTS[name], unique)
    shown = get(admin, f"episodes/{replies[0]['episode_id']}")
    observations = [*(step["observation"] for step in shown["steps"]), shown["last_observation"]]
    assert observations == [reply["observation"] for reply in replies]
    assert [step["reward"] for step in shown["steps"]] == [each["reward"] for each in replies[1:]]
    assert all(label["truth"] for ticket in shown["tickets"] for label in ticket["labels"])
