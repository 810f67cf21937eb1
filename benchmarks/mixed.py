"""What a fresh import, a large delete and an export do beside players."""

import asyncio
import time
from collections import Counter

import click
import httpx
import uvloop

from benchmarks.endurance import copy_episodes
from benchmarks.load import Sockets
from harness.stack import ADMIN, Server, scratch_postgres
from triage_server.cli.output import print_table

DATASET = {"dataset": "fresh", "task": "MEDIUM", "run": "fresh"}
PLAYERS = 64


async def beside_players(server: Server, work) -> tuple[float, float, int]:
    """Its seconds, and the players' longest wait in milliseconds and their errors."""
    async with Sockets(server.ws_url, PLAYERS) as tally:
        tally.waits.clear()
        seconds = await timed(work)
        return seconds, round(max(tally.waits) * 1e3), tally.errors


async def timed(work) -> float:
    began = time.perf_counter()
    await work()
    return round(time.perf_counter() - began, 1)


async def measure(server: Server, episodes: int) -> list[tuple]:
    async with httpx.AsyncClient(base_url=server.url, headers=ADMIN, timeout=600) as http:

        async def batch(kind: str, requests: list[dict]) -> list[dict]:
            reply = await http.post(f"/batch/{kind}", json={"requests": requests})
            return reply.raise_for_status().json()["results"]

        async def export() -> None:
            async with http.stream("GET", "/api/v1/runs/export?run=fresh&format=jsonl") as reply:
                async for _ in reply.raise_for_status().aiter_raw():
                    pass

        async def delete() -> None:
            flags = ("datasets", "delete", "fresh", "--with-episodes")
            (await asyncio.to_thread(server.cli, *flags)).check_returncode()

        rows = "".join(f"Ticket {n} is about a fault,kind {n % 7}\n" for n in range(20_000))
        imported = await http.post(
            "/api/v1/datasets?name=fresh", content=f"description,category\n{rows}"
        )
        imported.raise_for_status()
        batches = await asyncio.gather(*(batch("reset", [DATASET] * 1_000) for _ in range(3)))
        refused = Counter("error" in result for results in batches for result in results)[True]
        for results in batches:
            await batch("step", [{"episode_id": each.get("episode_id")} for each in results])
        copy_episodes(server, 9)
        alone, (beside, *during_export) = await timed(export), await beside_players(server, export)
        for table in ("steps", "episode_tickets"):
            server.sql(
                f"DELETE FROM {table} USING episodes e WHERE e.id = episode_id AND run ISNULL"
            )
        server.sql("DELETE FROM episodes WHERE run ISNULL")
        copy_episodes(server, episodes // 3_000 - 10, first=10)
        return [
            ("3 batches of 1,000 resets on a new import", None, None, None, refused),
            ("an export of 30,000 episodes", alone, beside, *during_export),
            (f"a delete of {episodes:,} episodes", None, *await beside_players(server, delete)),
        ]


@click.command(context_settings={"show_default": True})
@click.option("--episodes", default=342_000, help="A multiple of 3,000.")
def main(episodes: int) -> None:
    with scratch_postgres() as postgres, Server(postgres.url) as server:
        rows = uvloop.run(measure(server, episodes))
    print_table(("work", "seconds alone", "beside players", "longest step, ms", "errors"), rows)


if __name__ == "__main__":
    main()
