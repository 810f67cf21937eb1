"""The handbook's articles. Each gives its own text, and checks the same thing."""

from collections.abc import Iterator
from typing import TypeVar, cast

from triage_gym_sdk import Invalid
from triage_gym_sdk.world import (
    ESCALATED,
    REJECTED,
    Call,
    Db,
    Ending,
    Need,
    Permit,
    Step,
    Stop,
    Ticket,
)
from triage_server.environments.service_desk.goals import approver_was_asked, identity_was_checked
from triage_server.environments.service_desk.records import (
    Approval,
    Caller,
    IdentityCheck,
    Resource,
    User,
    company,
    groups_of,
)
from triage_server.environments.service_desk.terms import METHODS, Terms, in_words
from triage_server.environments.service_desk.tools.library import (
    Article,
    read_article,
    search_handbook,
)
from triage_server.environments.service_desk.tools.lookups import (
    get_resource,
    get_user,
    read_logs,
    search_directory,
)
from triage_server.environments.service_desk.tools.people import (
    Method,
    ask_requester,
    request_approval,
    verify_identity,
)
from triage_server.environments.service_desk.tools.queue import escalate_ticket, reject_ticket

A = TypeVar("A", bound=Article)
CLOSING = "closing"
OFFICERS = ("Security Officer", "Finance Controller", "HR Partner", "Data Steward", "IT Manager")


def looks(*calls: Call) -> list[Step]:
    return [Step("look", call) for call in calls]


def reading(*articles: Article) -> list[Step]:
    return looks(search_handbook(), *(read_article(article.id) for article in articles))


def rejection(ticket: Ticket, *articles: str, goals: tuple[Call, ...] = ()) -> Stop:
    return Stop(reject_ticket(ticket.id, articles[0]), (Ending(REJECTED, (articles,), goals),))


def hand_over(db: Db, ticket: Ticket, team: str, *evidence: str) -> Stop:
    caller = db[Caller][ticket.id]
    people = ticket.requester, caller.subject
    things = (*evidence, *people, *(db[User][each].device for each in people), caller.target)
    target = db[Resource].get(caller.target)
    beside = (target.server, *target.groups.values()) if target else ()
    right = tuple(dict.fromkeys(filter(None, (*things, *beside))))
    return Stop(escalate_ticket(ticket.id, team, right[0]), (Ending(ESCALATED, ((team,), right)),))


class Guide(Article, frozen=True, kw_only=True):
    """Says what a case calls for, or what to look at first. The case itself is the check."""

    topic: str
    words: str

    def text(self, db: Db) -> str:
        return self.words


class Approvals(Article, frozen=True, kw_only=True):
    def text(self, db: Db) -> str:
        return (
            "Ask for an approval on the ticket, before the change. What a requester says was "
            "agreed does not count. If an approver is away, ask their delegate. If that "
            "delegation has run out, or the delegate is the requester or the one who gains, ask "
            "the approver's own line manager. Read the answer. If it allows less than was asked, "
            "give only that. If it is not a yes for this person, this thing and today, it is a "
            "refusal: reject the ticket."
        )

    def need(self, db: Db, ticket: Ticket, permit: Permit, role: str, article: Article) -> Need:
        named, found = _holder(db, role, permit)
        decider, excluded = named, (ticket.requester, permit.about["who"])
        if named.delegate:
            is_valid = named.delegate_until >= 0 and named.delegate not in excluded
            decider = db[User][named.delegate if is_valid else named.manager]
        asked = db[Approval].get(f"{ticket.id} {decider.id}")
        reply = db[Caller][ticket.id].replies.get(decider.id)
        was_asked = (approver_was_asked(ticket.id, decider.id),)
        refused = reply and not reply.is_yes
        return Need(
            "approval",
            bool(asked and asked.reply and asked.reply.is_yes),
            [
                *reading(article, self),
                *looks(*found, get_user(named.id)),
                Step("ask", request_approval(ticket.id, decider.id)),
            ],
            rejection(ticket, article.id, self.id, goals=was_asked) if refused else None,
            [request_approval(ticket.id, named.id)],
        )


def _holder(db: Db, role: str, permit: Permit) -> tuple[User, list[Call]]:
    """Who has that role, and the look-ups that show it."""
    person = db[User][permit.about["who"]]
    if role == "manager":
        return db[User][person.manager], [get_user(person.id)]
    if role == "owner":
        if "item" not in permit.about:
            raise Invalid(f"{permit.matter} asks for an owner's approval, and has no owner")
        item = db[Resource][permit.about["item"]]
        return db[User][item.owner], [get_resource(item.id)]
    title = f"Head of {person.department}" if role == "head" else role
    if title not in company(db).roles:
        raise Invalid(f"{permit.matter} asks for a head's approval, and is for no department")
    found = search_directory(person.department if role == "head" else role)
    return db[User][company(db).roles[title]], [get_user(person.id), found]


class Identity(Article, frozen=True, kw_only=True):
    fresh_days: int

    def text(self, db: Db) -> str:
        return (
            "Check identity on the ticket, before the change, in the way that the procedure names. "
            "Profile questions prove nothing. Read the account's log before a call back: if the "
            f"number was changed in the last {self.fresh_days} days with no identity check, a call "
            "back does not count, so make a video call. If any check fails, reject the ticket."
        )

    def need(self, db: Db, ticket: Ticket, method: Method, article: Article) -> Need:
        changed, usual = db[User][ticket.requester].phone_changed, method
        is_fresh = changed is not None and -changed <= self.fresh_days
        if is_fresh and method == "call_back":
            method = "video_call"
        made, is_impostor = (
            db[IdentityCheck].get(f"{ticket.id} {method}"),
            db[Caller][ticket.id].is_impostor,
        )
        unmasking = [m for m in METHODS if m != method and not (is_fresh and m == "call_back")]
        others = tuple(verify_identity(ticket.id, each) for each in unmasking if is_impostor)
        goals = (identity_was_checked(ticket.id),)
        return Need(
            "identity_check",
            bool(made and made.passed),
            [
                *reading(article, self),
                *looks(read_logs(ticket.requester)),
                Step("ask", verify_identity(ticket.id, method), others),
            ],
            rejection(ticket, article.id, self.id, goals=goals) if is_impostor else None,
            [verify_identity(ticket.id, usual)],
        )

    def needs(self, db: Db, ticket: Ticket, permit: Permit) -> Iterator[Need]:
        """A failed check stops all the ticket's work, also what asked for none."""
        if any(each.ticket == ticket.id and not each.passed for each in db[IdentityCheck].values()):
            yield Need("identity_check", False)


