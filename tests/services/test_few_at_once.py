"""Long episodes are read a few at a time, without starving a caller or drawing out an outage."""

import asyncio

from triage_server.inputs.errors import Unavailable
from triage_server.services.sharing import FewAtOnce, take_turns


async def test_a_batch_leaves_places_for_others_and_no_more_than_eight_enter():
    few, inside, go_on = FewAtOnce(), [], asyncio.Event()

    async def read(who):
        async with few.turn():
            inside.append(who)
            await go_on.wait()

    batch = asyncio.gather(take_turns([read("batch") for _ in range(20)]))
    await asyncio.sleep(0.05)
    others = asyncio.gather(*(read("other") for _ in range(20)))
    await asyncio.sleep(0.05)
    assert inside == ["batch"] * 4 + ["other"] * 4
    go_on.set()
    await asyncio.gather(batch, others)
    assert len(inside) == 40


async def test_an_outage_fails_those_who_wait_but_not_those_who_come_later():
    few, tried = FewAtOnce(), []

    async def read():
        async with few.turn():
            tried.append(1)
            await asyncio.sleep(0.01)
            raise Unavailable("away")

    failures = await asyncio.gather(*(read() for _ in range(50)), return_exceptions=True)
    assert ({str(each) for each in failures}, len(tried)) == ({"away"}, 8)
    await asyncio.gather(read(), return_exceptions=True)
    assert len(tried) == 9
