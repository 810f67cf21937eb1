"""Builds a small company in which everything works."""

from triage_server.environments.service_desk.generation.workshop import Workshop
from triage_server.environments.service_desk.world import (
    ADMIN_GROUP,
    MAIL_LICENCE,
    VPN_CLIENT,
    VPN_GROUP,
    Device,
    Mailbox,
    Person,
    Resource,
)

_DEPARTMENTS = 3
_OFFICERS = {
    "security": "Security Officer",
    "finance": "Financial Controller",
    "change": "Change Manager",
    "hr": "HR Partner",
}
_CENTRAL = {
    "sign-on": ("Single sign-on", "identity"),
    "vpn-gateway": ("VPN gateway", "network"),
    "web-filter": ("Web filter", "network"),
    "mail-gateway": ("Mail gateway", "mail"),
}
_AT_EACH_SITE = {"wifi": "Wi-Fi", "dhcp": "DHCP", "dns": "DNS", "uplink": "Internet line"}


def slug(name: str) -> str:
    return name.lower().replace(" ", "-")


def build_company(shop: Workshop, staff: int) -> None:
    names, dice = shop.texts.names, shop.dice
    sites, departments = (
        dice.sample(names.sites, 2),
        dice.sample(list(names.departments), _DEPARTMENTS),
    )
    hiring = _Hiring(shop, sites, len(_OFFICERS) + 2 * _DEPARTMENTS + 1 + staff)
    chief = hiring.hire("Managing Director", "Management", "")
    for role, title in _OFFICERS.items():
        shop.officers[role] = hiring.hire(title, "Management", chief.id).id
    leads = {}
    for department in departments:
        shop.heads[department] = hiring.hire(f"Head of {department}", department, chief.id).id
        leads[department] = hiring.hire(
            f"{department} Team Lead", department, shop.heads[department]
        ).id
    leaders = list(shop.world.people.values())[1:]
    shop.leaders = [each.id for each in leaders]
    _Estate(shop, shop.leaders).build(sites, departments)
    for number in range(staff):
        department = departments[number % _DEPARTMENTS]
        # The second has the first one's name, in another department.
        namesake = shop.staff[0].name if number == 1 and shop.level >= 5 else None
        title = dice.choice(names.departments[department])
        shop.staff.append(hiring.hire(title, department, leads[department], namesake))
        if dice.chance(0.15):
            shop.staff[-1].employment = "contractor"
    _equip(shop)
    absent, *present = dice.shuffled(leaders)
    for person in [absent, present.pop()][: (shop.level >= 4) + (shop.level >= 7)]:
        person.delegate = dice.choice(present).id


