"""Many sessions, a long run, and a large database: `python -m benchmarks.endurance --help`."""

import json
import resource
import time
from functools import partial
from statistics import median

import click
import uvloop

from benchmarks.load import Sockets
from benchmarks.traffic import TRAINING
from benchmarks.usage import cpu_seconds, memory_mb
from harness.stack import Server, scratch_postgres

_TABLES = ("episodes", "steps", "episode_tickets")
_SIZE = "SELECT sum(pg_total_relation_size(name::regclass))::bigint FROM unnest($1::text[]) name"
_LOGGED = "SELECT (pg_current_wal_lsn() - '0/0')::bigint AS bytes"


@click.group(context_settings={"show_default": True})
def main() -> None:
    hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (hard, hard))


async def watch(load: Sockets, server: Server, seconds: float, samples: int = 1) -> list[dict]:
    """The load's own CPU time a step shows how the machine's speed drifts: its work is fixed."""
    clocks = {
        "server_us_a_step": partial(cpu_seconds, server.processes()),
        "load_us_a_step": time.process_time,
    }
    async with load as tally:
        return [
            await tally.measure(seconds / samples, **clocks)
            | {"memory_mb": memory_mb(server.processes())}
            for _ in range(samples)
        ]


@main.command()
@click.option("--count", default=10_000)
def sessions(count: int) -> None:
    """Play on this many sockets at once, for 20 seconds."""
    with scratch_postgres() as postgres, Server(postgres.url) as server:
        for sample in uvloop.run(watch(Sockets(server.ws_url, count), server, 20, 2)):
            click.echo(json.dumps(sample))


@main.command()
@click.option("--minutes", default=10)
def soak(minutes: int) -> None:
    """Abandon every episode after one step, and print the rate and costs of each minute."""
    with scratch_postgres() as postgres, Server(postgres.url) as server:
        load = Sockets(server.ws_url, 256, abandon=True)
        for sample in uvloop.run(watch(load, server, minutes * 60, minutes)):
            click.echo(json.dumps(sample))


def copy_episodes(server: Server, copies: int, first: int = 1) -> None:
    """Multiply the played episodes. The copies' ids are older, and ascend as real ones do."""
    new_id = "(lpad(to_hex(copy), 8, '0') || substr({}::text, 9))::uuid"
    last = first + copies - 1
    for table in _TABLES:
        columns = server.sql(
            "SELECT column_name FROM information_schema.columns "
            "WHERE table_schema = 'public' AND table_name = $1 AND is_identity = 'NO'",
            table,
        )
        names = [row["column_name"] for row in columns]
        key = "id" if table == "episodes" else "episode_id"
        values = [new_id.format(name) if name == key else name for name in names]
        server.sql(
            f"INSERT INTO {table} ({', '.join(names)}) SELECT {', '.join(values)} "
            f"FROM generate_series({first}, {last}) copy, "
            f"LATERAL (SELECT * FROM {table} WHERE copy NOTNULL AND {key}::text > '01' "
            f"ORDER BY {key}) played"
        )
    server.sql("VACUUM ANALYZE")
    server.sql("CHECKPOINT")


@main.command()
def training() -> None:
    """The bytes that a step of the training load takes on disk, with its episode and ticket."""
    with scratch_postgres() as postgres, Server(postgres.url) as server:
        uvloop.run(watch(Sockets(server.ws_url, 256, TRAINING), server, 20))
        steps = server.sql("SELECT count(*) FROM steps")[0]["count"]
        size = server.sql(_SIZE, (*_TABLES, "tickets"))[0]["sum"]
    click.echo(json.dumps({"steps": steps, "bytes_a_step": round(size / steps)}))


@main.command()
@click.option("--steps", default=5_000_000)
@click.option("--rounds", default=5)
def large(steps: int, rounds: int) -> None:
    """Compare the rate on a database that holds this many steps with that on an empty one."""

    def rate(server: Server, seconds: int) -> int:
        return uvloop.run(watch(Sockets(server.ws_url, 256), server, seconds))[0]["steps_per_s"]

    def stored(server: Server) -> tuple[int, int]:
        count = server.sql("SELECT count(*) FROM steps")[0]["count"]
        return count, round(server.sql(_SIZE, _TABLES)[0]["sum"] / count)

    with (
        scratch_postgres() as postgres,
        Server(postgres.new_database()) as full,
        Server(postgres.new_database()) as empty,
    ):
        logged_before = full.sql(_LOGGED)[0]["bytes"]
        rate(full, 10)
        logged = full.sql(_LOGGED)[0]["bytes"] - logged_before
        played, bytes_as_played = stored(full)
        copy_episodes(full, steps // played)
        pairs = [(rate(full, 4), rate(empty, 4)) for _ in range(rounds)]
        count, bytes_in_all = stored(full)
    report = {
        "steps_stored": count,
        "steps_per_s_full_and_empty": pairs,
        "ratio": round(median(one / other for one, other in pairs), 3),
        "bytes_a_step_as_played": bytes_as_played,
        "bytes_a_step_in_all": bytes_in_all,
        "wal_bytes_a_step": round(logged / played),
    }
    click.echo(json.dumps(report))


if __name__ == "__main__":
    main()
