"""Clients that record every reply, and retry with the same request id until they get one."""

import asyncio
import json
import random
import time
from collections import Counter
from dataclasses import dataclass, field
from itertools import count

import httpx
import websockets

RUN = "chaos"
_GIVE_UP_SECONDS = 120
_PRIORITIES = ("low", "medium", "high", "critical")
# The environment, the reset, and how many steps are taken.
PLAYS = [
    ("it-triage", {"task": "HARD"}, 3),
    ("support-workflow", {"task": "task_hard"}, 20),
    ("service-desk", {"task": "shift", "difficulty": 5}, 30),
    ("customer-care", {"difficulty": 5}, 12),
    ("it-triage", {"task": "HARD", "dataset": "generated", "profile": "judged"}, 1),
]


@dataclass
class Ledger:
    resets: dict[str, str] = field(default_factory=dict)
    """The episode that each reset was answered with, by its marker."""
    steps: dict[str, tuple[str, int, float]] = field(default_factory=dict)
    """The episode, number and reward that each step was answered with, by its marker."""
    retries: Counter = field(default_factory=Counter)
    surprises: list[str] = field(default_factory=list)
    slowest_503: float = 0.0


class Player:
    def __init__(self, name: str, urls: list[str], ledger: Ledger, http: httpx.AsyncClient) -> None:
        self.urls, self.ledger, self.http = urls, ledger, http
        self.dice = random.Random(name)
        self.markers = (f"{name}-{number}" for number in count())
        self.leave_mid_step = False
        self.playing = True

    async def play(self) -> None:
        while self.playing:
            environment, reset, steps = self.dice.choice(PLAYS)
            marker = next(self.markers)
            reset = reset | {"run": RUN, "session_id": marker, "request_id": marker}
            if reply := await self.call(environment, "reset", reset):
                self.ledger.resets[marker] = reply["episode_id"]
                await self.finish(environment, reply, steps)

    async def finish(self, environment: str, opening: dict, steps: int) -> None:
        while steps and self.playing:
            racing = min(steps, self.dice.choice((1, 1, 2, 3)))
            steps -= racing
            await asyncio.gather(*(self.step(environment, opening) for _ in range(racing)))

    def action(self, environment: str, opening: dict, marker: str) -> dict:
        if environment == "service-desk":
            ticket = self.dice.choice(opening["observation"]["tickets"])["id"]
            tool = self.dice.choice(("reproduce_problem", "ask_requester", "guide_requester"))
            more = {
                "ask_requester": {"topic": "is_it_fixed"},
                "guide_requester": {"step": "use_dhcp"},
            }
            return {"tool": tool, "arguments": {"ticket_id": ticket} | more.get(tool, {})}
        if environment == "customer-care":
            ask = self.dice.choice(("details", "order_number", "email"))
            ticket = opening["observation"]["tickets"][0]["id"]
            return {"tool": "talk", "arguments": {"ticket_id": ticket, "ask": ask}}
        priority = self.dice.choice(_PRIORITIES)
        if environment == "it-triage":
            return {"priority": priority, "resolution_suggestion": f"Mend it, says {marker}."}
        ticket = self.dice.choice(("T6", "T7", "T8", "T9"))
        return {"action_type": "set_priority", "payload": priority, "ticket_id": ticket}

    async def step(self, environment: str, opening: dict) -> None:
        marker, episode_id = next(self.markers), opening["episode_id"]
        body = self.action(environment, opening, marker)
        body |= {"marker": marker, "episode_id": episode_id, "request_id": marker}
        if self.leave_mid_step:
            self.leave_mid_step = False
            await self.attempt(self.over_socket, environment, "step", body, leave=True)
        if reply := await self.call(environment, "step", body):
            seen = reply["observation"]
            if "steps_left" in seen:
                number = opening["observation"]["steps_left"] - seen["steps_left"]
            else:
                number = seen.get("step_count") or reply["info"]["step"]
            self.ledger.steps[marker] = (episode_id, number, reply["reward"])

    async def call(self, environment: str, kind: str, body: dict) -> dict | None:
        deadline = time.monotonic() + _GIVE_UP_SECONDS
        while time.monotonic() < deadline:
            began = time.monotonic()
            transport = self.over_socket if self.dice.random() < 0.2 else self.over_http
            status, reply = await self.attempt(transport, environment, kind, body)
            if status == 200:
                return reply
            if status not in (None, 502, 503):
                break
            if status == 503:
                self.ledger.slowest_503 = max(self.ledger.slowest_503, time.monotonic() - began)
            self.ledger.retries[str(status or "no reply")] += 1
            await asyncio.sleep(0.05)
        self.ledger.surprises.append(f"{kind} {body['request_id']} got {status}: {reply}")
        return None

    async def attempt(self, transport, environment: str, kind: str, body: dict, **options):
        base = f"{self.dice.choice(self.urls)}/envs/{environment}"
        try:
            return await transport(base, kind, body, **options)
        except (httpx.TransportError, websockets.WebSocketException, OSError):
            return None, None

    async def over_http(self, base: str, kind: str, body: dict):
        reply = await self.http.post(f"{base}/{kind}", json=body)
        if reply.status_code == 503 and "retry-after" not in reply.headers:
            self.ledger.surprises.append("A 503 had no Retry-After.")
        return reply.status_code, reply.json() if reply.is_success else reply.text

    async def over_socket(self, base: str, kind: str, body: dict, leave: bool = False):
        async with websockets.connect(f"ws{base[4:]}/ws", proxy=None) as socket:
            await socket.send(json.dumps({"type": kind, "data": body}))
            if leave:
                socket.transport.abort()
                return None, None
            reply = json.loads(await socket.recv())
        return reply["data"]["status"] if reply["type"] == "error" else 200, reply["data"]
