"""A learner that is kept from the diagnostics or the handbook, and trains against the reward.

It is given the rest of each reference play for nothing. It learns which changes to try in turn,
with a test after each, or whom to ask. It names a person or thing by the way there from the
ticket, such as the requester's manager, so what it learns carries over to other seeds.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from statistics import fmean

import msgspec

from triage_gym_sdk.world.audit.plays import handing_over, scores
from triage_gym_sdk.world.cases import Case, Step
from triage_gym_sdk.world.game import Game
from triage_gym_sdk.world.records import Call, Record
from triage_gym_sdk.world.tickets import RESOLVED, Ticket

Guess = tuple[str, tuple[tuple[str, str | None, object], ...]]
"""A tool, and for each argument its way from the ticket, or else its value."""
Program = tuple[Guess, ...]

_GIVE_UP: Guess = ("", ())
_HOPS = 4
_CANDIDATES = 8
_LONGEST_PROGRAM = 6
_FEWEST_TO_LEARN_FROM = 8
_PARTICULAR = re.compile(r"[\w.@/-]*\d[\w.@/-]*")


class Lesson:
    """One ticket, as the learner meets it."""

    def __init__(self, game: Game, hidden: str) -> None:
        self.game, self._hidden = game, hidden
        (self.case,) = game.db[Case].values()
        self._played: dict[Program, dict[str, float]] = {}
        roles = [(game.world.tools[step.call.name].role, step) for step in self.case.play]
        self._uses_them = any(role == hidden for role, _ in roles)
        self._test = [step for role, step in roles if role == "test"][:1]
        changes = [at for at, step in enumerate(self.case.play) if step.kind == "change"]
        end = changes[-1] + 1 if changes else len(self.case.play) - 1
        self._asks = [step for step in self.case.play[:end] if step.kind == "ask"]
        self._changes = [self.case.play[at] for at in changes]
        self._closing = [
            step
            for at, step in enumerate(self.case.play)
            if step.kind == "tell" or (at >= end and step.kind != "look")
        ]

    @property
    def is_needed(self) -> bool:
        """Whether the case needs what is hidden: it has a fault to find, or a rule that bites."""
        if self._hidden == "handbook":
            return self._uses_them and bool(self._asks or not self._changes)
        is_found = any(
            way is None and "enum" not in self.game.world.tools[name].arguments[key]
            for name, arguments in self.answer
            for key, way, _ in arguments
        )
        return self._uses_them and (is_found or bool(self._test))

    @cached_property
    def _ways(self) -> dict[str, str]:
        """Each id that can be reached from the ticket or a table of one record, nearest first."""
        tables = self.game.db.tables
        by_id = {id_: r for t in tables.values() for id_, r in t.items() if type(r) is not Case}
        alone = [r for t in tables.values() if len(t) == 1 for r in t.values()]
        reached = {
            type(r).__name__: r for r in alone if type(r) is Ticket or r.counts_as == "change"
        }
        ways: dict[str, str] = {}
        for _ in range(_HOPS):
            found = {
                f"{way}.{field}": value
                for way, record in reached.items()
                for field, value in _texts(record)
                if (value in by_id and field != "id") or way == Ticket.__name__
            }
            ways |= found
            reached = {w: by_id[v] for w, v in found.items() if v in by_id and v != self.case.id}
        return ways

    @cached_property
    def answer(self) -> Program:
        nearest = {value: way for way, value in reversed(self._ways.items())}
        return tuple(
            (
                step.call.name,
                tuple(
                    (key, nearest[v], None) if v in nearest else (key, None, v)
                    for key, v in step.call.arguments.items()
                ),
            )
            for step in (self._asks if self._hidden == "handbook" else self._changes)
        )

    @cached_property
    def context(self) -> tuple[str, str]:
        return self.case.topic, self._tested(self.game)

    @cached_property
    def _passing(self) -> str:
        return self._tested(self._after(self.game, [*self._asks, *self._changes]))

    def _tested(self, game: Game) -> str:
        """What the test says, less all that belongs to this seed."""
        if not self._test:
            return ""
        said = str(game.branch().take(self._test[0].call.action).result)
        return " ".join(
            w
            for w in _PARTICULAR.sub("", said).split()
            if w.strip("',.:") not in self._ways.values()
        )

    def _after(self, game: Game, steps: Sequence[Step]) -> Game:
        return game.played({self.case.id: steps})

    def _steps(self, program: Program, kind: str) -> Iterator[Step]:
        for name, arguments in program:
            values = {key: self._ways.get(way) if way else value for key, way, value in arguments}
            yield Step(kind, Call(name, values))  # type: ignore[arg-type]

    def score(self, program: Program, profile: str) -> float:
        if program not in self._played:
            self._played[program] = scores(self._play(program))
        return self._played[program][profile]

    def _play(self, program: Program) -> Game:
        given_up = handing_over(self.game, self.case.id)
        is_work = self.case.endings[0].how == RESOLVED
        if _GIVE_UP in program:
            return self._after(self.game, given_up)
        if self._hidden == "handbook":
            rest = [*self._changes, *self._closing] if is_work else given_up
            return self._after(self.game, [*self._steps(program, "ask"), *rest])
        game = self._after(self.game, self._asks)
        for step in self._steps(program, "change"):
            game = self._after(game, [step])
            if is_work and self._test and self._tested(game) == self._passing:
                return self._after(game, self._closing)
        return self._after(game, self._closing if is_work and not self._test else given_up)


def _texts(record: Record) -> Iterator[tuple[str, str]]:
    for name, value in msgspec.structs.asdict(record).items():
        members = value.items() if isinstance(value, dict) else [("", value)]
        yield from ((f"{name}{key}", each) for key, each in members if isinstance(each, str))


def learnt_and_blind(
    training: Sequence[Lesson], test: Sequence[Lesson], profile: str
) -> tuple[float, float]:
    """The learner's mean score, and that of always giving the best one answer for the topic."""
    anywhere = _climb(training, (), profile)
    by_topic = _grouped(training, lambda lesson: lesson.case.topic)
    blind = {topic: _best_answer(lessons, profile) for topic, lessons in by_topic.items()}
    learnt: dict[object, Program] = {}
    for key, lessons in (by_topic | _grouped(training, lambda lesson: lesson.context)).items():
        starts = anywhere, _best_answer(lessons, profile), blind[lessons[0].case.topic]
        if len(lessons) >= _FEWEST_TO_LEARN_FROM:
            learnt[key] = _climb(lessons, _best(lessons, starts, profile), profile)
        elif key in blind:
            learnt[key] = _best(lessons, starts, profile)

    def program(lesson: Lesson) -> Program:
        return learnt.get(lesson.context, learnt.get(lesson.case.topic, anywhere))

    return (
        fmean(lesson.score(program(lesson), profile) for lesson in test),
        fmean(lesson.score(blind.get(lesson.case.topic, (_GIVE_UP,)), profile) for lesson in test),
    )


