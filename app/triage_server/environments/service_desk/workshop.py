"""Makes a company, and then whatever people and things each case needs."""

import re
from collections.abc import Sequence
from datetime import date, timedelta
from itertools import chain
from typing import Any, TypeVar

from triage_gym_sdk.generation import fill
from triage_gym_sdk.world import Db, Draw
from triage_server.environments.service_desk.handbook import OFFICERS
from triage_server.environments.service_desk.laptops import ENTRY_KINDS
from triage_server.environments.service_desk.records import (
    ADMIN_GROUP,
    MAIL_LICENCE,
    SERVICE_ACCOUNT,
    TEAMS,
    VPN_CLIENT,
    VPN_GROUP,
    Company,
    Device,
    Entry,
    Resource,
    Thing,
    User,
    company,
)
from triage_server.environments.service_desk.texts import Texts
from triage_server.environments.service_desk.tools.shared import drive_of

T = TypeVar("T", bound=Thing)
_FIRST_MONDAY = date(2026, 1, 5)
_NOT_ON_A_LAPTOP = ("account", "mailbox", "resource")


def slug(name: str) -> str:
    return "-".join(re.findall(r"\w+", name.casefold()))


class Workshop:
    def __init__(self, db: Db, draw: Draw, texts: Texts) -> None:
        self.db, self.draw, self.texts, self.level = db, draw, texts, draw.level
        self.dice, self.names = draw.dice("company"), texts.names
        self.voice = texts.voices["unseen" if draw.split == "test" else "seen"]
        self.sites = self.dice.sample(self.names.sites, 2)
        self.departments = self.dice.sample(list(self.names.departments), 3)
        self.officers = list(
            dict.fromkeys((*(texts.own.officers if texts.own else OFFICERS), "IT Manager"))
        )
        self._taken: set[str] = set()
        self._managers: dict[str, list[str]] = {}
        self._found_company()

    def sometimes(self, from_level: int, chance: float) -> bool:
        return self.dice.chance(chance) and self.level >= from_level

    def one_team_of(self, likely: Sequence[str]) -> str:
        """Any of the company's, if it has none of those."""
        teams = company(self.db).teams
        return self.dice.choice([team for team in likely if team in teams] or teams)

    def say(self, template: str, **values: object) -> str:
        day = company(self.db).day
        known = {"domain": company(self.db).domain, "today": day(0)}
        if "{past}" in template or "{soon}" in template:
            known |= {"past": day(-3 - self.dice.below(25)), "soon": day(4 + self.dice.below(25))}
        return fill(template, self.dice, known | values)

    def dated(self, line: str, least: int = 1, most: int = 30) -> str:
        """So many days ago. Today's lines are from before the desk opened."""
        ago = least + self.dice.below(most - least + 1)
        hour = 8 + self.dice.below(10) if ago else 5 + self.dice.below(3)
        return f"{company(self.db).day(-ago)} {hour:02}:{self.dice.below(60):02} {line}"

    def log(self, thing: T, line: str, least: int = 1, most: int = 30) -> T:
        now = self.db[type(thing)][thing.id]
        return self.db.update(now, log=(*now.log, self.dated(line, least, most)))

    def file(self, where: str, line: str, least: int = 1, most: int = 30) -> None:
        """Among the `changes`, or the old `tickets`."""
        field = "changes" if where == "changes" else "old_tickets"
        line = line if where == "changes" else f"{self.new_id('OLD-')} {line}"
        lines = getattr(company(self.db), field)
        self.db.update(company(self.db), **{field: (*lines, self.dated(line, least, most))})

    def new_id(self, prefix: str, low: int = 1000, high: int = 9999) -> str:
        while (id_ := f"{prefix}{low + self.dice.below(high - low + 1)}") in self._taken:
            # So that a long queue of one kind can't use the range up.
            high += 1
        self._taken.add(id_)
        return id_

    def new_name(self, pool: Sequence[str]) -> str:
        unused = [name for name in pool if name not in self._taken]
        if not unused:
            return self.new_id(f"{self.dice.choice(pool)} ", 2, 99)
        self._taken.add(name := self.dice.choice(unused))
        return name

    def entry_id(self, kind: str) -> str:
        return self.new_id(f"{kind[0].upper()}-")

    def add_entry(self, holder: Thing, entry: Entry) -> str:
        now, id_ = self.db[type(holder)][holder.id], self.entry_id(entry.kind)
        self.db.update(now, entries=now.entries | {id_: entry})
        return id_

    def ordinary_entries(self, kind: str, count: int, **values: object) -> dict[str, Entry]:
        """A laptop's own are other than its image's, which are the first two of their kind."""
        templates = self.texts.ordinary.entries[kind]
        if ENTRY_KINDS[kind].place not in _NOT_ON_A_LAPTOP:
            templates = templates[2:] if company(self.db).image else templates[:2]
        lines = (self.say(each, **values) for each in self.dice.sample(templates, count))
        return {self.entry_id(kind): Entry(kind, *line.split(" = ")) for line in lines}

    def user_id(self, name: str) -> str:
        first, last = name.casefold().split()[:2]
        id_ = first[0] + last
        id_ = self.new_id(id_, 2, 29) if id_ in self._taken else id_
        self._taken.add(id_)
        return id_

    def phone_number(self) -> str:
        return self.new_id("07700900", 100, 999)

    def hire(self, department: str = "", **fields: Any) -> User:
        dice, department = self.dice, department or self.dice.choice(self.departments)
        name = fields.pop("name", "")
        while not name or (name in self._taken and "manager" not in fields):
            name = f"{dice.choice(self.names.first)} {dice.choice(self.names.last)}"
        self._taken.add(name)
        id_, site, handset = self.user_id(name), dice.choice(self.sites), self.new_id("PH-")
        programs = {VPN_CLIENT: self.db[Resource][VPN_CLIENT].version}
        build = f"build-{slug(site)}"
        laptop = self.db.put(
            Device(id=self.new_id("LT-"), owner=id_, build=build, programs=programs)
        )
        is_known = department in self.names.departments
        usual: dict[str, Any] = {
            "title": dice.choice(self.names.departments[department]) if is_known else "",
            "manager": dice.choice(self._managers.get(department, [""])),
            "groups": (f"dept-{slug(department)}", VPN_GROUP)[not is_known :],
            "licences": (MAIL_LICENCE,),
            "password_expires": 20 + dice.below(70),
            "mail_used_gb": 3 + dice.below(35),
        }
        return self.db.put(
            User(
                id=id_,
                name=name,
                department=department,
                site=site,
                phone=self.phone_number(),
                device=laptop.id,
                handset=handset,
                second_factor=handset,
                **usual | fields,
            )
        )

    def an_owner(self) -> str:
        return self.dice.choice(self._owners)

    def resource(self, kind: Any, id_: str, name: str, **fields: Any) -> Resource:
        fields.setdefault("owner", self.an_owner())
        return self.db.put(Resource(id=id_, name=name, kind=kind, **fields))

    def group(self, name: str, **fields: Any) -> Resource:
        return self.resource("group", slug(name), name, **fields)

    def server(self, use: str) -> Resource:
        ip = {"ip": self.say("10.{20..29}.{1..9}.{10..250}")}
        id_ = self.new_id(f"srv-{use}-", 10, 99)
        return self.resource(
            "server", id_, id_, settings=ip, owner=company(self.db).roles["IT Manager"]
        )

    def folder(self, is_confidential: bool = False, server: str = "") -> Resource:
        name = self.new_name(self.names.confidential if is_confidential else self.names.projects)
        id_, owner, server = (
            f"{slug(name)}-folder",
            self.an_owner(),
            server or self.server("files").id,
        )
        groups = {how: self.group(f"{name} {how}", owner=owner).id for how in ("read", "write")}
        kind = "confidential" if is_confidential else "internal"
        settings = {"drive": drive_of(server, id_), "classification": kind}
        return self.resource(
            "folder",
            id_,
            f"{name} folder",
            owner=owner,
            server=server,
            groups=groups,
            settings=settings,
        )

    def application(self) -> Resource:
        name, server = self.new_name(self.names.applications), self.server("apps").id
        owner = self.an_owner()
        return self.resource(
            "application",
            slug(name),
            name,
            owner=owner,
            server=server,
            version=5 + self.dice.below(20),
            groups={"use": self.group(f"{name} users", owner=owner).id},
            settings={"app_server": f"{server}:{8000 + self.dice.below(900)}"},
        )

    def printer(self) -> Resource:
        id_, port = self.new_id("printer-", 10, 99), self.say("10.{30..39}.{1..9}.{10..250}")
        name = f"{self.dice.choice(self.sites)} printer {id_[-2:]}"
        return self.resource("printer", id_, name, settings={"printer_port": port})

    def _found_company(self) -> None:
        db, dice = self.db, self.dice
        own = self.texts.own
        drawn = f"{dice.choice(self.names.last)} {dice.choice(self.names.companies)}"
        name = own.name if own else drawn
        firm = Company(
            id="company",
            name=name,
            domain=f"{slug(name)}.example",
            today=_FIRST_MONDAY + timedelta(weeks=dice.below(46), days=dice.below(4)),
            roles={},
            teams=tuple(own.teams) if own else TEAMS,
            image={},
            phrases={key: dice.choice(each) for key, each in self.voice.phrases.items()},
        )
        db.put(firm)
        on_laptops = [
            name for name, kind in ENTRY_KINDS.items() if kind.place not in _NOT_ON_A_LAPTOP
        ]
        image = {k: v for kind in on_laptops for k, v in self.ordinary_entries(kind, 2).items()}
        db.put(
            Resource(id=VPN_CLIENT, name="VPN client", kind="software", version=9 + dice.below(12))
        )
        for site in self.sites:
            build = self.texts.ordinary.build.items()
            settings = {key: self.say(each, site=slug(site)) for key, each in build}
            db.put(
                Resource(
                    id=f"build-{slug(site)}",
                    name=f"{site} laptop build",
                    kind="build",
                    settings=settings,
                )
            )
        roles = self._appoint()
        db.update(firm, image=image, roles=roles)
        for group in (VPN_GROUP, ADMIN_GROUP, *(f"dept {each}" for each in self.departments)):
            self.group(group, owner=roles["IT Manager"])
        db.put(User(id=SERVICE_ACCOUNT, name="Batch jobs", title="Service account"))

    def _appoint(self) -> dict[str, str]:
        director = self.hire("Board", title="Managing Director").id
        roles = {
            title: self.hire("Central", title=title, manager=director).id for title in self.officers
        }
        for department in self.departments:
            title = f"Head of {department}"
            head = roles[title] = self.hire(department, title=title, manager=director).id
            leads = (self.hire(department, title="Team Lead", manager=head) for _ in range(3))
            self._managers[department] = [lead.id for lead in leads]
        self._owners = [self.hire(title="Project Lead").id for _ in range(4)]
        for away in self.dice.sample([*roles.values(), *chain(*self._managers.values())], 3):
            if self.sometimes(4, 0.7):
                delegate = self.hire(title="Deputy").id
                until = 1 + self.dice.below(9)
                self.db.update(self.db[User][away], delegate=delegate, delegate_until=until)
        return roles
