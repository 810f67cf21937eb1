"""A later release really changes graders, prompts and a generator. What was stored stays."""

import shutil
from pathlib import Path
from types import SimpleNamespace

import httpx
import pytest

from harness.release import server_from
from harness.stack import ADMIN, Server
from tests.release import history
from tests.release.test_upgrade import READS

ROOT = Path(__file__).parents[2]
# Past the items that a dataset's fingerprint samples.
SEED = 5_000
EDITS = [
    ("it_triage/graders.py", "PRIORITY: 0.25,", "PRIORITY: 0.10,"),
    ("it_triage/rules.py", "Triage this support ticket in full", "Sort this out"),
    ("it_triage/presentation.py", "Past tickets:", "Earlier tickets:"),
    ("it_triage/environment.py", "Triage IT help desk tickets", "Be a help desk"),
    ("email_triage/graders.py", '"response": 0.10', '"response": 0.01'),
    ("email_triage/presentation.py", "Subject: {{", "Re: {{"),
    ("grievance_routing/graders.py", "right=+0.3, wrong=-0.1", "right=+0.1, wrong=-0.4"),
    ("grievance_routing/presentation.py", "Complaint:", "A citizen writes:"),
    ("smart_inbox/graders.py", "right=+2.0, wrong=-2.0", "right=+1.5, wrong=-0.5"),
    ("smart_inbox/rules.py", "rank it and act on it", "and be quick"),
    ("support_workflow/graders.py", '"escalation": 0.20', '"escalation": 0.05'),
    ("support_workflow/presentation.py", "Steps used:", "So far:"),
    (
        "it_triage/generated/generator.py",
        "PRIORITY: facts.priority(),",
        "PRIORITY: PRIORITIES[PRIORITIES.index(facts.priority()) - (slot.position > 999)],",
    ),
]


def changed_tree(folder):
    for name in ("app", "seed", "migrations"):
        shutil.copytree(ROOT / name, folder / name)
    for name, old, new in EDITS:
        file = folder / "app" / "triage_server" / "environments" / name
        assert old in file.read_text(), name
        file.write_text(file.read_text().replace(old, new))
    return folder


def reset_generated(server, **more):
    body = {"task": "EASY", "dataset": "generated", "seed": SEED} | more
    with httpx.Client(base_url=server.url, headers=ADMIN) as http:
        episode = http.post("/reset", json=body).raise_for_status().json()["episode_id"]
        return http.get("/state", params={"episode_id": episode}).json()


@pytest.fixture(scope="module")
def later(postgres, first_release, tmp_path_factory):
    """Half of the episodes are the release's, and half are today's."""
    url = postgres.new_database()
    with server_from(first_release, url) as released:
        played = history.fill(released, imported=False)
    with Server(url) as today:
        history.next_steps(today, played)
        history.fill(today, played)
        then = {name: read(today, played) for name, read in READS.items()}
        ticket = reset_generated(today)
    with server_from(changed_tree(tmp_path_factory.mktemp("later")), url) as server:
        yield SimpleNamespace(played=played, then=then, ticket=ticket, server=server)


@pytest.mark.parametrize("read", READS)
def test_what_was_stored_reads_as_it_did(later, read):
    assert READS[read](later.server, later.played) == later.then[read]


def test_a_retry_gets_the_first_reply(later):
    first = [reply for _, _, reply in later.played.calls]
    assert history.within(later.then["retries"], first) == first


@pytest.mark.parametrize("name", history.PLAYERS)
def test_a_new_episode_is_paid_and_prompted_otherwise(later, name):
    calls = [call for call in later.played.calls if call[0].startswith(f"/envs/{name}/")]
    (_, reset, opened), (_, step, stepped) = calls[:2]
    with httpx.Client(base_url=f"{later.server.url}/envs/{name}") as http:
        opens = http.post("/reset", json=reset | {"request_id": None, "run": None}).json()
        steps = http.post("/step", json={"action": step["action"]}).json()
    assert opens["metadata"]["messages"] != opened["metadata"]["messages"]
    assert (steps["reward"], steps["info"]["score"]) != (
        stepped["reward"],
        stepped["info"]["score"],
    )


def test_a_changed_generator_leaves_a_version_with_one_truth(later):
    truth = later.ticket["ground_truth"]
    again = reset_generated(later.server, episode_id="again")
    assert (again["dataset_version"], again["ground_truth"]) == (1, truth)
    # The worker that made the reset grades from its memory.
    answer = {"episode_id": "again", "priority": truth["priority"]}
    assert httpx.post(f"{later.server.url}/step", json=answer).json()["reward"] == 1
    assert "Raise its environment's Data.version" in later.server.log()
