"""A database that the release filled, opened by today's code."""

from types import SimpleNamespace

import httpx
import pytest

from harness.release import server_from
from harness.stack import ADMIN, Server, query
from tests.release import history
from tests.release.history import within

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
WHERE table_schema = 'analytics' OR table_name IN ('episodes', 'steps', 'tickets') GROUP BY 1
"""


def rows_of(url, relations):
    def shown(row):
        # The last digits of a mean depend on the order in which Postgres adds.
        return repr({k: round(v, 9) if isinstance(v, float) else v for k, v in row.items()})

    return {
        relation: sorted(map(shown, query(url, f"SELECT {columns} FROM {relation}")))
        for relation, columns in relations.items()
    }


def copy_of(postgres, url):
    original = url.rpartition("/")[2]
    query(postgres.url, f"CREATE DATABASE {original}_copy TEMPLATE {original}")
    return f"{url}_copy"


@pytest.fixture(scope="module")
def upgrade(postgres, released_tree):
    url = postgres.new_database()
    with server_from(released_tree, url) as old:
        played = history.fill(old)
        then = {name: read(old, played) for name, read in READS.items()}
    assert query(url, "SELECT version_num FROM alembic_version") == [{"version_num": "0004"}]
    relations = {row["relation"]: row["columns"] for row in query(url, _COLUMNS)}
    rows = rows_of(url, relations)
    with server_from(released_tree, copy_of(postgres, url)) as old:
        went_on = history.next_steps(old, played)
    with Server(url) as new:
        yield SimpleNamespace(
            played=played,
            then=then,
            now={name: read(new, played) for name, read in READS.items()},
            rows_then=rows,
            rows_now=rows_of(url, relations),
            went_on=went_on,
            server=new,
        )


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


def test_an_unfinished_episode_goes_on_as_it_would_have(upgrade):
    assert len(upgrade.went_on) > 15
    assert all("reward" in reply for reply in upgrade.went_on)
    now = history.next_steps(upgrade.server, upgrade.played)
    assert within(now, upgrade.went_on) == upgrade.went_on


def test_a_dataset_that_the_release_imported_is_unchanged_by_its_file_and_gains_a_report(upgrade):
    with httpx.Client(base_url=upgrade.server.url, headers=ADMIN, timeout=60) as admin:
        assert admin.get("/api/v1/datasets/desk").json()["quality"] is None
        options = {"name": "desk", "split": "train"}
        report = admin.post("/api/v1/datasets", params=options, content=history.EXPORT).json()
        assert (report["status"], report["quality"]["rare_labels"]["category"]) == (
            "unchanged",
            {"Hardware": 6, "Network": 6},
        )
        assert admin.get("/api/v1/datasets/desk").json()["quality"] == report["quality"]


def test_stored_episodes_replay_to_what_they_were_paid(upgrade):
    result = upgrade.server.cli("replay")
    assert (result.returncode, result.stderr) == (0, "")
    assert f"Replayed {len(upgrade.played.episodes)} episodes. 0 differ." in result.stdout


# One stock answer would earn this dataset's text credit, so `strict` no longer asks for a text.
STOCK_RESOLUTIONS = ("desk", "strict", "HARD")


def test_a_seed_gives_the_ticket_and_the_prompt_that_it_gave(upgrade, start_server):
    """And `published` pays what it paid."""
    now = history.fill(start_server()).calls
    compared = 0
    for (path, body, then), (_, _, reply) in zip(upgrade.played.calls, now, strict=True):
        if path.endswith("/reset"):
            is_published = body["profile"] == "published"
        if (body.get("dataset"), body.get("profile"), body.get("task")) == STOCK_RESOLUTIONS:
            assert (
                "resolution_suggestion" in reply["observation"]["action_schema"]["optional_fields"]
            )
        elif path.endswith("/reset") or is_published:
            compared += 1
            assert (reply["observation"], reply["reward"]) == (then["observation"], then["reward"])
            assert reply["metadata"].get("messages") == then["metadata"].get("messages")
    assert compared > 150