class _Hiring:
    def __init__(self, shop: Workshop, sites: list[str], count: int) -> None:
        self._shop, self._sites = shop, sites
        self._surnames = shop.dice.sample(shop.texts.names.last, count)
        self._phones = shop.dice.positions(500, count)
        self._tag = 100 + shop.dice.below(700)

    def hire(self, title: str, department: str, manager: str, name: str | None = None) -> Person:
        dice, world = self._shop.dice, self._shop.world
        name = name or f"{dice.choice(self._shop.texts.names.first)} {self._surnames.pop()}"
        id_ = (name[0] + name.rpartition(" ")[2]).lower()
        id_ += "2" * (id_ in world.people)
        self._tag += 1 + dice.below(5)
        world.people[id_] = person = Person(
            id=id_,
            name=name,
            title=title,
            department=department,
            site=dice.choice(self._sites),
            phone=f"07700900{self._phones.pop():03}",
            device=f"LT-{self._tag}",
            days_employed=120 + dice.below(3_000),
            pace=2 + dice.below(2 + self._shop.level // 3),
            groups=[],
            licences=[MAIL_LICENCE],
            manager=manager,
            working_from="home" if dice.chance(0.35) else "office",
        )
        world.devices[person.device] = Device(id=person.device, owner=id_, programs={})
        world.mailboxes[id_] = Mailbox(id=id_, used_gb=3 + dice.below(38))
        return person


class _Estate:
    def __init__(self, shop: Workshop, owners: list[str]) -> None:
        self._shop, self._owners, self._resources = shop, owners, shop.world.resources

    def build(self, sites: list[str], departments: list[str]) -> None:
        names, dice = self._shop.texts.names, self._shop.dice
        for id_, (name, area) in _CENTRAL.items():
            self._service(id_, name, area)
        printing = self._service(f"print-{dice.below(90) + 10}", "Print server", "servers")
        for site in sites:
            for role, name in _AT_EACH_SITE.items():
                self._service(f"{role}-{site.lower()}", f"{name}, {site}", "network", site)
            id_, name = f"prn-{site.lower()}-{1 + dice.below(4)}", f"{site} printer"
            self._add(
                Resource(
                    id=id_, kind="printer", name=name, server=printing, site=site, area="hardware"
                )
            )
        servers = [
            self._service(f"files-{n + 10}", "File server", "servers")
            for n in dice.positions(90, 2)
        ]
        for department in departments:
            folder = self._folder(department, "folder_access", dice.choice(servers))
            team = self._group(
                f"{slug(department)}-team", "department_group", self._shop.heads[department]
            )
            self._shop.world.policy.standard_groups[department] = [team, folder.groups["edit"]]
        for name in dice.sample(names.projects, 2):
            self._folder(name, "folder_access", dice.choice(servers))
        self._folder(dice.choice(names.confidential), "confidential_folder", dice.choice(servers))
        for name in dice.sample(names.applications, 3):
            self._application(name)
        for at, name in enumerate(dice.sample(names.software, 3)):
            self._software(slug(name), name, "unlisted_software" if at == 0 else "software_install")
        self._software(VPN_CLIENT, "VPN client", "software_install")
        name, owner = dice.choice(names.mailboxes), dice.choice(self._owners)
        groups = {"use": self._group(f"mbx-{slug(name)}", "shared_mailbox", owner)}
        self._add(Resource(id=slug(name), kind="mailbox", name=name, owner=owner, groups=groups))
        self._group(
            f"list-{slug(dice.choice(names.lists))}", "mailing_list", dice.choice(self._owners)
        )
        self._group(VPN_GROUP, "vpn_access", self._shop.officers["security"])
        self._group(ADMIN_GROUP, "admin_rights", self._shop.officers["security"])

    def _add(self, resource: Resource) -> Resource:
        self._resources[resource.id] = resource
        return resource

    def _service(self, id_: str, name: str, area: str, site: str = "") -> str:
        return self._add(Resource(id=id_, kind="service", name=name, area=area, site=site)).id

    def _group(self, id_: str, matter: str, owner: str) -> str:
        return self._add(Resource(id=id_, kind="group", name=id_, matter=matter, owner=owner)).id

    def _folder(self, name: str, matter: str, server: str) -> Resource:
        dice, id_ = self._shop.dice, f"share-{slug(name)}"
        owner, stem = dice.choice(self._owners), f"fs{dice.below(900) + 100}-{slug(name)}"
        groups = {
            kind: self._group(f"{stem}-{end}", matter, owner)
            for kind, end in (("read", "ro"), ("edit", "rw"))
        }
        return self._add(
            Resource(
                id=id_,
                kind="folder",
                name=f"{name} folder",
                owner=owner,
                matter=matter,
                groups=groups,
                server=server,
            )
        )

    def _application(self, name: str) -> None:
        dice, id_, matter = self._shop.dice, slug(name), "application_access"
        owner = dice.choice(self._owners)
        self._add(
            Resource(
                id=id_,
                kind="application",
                name=name,
                owner=owner,
                matter=matter,
                groups={"use": self._group(f"app{dice.below(900) + 100}-{id_}", matter, owner)},
                server=self._service(f"srv-{id_}", f"{name} server", "applications"),
                version=7 + dice.below(20),
                free_seats=18 + dice.below(20),
            )
        )

    def _software(self, id_: str, name: str, matter: str) -> None:
        version = 5 + self._shop.dice.below(20)
        self._add(Resource(id=id_, kind="software", name=name, matter=matter, version=version))


def _equip(shop: Workshop) -> None:
    """Everybody has their department's groups, the VPN, one more folder and an application."""
    world, dice = shop.world, shop.dice
    standard, client = world.policy.standard_groups, world.resources[VPN_CLIENT]
    folders = [r for r in world.resources.values() if r.kind == "folder"][_DEPARTMENTS:]
    applications = [r for r in world.resources.values() if r.kind == "application"]
    for person in world.people.values():
        application, folder = dice.choice(applications), dice.choice(folders)
        person.groups = [
            *standard.get(person.department, ()),
            VPN_GROUP,
            folder.groups[dice.choice(("read", "edit"))],
            application.groups["use"],
        ]
        person.licences.append(application.id)
        world.devices[person.device].programs = {
            client.id: client.version,
            application.id: application.version,
        }
