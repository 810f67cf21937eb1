"""The baseline that learns from a training split: it answers as the most similar tickets were."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from statistics import median

from app.agents.agent import Move, Turn
from app.agents.text_index import TextIndex
from app.errors import Invalid
from app.registry import import_target
from triage_gym_sdk.data import Item, Json
from triage_gym_sdk.environment import Environment
from triage_gym_sdk.help_desk import HOURS, MAX_HOURS, RESOLUTION, SIMILAR

_NEIGHBOURS = 20
# A close neighbour outvotes several distant ones.
_VOTE_POWER = 3


class NearestAgent:
    name = "nearest"
    reads_prompts = calls_tools = False

    def __init__(self, training: Sequence[Item]) -> None:
        self._training = training
        self._index = TextIndex([f"{item.title}\n{item.body}" for item in training])
        self._by_id = {item.id: item for item in training}
        counts = Counter(pair for item in training for pair in item.labels.items())
        self._commonest = dict(pair for pair, _ in reversed(counts.most_common()))
        self.settings: Json = {"training_tickets": len(training)}

    @staticmethod
    def check_can_play(environment: Environment) -> None:
        """It reads IT triage's observation, and writes its action."""
        if not environment.data.takes_imports:
            raise Invalid(f"The nearest agent plays only {import_target()}.", field="agent")

    async def act(self, turn: Turn) -> Move:
        seen = turn.observation
        text = f"{seen['ticket_title']}\n{seen['ticket_description']}"
        # On the training split a ticket would find itself, with its answers.
        neighbours = [
            (similarity, self._training[number])
            for similarity, number in self._index.nearest(text, _NEIGHBOURS + 1)
            if self._training[number].id != seen["ticket_id"]
        ][:_NEIGHBOURS]
        labels = self._commonest | _elected(neighbours)
        answers = [item.answer for _, item in neighbours]
        hours = [answer["hours"] for answer in answers if "hours" in answer]
        action = labels | {
            RESOLUTION: next((a["resolution"] for a in answers if "resolution" in a), ""),
            SIMILAR: self._filed_alike(seen["similar_tickets"], labels),
            HOURS: min(max(round(median(hours or [1])), 1), MAX_HOURS),
        }
        wanted = seen["action_schema"]["required_fields"]
        return Move(action={field: action[field] for field in wanted if field in action})

    def _filed_alike(self, shown: Sequence[Json], labels: dict[str, str]) -> list[str]:
        field = "category" if "category" in labels else "assigned_team"
        known = [self._by_id.get(ticket["ticket_id"]) for ticket in shown]
        return [
            ticket["ticket_id"]
            for ticket, item in zip(shown, known, strict=True)
            if item is None or item.labels.get(field) == labels.get(field)
        ]


def _elected(neighbours: Sequence[tuple[float, Item]]) -> dict[str, str]:
    votes: dict[tuple[str, str], float] = defaultdict(float)
    for similarity, item in neighbours:
        for pair in item.labels.items():
            votes[pair] += similarity**_VOTE_POWER
    return dict(sorted(votes, key=votes.__getitem__))
