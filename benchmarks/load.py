"""Plays episodes against any OpenEnv server, and counts the steps. Resets are not counted.

The load shares the machine with the server, so its clients are as lean as they can be.
"""

import asyncio
import re
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from urllib.parse import urlsplit

import msgspec
from picows import WSListener, WSMsgType, ws_connect

from benchmarks.traffic import ACTION, PLAIN, PLAIN_STEPS, Traffic

WARM_UP_SECONDS = 1

encode = msgspec.json.encode


class Seen(msgspec.Struct):
    result: dict | None = None


class Result(msgspec.Struct):
    observation: Seen | None = None
    done: bool = False
    episode_id: str = ""


class Message(msgspec.Struct):
    type: str
    data: Result


@dataclass
class Tally:
    steps: int = 0
    errors: int = 0
    waits: list[float] = field(default_factory=list)

    def count(self, sent: float, steps: int = 1) -> None:
        self.steps += steps
        self.waits.append(time.perf_counter() - sent)

    async def measure(self, seconds: float, **cpu_clocks: Callable[[], float]) -> dict:
        """Each clock gives seconds of CPU, and is reported by its name in microseconds a step."""
        before = {name: clock() for name, clock in cpu_clocks.items()}
        self.steps, self.waits = 0, []
        began = time.perf_counter()
        await asyncio.sleep(seconds)
        waits = sorted(self.waits) or [float("nan")]
        return {
            "steps_per_s": round(self.steps / (time.perf_counter() - began)),
            "errors": self.errors,
            "p50_ms": round(waits[len(waits) // 2] * 1e3, 2),
            "p99_ms": round(waits[int(len(waits) * 0.99)] * 1e3, 2),
        } | {
            name: round((clock() - before[name]) / self.steps * 1e6) if self.steps else None
            for name, clock in cpu_clocks.items()
        }


class SocketPlayer(WSListener):
    _decode = msgspec.json.Decoder(Message).decode

    def __init__(self, tally: Tally, abandon: bool, traffic: Traffic) -> None:
        self.tally, self.abandon, self.traffic, self.playing = tally, abandon, traffic, True

    def begin(self, transport) -> None:
        self.script = None
        self._send(transport, encode({"type": "reset", "data": self.traffic.reset()}))

    def _send(self, transport, message: bytes) -> None:
        self.sent = time.perf_counter()
        transport.send(WSMsgType.TEXT, message)

    def on_ws_frame(self, transport, frame) -> None:
        if frame.msg_type != WSMsgType.TEXT or not self.playing:
            return
        reply = self._decode(payload := frame.get_payload_as_bytes())
        if reply.type != "observation":
            self.tally.errors += 1
            return
        if stepped := self.script is not None:
            self.tally.count(self.sent)
            # A call that fails is cheap, and would flatter the server.
            self.tally.errors += "error" in (reply.data.observation.result or ())
        else:
            self.script = self.traffic.steps(payload)
        is_over = reply.data.done or (stepped and self.abandon)
        if is_over:
            self.begin(transport)
        else:
            self._send(transport, b'{"type":"step","data":%b}' % next(self.script))

    def on_ws_disconnected(self, transport) -> None:
        self.tally.errors += self.playing


class Sockets:
    """`abandon` leaves every episode after its first step."""

    def __init__(self, url: str, count: int, traffic: Traffic = PLAIN, *, abandon=False) -> None:
        self.url, self.count, self.traffic = url, count, traffic
        self.abandon = abandon
        self.tally = Tally()

    async def __aenter__(self) -> Tally:
        self.players = [
            await ws_connect(
                lambda: SocketPlayer(self.tally, self.abandon, self.traffic),
                f"{self.url}/ws",
            )
            for _ in range(self.count)
        ]
        for transport, player in self.players:
            player.begin(transport)
        await asyncio.sleep(WARM_UP_SECONDS)
        return self.tally

    async def __aexit__(self, *_: object) -> None:
        for _, player in self.players:
            player.playing = False
        await asyncio.sleep(0.3)
        for transport, _ in self.players:
            transport.send_close()
            transport.disconnect()


class Connection:
    """HTTP/1.1 with keep-alive, for servers that send a Content-Length."""

    _length = re.compile(rb"content-length: *(\d+)", re.IGNORECASE)

    async def open(self, url: str) -> "Connection":
        parts = urlsplit(url)
        self.host = parts.netloc.encode()
        self.reader, self.writer = await asyncio.open_connection(
            parts.hostname, parts.port, limit=2**22
        )
        return self

    async def post(self, path: bytes, body: bytes) -> bytes:
        self.writer.write(
            b"POST %b HTTP/1.1\r\nHost: %b\r\nContent-Type: application/json\r\n"
            b"Content-Length: %d\r\n\r\n%b" % (path, self.host, len(body), body)
        )
        head = await self.reader.readuntil(b"\r\n\r\n")
        reply = await self.reader.readexactly(int(self._length.search(head)[1]))
        if head[9:12] != b"200":
            raise RuntimeError(f"{path!r} answered {head[9:12]!r}: {reply[:200]!r}")
        return reply


async def episodes(connection: Connection, tally: Tally) -> None:
    reset, decode = encode(PLAIN.reset()), msgspec.json.Decoder(Result).decode
    while True:
        started = decode(await connection.post(b"/reset", reset))
        body = encode({"action": ACTION, "episode_id": started.episode_id})
        for _ in range(PLAIN_STEPS):
            sent = time.perf_counter()
            decode(await connection.post(b"/step", body))
            tally.count(sent)


class Connections:
    def __init__(self, url: str, count: int, player) -> None:
        self.url, self.count, self.player = url, count, player

    async def __aenter__(self) -> Tally:
        tally = Tally()
        self.connections = [await Connection().open(self.url) for _ in range(self.count)]
        self.tasks = [asyncio.create_task(self.player(each, tally)) for each in self.connections]
        await asyncio.sleep(WARM_UP_SECONDS)
        return tally

    async def __aexit__(self, *_: object) -> None:
        for task in self.tasks:
            task.cancel()
        endings = await asyncio.gather(*self.tasks, return_exceptions=True)
        for connection in self.connections:
            connection.writer.close()
        for ending in endings:
            if isinstance(ending, Exception):
                raise ending
