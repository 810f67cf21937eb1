"""Work on one ticket is a generator: it yields a call, and is sent the call's result."""

from collections.abc import Generator
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeAlias, TypeVar

from triage_gym_sdk import Json

T = TypeVar("T")


class Pause(NamedTuple):
    """Yielded in place of a call: until a time of day, or else until an approver answers."""

    until: str | None = None


Work: TypeAlias = Generator[Json | Pause, Any, T]


class Closing(Exception):
    """The ticket's last call is known, and nothing else is to be done."""

    def __init__(self, tool: str, **grounds: str) -> None:
        self.tool, self.grounds = tool, grounds


class TooLate(Exception):
    """The requester has gone, so the ticket stays open."""


@dataclass
class Memory:
    """What has been learnt in this episode."""

    article_ids: dict[str, list[Json]] = field(default_factory=dict)
    articles: dict[str, Json] = field(default_factory=dict)
    people: dict[str, Json] = field(default_factory=dict)
    officers: dict[str, str] = field(default_factory=dict)
    approvals: dict[tuple[str, str], str] = field(default_factory=dict)
    shared_causes: dict[str, str] = field(default_factory=dict)
    """By what was being tried."""
    delegates: dict[str, str] = field(default_factory=dict)
    failed: dict[str, str] = field(default_factory=dict)
    """The area of each shared thing that only its own team can mend."""
    has_a_queue: bool = False
    tickets: dict[str, Json] = field(default_factory=dict)
    logs: dict[str, str] = field(default_factory=dict)
    reports: list[str] = field(default_factory=list)
    """The tickets of suspicious messages that were there when the day began."""

    def ticket(self, id_: str) -> Work[Json]:
        if id_ not in self.tickets:
            self.tickets[id_] = yield from use("get_ticket", ticket_id=id_)
        return self.tickets[id_]


def use(tool: str, **arguments: object) -> Work[Json]:
    """Make a call, and again later if the person is away."""
    while True:
        result: Json = yield {"tool": tool, "arguments": arguments}
        if "left for the day" in (result.get("error") or result.get("away", "")):
            raise TooLate
        if "back_at" not in result:
            return result
        yield Pause(result["back_at"])
