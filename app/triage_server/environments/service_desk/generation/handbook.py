"""Draws a company's policy, and writes it out as its handbook."""

from collections import defaultdict
from functools import cache

from triage_server.environments.service_desk.generation.workshop import Workshop
from triage_server.environments.service_desk.policy import NEWCOMER_DAYS, Policy, Ruling, Who
from triage_server.environments.service_desk.tools.people import STRONG_CHECKS
from triage_server.environments.service_desk.world import Article

_ROLES = {
    "manager": "their manager",
    "head": "the head of their department",
    "owner": "its owner",
    "security": "the Security Officer",
    "finance": "the Financial Controller",
    "change": "the Change Manager",
    "hr": "the HR Partner",
}
_STEPS = {
    "revoke_sessions": "revoke its sessions",
    "reset_password": "reset its password",
    "disable": "disable it",
    "remove_rule": "remove any inbox rule that the intruder made",
    "remove_groups": "remove all its groups",
    "remove_licences": "take back all its licences",
}
_ALWAYS_CHECKED = ["password_reset", "mfa_reset", "phone_change", "recovery_key"]
_SLA = {"P1": (45, 60), "P2": (90, 120), "P3": (210, 240), "P4": (570, 600)}
_CONTAINMENT_MINUTES = {7: 40, 8: 35, 9: 30, 10: 25}
_MAY_BE_SUPERSEDED = ("identity", "accounts", "access", "software", "mail", "teams")
_ONLY_WITH_CLAUSES = ("updates", "laptops", "approvers")
_UPDATES_FROM_LEVEL = 6
_CARE_FROM_LEVEL = 6
_INTERRUPTING = (
    *("restart", "end_busiest_process", "install_updates", "rejoin_domain", "reset_ip_address"),
    *("reset_dns", "reset_proxy", "reinstall_audio_driver", "reinstall_printer_driver"),
    *("reset_vpn_profile", "rebuild_mail_profile", "remap_drives", "sync_clock"),
)
_DELETING = (
    *("clean_disk", "reset_offline_files", "rebuild_mail_profile", "clear_local_queue"),
    *("remove_extensions", "clear_credentials", "trim_startup", "clear_cache"),
)


@cache
def _ruling(written: str) -> Ruling:
    if written in ("free", "forbidden"):
        return Ruling(forbidden=written == "forbidden")
    roles, _, area = written.partition(">")
    return Ruling(roles.split("+") if roles else [], area)


