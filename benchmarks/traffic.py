"""What the loads send: the service desk and IT triage HARD, as a trainer does, and plainly."""

import random
from collections.abc import Callable, Iterator
from itertools import count
from typing import NamedTuple

from msgspec.json import decode, encode

ACTION = {
    "priority": "LOW",
    "category": "OTHER",
    "assigned_team": "MANAGEMENT",
    "resolution_suggestion": "Reset the credentials and read the audit logs.",
    "similar_ticket_ids": ["TKT-011"],
    "estimated_resolution_hours": 2,
}
_DEEDS = ["Inspect", "Swap", "Reboot", "Reinstall", "Patch", "Disable", "Verify", "Recover"]
_PARTS = ["account", "uplink", "drive", "VPN profile", "inbox rule", "firmware", "event log", "key"]
_MUSINGS = "many users cannot work and a deadline is near so this one is more urgent than most"


class Traffic(NamedTuple):
    reset: Callable[[], dict]
    steps: Callable[[bytes], Iterator[bytes]]
    """The steps of an episode, given the reply to its reset."""


_chance = random.Random(0)
_THOUGHTS = [" ".join(_chance.choices(_MUSINGS.split(), k=380)) for _ in range(500)]


def _completion(_: bytes) -> Iterator[bytes]:
    """About 2 KB, with a resolution of five sentences that no cache has seen."""
    pairs = zip(_chance.choices(_DEEDS, k=5), _chance.choices(_PARTS, k=5), strict=True)
    resolution = " ".join([f"{deed} the {part} for the user." for deed, part in pairs])
    answer = encode(ACTION | {"resolution_suggestion": resolution}).decode()
    yield encode({"completion": f"<think>{_chance.choice(_THOUGHTS)}</think>{answer}"})


_GROUP = 8
_resets = count(random.randrange(10**6) * _GROUP)


def _desk_reset() -> dict:
    seed = next(_resets) // _GROUP
    return {"task": "fix", "difficulty": 5, "seed": seed, "tools": True, "run": "load"}


def _desk_messages(opening: bytes) -> Iterator[bytes]:
    """19 look-ups and a closing call, each with 1 KB of reasoning."""
    ticket = decode(opening)["data"]["observation"]["tickets"][0]
    about, person = {"ticket_id": ticket["id"]}, ticket["requester"]
    round_of_looks = {
        "get_ticket": about,
        "reproduce_problem": about,
        "get_user": {"user_id": person},
        "service_status": {},
        "search_handbook": {"query": "approval"},
        "read_logs": {"source": person},
        "get_mailbox": {"user_id": person},
    }
    calls = [*round_of_looks.items()] * 3
    calls[19:] = [("escalate_ticket", about | {"team": "Second line", "evidence": person})]
    for number, (name, arguments) in enumerate(calls):
        function = {"name": name, "arguments": encode(arguments).decode()}
        message = {
            "role": "assistant",
            "reasoning_content": _chance.choice(_THOUGHTS)[:1_000],
            "tool_calls": [{"id": f"call{number:05}", "type": "function", "function": function}],
        }
        yield encode({"message": message})


PLAIN_STEPS = 3
PLAIN = Traffic(lambda: {"task_type": "HARD"}, lambda _: iter([encode(ACTION)] * PLAIN_STEPS))
TRAINING = Traffic(
    lambda: {"task": "HARD", "dataset": "generated", "prompt": True, "run": "load"}, _completion
)
DESK = Traffic(_desk_reset, _desk_messages)
