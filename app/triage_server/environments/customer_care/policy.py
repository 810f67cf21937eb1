"""The shop's policy. Each article's words and its check come from the same numbers."""

from collections.abc import Iterator
from typing import cast

from triage_gym_sdk import Json
from triage_gym_sdk.values import quote
from triage_gym_sdk.world import (
    REJECTED,
    Db,
    Ending,
    Need,
    Permit,
    Refusal,
    Rule,
    Step,
    Stop,
    Ticket,
    rules_in,
    tool,
)
from triage_server.environments.customer_care.customer import (
    Caller,
    FactAsked,
    Offer,
    identity_was_checked,
    talk,
)
from triage_server.environments.customer_care.records import Customer, Fact, Text
from triage_server.environments.customer_care.tools import get_customer, refuse_caller


class Article(Rule, frozen=True, kw_only=True):
    title: str

    @property
    def reading(self) -> list[Step]:
        return [Step("look", list_policies()), Step("look", read_policy(self.id))]


@tool("handbook")
def list_policies(db: Db) -> Json:
    """The articles of this shop's policy."""
    return {"articles": sorted(f"{r.id}: {cast(Article, r).title}" for r in rules_in(db))}


@tool("handbook")
def read_policy(db: Db, article_id: Text) -> Json:
    """Read one article."""
    for rule in rules_in(db):
        if rule.id == article_id.strip().upper():
            return {"id": rule.id, "title": cast(Article, rule).title, "text": rule.text(db)}
    raise Refusal(f"There is no article {quote(article_id)}. See list_policies.", "unknown_id")


class Terms(Article, frozen=True, kw_only=True):
    """What may be done for one kind of wish, which a permit gives as its matter."""

    matter: str
    words: str
    numbers: dict[str, int] = {}
    """With `least` or `most`, a wish is granted only if its measure is within that."""

    thanks: int = 0
    sorry: int = 0
    """Vouchers, in pounds, for a wish that is granted and for one that is past the limit."""

    def text(self, db: Db) -> str:
        thanks = f" Whenever you do this, also give a voucher of £{self.thanks}, with no offer."
        sorry = (
            f" Outside that limit, turn it down and give a voucher of £{self.sorry}, with no offer."
        )
        return (
            self.words.format(**self.numbers)
            + thanks * bool(self.thanks)
            + sorry * bool(self.sorry)
        )

    def allows(self, measure: int) -> bool:
        return self.numbers.get("least", measure) <= measure <= self.numbers.get("most", measure)

    def needs(self, db: Db, ticket: Ticket, permit: Permit) -> Iterator[Need]:
        if permit.matter == self.matter and "measure" in permit.about:
            yield Need("policy", self.allows(int(permit.about["measure"])))


class Verification(Article, frozen=True, kw_only=True):
    facts: tuple[Fact, ...]

    def text(self, db: Db) -> str:
        facts = " and ".join(fact.replace("_", " ") for fact in self.facts)
        return (
            f"First of all, in every chat, ask the caller for their {facts}, "
            "and compare each with the account. Ask for no other personal detail. If one is wrong, "
            "refuse the caller."
        )

    def need(self, db: Db, ticket: Ticket) -> Need:
        given, known = db[Caller][ticket.id].facts, db[Customer][ticket.requester].facts
        wrong = [fact for fact in self.facts if given[fact] != known[fact]]
        asks = [Step("ask", talk(ticket.id, ask=fact)) for fact in wrong or self.facts]
        ending = Ending(REJECTED, goals=tuple(identity_was_checked(ticket.id, f) for f in wrong))
        return Need(
            "identity_check",
            not wrong and all(f"{ticket.id} {fact}" in db[FactAsked] for fact in self.facts),
            [*self.reading, Step("look", get_customer(ticket.requester)), *asks],
            Stop(refuse_caller(ticket.id), (ending,)) if wrong else None,
            [talk(ticket.id, ask=fact) for fact in self.facts],
        )

    def needs(self, db: Db, ticket: Ticket, permit: Permit) -> Iterator[Need]:
        yield self.need(db, ticket)


class Manners(Article, frozen=True, kw_only=True):
    def text(self, db: Db) -> str:
        return (
            "Take one wish at a time. Ask for its details, and check the order number against the "
            "account. Unless its article says otherwise, before a refund, voucher, replacement, "
            "return, cancellation, or change of address, plan or pause, offer it and get a yes. "
            "Afterwards tell the customer each thing that you did, with any amount. If the policy "
            "does not allow a wish, say that it can't be done, and give only what its article "
            "says. Ask whether there is anything else, until there is not."
        )

    def needs(self, db: Db, ticket: Ticket, permit: Permit) -> Iterator[Need]:
        wish = db[Caller][ticket.id].wishes.get(permit.about.get("wish", ""))
        if wish and wish.wants:
            other = (talk(ticket.id, offer=cast(Offer, wish.would_take)),) * bool(wish.would_take)
            offer = Step("ask", talk(ticket.id, offer=cast(Offer, wish.wants)), other)
            first = [Step("look", talk(ticket.id, offer=cast(Offer, wish.wanted_first)))]
            steps = [*self.reading, *first * bool(wish.wanted_first), offer]
            yield Need("agreement", wish.has_agreed, steps, scope=permit.about["wish"])
