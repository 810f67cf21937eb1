"""What goes with a deleted episode, and what must not take its place."""

import asyncio

import asyncpg
import pytest

from harness.stack import query
from triage_server.inputs.errors import Conflict, NotFound
from triage_server.installed.registry import ENVIRONMENTS
from triage_server.playing.addressing import Address
from triage_server.playing.commands import Reset, Step
from triage_server.repositories.database import Database
from triage_server.runtime.settings import Settings
from triage_server.services.administration.startup import ready_services

IT = Address(ENVIRONMENTS["it-triage"], "mine")
TICKETS = "SELECT dataset_id, id FROM tickets ORDER BY 1, 2"


@pytest.fixture
def url(postgres):
    return postgres.migrated_database()


@pytest.fixture
async def services(url):
    async with ready_services(Settings(), url) as opened:
        await opened.seeds.load_builtin()
        yield opened


def prune(services, run):
    return services.maintenance.prune(idle_for=None, run=run, unfinished=False, dry_run=False)


async def test_a_session_or_alias_never_falls_back_to_an_older_episode(services):
    older = (await services.play.reset(IT, Reset(episode_id="named"))).moment
    for _ in range(2):
        await services.play.reset(IT, Reset(episode_id="named", run="doomed"))
    await prune(services, "doomed")
    with pytest.raises(Conflict):
        await services.play.step(IT, Step({}))
    with pytest.raises(NotFound):
        await services.play.step(IT.overridden(None, "named", None), Step({}))
    assert (await services.play.step(IT.overridden(None, older.id, None), Step({}))).reply["done"]


async def test_pruning_an_older_episode_leaves_a_session_its_newest(services):
    for run in (None, "doomed", None):
        newest = await services.play.reset(IT, Reset(run=run))
    await prune(services, "doomed")
    assert (await services.play.step(IT, Step({}))).moment.id == newest.moment.id


def test_a_step_after_its_dataset_was_deleted_is_refused(admin, unique):
    rows = "".join(f"Box {at} is late,LOW\n" for at in range(9))
    admin.post("/api/v1/datasets", params={"name": unique}, content=f"text,priority\n{rows}")
    admin.post("/reset")
    admin.post("/reset", json={"dataset": unique}).raise_for_status()
    admin.delete(f"/api/v1/datasets/{unique}?with_episodes=true").raise_for_status()
    assert admin.post("/step", json={"priority": "LOW"}).status_code == 409


@pytest.mark.parametrize(
    ("name", "dataset"),
    [("it-triage", "generated"), ("smart-inbox", "builtin"), ("service-desk", None)],
)
async def test_generated_tickets_go_with_their_last_episode(services, url, name, dataset):
    address, listed = Address(ENVIRONMENTS[name], "mine"), query(url, TICKETS)
    await services.play.reset(address, Reset(dataset=dataset, seed=1, run="last"))
    kept = query(url, TICKETS)
    for seed in (1, 2):
        await services.play.reset(address, Reset(dataset=dataset, seed=seed, run="first"))
    assert len(listed) < len(kept) < len(query(url, TICKETS))
    await prune(services, "first")
    assert query(url, TICKETS) == kept
    await prune(services, "last")
    assert query(url, TICKETS) == listed
    again = await services.play.reset(address, Reset(dataset=dataset, seed=1))
    read = (await services.play.state(address)).moments[-1]
    assert read.progress.items == again.moment.progress.items


async def test_a_group_sends_its_scenario_once(services, url, monkeypatch):
    address, sent = Address(ENVIRONMENTS["service-desk"], "mine"), []
    write = Database.write

    def counted(self, statement, *arguments):
        sent.append(len(str(arguments)))
        return write(self, statement, *arguments)

    monkeypatch.setattr(Database, "write", counted)
    shift = Reset(task="shift", seed=1)
    group = await asyncio.gather(*(services.play.reset(address, shift) for _ in range(8)))
    items = group[0].moment.progress.items
    assert len(items[0].scene) < sum(sent) < 3 * len(items[0].scene)
    sent.clear()
    await services.play.reset(address, shift)
    assert sum(sent) < len(items[0].scene) / 4
    assert (await services.play.state(address)).moments[-1].progress.items == items


@pytest.mark.parametrize("name", ["it-triage", "service-desk"])
async def test_a_prune_spares_the_ticket_of_a_reset_that_has_not_committed(services, url, name):
    address, same = Address(ENVIRONMENTS[name], "mine"), {"dataset": "generated", "seed": 1}
    await services.play.reset(address, Reset(**same, run="doomed"))
    # The next commit waits at its very end, until the lock is let go.
    holder = await asyncpg.connect(url)
    await holder.execute("""
        SELECT pg_advisory_lock(1);
        CREATE FUNCTION wait() RETURNS trigger LANGUAGE plpgsql
        AS 'BEGIN PERFORM pg_advisory_xact_lock(1); RETURN NEW; END';
        CREATE CONSTRAINT TRIGGER wait AFTER INSERT ON episodes INITIALLY DEFERRED
        FOR EACH ROW EXECUTE FUNCTION wait()
    """)
    reset = asyncio.create_task(services.play.reset(address, Reset(**same)))
    while not await holder.fetchval(
        "SELECT count(*) FROM pg_locks WHERE NOT granted AND objid = 1"
    ):
        await asyncio.sleep(0.01)
    assert await prune(services, "doomed") == 1
    await holder.close()
    items = (await reset).moment.progress.items
    assert (await services.play.state(address)).moments[-1].progress.items == items
