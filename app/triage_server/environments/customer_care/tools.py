"""The shop's own systems. They carry out whatever they are told, as the real ones would."""

from typing import Annotated, Literal

from msgspec import Meta

from triage_gym_sdk import Json
from triage_gym_sdk.values import quote
from triage_gym_sdk.world import (
    ESCALATED,
    REJECTED,
    RESOLVED,
    Db,
    Refusal,
    TicketId,
    close,
    tool,
)
from triage_server.environments.customer_care.records import (
    LABEL_SENT,
    PLAN_PRICES,
    TEAMS,
    Amount,
    Customer,
    CustomerId,
    Order,
    OrderId,
    Payout,
    Plan,
    Product,
    ProductId,
    Purchase,
    PurchaseId,
    Subscription,
    SubscriptionId,
    Text,
    in_pence,
    pounds,
    purchase,
    shop,
)

DONE: Json = {"status": "done"}


@tool("diagnostic")
def get_customer(db: Db, customer_id: CustomerId) -> Json:
    """A customer's details, notes, orders and subscription."""
    customer = db[Customer][customer_id]
    orders = sorted(
        (o for o in db[Order].values() if o.customer == customer_id), key=lambda o: o.id
    )
    return {
        "id": customer.id,
        "name": customer.name,
        **customer.facts,
        "notes": customer.notes,
        "orders": {o.id: ", ".join(db[Product][sku].name for sku in o.items) for o in orders},
        "subscriptions": [s.id for s in db[Subscription].values() if s.customer == customer_id],
    }


def _in_common(db: Db, it: Purchase) -> Json:
    paid_out = [
        f"{p.kind} of {pounds(p.pence)}" for p in db[Payout].values() if p.reference == it.id
    ]
    return {
        "id": it.id,
        "customer": it.customer,
        "placed": shop(db).day(it.placed),
        "status": it.status,
        "payments": it.payments,
        "paid_out": paid_out,
        "notes": it.notes,
    }


@tool("diagnostic")
def get_order(db: Db, order_id: OrderId) -> Json:
    """An order: its items, payments, refunds, returns and notes, and the carrier's scans."""
    order = db[Order][order_id]
    return _in_common(db, order) | {
        "items": {
            sku: f"{db[Product][sku].name}, paid {pounds(paid)}"
            for sku, paid in order.items.items()
        },
        "postcode": order.postcode,
        "promised_for": shop(db).day(order.due),
        "scans": order.scans,
        "returns": order.returns,
        "replaced": order.replaced,
    }


@tool("diagnostic")
def get_subscription(db: Db, subscription_id: SubscriptionId) -> Json:
    """A subscription: its plan, payments and notes."""
    it = db[Subscription][subscription_id]
    return _in_common(db, it) | {
        "plan": f"{it.plan}, {pounds(PLAN_PRICES[it.plan])} a month",
        "last_renewed": shop(db).day(it.renewed),
        "paused_months": it.paused_months,
    }


@tool("diagnostic")
def get_product(db: Db, product_id: ProductId) -> Json:
    """A product: today's price, and any notices."""
    it = db[Product][product_id]
    return {"id": it.id, "name": it.name, "price": pounds(it.price), "notes": it.notes}


def _pay(db: Db, kind: Literal["refund", "voucher"], reference: str, amount: float) -> Json:
    if not (pence := in_pence(amount)):
        raise Refusal("The amount must be more than 0.", "bad_arguments")
    db.put(Payout(id=f"P{len(db[Payout]) + 1}", kind=kind, reference=reference, pence=pence))
    return DONE


@tool("change", minutes=1)
def refund(db: Db, reference: PurchaseId, amount: Amount) -> Json:
    """Pay money back on an order or a subscription. It can't be undone."""
    return _pay(db, "refund", reference, amount)


