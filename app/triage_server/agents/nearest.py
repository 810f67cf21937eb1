"""The baseline that learns from a training split: it answers as the most similar tickets were."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from statistics import median

from triage_gym_sdk.data import Item, Json
from triage_gym_sdk.help_desk import HOURS, MAX_HOURS, RESOLUTION, SIMILAR
from triage_server.agents.agent import Move, Turn
from triage_server.agents.text_index import TextIndex
from triage_server.agents.tickets import CONFIDENCE, asked

_NEIGHBOURS = 20
# A close neighbour outvotes several distant ones.
_VOTE_POWER = 3
# A vote for nobody, so that a few distant neighbours that agree give no certainty.
_DOUBT = 0.2**_VOTE_POWER


class NearestAgent:
    name = "nearest"
    most_learnt = 50_000
    reads_prompts = calls_tools = False

    def __init__(self, training: Sequence[Item]) -> None:
        self._training = training
        self._index = TextIndex([f"{item.title}\n{item.body}" for item in training])
        self._by_id = {item.id: item for item in training}
        counts = Counter(pair for item in training for pair in item.labels.items())
        self._commonest = dict(pair for pair, _ in reversed(counts.most_common()))
        self.settings: Json = {"training_tickets": len(training)}

    async def act(self, turn: Turn) -> Move:
        return Move(action=self.answer(turn.observation, {}))

    def answer(self, seen: Json, decided: dict[str, str]) -> Json:
        """`decided` holds the labels that another classifier has chosen."""
        text = f"{seen['ticket_title']}\n{seen['ticket_description']}"
        # On the training split a ticket would find itself, with its answers.
        neighbours = [
            (similarity, self._training[number])
            for similarity, number in self._index.nearest(text, _NEIGHBOURS + 1)
            if self._training[number].id != seen["ticket_id"]
        ][:_NEIGHBOURS]
        votes = _votes(neighbours)
        labels = self._commonest | dict(sorted(votes, key=votes.__getitem__)) | decided
        answers = [item.answer for _, item in neighbours]
        hours = [answer["hours"] for answer in answers if "hours" in answer]
        known = labels | {
            RESOLUTION: next((a["resolution"] for a in answers if "resolution" in a), ""),
            SIMILAR: self._filed_alike(seen["similar_tickets"], labels),
            HOURS: min(max(round(median(hours or [1])), 1), MAX_HOURS),
        }
        action: Json = {field: known[field] for field in asked(seen) if field in known}
        if shares := [_share(votes, field, labels[field]) for field in labels if field in action]:
            action[CONFIDENCE] = round(math.prod(shares), 6)
        return action

    def _filed_alike(self, shown: Sequence[Json], labels: dict[str, str]) -> list[str]:
        field = "category" if "category" in labels else "assigned_team"
        known = [self._by_id.get(ticket["ticket_id"]) for ticket in shown]
        return [
            ticket["ticket_id"]
            for ticket, item in zip(shown, known, strict=True)
            if item is None or item.labels.get(field) == labels.get(field)
        ]


def _votes(neighbours: Sequence[tuple[float, Item]]) -> dict[tuple[str, str], float]:
    votes: dict[tuple[str, str], float] = defaultdict(float)
    for similarity, item in neighbours:
        for pair in item.labels.items():
            votes[pair] += similarity**_VOTE_POWER
    return votes


def _share(votes: dict[tuple[str, str], float], field: str, label: str) -> float:
    cast = sum(vote for (voted_on, _), vote in votes.items() if voted_on == field)
    return votes.get((field, label), 0) / (cast + _DOUBT)