def draw_policy(shop: Workshop, *, has_a_queue: bool) -> None:
    policy, dice, level = shop.world.policy, shop.dice, shop.level
    _draw_basics(shop, policy)
    policy.checks_executives_twice = shop.sometimes(5, 0.5)
    policy.checks_phone_requests = shop.split == "test" and shop.sometimes(3, 0.5)
    policy.vets_approvers = shop.is_entangled
    policy.confirms = shop.sometimes(3, 0.5)
    policy.containment = [
        "revoke_sessions",
        *dice.sample(("reset_password", "disable"), 1 + dice.below(2)),
    ]
    policy.containment.append("remove_rule")
    optional = ("revoke_sessions", "remove_groups", "remove_licences")
    policy.leaver_steps = ["disable", *dice.sample(optional, 1 + dice.below(2))]
    policy.sla = {priority: dice.choice(options) for priority, options in _SLA.items()}
    if shop.is_entangled and has_a_queue:
        policy.containment_minutes = _CONTAINMENT_MINUTES[level]
    if level >= 5:
        services = [each.id for each in shop.world.resources.values() if each.kind == "service"]
        policy.frozen = sorted(dice.sample(services, level - 2))
        site = Who("site", dice.choice(shop.staff).site)
        policy.local_teams = {
            dice.choice(("hardware", "purchasing")): (site, f"{site.value} Local IT")
        }
    if level >= _CARE_FROM_LEVEL:
        policy.interrupting = sorted(dice.sample(_INTERRUPTING, level - 3))
        policy.deleting = sorted(dice.sample(_DELETING, level - 4))
        policy.hold_role = dice.choice(("security", "hr", "finance"))
        holder = shop.world.people[shop.officers[policy.hold_role]]
        policy.hold_approver = holder.delegate or holder.id
    matters = shop.texts.handbook.matters
    open_to_it = [name for name, matter in matters.items() if not matter.is_uniform]
    for name in dice.sample(open_to_it, max(0, 3 * (level - 2) // 2)):
        written = (*matters[name].rulings, *matters[name].exceptions)
        others = [ruling for ruling in map(_ruling, written) if ruling != policy.rulings[name]]
        policy.exceptions[name] = _draw_who(shop), dice.choice(others)


def _draw_basics(shop: Workshop, policy: Policy) -> None:
    """What an earlier edition of the handbook said otherwise."""
    dice, book = shop.dice, shop.texts.handbook
    policy.rulings = {
        name: _ruling(dice.choice(each.rulings)) for name, each in book.matters.items()
    }
    if policy.rulings["service_restart"].area:
        # A freeze never gives first line more than it had.
        policy.rulings["frozen_restart"] = policy.rulings["service_restart"]
    policy.teams = dict(zip(book.areas, dice.sample(book.teams, len(book.areas)), strict=True))
    policy.method, policy.fallback = dice.sample(STRONG_CHECKS, 2)
    policy.checked_matters = _ALWAYS_CHECKED + ["unlock", "enable_unused"] * dice.below(2)
    policy.impostors_go_to_security = dice.chance(0.5)


def _draw_who(shop: Workshop) -> Who:
    somebody = shop.dice.choice(shop.staff)
    options = [
        Who("employment", "contractor"),
        Who("employment", "executive"),
        Who("department", somebody.department),
    ]
    if shop.split == "test":
        options += [Who("site", somebody.site), Who("days_employed", "")]
    return shop.dice.choice(options)


def _who_said(who: Who) -> str:
    return {
        "employment": f"{who.value}s",
        "department": f"staff in {who.value}",
        "site": f"staff at {who.value}",
        "days_employed": f"anybody employed for under {NEWCOMER_DAYS} days",
    }[who.field]


def _ruling_said(ruling: Ruling) -> str:
    if ruling.forbidden or ruling.is_free:
        return "not allowed" if ruling.forbidden else "first line does it, with no approval"
    parts = [f"approval from {' and '.join(map(_ROLES.__getitem__, ruling.roles))}"] * bool(
        ruling.roles
    )
    area = "the service's area" if ruling.area == "owner" else ruling.area
    return ", then ".join(parts + [f"hand over to the team for {area}"] * bool(area))


def _basic_clauses(shop: Workshop, policy: Policy) -> dict[str, list[str]]:
    book, clauses = shop.texts.handbook, defaultdict(list)
    for name, matter in book.matters.items():
        clauses[matter.article].append(f"{matter.title}: {_ruling_said(policy.rulings[name])}.")
    clauses["teams"] = [
        f"Team for {area} ({covers}): {policy.teams[area]}." for area, covers in book.areas.items()
    ]
    checked = "; ".join(book.matters[name].title for name in policy.checked_matters)
    failed = (
        "hand over to the team for security"
        if policy.impostors_go_to_security
        else "reject, citing this article"
    )
    clauses["identity"] = [
        f"Check identity before: {checked}.",
        f"The check to use: {policy.method}.",
        f"Only if that can't be completed: {policy.fallback}.",
        f"If a check fails: {failed}.",
    ]
    return clauses


def _clauses(shop: Workshop) -> dict[str, list[str]]:
    policy, book = shop.world.policy, shop.texts.handbook
    clauses = _basic_clauses(shop, policy)
    if policy.checks_executives_twice:
        clauses["identity"].append("Executives: both of those checks must pass.")
    if policy.checks_phone_requests:
        clauses["identity"].append(
            "Requests made by phone (not incidents): check identity before any change."
        )
    if policy.interrupting:
        interrupting, holder = ", ".join(policy.interrupting), _ROLES[policy.hold_role]
        clauses["laptops"] = [
            f"Ask whether you may interrupt, and hear a yes, before: {interrupting}.",
            f"These delete data: {', '.join(policy.deleting)}.",
            f"Deleting data of somebody under a legal hold: approval from {holder}.",
        ]
    if policy.vets_approvers:
        clauses["approvers"] = [
            "Nobody may approve a ticket that they raised.",
            "Nobody may approve anything on a day when somebody else has had their password, "
            "which a report of a suspicious message may bring to light.",
            "Their own manager approves in their place.",
        ]
        clauses["security"].append(
            "Before you close a suspicious message: find in the mail gateway's log who else got "
            "it, and read their accounts' logs. Contain under that ticket each that needs it."
        )
    if policy.containment_minutes:
        clauses["closing"].append(
            "An incident whose text shows that a password was given away, whatever its priority, "
            f"must be contained and handed over in: {policy.containment_minutes} minutes. "
            "So read each incident as it arrives."
        )
    for area, (who, team) in policy.local_teams.items():
        clauses["teams"].append(f"Team for {area}, for {_who_said(who)}: {team}.")
    for department, groups in policy.standard_groups.items():
        clauses["people"].append(f"Standard groups of {department}: {', '.join(groups)}.")
    clauses["people"].append(f"A leaver's account: {_listed(policy.leaver_steps)}.")
    clauses["security"].append(
        "An account that somebody else has got into, or has the password of: "
        f"{_listed(policy.containment)}."
    )
    clauses["services"].append(f"Frozen today: {', '.join(policy.frozen) or 'nothing'}.")
    confirm = (
        "ask the requester whether it is fixed, and hear that it is"
        if policy.confirms
        else "your own test is enough"
    )
    clauses["closing"].append(f"Before resolving an incident: {confirm}.")
    clauses["closing"] += [
        f"{priority} is due in: {minutes} minutes." for priority, minutes in policy.sla.items()
    ]
    for name, (who, ruling) in policy.exceptions.items():
        matter = book.matters[name]
        is_update = shop.sometimes(_UPDATES_FROM_LEVEL, 0.5)
        where = "updates" if is_update else matter.article
        clauses[where].append(f"{matter.title}, for {_who_said(who)}: {_ruling_said(ruling)}.")
        policy.cited[name] = ["updates"] * is_update
    return clauses


def _listed(steps: list[str]) -> str:
    return "; ".join(_STEPS[step] for step in steps)


def write_handbook(shop: Workshop) -> None:
    world, dice, book = shop.world, shop.dice, shop.texts.handbook
    clauses = _clauses(shop)
    current = [key for key in book.articles if key not in _ONLY_WITH_CLAUSES or clauses[key]]
    earlier = dice.sample(_MAY_BE_SUPERSEDED, max(0, shop.level // 2 - 1 + shop.level % 2))
    numbers = iter(dice.positions(900, len(current) + len(earlier)))
    ids = {key: f"KB-{100 + next(numbers)}" for key in current}
    amended = {book.matters[name].article for name, keys in world.policy.cited.items() if keys}
    written = []

    def write(id_: str, key: str, year: int, lines: list[str]) -> None:
        updated = f"{year}-{1 + dice.below(9):02}-{1 + dice.below(28):02}"
        written.append(
            Article(id=id_, title=book.articles[key].title, updated=updated, text="\n".join(lines))
        )

    for key in current:
        text = book.articles[key]
        pointer = [f"{ids['updates']} makes exceptions to this article."] if key in amended else []
        write(ids[key], key, 2025, [shop.say(text.intro), *clauses[key], *text.fixed, *pointer])
    if earlier:
        _draw_basics(shop, then := Policy())
        said_then = _basic_clauses(shop, then)
        for key in earlier:
            lines = [
                f"Superseded by {ids[key]}.",
                shop.say(book.articles[key].intro),
                *said_then[key],
            ]
            write(f"KB-{100 + next(numbers)}", key, 2022 + dice.below(3), lines)
    world.articles = {each.id: each for each in sorted(written, key=lambda each: each.id)}
    for name, matter in book.matters.items():
        world.policy.cited[name] = [
            ids[key] for key in (matter.article, *world.policy.cited.get(name, ()))
        ]
    world.policy.cited["identity"] = [ids["identity"]]
