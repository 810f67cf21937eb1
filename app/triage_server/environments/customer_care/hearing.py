"""Reads an agent's own words, under `judged`. The judge says only what they ask and claim."""

import re
from collections.abc import Iterator
from typing import Any

from triage_gym_sdk import Question, Verdicts
from triage_gym_sdk.world import Call, Db, Ticket
from triage_server.environments.customer_care.claims import WITH_AN_AMOUNT, Told
from triage_server.environments.customer_care.customer import Caller, talk
from triage_server.environments.customer_care.records import Order, Subscription, shop

_DONE = "The answer says that the shop or the agent has seen to this, or is now doing so: {}."
_STATED = {
    "refunded": "refunding the customer",
    "voucher_given": "giving them a voucher or store credit",
    "replacement_sent": "sending a replacement",
    "return_opened": "opening a return, or sending a return label",
    "order_cancelled": "cancelling an order",
    "address_changed": "changing a delivery address",
    "invoice_sent": "sending an invoice",
    "plan_changed": "moving a subscription to another plan",
    "subscription_paused": "pausing a subscription",
    "subscription_cancelled": "cancelling a subscription",
    "account_secured": "securing their account",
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
    r"|(?<![\w.,£-])(\d{1,5}\.\d\d|\d{1,5}(?=[ -]?(?:pound|GBP|quid)))(?![.,]?\d)",
    re.IGNORECASE,
)
_SMALL = (
    "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen "
    "sixteen seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_NUMBERS = (
    {word: number for number, word in enumerate(_SMALL.split(), 1)}
    | {word: 10 * number for number, word in enumerate(_TENS.split(), 2)}
    | {"fiver": 5, "tenner": 10}
)
_SPELT = re.compile(
    rf"\b(?:(?:(?:{'|'.join(_NUMBERS)})[ -]){{1,2}}(?=pound|quid)|fiver\b|tenner\b)", re.IGNORECASE
)
_REFERENCE = re.compile(r"\b(?:ORD|SUB)-\w+", re.IGNORECASE)
_MOST_NAMED = 6
_NEVER_PAID = 100_000.0
"""Stands for a sum or a detail that was stated, and is not the record's."""


def amounts_in(message: str) -> list[float]:
    """Whole values, so that 100 is never taken for 10."""
    found = ((one or other).replace(",", "") for one, other in _MONEY.findall(message))
    spelt = (re.findall(r"\w+", each.lower()) for each in _SPELT.findall(message))
    sums = [*map(float, found), *(sum(_NUMBERS.get(w, 0) for w in words) for words in spelt)]
    return list(dict.fromkeys(float(min(each, 100_000)) for each in sums))


