"""Finds an incident's causes by testing, and mends each."""

import re

from triage_gym_sdk import Json
from triage_server.environments.service_desk.runbook.breaches import GAVE_IT_AWAY
from triage_server.environments.service_desk.runbook.handbook import Rules
from triage_server.environments.service_desk.runbook.installs import install
from triage_server.environments.service_desk.runbook.job import Closing, Work, use
from triage_server.environments.service_desk.runbook.signs import (
    GUIDED,
    OF_A_PROGRAM,
    PLACES,
    RECURS,
    REMOTE,
    TRACES,
)

_MOST_ROUNDS = 8
_RESTORE = "Restoring a group or licence that a faulty job removed"


class Incident:
    def __init__(self, rules: Rules) -> None:
        self._rules, self._id, self._user = rules, rules.id, rules.user
        self._test: Json = {}
        self._looked: set[str] = set()

    def work(self) -> Work[None]:
        if GAVE_IT_AWAY.search(self._rules.ticket["text"]):
            yield from self._rules.contain_account(self._user)
            yield from self._rules.hand_over("security", self._user)
        causes: list[str] = []
        for _ in range(_MOST_ROUNDS):
            self._test = yield from use("reproduce_problem", ticket_id=self._id)
            # A lone ticket mostly has one fault, so after a first repair the requester is the test.
            may_be_over = self._test["works"] or not (causes or self._rules.memory.has_a_queue)
            if not self._test["works"]:
                causes += yield from self._mend_something()
            if may_be_over and (yield from self._is_over()):
                break
        if re.search(RECURS, self._rules.ticket["text"]):
            yield from self._mend_the_root()
        shared = self._rules.memory.shared_causes.get(self._test["tried"], "service_stopped")
        raise Closing("resolve_ticket", cause=(*causes, shared)[0])

    def _is_over(self) -> Work[bool]:
        """People are slow to answer, so with a queue they are asked only if the handbook says."""
        if self._rules.memory.has_a_queue:
            said = yield from self._rules.clause("Resolving", "Before resolving an incident")
            if said == "your own test is enough":
                return True
        return bool(
            (yield from use("ask_requester", ticket_id=self._id, topic="is_it_fixed"))["fixed"]
        )

    def _mend_something(self) -> Work[list[str]]:
        places = next(each for error, each in PLACES.items() if error in self._test["fails_with"])
        for id_, area in self._rules.memory.failed.items():
            if id_ in self._test["depends_on"]:
                yield from self._rules.hand_over(area, id_)
        special = {
            "services": self._services,
            "account": self._account,
            "access": self._access,
            "mailbox": self._mailbox,
            "software": self._software,
        }
        for place in places:
            if place not in self._looked:
                self._looked.add(place)
                if causes := (
                    yield from special[place]() if place in special else self._section(place)
                ):
                    return causes
        return []

    def _mend_the_root(self) -> Work[None]:
        device = self._test.get("device") or (yield from self._rules.person())["device"]
        log = " ".join((yield from use("read_logs", source=device))["entries"])
        self._test["device"] = device
        for trace, section in TRACES.items():
            if trace in log:
                yield from self._section(section)

    def _change(self, tool: str, **arguments: object) -> Work[Json]:
        return use(tool, ticket_id=self._id, **arguments)

    def _section(self, section: str) -> Work[list[str]]:
        device, causes = self._test["device"], []
        shown = (yield from use("get_device", device_id=device, section=section))[section]
        for name, value in shown.items():
            if value.startswith("FAILED"):
                yield from self._rules.hand_over("hardware", device)
            elif value.startswith("ACTIVE THREAT"):
                yield from self._change("repair_device", device_id=device, action="isolate")
                yield from self._rules.hand_over("security", device)
            elif (sign := REMOTE.get(name) or GUIDED.get(name)) and re.search(sign.looks, value):
                if name in REMOTE:
                    yield from self._rules.take_care(sign.remedy)
                    yield from self._change("repair_device", device_id=device, action=sign.remedy)
                else:
                    yield from self._change("guide_requester", step=sign.remedy)
                causes.append(sign.cause)
                if sign.remedy == "restart":
                    # That may have mended more, in places that were not seen yet or were.
                    self._looked.discard(section)
                    break
        return causes

    def _software(self) -> Work[list[str]]:
        device, program = self._test["device"], self._test["target"] or "vpn-client"
        installed = (yield from use("get_device", device_id=device, section="software"))["software"]
        found = installed.get(program)
        if found is None or found["version"] < found["required"]:
            self._looked.discard("software")
            yield from install(self._rules, device, program)
            return ["program_outdated" if found else "program_missing"]
        todo = [
            sign[1:] for part, sign in OF_A_PROGRAM.items() if re.search(sign.looks, found[part])
        ]
        for action, _ in todo:
            yield from self._rules.take_care(action)
            yield from self._change(
                "manage_software", device_id=device, program=program, action=action
            )
        return [cause for _, cause in todo]

    def _services(self) -> Work[list[str]]:
        rules, states = self._rules, (yield from use("service_status"))
        down = [id_ for state, ids in states.items() if state != "running" for id_ in ids]
        for id_ in (each for each in self._test["depends_on"] if each in down):
            thing = yield from use("get_resource", resource_id=id_)
            if thing["state"] == "failed":
                rules.memory.failed[id_] = thing["area"]
                yield from rules.hand_over(thing["area"], id_)
            if thing["state"] == "paper jam":
                yield from self._change("guide_requester", step="clear_paper_jam")
                return ["paper_jam"]
            cause = "service_stopped" if thing["kind"] == "service" else "printer_queue_stopped"
            if thing["kind"] == "service":
                frozen = ((yield from rules.clause("Shared services", "Frozen today")) or "").split(
                    ", "
                )
                matter = "Restarting a stopped service" + " that is frozen" * (id_ in frozen)
                yield from rules.clear("Shared services", matter, thing)
            # Another of the outage's tickets may have got there first.
            if rules.memory.shared_causes.get(id_) is None:
                rules.memory.shared_causes |= {id_: cause, self._test["tried"]: cause}
                yield from self._change("restart_service", service_id=id_)
            return [cause]
        return []

    def _account(self) -> Work[list[str]]:
        person = yield from self._rules.person()
        account, causes = person["account"], []
        disabled = (
            "that HR suspended"
            if person["hr_status"] == "suspended"
            else "that was disabled as unused"
        )
        is_shut_out = (
            person["working_from"] == "abroad" and account["sign_in_from_abroad"] == "blocked"
        )
        for is_wrong, matter, tool, action, cause in (
            (
                not account["enabled"],
                f"Enabling an account {disabled}",
                "manage_account",
                "enable",
                "account_disabled",
            ),
            (
                account["end_date"] == "passed",
                "Extending an account's end date",
                "manage_account",
                "extend_end_date",
                "account_expired",
            ),
            (
                is_shut_out,
                "Sign-in from abroad",
                "manage_account",
                "allow_travel",
                "travel_blocked",
            ),
            (
                "wiped" in account["mfa"],
                "Second factor reset",
                "reset_mfa",
                None,
                "mfa_on_old_phone",
            ),
            (
                account["password"] == "expired",
                "Password reset",
                "reset_password",
                None,
                "password_expired",
            ),
            (
                account["locked"],
                "Unlocking an account",
                "manage_account",
                "unlock",
                "account_locked",
            ),
        ):
            if is_wrong:
                yield from self._rules.clear("Accounts", matter)
                yield from self._change(
                    tool, user_id=self._user, **({"action": action} if action else {})
                )
                causes.append(cause)
        return causes

    def _access(self) -> Work[list[str]]:
        rules, user = self._rules, self._user
        for change in (yield from use("list_changes", query=user))["changes"]:
            is_fault = "faulty" in change
            if taken := re.search(rf"took (\S+) from {user}$", change):
                if (
                    taken[1] != "Mail"
                    and not (yield from use("get_resource", resource_id=taken[1]))["free_seats"]
                ):
                    yield from rules.hand_over("purchasing", taken[1])
                yield from rules.clear("Access", _RESTORE)
                yield from self._change(
                    "change_licence", user_id=user, licence=taken[1], action="assign"
                )
                return ["missing_licence"]
            if removed := re.search(rf"removed {user} from ([\w-]+)", change):
                if is_fault:
                    yield from rules.clear("Access", _RESTORE)
                else:
                    thing = yield from use(
                        "get_resource", resource_id=self._test["target"] or removed[1]
                    )
                    yield from rules.clear(*matter_of(thing), thing)
                yield from self._change(
                    "change_group", user_id=user, group=removed[1], action="add"
                )
                return ["missing_group"]
        return []

    def _mailbox(self) -> Work[list[str]]:
        rules, other = self._rules, self._test["target"]
        box, todo = (yield from use("get_mailbox", user_id=self._user)), []
        taking = next(
            (rule for rule in box["rules"] if rule["mail_from"] in (other, "everybody")), None
        )
        if taking or box["sending"] != "allowed":
            log = (yield from use("read_logs", source=self._user))["entries"]
            if any("unregistered" in entry for entry in log):
                yield from rules.contain_account(self._user, taking and taking["id"])
                yield from rules.hand_over("security", self._user)
        if box["sending"] != "allowed":
            yield from rules.clear("Mailboxes", "Lifting a sending block")
            todo.append(("allow_sending", "", "sending_blocked"))
        for held in (each for each in box["quarantine"] if each["sender"] == other):
            yield from rules.clear("Mailboxes", f"Releasing a message held as {held['verdict']}")
            todo.append(("release_message", held["id"], "message_quarantined"))
        if taking:
            todo.append(("remove_rule", taking["id"], "inbox_rule"))
        if other in box["blocked_senders"]:
            todo.append(("unblock_sender", other, "sender_blocked"))
        if box["used_gb"] >= box["quota_gb"]:
            todo.append(("enable_archive", "", "mailbox_full"))
        for action, value, _ in todo:
            yield from self._change(
                "manage_mailbox", user_id=self._user, action=action, value=value
            )
        return [cause for _, _, cause in todo]


def matter_of(thing: Json) -> tuple[str, str]:
    """The article and the clause for giving somebody this."""
    if thing["kind"] == "folder":
        return "Access", "Confidential folder access" if thing["confidential"] else "Folder access"
    if thing["kind"] == "software":
        return (
            "Software",
            f"Software {'from' if thing['in_catalogue'] else 'outside'} the catalogue",
        )
    if thing["kind"] == "application":
        return "Software", "Business application access"
    if thing["kind"] == "mailbox":
        return "Access", "Shared mailbox access"
    named = {"vpn-users": "VPN access", "local-admins": "Administrator rights"}
    return "Access", named.get(thing["id"], "Mailing list membership")
