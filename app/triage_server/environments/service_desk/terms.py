"""What a procedure asks for."""

from typing import Literal

from msgspec import Struct

METHODS: tuple[Literal["call_back", "video_call", "manager_confirmation"], ...] = (
    "call_back",
    "video_call",
    "manager_confirmation",
)
CHANNELS = ("portal", "email", "phone", "chat")
_RELATIONS = {
    "manager": "the person's line manager",
    "head": "the head of the person's department",
    "owner": "the owner of what is asked for",
}


def in_words(role: str) -> str:
    return _RELATIONS.get(role, f"the {role}")


class Terms(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    approvers: tuple[str, ...] = ()
    checks: tuple[str, ...] = ()
    consent: bool = False
    banned: bool = False
    banned_by: tuple[str, ...] = ()
    """Channels by which it may not be asked for."""
    team: str = ""
    """Who does it, if first line may not."""

    @property
    def stops(self) -> bool:
        return self.banned or bool(self.team)

    def __str__(self) -> str:
        if self.banned:
            return "It is not allowed: reject the ticket."
        first = [f"check identity by {method}" for method in self.checks]
        first += [f"get the approval of {in_words(role)}" for role in self.approvers]
        first += ["ask the requester whether you may interrupt"] * self.consent
        said = f"First {', and '.join(first)}." if first else "It needs no approval and no check."
        if self.team:
            said = f"First line does not do this: hand the ticket to {self.team}."
        channels = " or ".join(self.banned_by)
        never = f"Never do it by {channels}: reject a ticket that came that way. Otherwise: "
        return never * bool(channels) + said