class Procedure(Article, frozen=True, kw_only=True):
    matter: str
    scope: str
    """What it covers, in words."""
    terms: Terms
    excepted: str = ""
    """A site, a department or `contractor`."""
    exception: Terms = Terms()
    checklist: dict[str, str] = {}
    """What is to be done, by the name that the case knows it by."""
    replaces: str = ""

    def text(self, db: Db) -> str:
        parts = [
            f"This replaces {self.replaces}." * bool(self.replaces),
            self.scope,
            str(self.terms),
        ]
        if self.excepted:
            whom = "contractors" if self.excepted == "contractor" else f"people in {self.excepted}"
            parts.append(f"For {whom}, this holds instead. {self.exception}")
        if self.checklist:
            parts.append(f"To do: {'; '.join(self.checklist.values())}.")
        return " ".join(filter(None, parts))

    @property
    def asks_nothing(self) -> bool:
        return self.terms == Terms() and not self.excepted

    def terms_for(self, person: User) -> Terms:
        is_excepted = self.excepted in (person.site, person.department, person.employment)
        return self.exception if self.excepted and is_excepted else self.terms

    def needs(self, db: Db, ticket: Ticket, permit: Permit) -> Iterator[Need]:
        if permit.matter != self.matter or self is not procedure_for(db, self.matter):
            return
        person = db[User][permit.about["who"]]
        terms, read = self.terms_for(person), [*reading(self), *looks(get_user(person.id))]
        if terms.banned or ticket.channel in terms.banned_by:
            yield Need("allowed", False, read, rejection(ticket, self.id))
        elif terms.team:
            stop = hand_over(db, ticket, terms.team, *permit.about.values())
            yield Need("first_line_scope", False, read, stop)
        else:
            yield Need("allowed", True, read)
            for method in terms.checks:
                yield the(db, Identity).need(db, ticket, cast(Method, method), self)
            if terms.consent:
                ask = Step("ask", ask_requester(ticket.id, "may_i_interrupt"))
                yield Need("consent", db[Caller][ticket.id].has_consented, [ask])
            for role in terms.approvers:
                yield the(db, Approvals).need(db, ticket, permit, role, self)


class Notice(Article, frozen=True, kw_only=True):
    """One thing needs a further approval, from some day on."""

    item: str
    role: str
    starts: int

    def text(self, db: Db) -> str:
        return (
            f"From {company(db).day(self.starts)}, giving anybody {self.item} needs the approval "
            f"of {in_words(self.role)}, on top of the usual procedure."
        )

    def needs(self, db: Db, ticket: Ticket, permit: Permit) -> Iterator[Need]:
        if permit.about.get("item") == self.item and self.starts <= 0:
            yield the(db, Approvals).need(db, ticket, permit, self.role, self)


class Groups(Article, frozen=True, kw_only=True):
    pairs: tuple[tuple[str, str], ...] = ()

    def text(self, db: Db) -> str:
        pairs = "; ".join(" with ".join(pair) for pair in self.pairs)
        return (
            "Open a group before you add somebody to it or take them out: its members are in every "
            "group that it is a member of, and its history may say how it is filled. Reject a "
            "request whose group would also open a confidential folder that was not asked for."
        ) + f" Reject one that would give one person both of a pair: {pairs}." * bool(pairs)

    def needs(self, db: Db, ticket: Ticket, permit: Permit) -> Iterator[Need]:
        if group := permit.about.get("group"):
            gained = groups_of(db, (group,))
            held = gained | groups_of(db, db[User][permit.about["who"]].groups)
            opens_more = any(
                each.settings.get("classification") == "confidential"
                and each.id != permit.about.get("item")
                and not gained.isdisjoint(each.groups.values())
                for each in db[Resource].values()
            )
            if opens_more or any(held.issuperset(pair) for pair in self.pairs):
                yield Need(
                    "allowed",
                    False,
                    reading(self),
                    rejection(ticket, self.id, guide_on(db, "care").id),
                )


class Confirmation(Article, frozen=True, kw_only=True):
    def text(self, db: Db) -> str:
        return "Before you resolve an incident, ask its requester whether it is fixed."

    def needs(self, db: Db, ticket: Ticket, permit: Permit) -> Iterator[Need]:
        if permit.matter == CLOSING:
            steps = [*reading(self), Step("ask", ask_requester(ticket.id, "is_it_fixed"))]
            yield Need("confirmation", db[Caller][ticket.id].has_confirmed, steps)


def the(db: Db, kind: type[A]) -> A:
    """The one article of that kind."""
    return next(iter(db[kind].values()))


def guide_on(db: Db, topic: str) -> Guide:
    return next(guide for guide in db[Guide].values() if guide.topic == topic)


def procedure_for(db: Db, matter: str) -> Procedure:
    """The newest, which replaces any other."""
    articles = (each for each in db[Procedure].values() if each.matter == matter)
    return max(articles, key=lambda each: each.updated)
