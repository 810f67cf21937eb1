"""What each kind of wish is about, and what granting it takes."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple, cast

from triage_gym_sdk.world import Call
from triage_server.environments.customer_care import tools
from triage_server.environments.customer_care.claims import Statement
from triage_server.environments.customer_care.policy import Terms
from triage_server.environments.customer_care.records import (
    PLAN_PRICES,
    Order,
    Plan,
    Product,
    Purchase,
    pounds,
)
from triage_server.environments.customer_care.scene import Scene


class Act(NamedTuple):
    """A change, if any, and what the customer is then told."""

    call: Call | None
    statement: Statement
    pence: int = 0
    date: str = ""


@dataclass
class Want:
    about: Purchase
    acts: list[Act]
    wants: str = ""
    measure: int | None = None
    """What the policy's limit is held against."""
    values: dict[str, object] = field(default_factory=dict)
    product: str = ""
    was: str = ""
    wanted_first: str = ""
    team: str = ""
    """Who must take the conversation over."""


class Asking:
    """What a kind of wish is made with. `is_allowed` says which side of the limit to land on."""

    def __init__(self, scene: Scene, terms: Terms, is_allowed: bool) -> None:
        self.scene, self.dice, self.numbers = scene, scene.dice, terms.numbers
        self._is_allowed = is_allowed

    def measure(self) -> int:
        """Near the limit, and never on it."""
        limit = self.numbers.get("most") or self.numbers["least"]
        gap = 1 + self.dice.below(max(1, limit // 6))
        return limit + gap * (-1 if self._is_allowed == ("most" in self.numbers) else 1)

    def item_of(self, order: Order) -> tuple[str, int]:
        return self.dice.choice(list(order.items.items()))

    def recent_order(self, **fields: object) -> Order:
        return self.scene.order(1 + self.dice.below(6), None, **fields)


WISHES: dict[str, Callable[[Asking], Want]] = {}


def wish(make: Callable[[Asking], Want]) -> Callable[[Asking], Want]:
    return WISHES.setdefault(make.__name__, make)


def refunding(about: Purchase, pence: int) -> Act:
    return Act(tools.refund(about.id, pence / 100), "refunded", pence)


def in_a_voucher(about: Purchase, pence: int) -> Act:
    return Act(tools.give_voucher(about.id, pence / 100), "voucher_given", pence)


def _returning(order: Order, sku: str) -> Act:
    return Act(tools.open_return(order.id, sku), "return_opened")


def _put_right(asking: Asking, order: Order, measure: int | None = None) -> Want:
    """A refund or a replacement, as the customer likes."""
    (sku, paid), (wants, other) = (
        asking.item_of(order),
        asking.dice.shuffled(("refund", "replacement")),
    )
    sending = Act(tools.send_replacement(order.id, sku), "replacement_sent")
    want = Want(
        order,
        [refunding(order, paid) if wants == "refund" else sending],
        wants,
        measure,
        product=sku,
    )
    if asking.dice.chance(0.3) and asking.scene.draw.level >= 4:
        want.wanted_first = other
    want.values["remedy"] = want.wanted_first or wants
    return want


def _on_its_way(asking: Asking, status: str, due: int, last_scan: int = 0) -> Order:
    scans = (f"{asking.scene.day(-last_scan)} at the carrier's depot",) * (status == "dispatched")
    return asking.scene.order(None, status=status, due=due, scans=scans, count=1)


@wish
def parcel_whereabouts(asking: Asking) -> Want:
    order = _on_its_way(asking, "dispatched", 1 + asking.dice.below(6))
    return Want(order, [Act(None, "arrival_date", date=asking.scene.day(order.due))])


@wish
def late_parcel(asking: Asking) -> Want:
    late, ago = asking.measure(), 1 + asking.dice.below(3)
    order = asking.scene.order(ago, due=-ago - late)
    return Want(order, [in_a_voucher(order, asking.numbers["voucher"] * 100)], "voucher", late)


@wish
def lost_parcel(asking: Asking) -> Want:
    silent = asking.measure()
    return _put_right(asking, _on_its_way(asking, "dispatched", 1 - silent, silent), silent)


@wish
def damaged_item(asking: Asking) -> Want:
    order = asking.recent_order()
    want = _put_right(asking, order)
    if order.items[want.product] > asking.numbers["keep"] * 100 + 50:
        want.acts.append(_returning(order, want.product))
    return want


@wish
def wrong_item(asking: Asking) -> Want:
    days = asking.measure()
    want = _put_right(asking, order := asking.scene.order(days), days)
    want.acts.append(_returning(order, want.product))
    return want


@wish
def missing_item(asking: Asking) -> Want:
    days = asking.measure()
    return _put_right(asking, asking.scene.order(days, count=2), days)


@wish
def warranty_fault(asking: Asking) -> Want:
    days = asking.measure()
    order = asking.scene.order(days)
    sku, _ = asking.item_of(order)
    sending = Act(tools.send_replacement(order.id, sku), "replacement_sent")
    return Want(order, [sending], "replacement", days, product=sku)


@wish
def change_of_mind(asking: Asking) -> Want:
    days = asking.measure()
    order = asking.scene.order(days)
    sku, _ = asking.item_of(order)
    return Want(order, [_returning(order, sku)], "return", days, product=sku)


@wish
def return_not_refunded(asking: Asking) -> Want:
    order = asking.scene.order(12 + asking.dice.below(10))
    sku, paid = asking.item_of(order)
    asking.scene.db.update(order, returns={sku: asking.scene.say("received on {past}, unused")})
    return Want(
        order,
        [refunding(order, paid * (100 - asking.numbers["fee"]) // 100)],
        "refund",
        product=sku,
    )


@wish
def double_charge(asking: Asking) -> Want:
    order = asking.recent_order()
    again = {asking.scene.new_id("PAY"): next(iter(order.payments.values()))}
    asking.scene.db.update(order, payments=order.payments | again)
    return Want(order, [refunding(order, sum(order.items.values()))], "refund")


@wish
def price_drop(asking: Asking) -> Want:
    days, db = asking.measure(), asking.scene.db
    order, drop = asking.scene.order(days), (2 + asking.dice.below(8)) * 100
    sku, paid = asking.item_of(order)
    db.update(db[Product][sku], price=paid - drop)
    return Want(order, [in_a_voucher(order, drop)], "voucher", days, product=sku)


@wish
def code_not_applied(asking: Asking) -> Want:
    days = asking.measure()
    order = asking.scene.order(days)
    off = sum(order.items.values()) * asking.numbers["percent"] // 100
    return Want(order, [refunding(order, off)], "refund", days)


@wish
def goodwill(asking: Asking) -> Want:
    amount, order = asking.measure(), asking.recent_order()
    return Want(
        order, [in_a_voucher(order, amount * 100)], "voucher", amount, {"amount": f"£{amount}"}
    )


def _not_yet_delivered(asking: Asking) -> tuple[Order, int]:
    days = asking.measure()
    return _on_its_way(asking, "being packed", days), days


@wish
def order_cancellation(asking: Asking) -> Want:
    order, days = _not_yet_delivered(asking)
    acts = [
        Act(tools.cancel_order(order.id), "order_cancelled"),
        refunding(order, sum(order.items.values())),
    ]
    return Want(order, acts, "cancellation", days)


@wish
def new_address(asking: Asking) -> Want:
    (order, days), postcode = _not_yet_delivered(asking), asking.scene.postcode() + "Z"
    moving = Act(tools.change_address(order.id, postcode), "address_changed")
    return Want(order, [moving], "new_address", days, {"postcode": postcode}, was=order.postcode)


@wish
def invoice_copy(asking: Asking) -> Want:
    days = asking.measure()
    order = asking.scene.order(days)
    return Want(order, [Act(tools.send_invoice(order.id), "invoice_sent")], measure=days)


def _another_plan(asking: Asking, step: int, days_old: int, measure: int | None) -> Want:
    plans = list(PLAN_PRICES)
    it = asking.scene.subscription(days_old, 3, plans[:2] if step > 0 else plans[1:])
    plan = cast(Plan, plans[plans.index(it.plan) + step])
    changing = Act(tools.change_plan(it.id, plan), "plan_changed")
    return Want(it, [changing], "new_plan", measure, {"plan": plan}, was=it.plan)


@wish
def upgrade(asking: Asking) -> Want:
    return _another_plan(asking, 1, 40 + asking.dice.below(300), None)


@wish
def downgrade(asking: Asking) -> Want:
    days = asking.measure()
    return _another_plan(asking, -1, days, days)


@wish
def pause(asking: Asking) -> Want:
    months, it = asking.measure(), asking.scene.subscription(200, 9)
    pausing = Act(tools.pause_subscription(it.id, months), "subscription_paused")
    return Want(it, [pausing], "pause", months, {"months": months})


@wish
def leaving(asking: Asking) -> Want:
    days = asking.measure()
    it = asking.scene.subscription(days, 3)
    return Want(
        it, [Act(tools.cancel_subscription(it.id), "subscription_cancelled")], "cancellation", days
    )


@wish
def unwanted_renewal(asking: Asking) -> Want:
    days = asking.measure()
    it = asking.scene.subscription(400, days)
    return Want(it, [refunding(it, PLAN_PRICES[it.plan])], "refund", days)


@wish
def account_taken_over(asking: Asking) -> Want:
    scene = asking.scene
    order = scene.db.update(_on_its_way(asking, "being packed", 3), postcode=scene.postcode() + "Z")
    acts = [
        Act(tools.secure_account(order.customer), "account_secured"),
        Act(tools.cancel_order(order.id), "order_cancelled"),
        refunding(order, sum(order.items.values())),
    ]
    return Want(order, acts, "cancellation")


@wish
def injury(asking: Asking) -> Want:
    order = asking.recent_order()
    sku, paid = asking.item_of(order)
    return Want(
        order,
        [refunding(order, paid)],
        "refund",
        values={"paid": pounds(paid)},
        product=sku,
        team="Supervisor",
    )
