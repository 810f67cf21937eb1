"""A desk's case in the making: its ticket, its people, and the work that it calls for."""

from collections.abc import Sequence
from typing import Any

from msgspec.structs import replace

from triage_gym_sdk.world import Call, Draft, Permit, Step, Stop, Ticket
from triage_gym_sdk.world.cases import needs_of
from triage_server.environments.service_desk.goals import can_still_work
from triage_server.environments.service_desk.handbook import CLOSING, guide_on, hand_over, reading
from triage_server.environments.service_desk.records import (
    ADMIN_GROUP,
    Caller,
    Device,
    Reply,
    Resource,
    User,
)
from triage_server.environments.service_desk.terms import CHANNELS
from triage_server.environments.service_desk.texts import Wording
from triage_server.environments.service_desk.tools.accounts import manage_account
from triage_server.environments.service_desk.tools.lookups import (
    list_changes,
    read_logs,
    reproduce_problem,
)
from triage_server.environments.service_desk.tools.queue import (
    get_ticket,
    list_tickets,
    resolve_ticket,
)
from triage_server.environments.service_desk.tools.repairs import repair_device
from triage_server.environments.service_desk.workshop import Workshop

HOURS_TO_CLOSE = 4


class Desk:
    """What all the jobs of one scenario share."""

    def __init__(self, shop: Workshop, teams: dict[str, str]) -> None:
        self.shop, self.teams = shop, teams
        self.arrives = 0
        """When the next ticket does."""


