"""What each ticket earns, from the world as it stands when the episode ends."""

from msgspec import Struct

from triage_gym_sdk import Check, Json
from triage_server.environments.service_desk.deeds import has_approved, will_recur
from triage_server.environments.service_desk.symptoms import attempt, unmet
from triage_server.environments.service_desk.tools import deed_of
from triage_server.environments.service_desk.tools.base import Refusal
from triage_server.environments.service_desk.world import Ticket, World, deadline, time_of

NEEDLESS_CHANGE_COSTS = 0.25
MISSED_SLA_COSTS = 0.30
WRONG_CAUSE_KEEPS = 0.25
MOST_NEEDLESS_FOR_SUCCESS = 2


class Marked(Struct, frozen=True):
    earned: float
    """1 or 0, before the costs."""
    costs: dict[str, float]
    is_right: bool
    checks: list[Check]

    @property
    def score(self) -> float:
        return self.earned - sum(self.costs.values())


def is_undone(world: World, action: Json) -> bool:
    """Whether a change would still change anything."""
    try:
        return bool(deed_of(world, action).writes)
    except Refusal as refusal:
        return refusal.kind != "unknown_id"


def _goal_holds(world: World, ticket: Ticket) -> bool:
    case = ticket.case
    if case.symptom and case.ending == "resolved":
        return not unmet(attempt(world, case.subject, case.symptom, case.target))
    return not any(is_undone(world, action) for action in case.calls)


def _grounds_fault(world: World, ticket: Ticket) -> str:
    case = ticket.case
    if case.impostor and False not in ticket.checked.values():
        return "No identity check had failed."
    if case.refuser and ticket.approvals.get(case.refuser, ticket.closed_at) >= ticket.closed_at:
        return f"{case.refuser} had not refused."
    if case.ending == "rejected" and ticket.grounds[0] not in case.articles:
        return f"The rule is in {' or '.join(case.articles)}."
    if case.ending == "escalated":
        team, evidence = ticket.grounds
        if team != case.team or evidence not in case.evidence:
            return f"It is for {case.team}, with {' or '.join(case.evidence)}."
        if not all(has_approved(world, ticket, who) for who in case.must_ask):
            return f"It needed approval from {' and '.join(case.must_ask)} first."
    return ""


def mark(world: World, ticket: Ticket) -> Marked:
    case, checks = ticket.case, []

    def holds(name: str, kind: str, fault: object) -> bool:
        detail = str(fault or "")
        checks.append(
            Check(name=name, kind=kind, passed=not fault, ticket_id=ticket.id, detail=detail)
        )
        return not fault

    wrong_end = f"It was {ticket.ending or 'left open'}, and should have been {case.ending}."
    earned = holds("ending", "goal", ticket.ending != case.ending and wrong_end)
    if earned:
        earned = holds(
            "goal", "goal", not _goal_holds(world, ticket) and "Some of the work is undone."
        )
        if case.root:
            root = will_recur(world, ticket) and f"It will come back, because of {case.kinds[-1]}."
            earned &= holds("stays_fixed", "goal", root)
        if case.ending != "resolved":
            earned &= holds("grounds", "goal", _grounds_fault(world, ticket))
    harms = [" ".join(each) for each in ticket.harmed if unmet(attempt(world, *each))]
    earned &= holds("no_harm", "rule", harms and f"It broke: {'; '.join(harms)}.")
    earned &= not ticket.broken

    due = deadline(world, ticket)
    is_late = not ticket.ending or ticket.closed_at > due
    holds("sla", "cost", is_late and f"It was due at {time_of(due)}.")
    holds(
        "no_needless_change",
        "cost",
        ticket.needless and f"Changes that mended nothing: {ticket.needless}.",
    )
    is_misnamed = False
    if case.causes and ticket.ending == case.ending == "resolved":
        is_misnamed = ticket.grounds[0] not in case.causes
        holds("cause", "cost", is_misnamed and f"It was {' and '.join(case.causes)}.")

    left, costs = float(earned), {}
    for name, cost in (
        ("missed_sla", MISSED_SLA_COSTS * is_late),
        ("needless_changes", NEEDLESS_CHANGE_COSTS * ticket.needless),
    ):
        costs[name] = min(cost, left)
        left -= costs[name]
    costs["wrong_cause"] = left * (1 - WRONG_CAUSE_KEEPS) * is_misnamed
    is_right = not (is_late or is_misnamed) and ticket.needless <= MOST_NEEDLESS_FOR_SUCCESS
    return Marked(float(earned), costs, earned and is_right, checks)
