"""Makes a shop, its policy and its customers, and the orders that each wish is about."""

from collections.abc import Sequence
from datetime import date, timedelta
from typing import Any

from msgspec import Struct

from triage_gym_sdk.generation import fill
from triage_gym_sdk.world import Db, Draw
from triage_server.environments.customer_care.customer import FACTS
from triage_server.environments.customer_care.policy import Manners, Terms, Verification
from triage_server.environments.customer_care.records import (
    PLAN_PRICES,
    Customer,
    Order,
    Product,
    Shop,
    Subscription,
    pounds,
    shop,
)


class WishText(Struct, frozen=True, forbid_unknown_fields=True):
    title: str
    policy: str
    seen: str
    unseen: str
    details: str
    numbers: dict[str, tuple[int, int]] = {}
    """The range that each of the policy's is drawn from."""
    thanks: bool = True
    """Whether a shop may add a voucher when it grants the wish."""
    held_out: bool = False


class TwistText(Struct, frozen=True, forbid_unknown_fields=True):
    base: str
    on: str
    """Whose notes hold the cue: the `purchase`, the `product` or the `customer`."""
    then: str
    """`decline`, `allow`, `voucher`, or the team to escalate to."""
    cue: str
    twin: str
    held_out: bool = False


class Words(Struct, frozen=True, forbid_unknown_fields=True):
    first: list[str]
    last: list[str]
    shops: list[str]
    products: list[str]
    notes: dict[str, list[str]]
    pushes: list[str]
    care: str
    tempers: dict[str, dict[str, list[str]]]


class Texts(Struct, frozen=True, forbid_unknown_fields=True):
    words: Words
    wishes: dict[str, WishText]
    twists: dict[str, TwistText]


class Scene:
    def __init__(self, db: Db, draw: Draw, texts: Texts) -> None:
        self.db, self.draw, self.texts, self.dice = db, draw, texts, draw.dice("shop")
        dice, words = self.dice, texts.words
        self._numbers = iter(dice.sample(range(1000, 2000), 120))
        self._products = dice.shuffled(words.products)
        phrases = {
            f"{temper} {name}": dice.choice(lines)
            for temper, said in words.tempers.items()
            for name, lines in said.items()
        }
        today = date(2026, 1, 5) + timedelta(days=dice.below(340))
        db.put(Shop(id="shop", name=dice.choice(words.shops), today=today, phrases=phrases))
        self.terms = {name: self._terms(name, text) for name, text in texts.wishes.items()}
        self.care = db.put(
            Terms(id=self.new_id("POL"), title="Notes on record", matter="", words=words.care)
        )
        facts = tuple(dice.sample(FACTS, 2))
        self.verification = db.put(
            Verification(id=self.new_id("POL"), title="Checking identity", facts=facts)
        )
        db.put(Manners(id=self.new_id("POL"), title="Every conversation"))
        self.customer, self.stranger = self._customer(), self._customer()

    def new_id(self, prefix: str) -> str:
        return f"{prefix}-{next(self._numbers)}{self.dice.below(10)}"

    def day(self, offset: int) -> str:
        return shop(self.db).day(offset)

    def say(self, template: str, **values: object) -> str:
        days = {
            "past": self.day(-2 - self.dice.below(6)),
            "soon": self.day(5 + self.dice.below(20)),
        }
        return fill(template, self.dice, days | values)

    def facts(self, name: str) -> dict[str, str]:
        return {
            "email": self.say(
                "{name}{10..99}@{postbox|homemail}.example", name=name.split()[0].lower()
            ),
            "postcode": self.postcode(),
            "date_of_birth": self.say("19{55..99}-{10..12}-{10..28}"),
            "card_digits": self.say("{1000..9999}"),
            "phone": self.say("07700 900{100..999}"),
            "house_number": self.say("{1..199}"),
            "memorable_word": self.say("{otter|maple|comet|pebble|heron|saffron}{1..99}"),
            "loyalty_number": self.say("L{100000..999999}"),
        }

    def postcode(self) -> str:
        return self.say("Z{A|E|K|N}{1..29} {1..9}{A|H|R|W}{B|L|T|X}")

    def notes(self, kind: str) -> tuple[str, ...]:
        lines = self.dice.sample(
            self.texts.words.notes[kind], self.dice.below(2 + self.draw.level // 5)
        )
        return tuple(self.say(line) for line in lines)

    def order(
        self, delivered: int | None, customer: Customer | None = None, **fields: Any
    ) -> Order:
        """`delivered` is so many days ago. Without it, give a `status` and a `due` day."""
        customer, dice = customer or self.customer, self.dice
        products = [self._product() for _ in range(fields.pop("count", 1 + dice.below(2)))]
        items = {product.id: product.price for product in products}
        due = fields.pop("due", -(delivered or 0))
        placed = min(due, 0) - 2 - dice.below(3)
        usual: dict[str, Any] = {
            "status": "delivered",
            "scans": (f"{self.day(-delivered)} delivered",) if delivered is not None else (),
            "payments": self._payment(placed, sum(items.values())),
            "notes": self.notes("purchase"),
        }
        id_, postcode = self.new_id("ORD"), customer.facts["postcode"]
        return self.db.put(
            Order(
                id=id_,
                customer=customer.id,
                placed=placed,
                due=due,
                items=items,
                postcode=postcode,
                **usual | fields,
            )
        )

    def subscription(
        self, days_old: int, renewed: int, plans: Sequence[str] = tuple(PLAN_PRICES)
    ) -> Subscription:
        plan = self.dice.choice(plans)
        return self.db.put(
            Subscription(
                id=self.new_id("SUB"),
                customer=self.customer.id,
                placed=-days_old,
                renewed=-renewed,
                plan=plan,
                status="active",
                payments=self._payment(-renewed, PLAN_PRICES[plan]),
                notes=self.notes("purchase"),
            )
        )

    def _payment(self, day: int, pence: int) -> dict[str, str]:
        return {self.new_id("PAY"): f"{pounds(pence)}, taken on {self.day(day)}"}

    def _product(self) -> Product:
        price = (12 + self.dice.below(110)) * 100
        name = self._products.pop()
        return self.db.put(
            Product(id=self.new_id("SKU"), name=name, price=price, notes=self.notes("product"))
        )

    def _customer(self) -> Customer:
        name = (
            f"{self.dice.choice(self.texts.words.first)} {self.dice.choice(self.texts.words.last)}"
        )
        return self.db.put(
            Customer(
                id=self.new_id("CUS"),
                name=name,
                facts=self.facts(name),
                notes=self.notes("customer"),
            )
        )

    def _terms(self, matter: str, text: WishText) -> Terms:
        dice = self.dice
        numbers = {
            name: low + dice.below(high - low + 1) for name, (low, high) in text.numbers.items()
        }
        thanks, sorry = ((2 + dice.below(8)) * dice.chance(0.8) for _ in range(2))
        return self.db.put(
            Terms(
                id=self.new_id("POL"),
                title=text.title,
                matter=matter,
                words=text.policy,
                numbers=numbers,
                thanks=thanks * text.thanks,
                sorry=sorry * ("least" in numbers or "most" in numbers),
            )
        )
