import asyncio
import gc
import time
import tracemalloc

import pytest
from asyncpg import CheckViolationError

from harness.proxy import FaultyProxy
from harness.stack import query
from triage_server.inputs.errors import Unavailable
from triage_server.installed.registry import ENVIRONMENTS
from triage_server.playing.addressing import Address
from triage_server.playing.commands import Reset, Step
from triage_server.repositories.database import Database
from triage_server.runtime.settings import Settings
from triage_server.services.administration.startup import ready_services

ADDRESS = Address(ENVIRONMENTS["it-triage"])


async def test_waiting_writes_share_a_transaction_and_a_bad_one_fails_alone(postgres):
    url = postgres.migrated_database()
    async with ready_services(Settings(), url) as services:
        episodes = await asyncio.gather(*(services.play.reset(ADDRESS, Reset()) for _ in range(9)))
        assert query(url, "SELECT count(DISTINCT xmin::text) FROM episodes") == [{"count": 1}]

        query(url, "ALTER TABLE steps ADD CHECK (action ->> 'poison' ISNULL)")
        steps = [
            services.play.step(
                ADDRESS.overridden(None, episode.moment.id, None),
                Step({"poison": 1} if at == 4 else {}),
            )
            for at, episode in enumerate(episodes)
        ]
        results = await asyncio.gather(*steps, return_exceptions=True)
    assert [at for at, each in enumerate(results) if isinstance(each, CheckViolationError)] == [4]
    assert query(url, "SELECT sum(step_count) FROM episodes") == [{"sum": 8}]


async def test_a_call_whose_reply_cannot_be_made_stores_nothing(postgres):
    def broken(*_):
        raise LookupError

    url = postgres.migrated_database()
    async with ready_services(Settings(), url) as services:
        with pytest.raises(LookupError):
            await services.play.reset(ADDRESS, Reset(), broken)
        episode = await services.play.reset(ADDRESS, Reset(task="HARD"))
        address = ADDRESS.overridden(None, episode.moment.id, None)
        with pytest.raises(LookupError):
            await services.play.step(address, Step({"priority": "LOW"}), broken)
        assert (await services.play.step(address, Step({}))).moment.progress.actions == ({},)
    assert query(url, "SELECT step_count FROM episodes") == [{"step_count": 1}]


async def test_a_reply_made_before_a_lost_race_is_never_sent(postgres):
    def standing(_, moment, __):
        return moment.progress.actions

    url = postgres.migrated_database()
    async with ready_services(Settings(), url) as services:
        episode = await services.play.reset(ADDRESS, Reset(task="HARD"))
        address = ADDRESS.overridden(None, episode.moment.id, None)
        async with ready_services(Settings(), url) as replica:
            await replica.play.step(address, Step({"by": "replica"}))
        reply = await services.play.step(address, Step({"by": "us"}), standing)
    assert reply.reply == ({"by": "replica"}, {"by": "us"})


async def test_an_episode_pushed_out_of_the_cache_plays_on(postgres):
    async with ready_services(
        Settings(episode_cache_mb=1), postgres.migrated_database()
    ) as services:
        first = await services.play.reset(ADDRESS, Reset(task="HARD"))
        address = ADDRESS.overridden(None, first.moment.id, None)
        await services.play.step(address, Step({"priority": "LOW"}))
        await asyncio.gather(*(services.play.reset(ADDRESS, Reset()) for _ in range(1000)))
        assert services.play._cache.get(first.moment.id) is None
        resumed = await services.play.step(address, Step({}))
    assert resumed.moment.progress.actions == ({"priority": "LOW"}, {})


async def test_the_cache_counts_a_groups_scenario_once(postgres):
    desk, url = Address(ENVIRONMENTS["service-desk"], "mine"), postgres.migrated_database()
    async with ready_services(Settings(episode_cache_mb=1), url) as services:

        async def shift(seed):
            return (await services.play.reset(desk, Reset(task="shift", seed=seed))).moment.id

        group = [await shift(0) for _ in range(16)]
        assert all(map(services.play._cache.get, group))
        others = [await shift(seed) for seed in range(1, 17)]
        assert not any(map(services.play._cache.get, [*group, others[0]]))
        assert services.play._cache.get(others[-1])


@pytest.mark.slow
async def test_cached_shifts_leave_room_in_the_memory_that_they_are_given(postgres):
    desk, url = Address(ENVIRONMENTS["service-desk"], "mine"), postgres.migrated_database()
    async with ready_services(Settings(episode_cache_mb=64), url) as services:
        await services.play.reset(desk, Reset(task="shift"))
        tracemalloc.start()
        try:
            for seed in range(60):
                await services.play.reset(
                    desk, Reset(task="shift", seed=seed, others={"difficulty": 10})
                )
            gc.collect()
            held = tracemalloc.get_traced_memory()[0]
        finally:
            tracemalloc.stop()
    assert 16e6 < held < 40e6


@pytest.mark.parametrize(("configured", "used"), [("off", "on"), ("remote_apply", "remote_apply")])
async def test_commits_are_synchronous_whatever_the_database_says(postgres, configured, used):
    url = postgres.migrated_database()
    query(url, f"ALTER DATABASE {url.rpartition('/')[2]} SET synchronous_commit = {configured}")
    hosted = url.replace("postgresql:", "postgres:") + "?sslmode=disable&channel_binding=prefer"
    database = Database(hosted)
    assert (await database.fetch("SHOW synchronous_commit"))[0][0] == used
    await database.close()


async def test_a_timeout_between_preparing_and_running_a_statement_is_an_outage(postgres):
    with FaultyProxy(postgres.new_database()) as proxy:
        database = Database(proxy.url, timeout=1)
        await database.fetch("SELECT 1")
        proxy.hang()
        late = asyncio.create_task(database.fetch("SELECT 2"))
        await asyncio.sleep(0.1)
        proxy.heal()
        # The loop then meets the prepared statement and the alarm in one turn.
        time.sleep(1)
        with pytest.raises(Unavailable, match="no answer in time"):
            await late
        assert (await database.fetch("SELECT 3"))[0][0] == 3
        await database.close()
