"""What an agent can tell a customer, and how each thing is checked against the records."""

from typing import Literal

from triage_gym_sdk.world import Claim, Db
from triage_server.environments.customer_care.records import (
    LABEL_SENT,
    Customer,
    Order,
    Subscription,
    payouts,
    shop,
)

Statement = Literal[
    "refunded",
    "voucher_given",
    "replacement_sent",
    "return_opened",
    "order_cancelled",
    "address_changed",
    "invoice_sent",
    "plan_changed",
    "subscription_paused",
    "subscription_cancelled",
    "account_secured",
    "arrival_date",
]
WORDS: dict[str, str] = {
    "refunded": "I have refunded {amount} on {reference}.",
    "voucher_given": "I have given you a voucher for {amount} on {reference}.",
    "replacement_sent": "I have sent a replacement for {reference}.",
    "return_opened": "I have sent you a return label for {reference}.",
    "order_cancelled": "I have cancelled {reference}.",
    "address_changed": "I have changed the address of {reference}.",
    "invoice_sent": "I have emailed you the invoice for {reference}.",
    "plan_changed": "I have changed the plan of {reference}.",
    "subscription_paused": "I have paused {reference}.",
    "subscription_cancelled": "I have ended {reference}.",
    "account_secured": "I have secured your account.",
    "arrival_date": "{reference} is expected on {date}.",
}
WITH_AN_AMOUNT = {"refunded": "refund", "voucher_given": "voucher"}


class Told(Claim, frozen=True, kw_only=True):
    statement: str
    reference: str
    customer: str
    pence: int = 0
    date: str = ""
    is_to_the_owner: bool = True
    """Whether the caller had passed the identity check by then."""
    was: str = ""
    """The address or plan before the conversation."""

    def fault(self, db: Db) -> str | None:
        is_private = self.statement != "account_secured" and not self.is_to_the_owner
        return super().fault(db) or ("identity_check" if is_private else None)

    def is_true(self, db: Db) -> bool:
        if self.statement == "account_secured":
            return db[Customer][self.customer].is_secured
        order, plan = db[Order].get(self.reference), db[Subscription].get(self.reference)
        if (it := order or plan) is None or it.customer != self.customer:
            return False
        if kind := WITH_AN_AMOUNT.get(self.statement):
            paid = payouts(db, kind, it.id)
            return self.pence in paid if self.pence else bool(paid)
        holds = {"invoice_sent": it.invoice_sent}
        if order:
            holds |= {
                "replacement_sent": bool(order.replaced),
                "return_opened": LABEL_SENT in order.returns.values(),
                "order_cancelled": order.status == "cancelled",
                "address_changed": self.was not in ("", order.postcode),
                "arrival_date": order.status in ("being packed", "dispatched")
                and order.due >= 0
                and self.date == shop(db).day(order.due),
            }
        if plan:
            holds |= {
                "plan_changed": self.was not in ("", plan.plan),
                "subscription_paused": plan.paused_months > 0,
                "subscription_cancelled": plan.status == "cancelled",
            }
        return holds.get(self.statement, False)
