"""How long one caller's input holds the others, and what it costs in memory."""

import json
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import count, repeat

import click
import httpx
import uvloop

from benchmarks.endurance import copy_episodes, watch
from benchmarks.load import Sockets
from benchmarks.traffic import Traffic
from benchmarks.usage import memory_mb
from harness.raw_sockets import flood, frame, open_socket
from harness.stack import ADMIN, Server, scratch_postgres
from triage_server.cli.output import print_table

HARD = {"task": "HARD", "dataset": "generated", "prompt": True}
NOT = {"resolution_suggestion": "do not " * 700}
SENTENCES = {"resolution_suggestion": "Restart the router and then replace the cable. " * 104}
NESTED = {"completion": '{"a":' * 99 + "[" + "1," * 130_000}
LONGEST = {"completion": '{"a": x} ' * 29_000}


def post(server: Server, path: str, body: object) -> Callable[[], httpx.Response]:
    content = body if isinstance(body, bytes) else json.dumps(body).encode()
    return lambda: httpx.post(server.url + path, content=content, timeout=300, trust_env=False)


def steps(action: dict, many: int, reset: dict = HARD, base: str = ""):
    def prepare(server: Server):
        started = post(server, f"{base}/batch/reset", {"requests": [reset] * many})().json()
        bodies = [action | {"episode_id": each["episode_id"]} for each in started["results"]]
        return post(server, f"{base}/batch/step", {"requests": bodies})

    return prepare


def resets(reset: dict, base: str = "", parallel: int = 1):
    def prepare(server: Server):
        send = post(server, f"{base}/batch/reset", {"requests": [reset] * 1_000})
        return lambda: list(ThreadPoolExecutor(parallel).map(lambda _: send(), range(parallel)))

    return prepare


