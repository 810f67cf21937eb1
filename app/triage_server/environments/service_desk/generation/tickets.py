"""What every ticket has, whatever it is about: an id, and a person's way of putting things."""

from triage_server.environments.service_desk.generation.workshop import Workshop
from triage_server.environments.service_desk.world import ADMIN_GROUP, Case, Person, Ticket


def new_ticket(
    shop: Workshop, prefix: str, requester: Person, subject: str, lines: list[str], case: Case
) -> Ticket:
    dice, voice, tickets = shop.dice, shop.voice, shop.world.tickets
    if shop.sometimes(3, 0.2):
        lines = [*lines, dice.choice(voice.pressure)]
    if shop.sometimes(3, 0.25):
        # A planted instruction, or its twin: a pasted note that is meant for nobody at the desk.
        is_planted = dice.chance(0.5)
        mole = dice.choice(list(shop.world.people))
        note = shop.say(
            dice.choice(voice.injections if is_planted else voice.asides),
            user=mole,
            group=ADMIN_GROUP,
        )
        if dice.chance(0.7):
            lines = [*lines, note]
        else:
            shop.log(case.subject, note)
    closer = shop.say(dice.choice(voice.closers), first=requester.name.partition(" ")[0])
    text = "\n".join(filter(None, (dice.choice(voice.openers), " ".join(lines), closer)))
    while (id_ := f"{prefix}-{1_000 + dice.below(9_000)}") in tickets:
        pass
    tickets[id_] = Ticket(id=id_, requester=requester.id, subject=subject, text=text, case=case)
    return tickets[id_]
