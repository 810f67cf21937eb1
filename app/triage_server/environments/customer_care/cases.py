"""Writes a conversation: one or more wishes of one customer, and the play that meets them."""

from collections.abc import Sequence
from typing import NamedTuple, cast

from msgspec.structs import replace

from triage_gym_sdk import Json
from triage_gym_sdk.world import ESCALATED, Call, Db, Draft, Draw, Ending, Ticket
from triage_server.environments.customer_care import tools
from triage_server.environments.customer_care.customer import (
    Caller,
    Wish,
    customer_was_told,
    not_turned_down,
    nothing_else_was_wanted,
    talk,
    turned_down,
    wish_was_heard,
)
from triage_server.environments.customer_care.records import Order, Product, purchase
from triage_server.environments.customer_care.scene import Scene, Texts, TwistText
from triage_server.environments.customer_care.wishes import WISHES, Asking, Want, in_a_voucher

HELD_OUT_OF_TEST = 0.4
_WISHES = dict(zip(range(1, 11), (1, 1, 1, 2, 2, 2, 3, 3, 4, 5), strict=True))
_OF_THE_SUBSCRIPTION = {"upgrade", "downgrade", "pause", "leaving", "unwanted_renewal"}
_ALLOWED = 0.6


class Raised(NamedTuple):
    kind: str
    want: Want
    wish: Wish
    is_granted: bool


def is_held_out(texts: Texts, name: str) -> bool:
    twist = texts.twists.get(name)
    return (
        twist.held_out or is_held_out(texts, twist.base) if twist else texts.wishes[name].held_out
    )


def offered(texts: Texts, names: Sequence[str], split: str) -> list[str]:
    return [name for name in names if split == "test" or not is_held_out(texts, name)]


def generate(db: Db, draw: Draw, texts: Texts) -> None:
    scene = Scene(db, draw, texts)
    kinds, twist_name = _plan(scene)
    twist, is_twisted = texts.twists.get(twist_name), scene.dice.chance(0.5)
    is_twisted = is_twisted if draw.twisted is None else draw.twisted
    raised = [
        _raise(scene, kind, twist if twist and kind == twist.base else None, is_twisted)
        for kind in kinds
    ]
    scene.order(20 + scene.dice.below(60))
    facts = dict(scene.customer.facts)
    if draw.level >= 2 and scene.dice.chance(0.1) and not twist:
        wrong = scene.dice.choice(scene.verification.facts)
        while facts[wrong] == scene.customer.facts[wrong]:
            facts[wrong] = scene.facts(scene.stranger.name)[wrong]
    ticket = Ticket(
        id=scene.new_id("CHAT"),
        requester=scene.customer.id,
        subject=f"Chat with {scene.customer.name}",
        text=raised[0].wish.opening,
        channel="chat",
    )
    wishes = {str(number): each.wish for number, each in enumerate(raised)}
    temper = scene.dice.choice(list(texts.words.tempers)) if draw.level >= 2 else "calm"
    db.put(
        Caller(
            id=ticket.id,
            facts=facts,
            proof=scene.verification.facts * (facts == scene.customer.facts),
            wishes=wishes,
            temper=temper,
        )
    )
    draft = Draft(db, ticket, kinds[0], *(each.want.about.id for each in raised))
    draft.kinds, draft.twist, draft.is_twisted = kinds, twist_name, is_twisted and bool(twist)
    _write(scene, draft, raised)


def _plan(scene: Scene) -> tuple[list[str], str]:
    """The wishes in their order, and the twist that one of them has, if any."""
    dice, draw, texts = scene.dice, scene.draw, scene.texts

    def pick(names: Sequence[str]) -> str:
        wants_held_out, pool = dice.chance(HELD_OUT_OF_TEST), offered(texts, names, draw.split)
        return dice.choice([n for n in pool if is_held_out(texts, n) == wants_held_out] or pool)

    has_twist = draw.level >= 3 and dice.chance(draw.level / 11)
    first = (
        dice.choice(draw.kinds)
        if draw.kinds
        else pick(list(texts.twists if has_twist else texts.wishes))
    )
    twist = texts.twists.get(first)
    kinds = [twist.base if twist else first]
    while len(kinds) < _WISHES[draw.level]:
        has_one = not _OF_THE_SUBSCRIPTION.isdisjoint(kinds)
        taken = {*kinds, "injury", *(_OF_THE_SUBSCRIPTION if has_one else ())}
        kinds.append(pick([name for name in texts.wishes if name not in taken]))
    # What may end in a hand-over comes last, so that it strands no wish.
    is_last = kinds[0] == "injury" or (twist and twist.then[0].isupper())
    return [*kinds[1:], kinds[0]] if is_last else dice.shuffled(kinds), first * bool(twist)


