"""Draws a company's handbook."""

from collections.abc import Mapping, Sequence
from typing import Any

from msgspec.structs import asdict, replace

from triage_server.environments.service_desk.handbook import (
    Approvals,
    Confirmation,
    Groups,
    Guide,
    Identity,
    Procedure,
)
from triage_server.environments.service_desk.terms import METHODS, Terms
from triage_server.environments.service_desk.texts import Matter, TwistText
from triage_server.environments.service_desk.workshop import Workshop

REPAIR, DISRUPTIVE = "repair", "disruptive_repair"
_FOR_NOBODY_IN_PARTICULAR = ("server_retirement", "group_retirement", "access_review")


def heading(shop: Workshop, title: str, oldest: int = 300) -> dict[str, Any]:
    return {
        "id": shop.new_id("KB-", 100, 999),
        "title": title,
        "updated": -10 - shop.dice.below(oldest),
    }


def write_handbook(shop: Workshop, twists: Mapping[str, Sequence[TwistText]]) -> dict[str, str]:
    """`twists` are those to come, by their matter. It gives the team of each area."""
    db, dice, handbook = shop.db, shop.dice, shop.texts.handbook
    for name, matter in handbook.matters.items():
        _write_procedure(shop, name, matter, twists.get(name, ()))
    own = shop.texts.own
    teams = own.takes if own else {name: dice.choice(a.teams) for name, a in handbook.areas.items()}
    owners = " ".join(f"{area.covers}: {teams[name]}." for name, area in handbook.areas.items())
    for topic, guide in handbook.guides.items():
        words = shop.say(guide.text, teams=owners)
        db.put(Guide(**heading(shop, guide.title), topic=topic, words=words))
    db.put(Approvals(**heading(shop, "Approvals and delegates")))
    db.put(Identity(**heading(shop, "Identity checks"), fresh_days=dice.choice((7, 14, 30))))
    db.put(Groups(**heading(shop, "Groups, and rights that don't go together")))
    if own.confirm if own else shop.sometimes(2, 0.4):
        db.put(Confirmation(**heading(shop, "Closing an incident")))
    return teams


def _write_procedure(
    shop: Workshop, name: str, matter: Matter, twists: Sequence[TwistText]
) -> None:
    dice, terms = shop.dice, _terms(shop, matter)
    if name in (REPAIR, DISRUPTIVE) and shop.level < 3:
        terms = Terms(consent=terms.consent and shop.level == 2)
    if twists:
        # A twin must be routine work, and a twist may need a certain approver or check.
        while terms.stops:
            terms = _terms(shop, matter)
        roles = [twist.approver for twist in twists if twist.approver]
        checks = [twist.check for twist in twists if twist.check]
        terms = Terms(
            approvers=tuple(dict.fromkeys([*roles, *terms.approvers[bool(roles) :]])),
            checks=tuple(dict.fromkeys(checks)) or terms.checks,
            consent=terms.consent,
        )
    extra = dice.sample(list(matter.perhaps), 1 + dice.below(2))
    article = Procedure(
        **heading(shop, matter.title),
        matter=name,
        scope=matter.scope,
        terms=terms,
        checklist=matter.always | {step: matter.perhaps[step] for step in extra},
    )
    may_differ = not twists and name not in _FOR_NOBODY_IN_PARTICULAR
    if shop.sometimes(5, 0.25) and may_differ and (other := _terms(shop, matter)) != terms:
        whom = dice.choice((*shop.sites, *shop.departments, "contractor"))
        article = replace(article, excepted=whom, exception=other)
    if fixed := shop.texts.fixed(name):
        article = replace(article, **asdict(fixed))
    if shop.sometimes(6, 0.12):
        old = heading(shop, matter.title) | {"updated": article.updated - 200}
        shop.db.put(replace(article, **old, terms=_terms(shop, matter), excepted=""))
        article = replace(article, replaces=old["id"])
    shop.db.put(article)


def _terms(shop: Workshop, matter: Matter) -> Terms:
    dice = shop.dice
    if dice.chance(matter.banned):
        return Terms(banned=True)
    if dice.chance(matter.handed_over):
        return Terms(team=shop.one_team_of(matter.teams))

    def one_or_two(choices: Sequence[str], chance: float) -> tuple[str, ...]:
        return tuple(dice.sample(choices, dice.chance(chance) * (1 + dice.chance(0.35))))

    roles = [role for role in matter.roles if role.islower() or role in shop.officers]
    by_channel = matter.check == 1 and dice.chance(0.2)
    return Terms(
        approvers=one_or_two(roles, matter.approval),
        checks=one_or_two(METHODS, matter.check),
        consent=dice.chance(matter.consent),
        banned_by=(dice.choice(("phone", "email", "chat")),) * by_channel,
    )