def _grouped(
    lessons: Sequence[Lesson], key: Callable[[Lesson], object]
) -> dict[object, list[Lesson]]:
    groups = defaultdict(list)
    for lesson in lessons:
        groups[key(lesson)].append(lesson)
    return groups


def _best(lessons: Sequence[Lesson], programs: Sequence[Program], profile: str) -> Program:
    return max(programs, key=lambda each: sum(lesson.score(each, profile) for lesson in lessons))


def _best_answer(lessons: Sequence[Lesson], profile: str) -> Program:
    answers = Counter(lesson.answer for lesson in lessons).most_common(_CANDIDATES // 2)
    return _best(lessons, [(_GIVE_UP,), (), *(answer for answer, _ in answers)], profile)


def _climb(lessons: Sequence[Lesson], program: Program, profile: str) -> Program:
    """Adds the guess that pays most, for as long as one pays. It also tries them all at once."""
    counted = Counter(guess for lesson in lessons for guess in lesson.answer)
    guesses = [guess for guess, times in counted.most_common(_CANDIDATES) if times > 1]
    start = program
    program = _best(lessons, [() if _GIVE_UP in start else start, tuple(guesses)], profile)
    while len(program) < _LONGEST_PROGRAM:
        longer = [(*program, guess) for guess in guesses if guess not in program]
        if (best := _best(lessons, [program, *longer], profile)) == program:
            break
        program = best
    return _best(lessons, [start, program], profile)
