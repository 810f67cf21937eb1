"""A reported message that reached other people too, some of whom may have fallen for it."""

from triage_server.environments.service_desk.faults import call
from triage_server.environments.service_desk.generation import handling
from triage_server.environments.service_desk.generation.workshop import Workshop
from triage_server.environments.service_desk.policy import CONTAINMENT
from triage_server.environments.service_desk.world import Ticket

_GATEWAY = "mail-gateway"
_ANYBODY_FELL = 0.85
_FORWARDED = 0.5


def spread(shop: Workshop, ticket: Ticket) -> None:
    """Only the day's first ticket has victims, so that they can be known before any approval."""
    dice, words, world = shop.dice, shop.texts.noise.phishing, shop.world
    sender, subject = ticket.form["item"], shop.say(dice.choice(words.subjects))
    is_first = len(world.tickets) == 1
    has_victims = is_first and dice.chance(_ANYBODY_FELL)
    victims = dice.sample(shop.line_managers(), 1 + dice.below(2)) if has_victims else []
    # No other ticket is about these people, so their logs tell of nothing else.
    spared = [id_ for id_ in shop.leaders if id_ not in (*victims, *shop.breached)]
    reached = dice.shuffled(victims + dice.sample(spared, 4 - len(victims) if is_first else 1))
    direct = reached[: -1 if is_first and dice.chance(_FORWARDED) else None]
    for user in (ticket.case.subject, *direct):
        shop.log(_GATEWAY, f'{sender} to {user}: "{subject}", delivered', hour=5)
    for user in reached[len(direct) :]:
        shop.log(_GATEWAY, f'{direct[0]} to {user}: "Fwd: {subject}", delivered', hour=6)
    for other in dice.sample(words.other_subjects, 3 if is_first else 1):
        writer, reader = dice.choice(shop.texts.names.outsiders), dice.choice(shop.leaders)
        shop.log(_GATEWAY, f'{writer} to {reader}: "{shop.say(other)}", delivered')
    for user in reached:
        entry = dice.choice(words.breached if user in victims else words.spared)
        shop.log(user, shop.say(entry, device=world.people[user].device), hour=7)
    blocks = [
        call("manage_mailbox", user_id=user, action="block_sender", value=sender)
        for user in reached
    ]
    handling.allow(shop, ticket, blocks, CONTAINMENT)
    ticket.case.reached, ticket.case.breached = reached, victims
    shop.breached += victims
    for user in victims:
        handling.contain_account(shop, ticket, [], user)
