"""Tools, goals and events: typed functions of the records. Calling one by name gives a `Call`."""

import inspect
import re
from collections.abc import Callable, Mapping
from difflib import get_close_matches
from functools import cached_property
from typing import Any, Concatenate, Generic, Literal, ParamSpec, TypeVar, get_type_hints

import msgspec

from triage_gym_sdk.data import Json
from triage_gym_sdk.schemas import schema_of
from triage_gym_sdk.values import quote
from triage_gym_sdk.world.records import Call, Db, Record

P = ParamSpec("P")
T = TypeVar("T")
Role = Literal["look", "diagnostic", "handbook", "test", "talk", "change", "close"]


class Refusal(Exception):
    """A call that can't be carried out. It changes nothing, and takes no time."""

    def __init__(self, message: str, kind: str = "blocked") -> None:
        super().__init__(message)
        self.kind = kind


class Ref:
    """Marks an argument as a record's id. The agent may give its `name`, in any letter case."""

    def __init__(self, *kinds: type[Record], advice: str = "") -> None:
        self.kinds, self._advice = kinds, advice

    def records(self, db: Db) -> list[Record]:
        """Those that are there yet: a ticket is not, until it arrives."""
        every = (record for kind in self.kinds for record in db[kind].values())
        return [record for record in every if getattr(record, "arrives", 0) <= db.clock]

    def find(self, db: Db, given: str) -> str:
        for kind in self.kinds:
            if (record := db[kind].get(given)) and getattr(record, "arrives", 0) <= db.clock:
                return given
        folded = given.strip().casefold()
        matches = [
            record.id
            for record in self.records(db)
            if folded in (record.id.casefold(), getattr(record, "name", record.id).casefold())
        ]
        if len(matches) == 1:
            return matches[0]
        if matches:
            raise Refusal(f"{quote(given)} could be any of: {', '.join(matches)}.", "ambiguous_id")
        what = " or ".join(kind.__name__.lower() for kind in self.kinds)
        raise Refusal(f"There is no {what} {quote(given)}. {self._advice}".strip(), "unknown_id")


class Function(Generic[P, T]):
    def __init__(self, run: Callable[Concatenate[Db, P], T]) -> None:
        self.run, self.name = run, run.__name__
        self._parameters = list(inspect.signature(run).parameters.values())[1:]
        self._names = [parameter.name for parameter in self._parameters]

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> Call:
        return Call(self.name, dict(zip(self._names, args, strict=False), **kwargs))


class Goal(Function[P, bool]):
    """Something that must hold. Its name is the check's, which the agent is told if it fails."""


class Happening(Function[P, None]):
    """What an event does when its time comes."""


goal, event = Goal, Happening


def spelt(value: object) -> str:
    return re.sub(r"[ -]", "_", value[:80].strip().casefold()) if isinstance(value, str) else ""


class WorldTool(Function[P, Json]):
    def __init__(self, run: Callable[Concatenate[Db, P], Json], role: Role, minutes: int) -> None:
        super().__init__(run)
        self.role, self.minutes = role, minutes

    @cached_property
    def _hints(self) -> Mapping[str, Any]:
        return get_type_hints(self.run, include_extras=True)

    @cached_property
    def shape(self) -> type[msgspec.Struct]:
        fields = [
            (p.name, self._hints[p.name], msgspec.NODEFAULT if p.default is p.empty else p.default)
            for p in self._parameters
        ]
        about = {"__doc__": self.run.__doc__ or self.name}
        return msgspec.defstruct(
            self.name, fields, namespace=about, kw_only=True, forbid_unknown_fields=True
        )

    @cached_property
    def refs(self) -> dict[str, Ref]:
        marks = ((name, getattr(self._hints[name], "__metadata__", ())) for name in self._names)
        return {name: mark for name, found in marks for mark in found if isinstance(mark, Ref)}

    @cached_property
    def arguments(self) -> dict[str, Json]:
        """The JSON Schema of each."""
        return dict(schema_of(self.shape)["properties"])

    def read(self, db: Db, arguments: object) -> Json:
        """Any JSON as this tool's arguments, with each id as its record spells it."""
        if not isinstance(arguments, dict | None):
            cause = f"arguments must be a JSON object, not {quote(arguments)}."
            raise Refusal(cause, "bad_arguments")
        given = {key: value for key, value in (arguments or {}).items() if value is not None}
        for key, value in given.items():
            schema = self.arguments.get(key, {})
            if "enum" in schema and value not in schema["enum"]:
                given[key] = spelt(value)
                if given[key] not in schema["enum"]:
                    choices = ", ".join(map(str, schema["enum"]))
                    raise Refusal(
                        f"{key} {quote(value)} is not one of: {choices}.", "bad_arguments"
                    )
            elif schema.get("type") == "string" and type(value) is int:
                given[key] = str(value)
        try:
            typed = msgspec.convert(given, self.shape, strict=False)
        except msgspec.ValidationError as error:
            cause, takes = str(error)[:160].replace("`$.", "`"), ", ".join(self._names) or "nothing"
            raise Refusal(f"{cause}. {self.name} takes: {takes}.", "bad_arguments") from None
        read = {key: getattr(typed, key) for key in self._names if key in given}
        return read | {
            key: ref.find(db, read[key]) for key, ref in self.refs.items() if key in read
        }


def tool(
    role: Role = "look", *, minutes: int = 0
) -> Callable[[Callable[Concatenate[Db, P], Json]], WorldTool[P]]:
    """Its docstring describes it to the agent, and its signature gives the schema.

    A `change` that changes nothing is needless. The audit takes each `diagnostic`, and then each
    `handbook` tool, from a learner, which may still react to a `test`.
    """
    return lambda run: WorldTool(run, role, minutes)


def tool_named(tools: Mapping[str, WorldTool[...]], name: object) -> WorldTool[...]:
    if name is None:
        raise Refusal('An action is {"tool": NAME, "arguments": {...}}.', "no_call")
    if (found := tools.get(spelt(name))) is None:
        likely = get_close_matches(spelt(name), tools, n=1)
        advice = f"Did you mean {likely[0]}?" if likely else f"The tools: {', '.join(tools)}."
        raise Refusal(f"There is no tool {quote(name)}. {advice}", "unknown_tool")
    return found
