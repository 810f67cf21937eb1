"""What an author gives the kit: a `World`. And a scenario, which is one seed's records."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from functools import cached_property
from types import ModuleType
from typing import Any, ClassVar

import msgspec
from msgspec import Struct

from triage_gym_sdk.data import Json
from triage_gym_sdk.dice import ManyDice
from triage_gym_sdk.errors import TriageError
from triage_gym_sdk.judging import Question, Verdicts
from triage_gym_sdk.rules import Task
from triage_gym_sdk.world import tickets
from triage_gym_sdk.world.cases import Case
from triage_gym_sdk.world.entries import Closing, Deed
from triage_gym_sdk.world.functions import Function, Goal, Happening, WorldTool
from triage_gym_sdk.world.records import Call, Db, Edit, Event, Record, Tables

LEVELS = range(1, 11)


class Outdated(TriageError):
    status = 409


class Draw(Struct, frozen=True):
    """Which scenario to make. The same draw must always give the same one."""

    task: str
    level: int
    split: str
    number: int
    kinds: tuple[str, ...] = ()
    """The kinds of case or twists that a reset named."""
    twisted: bool | None = None
    """The audit sets it to get a twist and its twin. It leaves the dice as they are."""

    def dice(self, *key: str | int) -> ManyDice:
        return ManyDice(self.task, self.level, self.split, self.number, *self.kinds, *key)


def job(name: str, difficulty: str, most_calls: int, description: str) -> Task:
    fields = ("tool", "arguments")
    return Task(
        name=name,
        description=description,
        difficulty=difficulty,
        max_steps=most_calls,
        fields=fields,
    )


class World(ABC):
    name: ClassVar[str]
    description: ClassVar[str]
    briefing: ClassVar[str]
    """The system prompt."""
    tasks: ClassVar[tuple[Task, ...]]
    parts: ClassVar[Sequence[object]]
    """Its records, rules, tools, goals and events, or modules that hold them."""
    version: ClassVar[int] = 1
    """Raise it when a record's fields, a scenario or a reward changes."""
    how_to_speak: ClassVar[str] = ""
    """What an agent is told under `judged`. A world that has it offers that profile."""
    longest_day: ClassVar[int] = 15 * 60

    @abstractmethod
    def generate(self, db: Db, draw: Draw, files: Any) -> None:
        """Put the records, rules and cases into `db`. `files` is what `read` gave."""

    @abstractmethod
    def hand_over(self, ticket: Json) -> Call:
        """How an agent in doubt would escalate a ticket, given its outline."""

    def first_try(self, ticket: Json) -> Sequence[Call]:
        """What `--agent keyword` does with a ticket, given its outline."""
        return [self.hand_over(ticket)]

    def read(self, files: Mapping[str, Json]) -> Any:
        """Checks the TOML files of its seed folder, which come by their stems."""
        return files

    def draft(self, files: Any) -> str:
        """A file in which a team describes its own version of this world, if it can."""
        return ""

    def described(self, files: Any, text: str) -> Any:
        """`files`, as that file changes them. A mistake in it raises `Invalid`."""
        return files

    def size(self, task: str, level: int) -> int:
        """How many tickets an episode has."""
        return 1

    def kinds(self, task: str, split: str, files: Any) -> Sequence[str]:
        """The kinds of case that a reset may name. The audit plays each."""
        return ()

    def twists(self, task: str, split: str, files: Any) -> Sequence[str]:
        """A reset may name these too, and gets the twist or its twin."""
        return ()

    def is_harmless(self, db: Db, edit: Edit, subjects: frozenset[str]) -> bool:
        """Whether an uncalled-for edit is only needless. `subjects` are the open tickets'."""
        return False

    def questions(self, db: Db, message: str) -> Sequence[Question]:
        """What a judge must say of an agent's own words, for `understood` to read them."""
        return ()

    def understood(self, db: Db, message: str, verdicts: Verdicts) -> Sequence[Call]:
        """The calls of a `talk` tool that those words amount to."""
        return ()

    def answer_to(self, message: str, results: Sequence[Json]) -> Json:
        """One result for the message, from those of its calls."""
        return {"results": results}

    def setting(self, db: Db) -> str:
        """Where and when the episode plays, for the first prompt."""
        return self.name

    @cached_property
    def _parts(self) -> list[Any]:
        found: list[Any] = [tickets.Ticket, tickets.arrive, Case, Event, Deed, Closing]
        for part in self.parts:
            found += vars(part).values() if isinstance(part, ModuleType) else [part]
        return found

    @cached_property
    def records(self) -> dict[str, type[Record]]:
        return {p.__name__: p for p in self._parts if isinstance(p, type) and issubclass(p, Record)}

    @cached_property
    def tools(self) -> dict[str, WorldTool[...]]:
        return {part.name: part for part in self._parts if isinstance(part, WorldTool)}

    @cached_property
    def _functions(self) -> dict[str, Function[..., Any]]:
        return {part.name: part for part in self._parts if isinstance(part, Goal | Happening)}

    def run(self, db: Db, call: Call) -> Any:
        """A goal or an event."""
        return self._functions[call.name].run(db, **call.arguments)

    def stored(self, db: Db) -> str:
        tables = {name: list(table.values()) for name, table in db.tables.items()}
        return msgspec.json.encode({"version": self.version} | tables).decode()

    @cached_property
    def _decoder(self) -> msgspec.json.Decoder[Any]:
        tables: list[Any] = [(name, list[kind], []) for name, kind in self.records.items()]  # type: ignore[valid-type]
        shape = msgspec.defstruct(
            "Scenario", [("version", int), *tables], forbid_unknown_fields=True
        )
        return msgspec.json.Decoder(shape)

    def opened(self, scenario: str) -> Tables:
        """A field or a table that is not known any more is refused, never dropped."""
        try:
            tables = msgspec.structs.asdict(self._decoder.decode(scenario))
        except msgspec.DecodeError as error:
            cause = f"The stored scenario does not fit the records of {self.name}: {error}."
            raise Outdated(f"{cause} Start a new episode.") from None
        if (version := tables.pop("version")) != self.version:
            raise Outdated(f"The scenario is of version {version} of {self.name}. Start a new one.")
        return {name: {each.id: each for each in rows} for name, rows in tables.items() if rows}
