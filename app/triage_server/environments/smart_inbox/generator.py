"""Builds the smart inbox's built-in emails from the text in its seed folder."""

import re

import msgspec
from msgspec import Struct

from triage_gym_sdk.data import BUILTIN, Dataset, Item, Json, LabelSet, Slot
from triage_gym_sdk.dice import Dice
from triage_server.environments.smart_inbox.graders import ACTION, CATEGORY, URGENCY

SIZE = 100_000
_EMAIL_ID = re.compile(r"M([0-9]{5})")
_BLANK = re.compile(r"\{(\w+)\}")


class _Case(Struct, forbid_unknown_fields=True):
    """Ways to state the one fact that decides what a problem calls for."""

    urgency: str
    action: str
    facts: list[str]


class _Problem(Struct, forbid_unknown_fields=True):
    category: str
    subjects: list[str]
    openings: list[str]
    cases: list[_Case]


class _Tone(Struct, forbid_unknown_fields=True):
    """Drawn apart from the case, so that loudness says nothing of urgency."""

    subjects: list[str]
    greetings: list[str]
    endings: list[str]


class _Problems(Struct, forbid_unknown_fields=True):
    policy: str
    labels: dict[str, LabelSet]
    problems: list[_Problem]


class _Wording(Struct, forbid_unknown_fields=True):
    tones: list[_Tone]
    spam_tone: _Tone
    blanks: dict[str, list[str]]


class InboxGenerator:
    def __init__(self, files: dict[str, Json]) -> None:
        seed = msgspec.convert(files["problems"], _Problems)
        self._problems = seed.problems
        self._wording = msgspec.convert(files["wording"], _Wording)
        self.dataset = Dataset(
            name=BUILTIN,
            origin="builtin",
            labels=seed.labels,
            sizes={"train": {"": SIZE}},
            policy=seed.policy,
        )

    def item(self, slot: Slot) -> Item:
        dice = Dice("smart-inbox", slot.position)
        problem = dice.choice(self._problems)
        case = dice.choice(problem.cases)
        wording = self._wording
        tone = wording.spam_tone if problem.category == "spam" else dice.choice(wording.tones)
        blanks = {name: dice.choice(options) for name, options in sorted(wording.blanks.items())}
        blanks["number"] = str(10_000 + dice.below(90_000))

        def fill(options: list[str]) -> str:
            return _BLANK.sub(lambda blank: blanks[blank[1]], dice.choice(options))

        blanks["subject"] = fill(problem.subjects)
        message = f"{fill(problem.openings)} {fill(case.facts)}"
        return Item(
            id=f"M{slot.position:05}",
            title=fill(tone.subjects),
            body="\n\n".join(filter(None, (fill(tone.greetings), message, fill(tone.endings)))),
            labels={CATEGORY: problem.category, URGENCY: case.urgency, ACTION: case.action},
        )

    def locate(self, item_id: str) -> Slot | None:
        match = _EMAIL_ID.fullmatch(item_id)
        return Slot("train", "", int(match[1])) if match else None
