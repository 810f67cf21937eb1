"""Databases that the releases filled, opened by today's code."""

import subprocess
import time
from types import SimpleNamespace

import httpx
import pytest

from harness.release import server_from
from harness.stack import ADMIN, COMMAND, Server, query, variables
from tests.release import history
from tests.release.history import within
from triage_server.installed.registry import ENVIRONMENTS

READS = {
    "retries": history.retries,
    "states": history.states,
    "pages": history.pages,
    "steps exported": lambda server, played: history.export(server, "jsonl"),
    "prompts exported": lambda server, played: history.export(server, "chat"),
}
_COLUMNS = """
SELECT table_schema || '.' || table_name AS relation,
       string_agg(quote_ident(column_name), ', ' ORDER BY ordinal_position) AS columns
FROM information_schema.columns
WHERE table_schema = 'analytics' OR (table_name IN ('episodes', 'steps', 'tickets')
      AND column_name NOT IN ('wording_id', 'shown', 'outcome', 'request_digest'))
GROUP BY 1
"""


def rows_of(url, relations):
    def shown(row):
        # The last digits of a mean depend on the order in which Postgres adds.
        return repr({k: round(v, 9) if isinstance(v, float) else v for k, v in row.items()})

    return {
        relation: sorted(map(shown, query(url, f"SELECT {columns} FROM {relation}")))
        for relation, columns in relations.items()
    }


def copy_of(postgres, url, ending):
    original = url.rpartition("/")[2]
    query(postgres.url, f"CREATE DATABASE {original}_{ending} TEMPLATE {original}")
    return f"{url}_{ending}"


def reads(server, played):
    return {name: read(server, played) for name, read in READS.items()}


@pytest.fixture(scope="module", params=["0004", "0009"])
def upgrade(request, postgres, first_release, last_release):
    """At 0009, the last release has gone on with the first one's episodes, and added its own."""
    url, tree = postgres.new_database(), first_release
    with server_from(tree, url) as old:
        # Enough for the migration to need several batches.
        httpx.post(f"{old.url}/batch/reset", json={"requests": [{}] * 350}, timeout=60)
        played = history.fill(old)
    if request.param == "0009":
        tree = last_release
        with server_from(tree, url) as old:
            history.next_steps(old, played)
            played.unfinished.clear()
            history.fill_with_calls(old, history.fill(old, played))
    with server_from(tree, url) as old:
        then = reads(old, played)
    assert query(url, "SELECT version_num FROM alembic_version") == [{"version_num": request.param}]
    relations = {row["relation"]: row["columns"] for row in query(url, _COLUMNS)}
    rows, untouched = rows_of(url, relations), copy_of(postgres, url, "untouched")
    with server_from(tree, copy_of(postgres, url, "played_on")) as old:
        went_on = history.next_steps(old, played)
    with Server(url) as new:
        yield SimpleNamespace(
            played=played,
            then=then,
            now=reads(new, played),
            rows_then=rows,
            rows_now=rows_of(url, relations),
            went_on=went_on,
            untouched=untouched,
            server=new,
        )


_STALL = """
CREATE FUNCTION stall() RETURNS trigger LANGUAGE plpgsql
AS 'BEGIN PERFORM pg_sleep(600); RETURN NEW; END'
"""
_STALLED = """
SELECT pid FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'PgSleep'
"""


def test_a_migration_that_is_killed_halfway_goes_on_and_reads_the_same(upgrade):
    url, (_, late) = upgrade.untouched, upgrade.played.episodes[60]
    query(url, _STALL)
    on_the_way = f"BEFORE UPDATE ON episodes FOR EACH ROW WHEN (OLD.id = '{late}')"
    query(url, f"CREATE TRIGGER stall {on_the_way} EXECUTE FUNCTION stall()")
    with subprocess.Popen([*COMMAND, "db", "migrate"], env=variables(DATABASE_URL=url)) as running:
        while not (stalled := query(url, _STALLED)):
            assert running.poll() is None
            time.sleep(0.05)
        running.kill()
    query(url, "SELECT pg_terminate_backend($1, 10000)", stalled[0]["pid"])
    query(url, "DROP FUNCTION stall CASCADE")
    (left,) = query(url, "SELECT count(*) FROM episodes WHERE wording_id ISNULL")
    assert 0 < left["count"] < 200
    with Server(url) as server:
        assert reads(server, upgrade.played) == upgrade.now


@pytest.mark.parametrize("read", READS)
def test_what_was_read_before_the_upgrade_reads_the_same_after_it(upgrade, read):
    assert len(upgrade.then[read]) > 80
    assert within(upgrade.now[read], upgrade.then[read]) == upgrade.then[read]


def test_a_retry_gets_the_reply_that_the_release_first_gave(upgrade):
    first = [reply for _, _, reply in upgrade.played.calls]
    assert within(upgrade.now["retries"], first) == first


def test_every_row_of_every_view_is_kept(upgrade):
    assert len(upgrade.rows_then["analytics.steps"]) > 200
    for relation, rows in upgrade.rows_then.items():
        if relation.endswith(".tickets"):
            # A later version of a shipped dataset adds tickets.
            assert set(rows) <= set(upgrade.rows_now[relation])
        else:
            assert upgrade.rows_now[relation] == rows, relation


def is_paid(state):
    return ENVIRONMENTS[state["environment"]].rules.pays(state["profile"], state["reward_version"])


def test_an_unfinished_episode_goes_on_as_it_would_have_unless_its_rewards_are_retired(upgrade):
    states = {state["episode_id"]: state for state in upgrade.then["states"]}
    replies, went_on = history.next_steps(upgrade.server, upgrade.played), 0
    for then, now in zip(upgrade.went_on, replies, strict=True):
        if is_paid(states[then["episode_id"]]):
            assert within(now, then) == then
            went_on += 1
        else:
            assert (now["status"], "no longer pays" in now["detail"]) == (409, True)
    assert went_on > 10


def test_a_dataset_that_the_release_imported_is_unchanged_by_its_file_and_gains_a_report(upgrade):
    with httpx.Client(base_url=upgrade.server.url, headers=ADMIN, timeout=60) as admin:
        options = {"name": "desk", "split": "train"}
        report = admin.post("/api/v1/datasets", params=options, content=history.EXPORT).json()
        assert (report["status"], report["quality"]["rare_labels"]["category"]) == (
            "unchanged",
            {"Hardware": 6, "Network": 6},
        )
        assert admin.get("/api/v1/datasets/desk").json()["quality"] == report["quality"]


def test_stored_episodes_replay_to_what_they_were_paid(upgrade):
    result = upgrade.server.cli("replay")
    paid = 350 + sum(map(is_paid, upgrade.then["states"]))
    assert result.returncode == 0
    assert f"Replayed {paid} episodes. 0 differ." in result.stdout


def test_a_seed_gives_the_ticket_that_it_gave_and_published_prompts_and_pays_as_it_did(
    upgrade, start_server
):
    now, compared = history.fill(start_server()).calls, 0
    for (path, body, then), (_, _, reply) in zip(upgrade.played.calls, now, strict=False):
        if path.endswith("/reset"):
            is_published = body["profile"] == "published"
        if is_published:
            compared += 1
            assert (reply["observation"], reply["reward"]) == (then["observation"], then["reward"])
            assert reply["metadata"].get("messages") == then["metadata"].get("messages")
    assert compared > 120
