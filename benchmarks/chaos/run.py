"""Two replicas on one Postgres, under load, while one fault follows another."""

import asyncio
import random
import sys
from collections import Counter
from collections.abc import Sequence
from contextlib import ExitStack

import httpx

from benchmarks.chaos.faults import DATABASE_TIMEOUT, KINDS, Faults, small_disk
from benchmarks.chaos.players import Ledger, Player
from benchmarks.chaos.verdict import violations
from harness.model_server import ModelServer, approving
from harness.nginx import NGINX, nginx_before
from harness.proxy import FaultyProxy
from harness.stack import COMMAND, Server, postgres_in, query, scratch_dir

PLAYERS = 12
_STEPS_BETWEEN_FAULTS = 40
_RECOVERY_SECONDS = 90
_STEPS_BY_KIND = """
SELECT environment || ', ' || profile AS kind, sum(step_count) AS steps
FROM episodes GROUP BY 1 ORDER BY 1
"""


def run_chaos(
    faults: int, seed: int, kinds: Sequence[str] = KINDS, sabotage: str | None = None
) -> dict:
    dice = random.Random(seed)
    schedule = [kinds[number % len(kinds)] for number in range(faults)]
    dice.shuffle(schedule)
    command = [sys.executable, "-m", "benchmarks.chaos.sabotage"] if sabotage else COMMAND
    env = {"TRIAGE_DATABASE_TIMEOUT": str(DATABASE_TIMEOUT), "SABOTAGE": sabotage or ""}
    with ExitStack() as stack:
        folder = stack.enter_context(scratch_dir())
        disk_can_fill = stack.enter_context(small_disk(folder))
        postgres = stack.enter_context(postgres_in(folder))
        proxy = stack.enter_context(FaultyProxy(postgres.url))
        judge = stack.enter_context(ModelServer())
        judge.usual = approving
        env |= {"TRIAGE_JUDGE_URL": judge.url, "TRIAGE_JUDGE_MODEL": "scripted"}
        servers = [Server(proxy.url, command=command, **env) for _ in "ab"]
        for server in servers:
            stack.enter_context(server)
        fronts = [stack.enter_context(nginx_before(servers))] if NGINX else servers
        stage = Faults(postgres, proxy, servers, judge, [], disk_can_fill, dice)
        ledger = asyncio.run(_play(stage, [front.url for front in fronts], schedule, seed))
        found = violations(ledger, Server(postgres.url))
        found["server_failures"] = [
            line for server in servers for line in server.log().splitlines() if "Traceback" in line
        ]
        by_kind = {row["kind"]: row["steps"] for row in query(postgres.url, _STEPS_BY_KIND)}
    return {
        "faults": dict(Counter(schedule)),
        "steps_by_kind": by_kind,
        "behind_nginx": bool(NGINX),
        "full_disk": "no space left" if disk_can_fill else "file size limit",
        "acknowledged_resets": len(ledger.resets),
        "acknowledged_steps": len(ledger.steps),
        "retries": dict(ledger.retries),
        "slowest_503_s": round(ledger.slowest_503, 2),
        "violations": {name: len(cases) for name, cases in found.items()},
        "examples": {name: cases[:3] for name, cases in found.items() if cases},
    }


async def _play(stage: Faults, urls: list[str], schedule: list[str], seed: int) -> Ledger:
    ledger = Ledger()
    async with httpx.AsyncClient(timeout=30, trust_env=False) as http:
        stage.players += [Player(f"{seed}-{n}", urls, ledger, http) for n in range(PLAYERS)]
        playing = asyncio.gather(*(player.play() for player in stage.players))
        for kind in schedule:
            await _recovered(stage, ledger)
            await getattr(stage, kind)()
        await _recovered(stage, ledger)
        for player in stage.players:
            player.playing = False
        await playing
    return ledger


async def _recovered(stage: Faults, ledger: Ledger) -> None:
    """Every replica must be ready again by itself, and steps must be flowing."""
    for server in stage.servers:
        await asyncio.to_thread(server.wait_until_ready, _RECOVERY_SECONDS)
    enough = len(ledger.steps) + _STEPS_BETWEEN_FAULTS
    async with asyncio.timeout(_RECOVERY_SECONDS):
        while len(ledger.steps) < enough:
            await asyncio.sleep(0.01)
