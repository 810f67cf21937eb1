"""What the loads send: IT triage HARD, plainly, and as a trainer does."""

import random
from collections.abc import Callable
from typing import NamedTuple

from msgspec.json import encode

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
    reset: dict
    step: Callable[[], bytes]
    steps: int
    """How many end an episode."""


_chance = random.Random(0)
_THOUGHTS = [" ".join(_chance.choices(_MUSINGS.split(), k=380)) for _ in range(500)]


def _completion() -> bytes:
    """About 2 KB, with a resolution of five sentences that no cache has seen."""
    pairs = zip(_chance.choices(_DEEDS, k=5), _chance.choices(_PARTS, k=5), strict=True)
    resolution = " ".join([f"{deed} the {part} for the user." for deed, part in pairs])
    answer = encode(ACTION | {"resolution_suggestion": resolution}).decode()
    return encode({"completion": f"<think>{_chance.choice(_THOUGHTS)}</think>{answer}"})


PLAIN = Traffic({"task_type": "HARD"}, lambda body=encode(ACTION): body, 3)  # noqa: B008
TRAINING = Traffic(
    {"task_type": "HARD", "dataset": "generated", "prompt": True, "run": "load"}, _completion, 1
)
