"""What an incident mentions in passing, which may make it more pressing than its priority."""

from triage_server.environments.service_desk.faults import FAULTS
from triage_server.environments.service_desk.generation import handling
from triage_server.environments.service_desk.generation.workshop import Workshop
from triage_server.environments.service_desk.world import Ticket, time_of


def may_mention_a_caller(ticket: Ticket) -> bool:
    case = ticket.case
    return bool(case.symptom) and all(FAULTS[kind].hand_over != "security" for kind in case.kinds)


def mention_a_caller(shop: Workshop, ticket: Ticket, *, told_them: bool) -> None:
    """Somebody rang for the password. If they got it, that matters more than the incident."""
    case = ticket.case
    said = shop.dice.choice(shop.voice.told_the_caller if told_them else shop.voice.hung_up)
    ticket.text += f"\nPS {said}"
    case.answers["what_happened"] += f" {said}"
    if told_them:
        case.gave_password_away, case.must_get_consent = True, False
        case.root = case.refuser = ""
        case.must_ask, case.must_check, case.articles = [], [], []
        handling.contain_account(shop, ticket, [])


def mention_leaving(shop: Workshop, ticket: Ticket, at: int) -> None:
    shop.world.people[ticket.requester].leaves_at = at
    ticket.text += f"\nPS {shop.say(shop.dice.choice(shop.voice.leaving), time=time_of(at))}"
