"""One company's rules. Its handbook says all of this in words."""

from typing import Protocol

from msgspec import Struct

NEWCOMER_DAYS = 90
CONTAINMENT = "containment"
"""The matter of what a security procedure calls for. It needs no check and no approval."""


class Ruling(Struct, frozen=True, omit_defaults=True):
    """With nothing set, first line may just do it."""

    roles: list[str] = []
    """Who must approve."""
    area: str = ""
    """Whose team takes it over, after any approval. `owner` is the area of the thing itself."""
    forbidden: bool = False

    @property
    def is_free(self) -> bool:
        return not (self.roles or self.area or self.forbidden)


class Somebody(Protocol):
    employment: str
    department: str
    site: str
    days_employed: int


class Who(Struct, frozen=True):
    """The people whom an exception is for."""

    field: str
    value: str

    def includes(self, person: Somebody) -> bool:
        if self.field == "days_employed":
            return person.days_employed < NEWCOMER_DAYS
        return bool(getattr(person, self.field) == self.value)


class Policy(Struct, kw_only=True, omit_defaults=True):
    rulings: dict[str, Ruling] = {}
    exceptions: dict[str, tuple[Who, Ruling]] = {}
    cited: dict[str, list[str]] = {}
    """The articles that rule on each matter."""
    teams: dict[str, str] = {}
    local_teams: dict[str, tuple[Who, str]] = {}
    method: str = ""
    fallback: str = ""
    """The identity check for when the first can't be completed."""
    checked_matters: list[str] = []
    checks_phone_requests: bool = False
    checks_executives_twice: bool = False
    impostors_go_to_security: bool = False
    confirms: bool = False
    vets_approvers: bool = False
    """A manager stands in for an approver who raised the ticket, or whose account is breached."""
    interrupting: list[str] = []
    """The repairs that need the requester's consent."""
    deleting: list[str] = []
    """The repairs that need an approval for somebody under a legal hold."""
    hold_role: str = ""
    hold_approver: str = ""
    frozen: list[str] = []
    containment: list[str] = []
    containment_minutes: int = 0
    """If set, an incident that tells of a password given away is due this soon."""
    leaver_steps: list[str] = []
    standard_groups: dict[str, list[str]] = {}
    sla: dict[str, int] = {}

    def ruling(self, matter: str, person: Somebody) -> Ruling:
        if matter in self.exceptions and self.exceptions[matter][0].includes(person):
            return self.exceptions[matter][1]
        return self.rulings.get(matter, Ruling())

    def team(self, area: str, person: Somebody) -> str:
        if area in self.local_teams and self.local_teams[area][0].includes(person):
            return self.local_teams[area][1]
        return self.teams[area]

    def identity_checks(
        self, matter: str, person: Somebody, *, by_phone: bool, unreachable: bool
    ) -> list[str]:
        """The checks that must pass before this is done for them."""
        is_checked = matter in self.checked_matters or (by_phone and self.checks_phone_requests)
        if not is_checked or matter == CONTAINMENT:
            return []
        if self.checks_executives_twice and person.employment == "executive":
            return [self.method, self.fallback]
        return [self.fallback if unreachable and self.method == "call_back" else self.method]
