"""The floor for any classifier: the training split's commonest answer, whatever the ticket."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from statistics import median

from triage_gym_sdk import Item, Json
from triage_gym_sdk.help_desk import HOURS, MAX_HOURS, RESOLUTION, SIMILAR
from triage_server.agents.agent import Move, Turn
from triage_server.agents.tickets import CONFIDENCE, asked


def commonest(counts: Counter[str]) -> str:
    """Among equals, the first by name."""
    return min(counts, key=lambda value: (-counts[value], value))


class MajorityAgent:
    name = "majority"
    reads_prompts = calls_tools = False

    def __init__(self, training: Sequence[Item], settings: Json) -> None:
        self.settings = settings
        counts: dict[str, Counter[str]] = defaultdict(Counter)
        for item in training:
            for field, label in item.labels.items():
                counts[field][label] += 1
        self._shares = {field: max(held.values()) / held.total() for field, held in counts.items()}
        resolutions = Counter(filter(None, (item.answer.get("resolution") for item in training)))
        hours = [item.answer["hours"] for item in training if "hours" in item.answer]
        self._answers: Json = {field: commonest(held) for field, held in counts.items()} | {
            RESOLUTION: commonest(resolutions) if resolutions else "",
            SIMILAR: [],
            HOURS: min(max(round(median(hours or [1])), 1), MAX_HOURS),
        }

    async def act(self, turn: Turn) -> Move:
        action = {f: self._answers[f] for f in asked(turn.observation) if f in self._answers}
        shares = [self._shares[field] for field in action if field in self._shares]
        return Move(action=action | ({CONFIDENCE: round(math.prod(shares), 6)} if shares else {}))
