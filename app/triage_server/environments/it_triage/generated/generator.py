"""IT triage's generated dataset. Every ticket has a twin that differs from it in one fact."""

import msgspec

from triage_gym_sdk.data import SPLITS, Item, Json, LabelSet, Slot
from triage_gym_sdk.dice import Dice
from triage_gym_sdk.generation import SPLIT_SIZES, NumberedGenerator, Shuffle, split_keywords
from triage_gym_sdk.help_desk import CATEGORY, PRIORITY, TEAM
from triage_server.environments.it_triage.generated.facts import (
    CATEGORIES,
    PRIORITIES,
    TEAMS,
    draw_pair,
)
from triage_server.environments.it_triage.generated.files import Phrasing, Problem
from triage_server.environments.it_triage.generated.writer import TicketWriter
from triage_server.environments.it_triage.graders import ANSWER_KEYS, EXPECTED_HOURS

CATEGORIES_SHOWN_TWICE = 2


class ItTickets(NumberedGenerator):
    def __init__(self, files: dict[str, Json]) -> None:
        super().__init__(
            prefix="TKT-",
            labels={
                PRIORITY: LabelSet(PRIORITIES, ordered=True),
                CATEGORY: LabelSet(CATEGORIES),
                TEAM: LabelSet(TEAMS),
            },
            policy=files["policy"]["text"],
            answers=tuple(ANSWER_KEYS),
        )
        self._problems: dict[str, Problem] = {}
        self._names: dict[tuple[str, str], list[str]] = {}
        for category in CATEGORIES:
            problems = msgspec.convert(files[category.lower()], dict[str, Problem])
            self._problems |= problems
            for name, problem in problems.items():
                self._names.setdefault((problem.split, category), []).append(name)
        self._phrasing = {split: msgspec.convert(files[split], Phrasing) for split in SPLITS}
        self._orders = {split: Shuffle(SPLIT_SIZES[split], split) for split in SPLITS}
        self._breach_share = {split: self._share_of_breaches(split) for split in SPLITS}

    def item(self, slot: Slot) -> Item:
        # Twins are neighbours only before the shuffle, so one seed says nothing of the next.
        split, order = slot.split, self._orders[slot.split]
        number = order.forward(slot.position)
        key = f"it-triage/{split}/{number // 2}"
        dice = Dice(key)
        cast = {each: dice.sample(self._names[split, each], 2) for each in CATEGORIES}
        category = dice.choice(CATEGORIES)
        name = cast[category][0]
        problem = self._problems[name]
        pair, differing = draw_pair(
            dice, category, breach=problem.breach, breach_share=self._breach_share[split]
        )
        facts = pair[number % 2]
        writer = TicketWriter(key, problem, self._phrasing[split])
        title, body, sender = writer.write(facts, twin=pair[1 - number % 2])
        past = self._past_tickets(cast, dice)
        resolution, keywords = split_keywords(" ".join(problem.fix.values()))
        low, high = EXPECTED_HOURS[facts.priority()]
        return Item(
            id=self.id_of(slot),
            title=title,
            body=body,
            context=sender | {"similar_tickets": [ticket for _, ticket in past]},
            labels={
                PRIORITY: facts.priority(),
                CATEGORY: category,
                TEAM: facts.team(category, problem.team),
            },
            answer={
                "problem": name,
                "facts": [fact for fact, holds in msgspec.structs.asdict(facts).items() if holds],
                "pair": self.id_of(Slot(split, slot.tier, order.backward(number ^ 1))),
                "pair_differs_in": differing,
                "resolution": resolution,
                "keywords": keywords,
                "steps": list(problem.fix),
                "also": list(problem.also),
                "similar_ticket_ids": [ticket["ticket_id"] for of, ticket in past if of == name],
                "hours": (low + high) // 2,
                "hours_range": [low, high],
            },
        )

    def _past_tickets(self, cast: dict[str, list[str]], dice: Dice) -> list[tuple[str, Json]]:
        """Drawn without regard to the ticket's category, so the list alone gives nothing away."""
        twice = dice.sample(CATEGORIES, CATEGORIES_SHOWN_TWICE)
        chosen = []
        for category, names in cast.items():
            wording = dice.below(2)
            chosen.append((names[0], wording))
            if category in twice:
                chosen.append((dice.choice(names), 1 - wording))
        numbers = dice.positions(90_000, len(chosen))
        tickets = []
        for (name, wording), number in zip(dice.shuffled(chosen), numbers, strict=True):
            title, cause = self._problems[name].past[wording]
            ticket = {
                "ticket_id": f"TKT-{10_000 + number}",
                "title": title,
                "resolution_summary": cause,
                "resolved_in_hours": 2 + dice.below(46),
            }
            tickets.append((name, ticket))
        return tickets

    def _share_of_breaches(self, split: str) -> float:
        names = self._names[split, "SECURITY"]
        return sum(self._problems[name].breach for name in names) / len(names) / len(CATEGORIES)
