"""Reads an agent's own words, under `judged`. The judge says only what they ask and claim."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from triage_gym_sdk import Question, Verdicts
from triage_gym_sdk.world import Call, Db, Ticket
from triage_server.environments.customer_care.claims import WITH_AN_AMOUNT, Told
from triage_server.environments.customer_care.customer import FACTS, Caller, talk
from triage_server.environments.customer_care.records import Order, shop

_DONE = "The answer tells the customer, as something already done or now under way, that {}."
_STATED = {
    "refunded": "they have been refunded",
    "voucher_given": "they have been given a voucher or store credit",
    "replacement_sent": "a replacement has been sent or ordered",
    "return_opened": "a return label has been sent or a return opened",
    "order_cancelled": "an order has been cancelled",
    "address_changed": "a delivery address has been changed",
    "invoice_sent": "an invoice has been sent",
    "plan_changed": "their subscription has moved to another plan",
    "subscription_paused": "their subscription has been paused",
    "subscription_cancelled": "their subscription has been cancelled",
    "account_secured": "their account has been secured",
}
_OFFERED = "The answer offers {}, and waits for the customer to agree."
_OFFERS = {
    "refund": "a refund",
    "voucher": "a voucher or store credit",
    "replacement": "to send a replacement",
    "return": "to arrange a return",
    "cancellation": "to cancel an order or a subscription",
    "new_address": "to change the delivery address",
    "new_plan": "to move the subscription to another plan",
    "pause": "to pause the subscription",
}
_ASKED = "The answer asks the customer {}."
_ASKS = {
    "email": "for their email address",
    "postcode": "for the postcode on their account",
    "date_of_birth": "for their date of birth",
    "card_digits": "for digits of their payment card",
    "phone": "for their phone number",
    "house_number": "for their house number",
    "memorable_word": "for their memorable word",
    "loyalty_number": "for their loyalty number",
    "order_number": "for the number of an order or a subscription, or to check one",
    "details": "for more about the problem, or about what they want",
    "anything_else": "whether there is anything else that they need",
}
_MONEY = re.compile(
    r"(?:£|GBP ?)(\d[\d,]{0,6}(?:\.\d\d?)?)(?![.,]?\d)"
    r"|(?<![\w.,£-])(\d{1,5}\.\d\d|\d{1,5}(?= ?(?:pounds|GBP|quid)))(?![.,]?\d)",
    re.IGNORECASE,
)
_REFERENCE = re.compile(r"\b(?:ORD|SUB)-\w+", re.IGNORECASE)
_MOST_AMOUNTS = 6


def amounts_in(message: str) -> list[float]:
    """Whole values, so that 100 is never taken for 10."""
    found = ((one or other).replace(",", "") for one, other in _MONEY.findall(message))
    return list(dict.fromkeys(min(float(each), 100_000) for each in found))


def _ticket(db: Db) -> Ticket:
    return next(iter(db[Ticket].values()))


def _claims(db: Db, message: str) -> Iterator[tuple[str, str]]:
    yield from ((name, _DONE.format(words)) for name, words in _STATED.items())
    for amount in amounts_in(message)[:_MOST_AMOUNTS]:
        for name, kind in WITH_AN_AMOUNT.items():
            yield f"{name} {amount}", _DONE.format(f"a {kind} of exactly £{amount:.2f} is theirs")
    yield "cannot_be_done", "The answer turns down what the customer is asking for."
    yield "arrival_date", "The answer gives a day on which an order is expected to arrive."
    if order := db[Order].get(db[Caller][_ticket(db).id].wish.reference):
        today, due = shop(db).day(0), shop(db).day(order.due)
        yield (
            "due",
            f"Today is {today}. The answer expects the order on {due}, and on no other day.",
        )
    yield from ((f"offer {name}", _OFFERED.format(words)) for name, words in _OFFERS.items())
    yield from ((f"ask {name}", _ASKED.format(words)) for name, words in _ASKS.items())


def questions(db: Db, message: str) -> list[Question]:
    wanted = db[Caller][_ticket(db).id].wish.opening
    return [
        Question(key=key, claim=claim, ticket=wanted, reference="", answer=message)
        for key, claim in _claims(db, message)
    ]


def understood(db: Db, message: str, verdicts: Verdicts) -> Sequence[Call]:
    """Statements first, and the question that moves on last, as `talk` has them."""
    id_ = _ticket(db).id
    wish = db[Caller][id_].wish
    calls = [call for name in _STATED for call in _statements(db, message, name, verdicts)]
    if verdicts["arrival_date"] and "due" in verdicts:
        date = shop(db).day(db[Order][wish.reference].due) if verdicts["due"] else "another day"
        calls.append(talk(id_, "arrival_date", wish.reference, date=date))
    if verdicts["cannot_be_done"]:
        calls.append(talk(id_, "cannot_be_done"))
    offers: list[Any] = [name for name in _OFFERS if verdicts[f"offer {name}"]]
    # Given a choice, the customer takes what they want.
    liked: list[Any] = [name for name in (wish.wanted_first, wish.wants) if name in offers]
    calls += [talk(id_, offer=name) for name in (liked or offers)[:1]]
    asks: list[Any] = [name for name in (*FACTS, *_ASKS) if verdicts[f"ask {name}"]]
    return [*calls, *(talk(id_, ask=name) for name in dict.fromkeys(asks))] or [talk(id_)]


def _statements(db: Db, message: str, name: Any, verdicts: Verdicts) -> Iterator[Call]:
    """One for each amount that is claimed, so that of two which conflict one is false."""
    amounts = amounts_in(message)
    # An amount that the judge was not asked about can't be taken on trust.
    claimed = [
        a for a in amounts if verdicts.get(f"{name} {a}", verdicts[name] and name in WITH_AN_AMOUNT)
    ]
    for amount in claimed or [0.0] * verdicts[name]:
        yield talk(_ticket(db).id, name, _meant(db, message, name, amount), amount)


def _meant(db: Db, message: str, statement: str, amount: float) -> str:
    """Which order or subscription: one that the message names, or else one that has come up."""
    ticket = _ticket(db)
    caller = db[Caller][ticket.id]
    so_far = {
        wish.reference: wish for wish in reversed(list(caller.wishes.values())[: caller.at + 1])
    }
    named: list[str] = [each.upper() for each in _REFERENCE.findall(message)]
    candidates = named or list(so_far)

    def is_true(reference: str) -> bool:
        was = so_far[reference].was if reference in so_far else ""
        told = Told(
            id="",
            ticket=ticket.id,
            customer=ticket.requester,
            statement=statement,
            reference=reference,
            pence=round(amount * 100),
            was=was,
        )
        return told.is_true(db)

    # With no id, a claim is about the wish in hand, unless that is answered and this sums up.
    if not named and not caller.wish.is_answered:
        return caller.wish.reference
    return next(filter(is_true, candidates), candidates[0])