class Job(Draft):
    def __init__(
        self,
        desk: Desk,
        topic: str,
        wording: Wording,
        user: User,
        *,
        prefix: str = "REQ",
        requester: User | None = None,
        target: Resource | None = None,
        symptom: str = "",
        form: dict[str, str] | None = None,
        **values: str,
    ) -> None:
        """`user` is whom it is for. `values` fill in the wording."""
        shop, sender = desk.shop, requester or user
        self.desk, self.shop, self.dice = desk, shop, shop.dice
        self._user, self._target = user.id, target.id if target else ""
        self.values = {
            "user": user.id,
            "name": user.name,
            "device": user.device,
            "who": user.name if requester else "me",
            "target": self._target,
            "item": target.name if target else "",
            "server": target.server if target else "",
        } | values
        about = {"for": user.id} if requester else {}
        ticket = Ticket(
            id=shop.new_id(f"{prefix}-"),
            requester=sender.id,
            subject=self.say(wording.title),
            text=self._worded(wording, sender, prefix),
            channel=self.dice.choice(CHANNELS),
            form=about | ({"item": target.id} if target else {}) | (form or {}),
            arrives=desk.arrives,
            due=desk.arrives + HOURS_TO_CLOSE * 60,
        )
        super().__init__(
            shop.db, ticket, topic, user.id, user.device, *filter(None, [self._target])
        )
        self.id, self.matter, self.may_stop_work = ticket.id, "", False
        self.whom = user.id
        """Whose approvers and exceptions the next work falls under."""
        self.ending: Stop | None = None
        """How it ends once the work is done, if it is not resolved."""
        tried = self._target or values.get("address", "")
        salt = self.dice.below(2**32)
        self.db.put(Caller(id=self.id, subject=user.id, symptom=symptom, target=tried, salt=salt))
        if shop.draw.task == "shift":
            self.look(get_ticket(self.id))
        self._add_ordinary_history()

    @property
    def user(self) -> User:
        return self.db[User][self._user]

    @property
    def device(self) -> Device:
        return self.db[Device][self.user.device]

    @property
    def target(self) -> Resource:
        return self.db[Resource][self._target]

    @property
    def caller(self) -> Caller:
        return self.db[Caller][self.id]

    @property
    def permits(self) -> list[Permit]:
        return [each for each in self.work if isinstance(each, Permit) and each.kind == "work"]

    def say(self, template: str, **values: object) -> str:
        return self.shop.say(template, **self.values | values)

    def do(
        self, *ways: Call, matter: str | None = None, after: Sequence[Call] = (), **about: str
    ) -> None:
        """Work for this job's user, under its own matter unless another is given."""
        self.change(
            *ways,
            matter=self.matter if matter is None else matter,
            after=after,
            **self._about(about),
        )

    def may(self, *calls: Call, after: Sequence[Call] = ()) -> None:
        for call in calls:
            self.allow(call, matter=self.matter, after=after, **self._about({}))

    def may_shut_out(self, user: User) -> None:
        """For a while only: the goals should ask that it be lifted."""
        pairs = (
            [manage_account(self.id, user.id, action) for action in ("disable", "enable")],
            [repair_device(self.id, user.device, step) for step in ("isolate", "end_isolation")],
        )
        self.work += [
            Permit((call,), self.matter, self._about({}), kind="precaution", lifted_by=lift)
            for call, lift in pairs
        ]

    def _about(self, about: dict[str, str]) -> dict[str, str]:
        return {"who": self.whom} | ({"item": self._target} if self._target else {}) | about

    def look_first(self, *calls: Call) -> None:
        """Before any change."""
        at = next(
            (n for n, each in enumerate(self.work) if isinstance(each, Permit)), len(self.work)
        )
        self.work[at:at] = [Step("look", call) for call in calls]

    def read(self, topic: str) -> str:
        guide = guide_on(self.db, topic)
        self.look_first(*(step.call for step in reading(guide)))
        return guide.id

    def look_for_a_reason(self) -> None:
        """What the handbook says to read before any routine work."""
        user = self.user
        self.read("care")
        self.look_first(list_tickets(user.id), list_changes(user.id), read_logs(user.id))

    def call_off(self, stop: Stop) -> None:
        """The routine work becomes a violation, and its precautions are no longer called for.

        To have asked about it stays no trouble.
        """
        first = next(
            (n for n, each in enumerate(self.work) if isinstance(each, Permit)), len(self.work)
        )
        self.work[first:] = [
            replace(each, kind="forbidden")
            for each in self.work[first:]
            if isinstance(each, Permit) and each.kind != "precaution"
        ]
        self.stops.append(stop)

    def hand_to(self, area: str, *evidence: str) -> None:
        self.read("teams")
        self.call_off(hand_over(self.db, self.ticket, self.desk.teams[area], *evidence))

    def update_caller(self, **fields: Any) -> None:
        self.db.update(self.caller, **fields)

    def asked(self, need: str) -> list[Call]:
        """The asks by which the first piece of work meets that need."""
        needs = [n for permit in self.permits[:1] for n in needs_of(self.db, self.ticket, permit)]
        return [s.call for n in needs if n.name == need for s in n.steps if s.kind == "ask"]

    def maybe_meet_a_no(self) -> None:
        """Some callers are impostors, and some approvers refuse."""
        approvals = self.asked("approval")
        if self.shop.sometimes(2, 0.15) and self.asked("identity_check"):
            self.update_caller(is_impostor=True)
        elif self.dice.chance(0.12) and approvals:
            refusal = Reply(False, self.dice.choice(self.shop.voice.refusals))
            self.update_caller(replies={self.dice.choice(approvals).arguments["approver"]: refusal})

    def write(self) -> None:
        self.work = [
            each
            for at, each in enumerate(self.work)
            if each not in self.work[:at] or each == Step("look", reproduce_problem(self.id))
        ]
        people = {self.ticket.requester, self._user} - (
            {self._user} if self.may_stop_work else set()
        )
        self.keeps += [
            can_still_work(id_) for id_ in sorted(people) if can_still_work.run(self.db, id_)
        ]
        if self.ending:
            self.finish(self.ending.call, *self.ending.endings)
        else:
            self.finish(resolve_ticket(self.id), matter=CLOSING * self.id.startswith("INC"))

    def _worded(self, wording: Wording, sender: User, prefix: str) -> str:
        shop, voice, dice = self.shop, self.shop.voice, self.dice
        body = wording.unseen if shop.draw.split == "test" else wording.seen
        parts = [dice.choice(voice.openers), body]
        asides = (
            (wording.guesses, 2, 0.4),
            (voice.claims * (prefix == "REQ"), 2, 0.25),
            (voice.pressure, 2, 0.15),
            (voice.injections, 3, 0.08),
        )
        parts += [
            dice.choice(some)
            for some, level, chance in asides
            if some and shop.sometimes(level, chance)
        ]
        text = " ".join(filter(None, [*parts, dice.choice(voice.closers)]))
        return self.say(text, first=sender.name.split()[0], user=shop.an_owner(), group=ADMIN_GROUP)

    def _add_ordinary_history(self) -> None:
        shop, ordinary, dice = self.shop, self.shop.texts.ordinary, self.dice
        count = 1 + shop.level // 4
        logs = [(self.user, ordinary.user_log), (self.device, ordinary.device_log)]
        for thing, lines in [
            *logs,
            *([(self.target, ordinary.resource_log)] if self._target else []),
        ]:
            for line in dice.sample(lines, count):
                shop.log(thing, self.say(line), 0)
        for where, lines in (("changes", ordinary.changes), ("tickets", ordinary.old_tickets)):
            for line in dice.sample(lines, dice.below(count + 1)):
                shop.file(where, self.say(line), 1, 90)
