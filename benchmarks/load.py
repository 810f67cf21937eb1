"""Plays HARD episodes against any OpenEnv server, and counts the steps. Resets are not counted.

The load shares the machine with the server, so its clients are as lean as they can be.
"""

import asyncio
import re
import time
from dataclasses import dataclass, field
from urllib.parse import urlsplit

import msgspec
from picows import WSListener, WSMsgType, ws_connect

from benchmarks.traffic import ACTION, PLAIN, Traffic

WARM_UP_SECONDS = 1

encode = msgspec.json.encode


class Result(msgspec.Struct):
    done: bool = False
    episode_id: str = ""
    error: dict | None = None


class Message(msgspec.Struct):
    type: str
    data: Result


class Batch(msgspec.Struct):
    results: list[Result]


@dataclass
class Tally:
    steps: int = 0
    errors: int = 0
    waits: list[float] = field(default_factory=list)

    def count(self, sent: float, steps: int = 1) -> None:
        self.steps += steps
        self.waits.append(time.perf_counter() - sent)

    async def measure(self, seconds: float) -> dict:
        self.steps, self.waits = 0, []
        began = time.perf_counter()
        await asyncio.sleep(seconds)
        waits = sorted(self.waits) or [float("nan")]
        return {
            "steps_per_s": round(self.steps / (time.perf_counter() - began)),
            "errors": self.errors,
            "p50_ms": round(waits[len(waits) // 2] * 1e3, 2),
            "p99_ms": round(waits[int(len(waits) * 0.99)] * 1e3, 2),
        }


class SocketPlayer(WSListener):
    _decode = msgspec.json.Decoder(Message).decode

    def __init__(self, tally: Tally, abandon: bool, traffic: Traffic) -> None:
        self.tally, self.abandon, self.traffic, self.playing = tally, abandon, traffic, True
        self._reset = encode({"type": "reset", "data": traffic.reset})

    def begin(self, transport) -> None:
        self._send(transport, self._reset)

    def _send(self, transport, message: bytes) -> None:
        self.sent, self.last = time.perf_counter(), message
        transport.send(WSMsgType.TEXT, message)

    def on_ws_frame(self, transport, frame) -> None:
        if frame.msg_type != WSMsgType.TEXT or not self.playing:
            return
        reply = self._decode(frame.get_payload_as_bytes())
        if reply.type != "observation":
            self.tally.errors += 1
            return
        stepped = self.last is not self._reset
        if stepped:
            self.tally.count(self.sent)
        is_over = reply.data.done or (stepped and self.abandon)
        if is_over:
            self.begin(transport)
        else:
            self._send(transport, b'{"type":"step","data":%b}' % self.traffic.step())

    def on_ws_disconnected(self, transport) -> None:
        self.tally.errors += self.playing


class Sockets:
    """`abandon` leaves every episode after its first step. `named` gives each a session id."""

    def __init__(
        self, url: str, count: int, traffic: Traffic = PLAIN, *, abandon=False, named=False
    ) -> None:
        self.url, self.count, self.traffic = url, count, traffic
        self.abandon, self.named = abandon, named
        self.tally = Tally()

    async def __aenter__(self) -> Tally:
        self.players = [
            await ws_connect(
                lambda: SocketPlayer(self.tally, self.abandon, self.traffic),
                f"{self.url}/ws" + (f"?session_id=load-{number}" if self.named else ""),
            )
            for number in range(self.count)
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


async def stateless_steps(connection: Connection, tally: Tally) -> None:
    """All that the official server's HTTP can do: it keeps no episode, so it needs no reset."""
    body = encode({"action": ACTION})
    while True:
        sent = time.perf_counter()
        msgspec.json.decode(await connection.post(b"/step", body), type=Result)
        tally.count(sent)


async def episodes(connection: Connection, tally: Tally) -> None:
    reset, decode = encode(PLAIN.reset), msgspec.json.Decoder(Result).decode
    while True:
        started = decode(await connection.post(b"/reset", reset))
        body = encode({"action": ACTION, "episode_id": started.episode_id})
        for _ in range(PLAIN.steps):
            sent = time.perf_counter()
            decode(await connection.post(b"/step", body))
            tally.count(sent)


async def batches(connection: Connection, tally: Tally, traffic: Traffic = PLAIN, size=128) -> None:
    resets = encode({"requests": [traffic.reset] * size})
    decode = msgspec.json.Decoder(Batch).decode
    while True:
        started = decode(await connection.post(b"/batch/reset", resets)).results
        steps = [
            {"action": msgspec.Raw(traffic.step()), "episode_id": each.episode_id}
            for each in started
        ]
        body = encode({"requests": steps})
        for _ in range(traffic.steps):
            sent = time.perf_counter()
            results = decode(await connection.post(b"/batch/step", body)).results
            failed = sum(result.error is not None for result in results)
            tally.errors += failed
            tally.count(sent, size - failed)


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