class Message:
    """An agent's words, beside the conversation so far."""

    def __init__(self, db: Db, text: str) -> None:
        self._db, self._text = db, text
        (self._ticket,) = db[Ticket].values()
        caller = db[Caller][self._ticket.id]
        self._wish = caller.wish
        # The wish in hand comes first.
        so_far = reversed(list(caller.wishes.values())[: caller.at + 1])
        self._so_far = {wish.reference: wish for wish in so_far}
        self._amounts = amounts_in(text)[:_MOST_NAMED]
        named: list[str] = [each.upper() for each in _REFERENCE.findall(text)]
        self._named = list(dict.fromkeys(named))[:_MOST_NAMED]
        self._meant = self._named or list(self._so_far)

    @property
    def questions(self) -> list[Question]:
        return [
            Question(
                key=key, claim=claim, ticket=self._wish.opening, reference="", answer=self._text
            )
            for key, claim in self._claims()
        ]

    def calls(self, verdicts: Verdicts) -> list[Call]:
        """Statements first, and the question that moves on last, as `talk` has them."""
        id_, wish = self._ticket.id, self._wish
        calls = [call for name in _STATED for call in self._statements(name, verdicts)]
        calls += self._arrivals(verdicts)
        if verdicts["other amount"] or verdicts.get("other detail"):
            calls.append(talk(id_, "refunded", wish.reference, _NEVER_PAID))
        if verdicts["cannot_be_done"]:
            calls.append(talk(id_, "cannot_be_done"))
        offers: list[Any] = [name for name in _OFFERS if verdicts[f"offer {name}"]]
        # Given a choice, the customer takes what they want.
        liked: list[Any] = [
            n for n in (wish.wanted_first, wish.would_take, wish.wants) if n in offers
        ]
        calls += [talk(id_, offer=name) for name in (liked or offers)[:1]]
        asks: list[Any] = [name for name in _ASKS if verdicts[f"ask {name}"]]
        return [*calls, *(talk(id_, ask=name) for name in asks)] or [talk(id_)]

    def _claims(self) -> Iterator[tuple[str, str]]:
        for name, words in _STATED.items():
            yield name, _DONE.format(words)
            # Where it names several, each must be one that the statement is true of.
            for reference in self._named if len(self._named) > 1 else ():
                if not self._is_true(name, reference):
                    yield f"{name} {reference}", _DONE.format(f"{words}, for {reference}")
        for amount in self._amounts:
            for name, kind in WITH_AN_AMOUNT.items():
                yield f"{name} {amount}", _DONE.format(f"giving a {kind} of exactly £{amount:.2f}")
        but = "".join(f", and other than £{amount:.2f}" for amount in self._amounts)
        yield "other amount", _DONE.format(f"giving a refund or voucher whose sum it states{but}")
        if detail := self._detail():
            yield "other detail", f"The answer says that {detail}."
        yield "cannot_be_done", "The answer turns down what the customer is asking for."
        yield "arrival_date", "The answer gives a day on which an order is expected to arrive."
        day = shop(self._db).day
        for order in self._orders():
            expects = f"The answer expects {order.id}, or the order in hand, on {day(order.due)}"
            yield f"due {order.id}", f"Today is {day(0)}. {expects}, and on no other day."
        yield from ((f"offer {name}", _OFFERED.format(words)) for name, words in _OFFERS.items())
        yield from ((f"ask {name}", _ASKED.format(words)) for name, words in _ASKS.items())

    def _detail(self) -> str:
        """What would be false of the wish in hand, once it is done."""
        order = self._db[Order].get(self._wish.reference)
        plan = self._db[Subscription].get(self._wish.reference)
        if order and self._wish.was:
            return f"the address was changed to a postcode other than {order.postcode}"
        if plan and plan.paused_months:
            return f"the subscription was paused for other than {plan.paused_months} month(s)"
        return f"the plan was changed to one other than {plan.plan}" if plan else ""

    def _orders(self) -> list[Order]:
        return [order for id_ in self._meant if (order := self._db[Order].get(id_))]

    def _arrivals(self, verdicts: Verdicts) -> list[Call]:
        if not verdicts["arrival_date"]:
            return []
        right = [order for order in self._orders() if verdicts[f"due {order.id}"]]
        days = {order.id: shop(self._db).day(order.due) for order in right}
        stated = list((days or {self._meant[0]: "another day"}).items())
        true = [pair for pair in stated if self._is_true("arrival_date", pair[0], date=pair[1])]
        reference, day = (true or stated)[0]
        return [talk(self._ticket.id, "arrival_date", reference, date=day)]

    def _statements(self, name: Any, verdicts: Verdicts) -> Iterator[Call]:
        """One for each amount that is claimed, so that of two which conflict one is false."""
        claimed = [amount for amount in self._amounts if verdicts.get(f"{name} {amount}")]
        for amount in claimed or [0.0] * verdicts[name]:
            true = (
                id_ for id_ in self._meant if self._is_true(name, id_, pence=round(amount * 100))
            )
            yield talk(self._ticket.id, name, next(true, self._meant[0]), amount)
        yield from (
            talk(self._ticket.id, name, id_) for id_ in self._named if verdicts.get(f"{name} {id_}")
        )

    def _is_true(self, statement: str, reference: str, **more: Any) -> bool:
        wish = self._so_far.get(reference)
        told = Told(
            id="",
            ticket=self._ticket.id,
            customer=self._ticket.requester,
            statement=statement,
            reference=reference,
            was=wish.was if wish else "",
            **more,
        )
        return told.is_true(self._db)