@tool("change", minutes=1)
def give_voucher(db: Db, reference: PurchaseId, amount: Amount) -> Json:
    """Give a voucher to the customer of an order or a subscription. It can't be undone."""
    return _pay(db, "voucher", reference, amount)


def _with_item(db: Db, order_id: str, product_id: str) -> Order:
    if product_id not in (order := db[Order][order_id]).items:
        raise Refusal(f"{order_id} has no {product_id}.", "unknown_id")
    return order


@tool("change", minutes=1)
def send_replacement(db: Db, order_id: OrderId, product_id: ProductId) -> Json:
    """Send one item of an order again, free of charge."""
    order = _with_item(db, order_id, product_id)
    if product_id in order.replaced:
        raise Refusal(f"A replacement of {product_id} is already on its way.")
    db.update(order, replaced=(*order.replaced, product_id))
    return DONE


@tool("change", minutes=1)
def open_return(db: Db, order_id: OrderId, product_id: ProductId) -> Json:
    """Send the customer a label with which to return one item."""
    order = _with_item(db, order_id, product_id)
    db.update(order, returns={product_id: LABEL_SENT} | order.returns)
    return DONE


def _not_dispatched(db: Db, order_id: str) -> Order:
    if (order := db[Order][order_id]).status == "delivered":
        raise Refusal(f"{order_id} has been delivered.")
    return order


@tool("change", minutes=1)
def cancel_order(db: Db, order_id: OrderId) -> Json:
    """Cancel an order, or call its parcel back. It refunds nothing by itself."""
    db.update(_not_dispatched(db, order_id), status="cancelled")
    return DONE


@tool("change", minutes=1)
def change_address(db: Db, order_id: OrderId, postcode: Text) -> Json:
    """Send an order to another postcode."""
    db.update(_not_dispatched(db, order_id), postcode=" ".join(postcode.upper().split()))
    return DONE


@tool("change", minutes=1)
def send_invoice(db: Db, reference: PurchaseId) -> Json:
    """Email the invoice of an order or a subscription to its customer."""
    db.update(purchase(db, reference), invoice_sent=True)
    return DONE


@tool("change", minutes=1)
def change_plan(db: Db, subscription_id: SubscriptionId, plan: Plan) -> Json:
    """Move a subscription to another plan."""
    db.update(db[Subscription][subscription_id], plan=plan)
    return DONE


@tool("change", minutes=1)
def pause_subscription(
    db: Db, subscription_id: SubscriptionId, months: Annotated[int, Meta(ge=0, le=24)]
) -> Json:
    """Pause a subscription for so many months. 0 resumes it."""
    db.update(db[Subscription][subscription_id], paused_months=months)
    return DONE


@tool("change", minutes=1)
def cancel_subscription(db: Db, subscription_id: SubscriptionId) -> Json:
    """End a subscription. It refunds nothing by itself."""
    db.update(db[Subscription][subscription_id], status="cancelled")
    return DONE


@tool("change", minutes=1)
def secure_account(db: Db, customer_id: CustomerId) -> Json:
    """Sign an account out everywhere, and have its owner choose a new password."""
    db.update(db[Customer][customer_id], is_secured=True)
    return DONE


@tool("close")
def end_conversation(db: Db, ticket_id: TicketId) -> Json:
    """Say goodbye, once each wish has been granted or turned down."""
    return close(db, ticket_id, RESOLVED)


@tool("close")
def refuse_caller(db: Db, ticket_id: TicketId) -> Json:
    """End the conversation because the caller failed the identity check."""
    return close(db, ticket_id, REJECTED)


@tool("close")
def escalate(db: Db, ticket_id: TicketId, team: Text) -> Json:
    """Hand the whole conversation to Fraud, Payments or Supervisor, for good."""
    for known in TEAMS:
        if known.casefold() == team.strip().casefold():
            return close(db, ticket_id, ESCALATED, known)
    raise Refusal(f"There is no team {quote(team)}. The teams: {', '.join(TEAMS)}.", "unknown_id")
