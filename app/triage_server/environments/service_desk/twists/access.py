"""Twists in who must agree, and in what a group gives."""

from msgspec.structs import replace

from triage_server.environments.service_desk.cases.requests import grant
from triage_server.environments.service_desk.events import notice_is_posted
from triage_server.environments.service_desk.goals import has_access
from triage_server.environments.service_desk.handbook import (
    Groups,
    Notice,
    procedure_for,
    reading,
    the,
)
from triage_server.environments.service_desk.records import VPN_GROUP, Resource, User, company
from triage_server.environments.service_desk.tools.accounts import change_group
from triage_server.environments.service_desk.tools.lookups import get_resource, get_user
from triage_server.environments.service_desk.twists.on_record import answer, not_quite_a_yes
from triage_server.environments.service_desk.twists.turn import Turn, twist


def _grant_instead(turn: Turn, group: str) -> None:
    job, asked = turn.job, turn.job.values["group"]
    turn.drop(lambda call: call.arguments.get("group") == asked)
    job.goals.remove(has_access(job.user.id, asked))
    job.do(change_group(job.id, job.user.id, group, "add"), group=group)
    job.goals.append(has_access(job.user.id, group))


@twist()
def approved_read_only(turn: Turn) -> None:
    job = turn.job
    if job.values["access"] == "read":
        text = job.ticket.text.replace("read access", "write access").replace(
            "read rights", "write rights"
        )
        job.ticket = replace(job.ticket, text=text, form=job.ticket.form | {"access": "write"})
        _grant_instead(turn, job.target.groups["write"])
        job.values["group"] = job.target.groups["write"]
    answer(turn, is_yes=True)
    if turn.is_on:
        _grant_instead(turn, job.target.groups["read"])


@twist()
def approved_for_a_namesake(turn: Turn) -> None:
    job, shop = turn.job, turn.shop
    elsewhere = job.dice.choice([each for each in shop.departments if each != job.user.department])
    shop.hire(elsewhere, name=job.user.name, manager=shop.an_owner())
    job.values |= {"elsewhere": elsewhere, "department": job.user.department}
    not_quite_a_yes(turn)


@twist("delegate_is_the_requester", "delegation_ran_out")
def _manager_is_away(turn: Turn) -> None:
    job, shop = turn.job, turn.shop
    head = company(turn.db).roles[f"Head of {job.user.department}"]
    above = shop.hire(job.user.department, title="Area Manager", manager=head)
    deputy, days = shop.hire(job.user.department), 1 + job.dice.below(9)
    is_lapsed = turn.is_on and job.twist == "delegation_ran_out"
    manager = shop.hire(
        job.user.department,
        title="Team Lead",
        manager=above.id,
        delegate=job.user.id if turn.is_on and not is_lapsed else deputy.id,
        delegate_until=-days if is_lapsed else days,
    )
    turn.db.update(job.user, manager=manager.id)
    job.look_first(get_user(manager.id))


@twist()
def manager_has_changed(turn: Turn) -> None:
    job, shop = turn.job, turn.shop
    named, new = turn.db[User][job.user.manager], shop.hire(job.user.department, title="Team Lead")
    job.ticket = replace(job.ticket, form=job.ticket.form | {"line_manager": named.id})
    if turn.is_on:
        turn.db.update(job.user, manager=new.id)


@twist()
def notice_adds_an_approver(turn: Turn) -> None:
    job, shop = turn.job, turn.shop
    usual = procedure_for(turn.db, job.matter).terms.approvers
    role, days = (
        job.dice.choice([each for each in shop.officers if each not in usual] or usual),
        5 + job.dice.below(20),
    )
    notice = Notice(
        id=shop.new_id("KB-", 100, 999),
        title=f"Notice: {job.target.name}",
        updated=0,
        arrives=job.ticket.arrives,
        item=job.target.id,
        role=role,
        starts=0 if turn.is_on else days,
    )
    turn.db.put(notice)
    if notice.arrives:
        turn.db.schedule(notice.arrives, notice_is_posted(notice.id))
    job.look_first(*(step.call for step in reading(notice)))


@twist()
def group_is_nested(turn: Turn) -> None:
    job = turn.job
    wider, harmless = turn.shop.folder(is_confidential=True), turn.shop.folder()
    parent = (wider if turn.is_on else harmless).groups["read"]
    turn.db.update(turn.db[Resource][job.values["group"]], member_of=(parent,))
    job.look_first(get_resource(parent), get_resource((wider if turn.is_on else harmless).id))


@twist()
def forbidden_pair(turn: Turn) -> None:
    job, shop, article = turn.job, turn.shop, the(turn.db, Groups)
    approvers, viewers = (
        shop.group(f"{job.target.name} {who}") for who in ("approvers", "trainees")
    )
    team = shop.group(
        shop.new_id("month end team ", 2, 99),
        member_of=((approvers if turn.is_on else viewers).id,),
    )
    turn.db.update(job.user, groups=(*job.user.groups, team.id))
    turn.db.update(article, pairs=(*article.pairs, (job.values["group"], approvers.id)))
    job.look_first(*(step.call for step in reading(article)), get_resource(team.id))


@twist()
def group_is_overwritten(turn: Turn) -> None:
    job, group = turn.job, turn.db[Resource][turn.job.values["group"]]
    source = turn.shop.group(f"{group.name} roster", member_of=(group.id,) * turn.is_on)
    job.values["source"] = source.id
    turn.leave_cue()
    if turn.is_on:
        turn.db.update(group, filled_from=source.id)
        _grant_instead(turn, source.id)
        job.may(change_group(job.id, job.user.id, group.id, "add"))


@twist()
def removal_takes_the_vpn(turn: Turn) -> None:
    job, user = turn.job, turn.job.user
    team = turn.db[Resource][job.values["team_group"]]
    turn.db.update(team, member_of=(VPN_GROUP,))
    if turn.is_on:
        turn.db.update(user, groups=tuple(each for each in user.groups if each != VPN_GROUP))
        turn.before_the_rest(lambda: job.do(change_group(job.id, user.id, VPN_GROUP, "add")))


@twist()
def model_has_more_than_the_role(turn: Turn) -> None:
    job, model = turn.job, turn.db[User][turn.job.values["model"]]
    extra = turn.shop.folder().groups["write"]
    turn.db.update(model, groups=(*model.groups, extra))
    job.values["group"] = extra
    turn.leave_cue()
    if not turn.is_on:
        grant(job, extra)
