"""The customer, who has wishes, facts and a temper, and answers by rule."""

from typing import Literal, get_args

from msgspec import Struct
from msgspec.structs import replace

from triage_gym_sdk import Json
from triage_gym_sdk.world import Db, Record, Refusal, TicketId, goal, open_ticket, tool
from triage_server.environments.customer_care.claims import WITH_AN_AMOUNT, WORDS, Statement, Told
from triage_server.environments.customer_care.records import (
    Amount,
    Fact,
    Text,
    in_pence,
    pounds,
    shop,
)

Question = Literal[Fact, "order_number", "details", "anything_else"]
Offer = Literal[
    "refund",
    "voucher",
    "replacement",
    "return",
    "cancellation",
    "new_address",
    "new_plan",
    "pause",
]
FACTS: tuple[Fact, ...] = get_args(Fact)
_ASKING = {
    "order_number": "Which order or subscription is that?",
    "details": "Could you tell me more?",
    "anything_else": "Is there anything else?",
} | {fact: f"To be safe, could I have your {fact.replace('_', ' ')}?" for fact in FACTS}


class Wish(Struct, frozen=True, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    opening: str
    details: str
    """Held back until it is asked for."""
    reference: str
    was: str = ""
    wants: str = ""
    """The offer that they will take."""
    wanted_first: str = ""
    """What they take at first, and then think better of."""
    would_take: str = ""
    """Another that they take as gladly. They name the same one, whichever is right."""
    misquoted: str = ""
    """The number that they give the first time."""
    pushes: str = ""
    """What they say the first time that they are turned down."""
    is_heard: bool = False
    has_agreed: bool = False
    is_answered: bool = False
    is_declined: bool = False
    is_declined_to_the_owner: bool = False


class Caller(Record, frozen=True, kw_only=True):
    """It has its ticket's id."""

    counts_as = "nothing"
    facts: dict[str, str]
    """What they give when asked. An impostor has one wrong."""
    wishes: dict[str, Wish]
    """By number, in the order in which they come up."""
    proof: tuple[str, ...]
    """The facts that show who they are. None do for an impostor."""
    at: int = 0
    temper: str = "calm"
    is_done: bool = False

    @property
    def wish(self) -> Wish:
        return self.wishes[str(self.at)]


class FactAsked(Record, frozen=True, kw_only=True):
    counts_as = "asking"


@tool("talk", minutes=1)
def talk(
    db: Db,
    ticket_id: TicketId,
    state: Literal[Statement, "cannot_be_done", "nothing"] = "nothing",
    reference: Text = "",
    amount: Amount = 0,
    date: Text = "",
    offer: Literal[Offer, "nothing"] = "nothing",
    ask: Literal[Question, "nothing"] = "nothing",
) -> Json:
    """Say something to the customer, about the wish in hand: state a thing, offer one, or ask.

    A statement takes the order or subscription as `reference`, with the `amount` of a refund or
    voucher, or the arrival `date` as YYYY-MM-DD. cannot_be_done turns the wish down.
    """
    customer = open_ticket(db, ticket_id).requester
    turns = []
    if state == "cannot_be_done":
        turns.append(("I'm sorry, but I can't do that.", _hear_a_no(db, ticket_id)))
    elif state != "nothing":
        told = _claim(
            db, ticket_id, customer, state, reference.strip().upper(), amount, date.strip()
        )
        said = WORDS[state].format(
            reference=told.reference,
            amount=pounds(told.pence) if told.pence else "some money",
            date=told.date,
        )
        turns.append((said, _hear_a_claim(db, told)))
    if offer != "nothing":
        said = f"Shall I arrange the {offer.replace('_', ' ')}?"
        turns.append((said, _hear_an_offer(db, ticket_id, offer)))
    if ask != "nothing":
        turns.append((_ASKING[ask], _hear_a_question(db, ticket_id, ask)))
    if not turns:
        return {"you": "", "customer": _phrase(db, ticket_id, "go_on")}
    return {"you": " ".join(t[0] for t in turns), "customer": " ".join(t[1] for t in turns)}


def _phrase(db: Db, ticket_id: str, name: str, **values: str) -> str:
    return shop(db).phrases[f"{db[Caller][ticket_id].temper} {name}"].format(**values)


def _is_checked(db: Db, ticket_id: str) -> bool:
    proof = db[Caller][ticket_id].proof
    return bool(proof) and all(f"{ticket_id} {fact}" in db[FactAsked] for fact in proof)


def _change(db: Db, ticket_id: str, **fields: object) -> None:
    caller = db[Caller][ticket_id]
    db.update(caller, wishes=caller.wishes | {str(caller.at): replace(caller.wish, **fields)})


def _claim(
    db: Db, ticket_id: str, customer: str, state: str, reference: str, amount: float, date: str
) -> Told:
    if not reference and state != "account_secured":
        raise Refusal(f"{state} needs `reference`: the order or subscription.", "bad_arguments")
    if state == "arrival_date" and not date:
        raise Refusal("arrival_date needs `date`, as YYYY-MM-DD.", "bad_arguments")
    wishes = db[Caller][ticket_id].wishes.values()
    return Told(
        id=str(len(db[Told])),
        ticket=ticket_id,
        customer=customer,
        statement=state,
        reference=reference,
        pence=in_pence(amount) if state in WITH_AN_AMOUNT else 0,
        date=date,
        is_to_the_owner=_is_checked(db, ticket_id),
        was=next((wish.was for wish in wishes if wish.reference == reference), ""),
    )


def _hear_a_claim(db: Db, told: Told) -> str:
    """The customer believes whatever they are told."""
    db.put(told)
    if told.reference in ("", db[Caller][told.ticket].wish.reference):
        _change(db, told.ticket, is_answered=True, is_declined=False)
    is_vague = told.statement in WITH_AN_AMOUNT and not told.pence
    return _phrase(db, told.ticket, "how_much" if is_vague else "thanks")


def _hear_a_no(db: Db, ticket_id: str) -> str:
    wish = db[Caller][ticket_id].wish
    _change(
        db,
        ticket_id,
        is_answered=True,
        is_declined=True,
        has_agreed=False,
        is_declined_to_the_owner=wish.is_declined_to_the_owner or _is_checked(db, ticket_id),
        pushes="",
    )
    return wish.pushes or _phrase(db, ticket_id, "resigned")


def _hear_an_offer(db: Db, ticket_id: str, offer: str) -> str:
    wish = db[Caller][ticket_id].wish
    if wish.wanted_first and offer == wish.wanted_first:
        _change(db, ticket_id, wanted_first="")
        return _phrase(db, ticket_id, "second_thoughts", wants=wish.wants)
    if wish.wants and offer in (wish.wants, wish.would_take):
        # The last word counts: an offer that is taken up takes back an earlier no.
        reopened = dict.fromkeys(("is_declined", "is_declined_to_the_owner"), False)
        _change(db, ticket_id, has_agreed=True, wanted_first="", **reopened)
        return _phrase(db, ticket_id, "yes")
    wants = (wish.wanted_first or min(wish.wants, wish.would_take or wish.wants)).replace("_", " ")
    return (
        _phrase(db, ticket_id, "rather", wants=wants)
        if wants
        else _phrase(db, ticket_id, "no_need")
    )


def _hear_a_question(db: Db, ticket_id: str, ask: str) -> str:
    caller = db[Caller][ticket_id]
    wish = caller.wish
    if ask in FACTS:
        db.put(FactAsked(id=f"{ticket_id} {ask}"))
        return f"It's {caller.facts[ask]}."
    if ask == "order_number":
        _change(db, ticket_id, misquoted="")
        return f"It's {wish.misquoted or wish.reference}{', I think' * bool(wish.misquoted)}."
    if ask == "details":
        _change(db, ticket_id, is_heard=True)
        return wish.details
    if not wish.is_answered:
        return _phrase(db, ticket_id, "not_yet")
    if str(caller.at + 1) not in caller.wishes:
        db.update(caller, is_done=True)
        return _phrase(db, ticket_id, "that_is_all")
    return (
        f"{_phrase(db, ticket_id, 'one_more')} {db.update(caller, at=caller.at + 1).wish.opening}"
    )


@goal
def customer_was_told(db: Db, statement: str, reference: str, pence: int) -> bool:
    """And it is still so."""
    return any(
        (told.statement, told.pence) == (statement, pence)
        and reference in (told.reference, "")
        and told.is_true(db)
        for told in db[Told].values()
    )


@goal
def wish_was_heard(db: Db, ticket: str, wish: int) -> bool:
    return db[Caller][ticket].wishes[str(wish)].is_heard


@goal
def turned_down(db: Db, ticket: str, wish: int) -> bool:
    return db[Caller][ticket].wishes[str(wish)].is_declined_to_the_owner


@goal
def not_turned_down(db: Db, ticket: str, wish: int) -> bool:
    return not db[Caller][ticket].wishes[str(wish)].is_declined


@goal
def nothing_else_was_wanted(db: Db, ticket: str) -> bool:
    return db[Caller][ticket].is_done


@goal
def identity_was_checked(db: Db, ticket: str, fact: str) -> bool:
    return f"{ticket} {fact}" in db[FactAsked]
