"""Stores a million episodes, then times the console's pages and measures each export's memory.

python -m benchmarks.console_scale [--episodes 1000000] [--no-exports]
"""

import re
import subprocess
import time
from contextlib import suppress
from statistics import median

import click
import httpx
import psutil

from harness.stack import ADMIN_TOKEN, COMMAND, Server, scratch_postgres
from triage_server.cli.output import print_table
from triage_server.inputs.limits import MIB
from triage_server.services.reports.exporting.service import FORMATS

LOADS = 7
EVALUATIONS = 60
TICKETS = 1_000

# Copies of episodes that were really played, so that every page and export can replay them.
# Three fifths are evaluations. The rest alternate between one training run and no run.
_PLAN_COPIES = """
CREATE UNLOGGED TABLE copies AS
SELECT rpad(lpad(to_hex(n), 12, '0') || '70008', 32, '0')::uuid AS id, played.id AS original,
       CASE WHEN n < {evaluated} THEN 'evaluation-' || n / {each}
            WHEN n % 2 = 0 THEN 'training' END AS run,
       now() - ({count} - n) * interval '1 second' AS at
FROM generate_series(0, {count} - 1) n
JOIN (SELECT id, row_number() OVER (ORDER BY task <> 'HARD') - 1 AS place FROM episodes) played
  ON place = abs(hashint4(n)::bigint) % CASE WHEN n < {evaluated} THEN {played} ELSE {hard} END
"""
_COPIED = {
    "episodes": (
        "id",
        {"id": "c.id", "run": "c.run", "created_at": "c.at", "updated_at": "c.at"},
        "seed score total_reward dataset_id reward_version step_count done prompt environment "
        "task split profile",
    ),
    "steps": ("episode_id", {"episode_id": "c.id"}, "number reward done action breakdown"),
    "episode_tickets": (
        "episode_id",
        {"episode_id": "c.id"},
        "position ticket_id status labels response score",
    ),
}


def fill(server: Server, count: int) -> None:
    for agent in ("keyword", "random"):
        flags = ("--agent", agent, "--run", agent, "--dataset", "generated", "--episodes", TICKETS)
        server.cli("eval", *flags).check_returncode()
    evaluated = count * 3 // 5
    sizes = {"count": count, "evaluated": evaluated, "each": -(-evaluated // EVALUATIONS)}
    server.sql(_PLAN_COPIES.format(**sizes, hard=2 * TICKETS, played=6 * TICKETS))
    server.sql("ANALYZE")
    for table, (key, changed, kept) in _COPIED.items():
        columns = changed | {name: f"o.{name}" for name in kept.split()}
        server.sql(
            f"INSERT INTO {table} ({', '.join(columns)}) SELECT {', '.join(columns.values())} "
            f"FROM (SELECT * FROM copies ORDER BY id) c, "
            f"LATERAL (SELECT * FROM {table} WHERE {key} = c.original OFFSET 0) o"
        )
    server.sql("DROP TABLE copies")
    server.sql("VACUUM ANALYZE")


def pages(server: Server) -> dict[str, str]:
    (newest,) = server.sql("SELECT id FROM episodes WHERE run = 'training' ORDER BY 1 DESC LIMIT 1")
    return {
        "runs": "",
        "an evaluation": "/run?run=evaluation-7",
        "the training run": "/run?run=training",
        "episodes": "/episodes",
        "episodes of an old run": "/episodes?run=evaluation-0",
        "episodes, by a status that none has": "/episodes?status=abandoned",
        "episodes, by a common word": "/episodes?text=printer",
        "episodes, by a word that none has": "/episodes?text=xylophone",
        "a confusion's episodes": "/episodes?run=training&field=priority&truth=LOW&answer=HIGH",
        "an episode": f"/episodes/{newest['id']}",
        "datasets": "/datasets",
        "two evaluations compared": "/compare?a=evaluation-1&b=evaluation-2",
        "the training run, every episode counted": "/run?run=training&all=1",
    }


def time_pages(server: Server) -> list[tuple[str, int, int, int]]:
    """Milliseconds: the first load, the median and the slowest."""
    rows = []
    with httpx.Client(base_url=server.url, trust_env=False, timeout=300) as http:
        form_token = re.findall(r'"form_token" value="(\w+)"', http.get("/console/sign-in").text)[0]
        http.post("/console/sign-in", data={"token": ADMIN_TOKEN, "form_token": form_token})
        for name, path in pages(server).items():
            timings = []
            for _ in range(LOADS):
                began = time.perf_counter()
                http.get(f"/console{path}").raise_for_status()
                timings.append(round((time.perf_counter() - began) * 1000))
            rows.append((name, timings[0], round(median(timings)), max(timings)))
    return rows


def measure_export(server: Server, run: str, format_: str) -> tuple[int, int]:
    """Seconds, and the command's peak MiB."""
    began, peak = time.perf_counter(), 0
    command = [*COMMAND, "export", run, "--format", format_]
    process = psutil.Popen(command, env=server.env, stdout=subprocess.DEVNULL)
    while process.poll() is None:
        with suppress(psutil.Error):
            peak = max(peak, process.memory_info().rss)
        time.sleep(0.05)
    if process.returncode:
        raise click.ClickException("The export failed.")
    return round(time.perf_counter() - began), peak // MIB


@click.command()
@click.option("--episodes", type=click.IntRange(1_000), default=1_000_000)
@click.option("--exports/--no-exports", default=True)
def main(episodes: int, exports: bool) -> None:
    with scratch_postgres() as postgres, Server(postgres.new_database()) as server:
        fill(server, episodes)
        runs = ("evaluation-7", "training")
        counted = "SELECT count(*) FROM episodes WHERE run = $1"
        sizes = {run: server.sql(counted, run)[0]["count"] for run in runs}
        stored = server.sql("SELECT count(*) FROM episodes")[0]["count"]
        click.echo(f"{stored:,} episodes are stored. Of the runs measured: {sizes}")
        print_table(("page", "first ms", "median ms", "slowest ms"), time_pages(server))
        if exports:
            print_table(
                ("export", "episodes", "seconds", "peak MiB"),
                [(f, sizes[run], *measure_export(server, run, f)) for f in FORMATS for run in runs],
            )


if __name__ == "__main__":
    main()
