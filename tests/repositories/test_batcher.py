import asyncio

import pytest

from triage_server.inputs.limits import MIB
from triage_server.repositories.batcher import Batcher


class Served:
    """Holds each group until it is let go."""

    def __init__(self):
        self.groups, self.gates = [], []

    async def __call__(self, entries):
        self.groups.append(len(entries))
        self.gates.append(asyncio.Event())
        await self.gates[-1].wait()
        return [-entry for entry in entries]

    async def let_go(self, group):
        self.gates[group].set()
        await settle()


async def settle():
    for _ in range(5):
        await asyncio.sleep(0)


@pytest.mark.parametrize(
    ("sizes", "groups"),
    [([0] * 1_001, [500, 500, 1]), ([MIB] * 9, [4, 4, 1]), ([9 * MIB, 1, 9 * MIB, 1], [1, 2, 1])],
)
async def test_a_group_is_bounded_and_each_entry_gets_its_own_result(sizes, groups):
    served = Served()
    batcher = Batcher(served, limit=2_000)
    results = [batcher.submit(entry, size) for entry, size in enumerate(sizes)]
    await settle()
    for group in range(len(groups)):
        await served.let_go(group)
    assert served.groups == groups
    assert await asyncio.gather(*results) == [-entry for entry in range(len(sizes))]


@pytest.mark.parametrize("first_back", [0, 1])
async def test_a_second_lane_serves_only_a_crowd_and_strands_nobody(first_back):
    served = Served()
    batcher = Batcher(served, limit=2_000, lanes=2)
    results = []
    for count in (1, 3, 97, 2):
        results += [batcher.submit(1) for _ in range(count)]
        await settle()
    await served.let_go(first_back)
    assert served.groups == [1, 100]
    await served.let_go(1 - first_back)
    assert served.groups == [1, 100, 2]
    await served.let_go(2)
    assert await asyncio.gather(*results) == [-1] * 103
