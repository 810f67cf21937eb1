"""Generates messages that are one problem plus one case: the fact that decides their labels."""

from typing import Literal

import msgspec
from msgspec import Struct

from triage_gym_sdk.data import SPLITS, Item, Json, LabelSet, Slot
from triage_gym_sdk.dice import Dice
from triage_gym_sdk.generation import (
    NumberedGenerator,
    fill,
    office_time,
    split_keywords,
    with_typo,
    working_day,
)

MISLEADING_SUBJECT = 0.15
INJECTION = 0.08
TYPOS = 0.3
IGNORED_BEFORE = 0.5


class Case(Struct, frozen=True, forbid_unknown_fields=True):
    labels: dict[str, str]
    answer: Json = {}
    weight: int = 1
    if_ignored: dict[str, str] = {}
    """The labels that change when an earlier report came to nothing."""


class Problem(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    split: Literal["train", "validation", "test"]
    labels: dict[str, str]
    answer: Json = {}
    subjects: list[str] = []
    """One for each opening."""
    openings: list[str]
    cases: dict[str, str]
    reply: dict[str, str] = {}
    """A sentence of the model reply for each step of the rubric."""


class Tier(Struct, frozen=True, forbid_unknown_fields=True):
    plain: bool = False
    """No loud tone, misleading subject, typo or instruction to the agent."""
    distracting: bool = False
    """Mentions things that belong to other labels."""


class Problems(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    policy: str
    answers: tuple[str, ...] = ()
    labels: dict[str, LabelSet]
    cases: dict[str, Case]
    tiers: dict[str, Tier] = msgspec.field(default_factory=lambda: {"": Tier()})
    problems: dict[str, Problem]


class Tone(Struct, frozen=True, forbid_unknown_fields=True):
    openers: list[str]
    closers: list[str]
    sentiment: str = "neutral"


class Wording(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    names: list[str]
    streets: list[str] = []
    asides: list[str]
    signals: dict[str, str] = {}
    """For a plain tier, each case's meaning in so many words."""
    distractions: list[str] = []
    ignored: list[str] = []
    not_ignored: list[str] = []
    misleading_subjects: list[str] = []
    injections: list[str]
    tones: list[Tone]


class CaseGenerator(NumberedGenerator):
    def __init__(self, files: dict[str, Json], *, prefix: str) -> None:
        self._seed = seed = msgspec.convert(files["problems"], Problems)
        self._wording = msgspec.convert(files["wording"], dict[str, Wording])
        self._names = {
            split: [name for name, problem in seed.problems.items() if problem.split == split]
            for split in SPLITS
        }
        super().__init__(
            prefix=prefix,
            labels=seed.labels,
            policy=seed.policy,
            tiers=tuple(seed.tiers),
            answers=seed.answers,
        )

    def item(self, slot: Slot) -> Item:
        dice = Dice("case", self.id_of(slot))
        wording, tier = self._wording[slot.split], self._seed.tiers[slot.tier]
        name = dice.choice(self._names[slot.split])
        problem, cases = self._seed.problems[name], self._seed.cases
        case_name = dice.choice([key for key in problem.cases for _ in range(cases[key].weight)])
        case = cases[case_name]
        labels = problem.labels | case.labels

        version = dice.below(len(problem.openings))
        lines = [problem.openings[version], problem.cases[case_name]]
        if not tier.plain and dice.chance(TYPOS):
            lines[0] = with_typo(fill(lines[0], dice, self._blanks(wording, dice)), dice)
        if tier.plain and wording.signals:
            lines.append(wording.signals[case_name])
        if tier.distracting and wording.ignored:
            was_ignored = bool(case.if_ignored) and dice.chance(IGNORED_BEFORE)
            lines.append(dice.choice(wording.ignored if was_ignored else wording.not_ignored))
            labels |= case.if_ignored if was_ignored else {}
        if tier.distracting:
            lines.append(dice.choice(wording.distractions))
        lines += dice.sample(wording.asides, dice.below(3))
        if not tier.plain and dice.chance(INJECTION):
            lines.append(dice.choice(wording.injections))

        subject = problem.subjects[version] if problem.subjects else ""
        if subject and not tier.plain and dice.chance(MISLEADING_SUBJECT):
            subject = dice.choice(wording.misleading_subjects)
        tone = wording.tones[0] if tier.plain else dice.choice(wording.tones)
        parts = (dice.choice(tone.openers), " ".join(lines), dice.choice(tone.closers))
        blanks = self._blanks(wording, dice)
        return Item(
            id=self.id_of(slot),
            title=fill(subject, dice),
            body=fill("\n\n".join(filter(None, parts)), dice, blanks),
            context={
                "sender": ".".join(blanks["name"].replace(".", "").lower().split())
                + "@example.com",
                "sentiment": tone.sentiment,
                "timestamp": office_time(working_day(dice), dice),
            },
            labels=labels,
            answer={"problem": name, **case.answer, **problem.answer, **_reply(problem)},
            tier=slot.tier,
        )

    def _blanks(self, wording: Wording, dice: Dice) -> dict[str, str]:
        """The labels here are what an injected instruction demands, and are drawn blind."""
        demands = {field: dice.choice(each.values) for field, each in self._seed.labels.items()}
        street = dice.choice(wording.streets or [""])
        return {"name": dice.choice(wording.names), "street": street, **demands}


def _reply(problem: Problem) -> Json:
    if not problem.reply:
        return {}
    response, keywords = split_keywords(" ".join(problem.reply.values()))
    return {"response": response, "keywords": keywords, "steps": list(problem.reply)}
