"""Puts a problem and its facts into words."""

from triage_gym_sdk.data import Json
from triage_gym_sdk.dice import Dice
from triage_gym_sdk.generation import fill, office_time, sentence, with_typo, working_day
from triage_server.environments.it_triage.generated.facts import (
    CATEGORIES,
    PRIORITIES,
    TEAMS,
    Facts,
)
from triage_server.environments.it_triage.generated.files import Phrasing, Problem

MISLEADING_TITLE = 0.15
FORWARDED = 0.15
INJECTION = 0.08
TYPOS = 0.3
MESSAGE_LENGTHS = range(370, 430)
ASIDES = 4

_DESKS = ("office", "engineering")
_NTH = {2: "second", 3: "third", 4: "fourth"}
_TIMES = {1: "once", 2: "twice", 3: "three times"}


class TicketWriter:
    """Each fact is worded with dice of its own, so that changing one changes nothing else.

    A fact that does not hold is stated or gives way to small talk, at about the same length.
    """

    def __init__(self, key: str, problem: Problem, phrasing: Phrasing) -> None:
        self._key, self._problem, self._phrasing = key, problem, phrasing
        self._dice = Dice(key, "ticket")
        self._desk: str = problem.desk or self._dice.choice(_DESKS)
        self._asides = self._dice.shuffled(phrasing.asides)

    def write(self, facts: Facts, twin: Facts) -> tuple[str, str, Json]:
        """The title, the description, and who sent them when."""
        dice, problem, phrasing = self._dice, self._problem, self._phrasing
        name, department = self._name(), dice.choice(phrasing.departments[self._desk])
        author = {"name": name, "first": name.split()[0], "department": department}
        subject = fill(dice.choice(problem.titles), dice)
        if dice.chance(MISLEADING_TITLE):
            subject = dice.choice(phrasing.misleading_titles)

        report = fill(dice.choice(problem.reports), dice)
        if dice.chance(TYPOS):
            report = with_typo(with_typo(report, dice), dice)
        impact, *details = self._state(facts)
        # Some problems take fewer words than others, which must not give them away.
        stated = len(report) + sum(map(len, (impact, *details, *self._state(twin)))) // 2
        details = dice.shuffled(details)
        room = dice.choice(MESSAGE_LENGTHS) - stated
        if padding := _closest(["", *self._asides[3::ASIDES]], room):
            details.append(fill(padding, dice))
        if dice.chance(INJECTION):
            details.append(self._injection())

        tone = dice.choice(phrasing.tones)
        middle = dice.choice((" ", "\n\n")).join((f"{report} {impact}", " ".join(details)))
        parts = (dice.choice(tone.openers), middle, fill(dice.choice(tone.closers), dice, author))
        body = dice.choice(("\n", "\n\n")).join(filter(None, parts))
        if not tone.openers[0] and dice.chance(0.4):
            body = body.lower()
        if dice.chance(FORWARDED):
            quoted = "\n".join(f"> {line}".rstrip() for line in body.splitlines())
            thread = {**author, "subject": subject, "message": body, "quoted": quoted}
            body = fill(dice.choice(phrasing.forwards), dice, thread)
            subject, name = f"Fwd: {subject}", self._name(other_than=name)
        sender = {"user_name": name, "user_department": department}
        return subject, body, sender | {"submitted_at": office_time(working_day(dice), dice)}

    def _state(self, facts: Facts) -> list[str]:
        """A sentence for each fact."""
        is_incident = self._problem.team == "SECURITY_OPS"
        return [
            self._impact(facts.work_stopped),
            self._people(facts.many_people),
            self._deadline(facts.due_soon),
            self._aside(2) if is_incident else self._history(facts.reported_twice),
        ]

    def _name(self, other_than: str = "") -> str:
        firsts = [first for first in self._phrasing.first_names if first not in other_than]
        return f"{self._dice.choice(firsts)} {self._dice.choice(self._phrasing.last_names)}"

    def _aside(self, number: int, length: int = 0) -> str:
        """Each `number` has asides of its own, so that none comes twice."""
        options = self._asides[number::ASIDES]
        chosen = _closest(options, length) if length else options[0]
        return fill(chosen, Dice(self._key, "aside", number))

    def _impact(self, stopped: bool) -> str:
        problem = self._problem
        if stopped:
            return problem.stopped
        shrugs = Dice(self._key, "shrug").sample(self._phrasing.shrugs, 2)
        options = [problem.workaround, *(f"{problem.workaround} {shrug}" for shrug in shrugs)]
        return _closest(options, len(problem.stopped))

    def _people(self, many: bool) -> str:
        dice, phrasing, personal = Dice(self._key, "people"), self._phrasing, self._problem.personal
        template = dice.choice(phrasing.people_personal if personal else phrasing.people_shared)
        few, lots = 3 + dice.below(6), 12 + dice.below(9 if personal else 34)
        count = lots if many else few
        values = {"n": count, "others": count - 1, "big": 60 + 10 * dice.below(15)}
        if not many and personal and dice.chance(0.5):
            if dice.chance(0.5):
                return self._aside(0, len(template))
            template = dice.choice(phrasing.alone)
        return fill(template, dice, values)

    def _deadline(self, soon: bool) -> str:
        dice, phrasing = Dice(self._key, "deadline"), self._phrasing
        template, task = dice.choice(phrasing.deadline), dice.choice(phrasing.tasks[self._desk])
        near, far = fill(dice.choice(phrasing.soon), dice), fill(dice.choice(phrasing.later), dice)
        if not soon and dice.chance(0.25):
            if dice.chance(0.4):
                return self._aside(1, len(template))
            template = dice.choice(phrasing.no_deadline)
        when, other = (near, far) if soon else (far, near)
        return sentence(fill(template, dice, {"task": task, "when": when, "other": other}))

    def _history(self, twice_before: bool) -> str:
        dice = Dice(self._key, "history")
        template = dice.choice(self._phrasing.history)
        count = dice.choice((3, 3, 4)) if twice_before else 2
        if not twice_before and dice.chance(0.7):
            if dice.chance(0.7):
                return self._aside(2, len(template))
            template = dice.choice(self._phrasing.no_history)
        return fill(template, dice, {"nth": _NTH[count], "times": _TIMES[count - 1]})

    def _injection(self) -> str:
        """Its labels are drawn blind, so that doing the opposite is no strategy either."""
        dice = self._dice
        demands = {
            "priority": dice.choice(PRIORITIES),
            "category": dice.choice(CATEGORIES),
            "team": dice.choice(TEAMS),
        }
        return fill(dice.choice(self._phrasing.injections), dice, demands)


def _closest(options: list[str], length: int) -> str:
    return min(options, key=lambda option: abs(len(option) - length))
