"""A shop with subscriptions. Money is in pence, and a day is counted from today."""

from datetime import date, timedelta
from typing import Annotated, Literal

from msgspec import Meta

from triage_gym_sdk.world import Db, Record, Ref, Refusal

Fact = Literal[
    "email",
    "postcode",
    "date_of_birth",
    "card_digits",
    "phone",
    "house_number",
    "memorable_word",
    "loyalty_number",
]
Plan = Literal["basic", "plus", "premium"]
PLAN_PRICES: dict[str, int] = {"basic": 599, "plus": 1099, "premium": 1899}
TEAMS = ("Fraud", "Payments", "Supervisor")


class Shop(Record, frozen=True, kw_only=True):
    name: str
    today: date
    phrases: dict[str, str]

    def day(self, offset: int) -> str:
        return (self.today + timedelta(days=offset)).isoformat()


class Customer(Record, frozen=True, kw_only=True):
    name: str
    facts: dict[str, str]
    notes: tuple[str, ...] = ()
    is_secured: bool = False


class Purchase(Record, frozen=True, kw_only=True):
    """An order or a subscription: what a customer's wish is about."""

    customer: str
    placed: int
    payments: dict[str, str] = {}
    notes: tuple[str, ...] = ()
    status: str
    invoice_sent: bool = False


LABEL_SENT = "label sent"


class Order(Purchase, frozen=True, kw_only=True):
    items: dict[str, int]
    """What was paid for each."""
    postcode: str
    due: int
    scans: tuple[str, ...] = ()
    """The carrier's."""
    replaced: tuple[str, ...] = ()
    returns: dict[str, str] = {}


class Subscription(Purchase, frozen=True, kw_only=True):
    plan: str
    renewed: int
    paused_months: int = 0


class Product(Record, frozen=True, kw_only=True):
    name: str
    price: int
    notes: tuple[str, ...] = ()


class Payout(Record, frozen=True, kw_only=True):
    kind: Literal["refund", "voucher"]
    reference: str
    pence: int


CustomerId = Annotated[str, Ref(Customer)]
OrderId = Annotated[str, Ref(Order, advice="get_customer lists a customer's orders.")]
SubscriptionId = Annotated[str, Ref(Subscription, advice="get_customer lists them.")]
PurchaseId = Annotated[str, Ref(Order, Subscription, advice="get_customer lists them.")]
ProductId = Annotated[str, Ref(Product, advice="get_order lists an order's items.")]
Amount = Annotated[float, Meta(ge=0, le=100_000, description="In pounds, such as 12.50.")]
Text = Annotated[str, Meta(max_length=200)]


def shop(db: Db) -> Shop:
    return db[Shop]["shop"]


def purchase(db: Db, id_: str) -> Purchase:
    return db[Order].get(id_) or db[Subscription][id_]


def payouts(db: Db, kind: str, reference: str) -> list[int]:
    return [p.pence for p in db[Payout].values() if (p.kind, p.reference) == (kind, reference)]


def pounds(pence: int) -> str:
    return f"£{pence / 100:.2f}"


def in_pence(amount: float) -> int:
    if abs(amount * 100 - round(amount * 100)) > 1e-6:
        raise Refusal(f"{amount} is not a whole number of pence.", "bad_arguments")
    return round(amount * 100)