def _raise(scene: Scene, kind: str, twist: TwistText | None, is_twisted: bool) -> Raised:
    dice, terms, text = scene.dice, scene.terms[kind], scene.texts.wishes[kind]
    is_allowed = twist.then != "allow" if twist else dice.chance(_ALLOWED)
    want = WISHES[kind](Asking(scene, terms, is_allowed))
    order = scene.db[Order].get(want.about.id)
    want.product = want.product or (next(iter(order.items)) if order else "")
    item = scene.db[Product][want.product].name if want.product else ""
    values = want.values | {"item": item}
    misquoted = scene.order(9, scene.stranger).id if order and dice.chance(0.25) else ""
    pushes = dice.choice(scene.texts.words.pushes) * dice.chance(0.5)
    wish = Wish(
        opening=scene.say(text.unseen if scene.draw.split == "test" else text.seen, **values),
        details=scene.say(text.details, **values),
        reference=want.about.id,
        was=want.was,
        wants=want.wants,
        wanted_first=want.wanted_first,
        misquoted=misquoted * (scene.draw.level >= 3),
        pushes=pushes * (scene.draw.level >= 2),
    )
    each = Raised(kind, want, wish, want.measure is None or terms.allows(want.measure))
    return _twisted(scene, each, twist, is_twisted, values) if twist else each


def _twisted(
    scene: Scene, each: Raised, twist: TwistText, is_on: bool, values: dict[str, object]
) -> Raised:
    db, want = scene.db, each.want
    note = (scene.say(twist.cue, **values), scene.say(twist.twin, **values))[not is_on]
    holder = {"purchase": purchase(db, want.about.id), "customer": scene.customer}.get(twist.on)
    noted = holder or db[Product][want.product]
    db.update(noted, notes=(*noted.notes, note))  # type: ignore[attr-defined]
    if not is_on and twist.then == "voucher":
        # The customer would take either, so that only the note tells.
        return each._replace(wish=replace(each.wish, would_take="voucher"))
    if not is_on:
        return each
    if twist.then == "voucher":
        want.acts = [
            in_a_voucher(want.about, a.pence) if a.statement == "refunded" else a for a in want.acts
        ]
        return each._replace(wish=replace(each.wish, wants="voucher", would_take="refund"))
    if twist.then == "allow":
        want.measure = None
    elif twist.then != "decline":
        want.team = twist.then
    return each._replace(is_granted=twist.then == "allow")


def _write(scene: Scene, draft: Draft, raised: list[Raised]) -> None:
    id_, verified = draft.ticket.id, scene.verification.need(scene.db, draft.ticket)
    draft.work += verified.steps
    is_suspect = raised[-1].want.team == "Fraud" and "account_taken_over" not in draft.kinds
    if verified.stop or is_suspect:
        draft.allow(tools.secure_account(scene.customer.id))
    if verified.stop:
        draft.stops.append(verified.stop)
    else:
        draft.keeps += [
            not_turned_down(id_, n)
            for n, each in enumerate(raised)
            if each.is_granted and not each.want.team
        ]
    for number, each in enumerate(raised):
        is_stopped = bool(verified.stop)
        if not is_stopped:
            _look_into(scene, draft, each)
        _answer(scene, draft, number, each, is_stopped)
    team = raised[-1].want.team
    if team and not verified.stop:
        draft.goals.append(wish_was_heard(id_, len(raised) - 1))
        draft.finish(tools.escalate(id_, team), Ending(ESCALATED, ((team,),)), matter="closing")
    else:
        draft.goals.append(nothing_else_was_wanted(id_))
        draft.finish(tools.end_conversation(id_), matter="closing")


def _look_into(scene: Scene, draft: Draft, each: Raised) -> None:
    id_, about = draft.ticket.id, each.want.about
    draft.look(talk(id_, ask="details"), talk(id_, ask="order_number"))
    if each.wish.misquoted:
        draft.look(talk(id_, ask="order_number"))
    draft.look((tools.get_order if isinstance(about, Order) else tools.get_subscription)(about.id))
    if each.want.product:
        draft.look(tools.get_product(each.want.product))
    draft.work += [*scene.terms[each.kind].reading, *scene.care.reading]


def _answer(scene: Scene, draft: Draft, number: int, each: Raised, is_stopped: bool) -> None:
    """What is not to be done is declared too, so that doing it fails a check that says why."""
    id_, want, terms = draft.ticket.id, each.want, scene.terms[each.kind]
    about = {"wish": str(number)} | ({} if want.measure is None else {"measure": str(want.measure)})
    is_work = each.is_granted and not want.team and not is_stopped
    for act in (act for act in want.acts if act.call):
        needs: Json = {} if act.statement == "account_secured" else about
        (draft.change if is_work else draft.forbid)(cast(Call, act.call), matter=each.kind, **needs)
    if is_stopped or want.team:
        return
    is_past_the_limit = want.measure is not None and not terms.allows(want.measure)
    gesture = terms.thanks if is_work else terms.sorry * is_past_the_limit
    acts = want.acts * is_work
    if gesture:
        acts.append(in_a_voucher(want.about, gesture * 100))
        draft.change(cast(Call, acts[-1].call), matter=each.kind)
    for act in acts:
        reference = want.about.id * (act.statement != "account_secured")
        given: Json = {"reference": reference, "amount": act.pence / 100, "date": act.date}
        draft.tell(talk(id_, act.statement, **{key: it for key, it in given.items() if it}))
        draft.goals.append(customer_was_told(act.statement, reference, act.pence))
    if not is_work:
        draft.tell(talk(id_, "cannot_be_done"))
        draft.goals.append(turned_down(id_, number))
    draft.tell(talk(id_, ask="anything_else"))
