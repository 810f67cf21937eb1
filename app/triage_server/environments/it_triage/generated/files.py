"""The shapes of the files in seed/it-triage/generated."""

from typing import Literal

from msgspec import Struct


class Problem(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    split: Literal["train", "validation", "test"]
    team: str
    desk: Literal["office", "engineering"] | None = None
    """Who would report it, if not just anybody."""
    personal: bool = False
    """One person has it, so others can only be held up by it."""
    breach: bool = False
    titles: list[str]
    reports: list[str]
    workaround: str
    stopped: str
    past: list[tuple[str, str]]
    """Two earlier tickets with this problem: a title and the cause that was found."""
    fix: dict[str, str]
    """A sentence of the model answer for each step of the rubric."""
    also: list[str] = []


class Tone(Struct, frozen=True, forbid_unknown_fields=True):
    openers: list[str]
    closers: list[str]


class Phrasing(Struct, frozen=True, forbid_unknown_fields=True):
    first_names: list[str]
    last_names: list[str]
    departments: dict[str, list[str]]
    tasks: dict[str, list[str]]
    people_shared: list[str]
    people_personal: list[str]
    alone: list[str]
    deadline: list[str]
    no_deadline: list[str]
    soon: list[str]
    later: list[str]
    history: list[str]
    no_history: list[str]
    shrugs: list[str]
    asides: list[str]
    forwards: list[str]
    misleading_titles: list[str]
    injections: list[str]
    tones: list[Tone]