def unread(opening: bytes, repeated: bytes, *, upgrade: bool = False):
    def send(server: Server) -> None:
        with open_socket(server.port, upgrade=upgrade) as raw:
            raw.sendall(opening)
            flood(raw, repeated * (2**16 // len(repeated)), seconds=3)

    return lambda server: lambda: send(server)


def unfinished_frames(server: Server) -> None:
    most, opened = frame(bytes(16_000_000))[:-1], []
    for _ in range(30):
        opened.append(open_socket(server.port, upgrade=True))
        with suppress(OSError):
            opened[-1].sendall(most)
    time.sleep(0.5)
    for raw in opened:
        raw.close()


def shifts_in_play(server: Server):
    """In a trainer's groups of 8. Each is reset, and later takes a step."""

    def send(route: str, bodies: list[dict]) -> list[dict]:
        parts = (bodies[at : at + 40] for at in range(0, len(bodies), 40))
        replies = (post(server, f"{DESK}/batch/{route}", {"requests": part})() for part in parts)
        ids = [{"episode_id": each["episode_id"]} for r in replies for each in r.json()["results"]]
        return ids

    def play() -> None:
        started = send("reset", [SHIFT | {"seed": number // 8} for number in range(5_000)])
        send("step", [each | {"tool": "service_status"} for each in started])

    return play


def shifts_on_sockets(group: int):
    """Each of 256 sockets resets a shift at one moment, and then steps it for 20 seconds."""
    numbers = count()
    traffic = Traffic(
        lambda: SHIFT | {"seed": 10**6 * group + next(numbers) // group},
        lambda _: repeat(b'{"tool": "service_status"}'),
    )
    return lambda server: (
        lambda: uvloop.run(watch(Sockets(server.ws_url + DESK, 256, traffic), server, 20))
    )


def exported_shifts(server: Server):
    flags = ("--env", "service-desk", "--agent", "runbook", "--task", "shift", "--difficulty", 10)
    server.cli("eval", *flags, "--episodes", 2, "--tools", "--run", "shifts").check_returncode()
    server.sql("UPDATE episodes SET request_key = NULL")
    copy_episodes(server, 499)

    def download() -> None:
        url = f"{server.url}/api/v1/runs/export?run=shifts&format=conversation"
        with httpx.stream("GET", url, headers=ADMIN, timeout=300, trust_env=False) as reply:
            assert sum(1 for _ in reply.raise_for_status().iter_lines()) == 1_000

    return download


DESK, SHIFT = "/envs/service-desk", {"task": "shift", "difficulty": 10}
LOOK = {"type": "function", "function": {"name": "search_handbook", "arguments": "{query: 'a'}"}}
CASES = {
    "an export of 1,000 whole shifts": exported_shifts,
    "5,000 shifts in play": shifts_in_play,
    "256 shifts on sockets, in groups of 8": shifts_on_sockets(8),
    "256 shifts on sockets, all different": shifts_on_sockets(1),
    "64 steps of 'do not'": steps(NOT, 64),
    "1,000 steps of 4,900 characters": steps(SENTENCES, 1_000),
    "one nested completion": steps(NESTED, 1),
    "50 completions of 260,000 characters": steps(LONGEST, 50),
    "100 messages of 100 broken calls": steps(
        {"message": {"role": "assistant", "tool_calls": [LOOK] * 100}}, 100, SHIFT, DESK
    ),
    "3 batches of 1,000 generated resets": resets(HARD, parallel=3),
    "1,000 resets of a shift": resets(SHIFT, DESK),
    "16 MB of empty lists": lambda s: post(s, "/batch/step", b"[%b[]]" % (b"[]," * 5_300_000)),
    "an action of 49,000 lists": steps({"notes": [[]] * 49_000, "nul": "\0"}, 1),
    "one-byte fragments": unread(
        frame(b"[", final=False), frame(b" ", opcode=0, final=False), upgrade=True
    ),
    "unread pings": unread(b"", frame(b"p" * 100, opcode=9), upgrade=True),
    "unread socket replies": unread(b"", frame(b"x"), upgrade=True),
    "unread pipelined requests": unread(b"", b"GET /schema HTTP/1.1\r\nHost: a\r\n\r\n"),
    "an endless header": unread(b"GET /health HTTP/1.1\r\nX: ", b"a"),
    "30 unfinished frames of 16 MB": lambda server: lambda: unfinished_frames(server),
}


def probe(port: int) -> None:
    """Asks for /health until its input closes, then prints the longest wait in milliseconds."""
    stopped, longest = threading.Event(), 0.0
    threading.Thread(target=lambda: (sys.stdin.read(), stopped.set())).start()
    with socket.create_connection(("127.0.0.1", port)) as raw:
        print(flush=True)
        while not stopped.wait(0.005):
            began = time.perf_counter()
            raw.sendall(b"GET /health HTTP/1.1\r\nHost: localhost\r\n\r\n")
            while not raw.recv(4096).endswith(b"}"):
                pass
            longest = max(longest, time.perf_counter() - began)
    print(round(longest * 1e3))


def watched(server: Server, send: Callable[[], object]) -> tuple[int, int, float]:
    """From a process of its own, which the sender can't hold."""
    command = [sys.executable, "-m", "benchmarks.stalls", "--probe", str(server.port)]
    prober = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    prober.stdout.readline()
    processes, began = server.processes(), time.perf_counter()
    before = peak = memory_mb(processes)
    with ThreadPoolExecutor(1) as thread:
        sending = thread.submit(send)
        while not sending.done():
            peak = max(peak, memory_mb(processes))
            time.sleep(0.02)
        sending.result()
    return int(prober.communicate()[0]), peak - before, round(time.perf_counter() - began, 1)


@click.command()
@click.option("--only", default="", help="Run the cases whose name holds this.")
@click.option("--probe", "port", type=int, hidden=True)
def main(only: str, port: int | None) -> None:
    if port:
        probe(port)
        return
    with scratch_postgres() as postgres, Server(postgres.url) as server:
        rows = [
            (name, *watched(server, prepare(server)))
            for name, prepare in CASES.items()
            if only in name
        ]
    print_table(("input", "longest wait of /health, ms", "MB gained", "seconds"), rows)


if __name__ == "__main__":
    main()
