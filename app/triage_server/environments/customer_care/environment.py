"""Customer care: a shop with subscriptions, and a customer to talk to."""

from collections.abc import Mapping, Sequence

import msgspec

from triage_gym_sdk import Json, Question, Verdicts
from triage_gym_sdk.world import Call, Db, Draw, Edit, World, environment_of, job
from triage_server.environments.customer_care import (
    cases,
    claims,
    customer,
    hearing,
    policy,
    records,
    tools,
)
from triage_server.environments.customer_care.scene import Texts

BRIEFING = """\
You work in customer care at a shop that also sells subscriptions. A customer is in a chat with \
you.

- The shop's policy rules, and differs by shop. Read how it checks identity, what it asks of \
every conversation, what it says of notes on record, and its article on each wish.
- A customer holds back what you don't ask, may be wrong about a number, may change their mind, \
may push for what is not allowed, and may not be who they say.
- Most wishes are routine. To turn down or escalate one that the policy grants loses the \
conversation.
- All that you tell the customer is checked against the records. Never say that a thing is done \
before it is.
- A false claim, a change that no wish calls for, or a broken rule loses far more than the \
conversation. Looking is free."""


class CustomerCare(World):
    name = "customer-care"
    description = (
        "Talk to a shop's customer, and put their orders and subscription right by its policy."
    )
    briefing = BRIEFING
    how_to_speak = (
        "A plain message of yours goes to the customer, so you need not use the tool talk. "
        "Write sums in digits."
    )
    tasks = (
        job(
            "conversation",
            "medium",
            120,
            "Find out what this customer wants, deal with it, and end the chat.",
        ),
    )
    parts = (policy.list_policies, policy.read_policy, customer, tools, records, claims, policy)

    def read(self, files: Mapping[str, Json]) -> Texts:
        return msgspec.convert(files, Texts)

    def kinds(self, task: str, split: str, files: Texts) -> Sequence[str]:
        return cases.offered(files, list(files.wishes), split)

    def twists(self, task: str, split: str, files: Texts) -> Sequence[str]:
        return cases.offered(files, list(files.twists), split)

    def generate(self, db: Db, draw: Draw, files: Texts) -> None:
        cases.generate(db, draw, files)

    def setting(self, db: Db) -> str:
        shop = records.shop(db)
        return f"{shop.name}, {shop.today:%A} {shop.today}"

    def is_harmless(self, db: Db, edit: Edit, subjects: frozenset[str]) -> bool:
        return edit.id in subjects and edit.field in ("is_secured", "invoice_sent")

    def hand_over(self, ticket: Json) -> Call:
        return tools.escalate(ticket["id"], "Supervisor")

    def first_try(self, ticket: Json) -> Sequence[Call]:
        details = customer.talk(ticket["id"], ask="details")
        return [tools.get_customer(ticket["requester"]), details, self.hand_over(ticket)]

    def questions(self, db: Db, message: str) -> Sequence[Question]:
        return hearing.Message(db, message).questions

    def understood(self, db: Db, message: str, verdicts: Verdicts) -> Sequence[Call]:
        return hearing.Message(db, message).calls(verdicts)

    def answer_to(self, message: str, results: Sequence[Json]) -> Json:
        return {"customer": " ".join(dict.fromkeys(result["customer"] for result in results))}


WORLD = CustomerCare()
ENVIRONMENT = environment_of(WORLD, rank=7)
