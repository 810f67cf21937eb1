"""Runs each query of docs/sql.md over a few known episodes."""

import re
from pathlib import Path
from unittest.mock import ANY

import httpx
import pytest

from harness.stack import Server

PAGE = (Path(__file__).parents[2] / "docs" / "sql.md").read_text()
QUERIES = re.findall(r"```sql\n(.*?)```", PAGE, re.DOTALL)
MEDIUM = {"priority": "HIGH", "category": "HARDWARE", "assigned_team": "HELPDESK"}
EPISODES = [
    ({"task": "EASY", "ticket_id": "TKT-010"}, [{"priority": "HIGH"}]),
    ({"task": "EASY", "ticket_id": "TKT-001"}, [{"completion": "No idea."}]),
    ({"task": "HARD", "ticket_id": "TKT-001", "session_id": "left"}, [{}, MEDIUM]),
]
FIRST_ROWS = [
    ("known", "it-triage", "EASY", 2, 0.25),
    ("it-triage", "builtin", 4, pytest.approx(0.95 / 4)),
    ("CRITICAL", "HIGH", 1),
    ("it-triage", "TKT-001", ANY, 0.225),
    ("it-triage", "EASY", "component", "priority", 0.25),
    (ANY, "TKT-010", "HIGH"),
    (1, 0.0),
    ("known", ANY, 1, "No idea."),
    ("known", 0, 0.25),
    ("left", "it-triage", "HARD", 2, ANY),
]


@pytest.fixture(scope="module")
def played(postgres):
    with Server(postgres.migrated_database()) as server, httpx.Client(base_url=server.url) as http:
        for reset, steps in EPISODES:
            episode = http.post("/reset", json=reset | {"run": "known"}).json()["episode_id"]
            for step in steps:
                http.post("/step", json=step | {"episode_id": episode})
        server.sql("UPDATE episodes SET updated_at = now() - interval '31 minutes'")
        yield server


@pytest.mark.parametrize("number", range(10))
def test_a_documented_query_gives_the_right_first_row(played, number):
    assert len(QUERIES) == 12
    assert tuple(played.sql(QUERIES[number])[0].values()) == FIRST_ROWS[number]


def test_the_page_lists_every_view_and_column(played):
    rows = re.findall(r"^\| `(\w+)` \|[^|]+\|(.+)\|$", PAGE, re.MULTILINE)
    documented = {view: re.findall(r"`(\w+)`", columns) for view, columns in rows}
    actual = played.sql(
        "SELECT table_name, array_agg(column_name::text ORDER BY ordinal_position) "
        "FROM information_schema.columns WHERE table_schema = 'analytics' GROUP BY 1"
    )
    assert documented == dict(row.values() for row in actual)


def test_an_abandoned_episode_can_be_resumed(http, server):
    episode = http.post("/reset", json={"task": "HARD"}).json()["episode_id"]
    server.sql("UPDATE episodes SET updated_at = now() - interval '1 day' WHERE id = $1", episode)
    status = "SELECT status FROM analytics.episodes WHERE episode_id = $1"
    assert server.sql(status, episode) == [{"status": "abandoned"}]
    http.post("/step", json={})
    assert server.sql(status, episode) == [{"status": "active"}]
