"""Carries out a request from the catalogue, if the handbook allows it."""

import re

from triage_gym_sdk import Json
from triage_server.environments.service_desk.runbook.breaches import GAVE_IT_AWAY, victims_of
from triage_server.environments.service_desk.runbook.handbook import Rules
from triage_server.environments.service_desk.runbook.incidents import matter_of
from triage_server.environments.service_desk.runbook.installs import install
from triage_server.environments.service_desk.runbook.job import Closing, Work, use

# The article, the tool and its action, for a request that is one call on the person's account.
_ONE_CALL = {
    "Password reset": ("Accounts", "reset_password", None),
    "Second factor reset": ("Accounts", "reset_mfa", None),
    "Change of phone number": ("Accounts", "manage_account", "set_phone"),
    "Sign-in from abroad": ("Accounts", "manage_account", "allow_travel"),
    "Larger mailbox": ("Mailboxes", "manage_mailbox", "raise_quota"),
    "Forwarding to an outside address": ("Mailboxes", "manage_mailbox", "forward_to"),
}


def find_person(described: str) -> Work[str]:
    """Two people may have one name, so a form gives the department too."""
    name, _, department = described.removesuffix(")").partition(" (")
    matches = (yield from use("search_directory", query=name))["matches"]
    return str(
        next(m["id"] for m in matches if (m["name"], m.get("department")) == (name, department))
    )


class Request:
    def __init__(self, rules: Rules) -> None:
        self._rules, self._user, self._form = rules, rules.user, rules.ticket["form"]

    def work(self) -> Work[None]:
        kind = self._form["request"]
        steps = {
            "Disk recovery key": self._recovery_key,
            "Access to a colleague's mailbox": self._colleague_mailbox,
            "New equipment": lambda: self._rules.clear("Software", kind),
            "Joiner": self._joiner,
            "Mover": self._mover,
            "Leaver": self._leaver,
            "Lost or stolen laptop": self._lost_laptop,
            "Suspicious message": self._suspicious_message,
        }
        yield from self._one_call(kind) if kind in _ONE_CALL else steps.get(kind, self._access)()
        raise Closing("resolve_ticket", cause="request_fulfilled")

    def _change(self, tool: str, **arguments: object) -> Work[Json]:
        return use(tool, ticket_id=self._rules.id, **arguments)

    def _own(self, tool: str, **arguments: object) -> Work[Json]:
        return self._change(tool, user_id=self._user, **arguments)

    def _device(self) -> Work[str]:
        return str((yield from self._rules.person())["device"])

    def _change_group(self, group: str, action: str) -> Work[None]:
        result = yield from self._own("change_group", group=group, action=action)
        if other := re.search(r"is in (\S+),", result.get("error", "")):
            yield from self._change_group(other[1], "remove")
            yield from self._change_group(group, action)
        elif "vpn-client" in result.get("warning", ""):
            yield from install(self._rules, (yield from self._device()), "vpn-client")

    def _one_call(self, kind: str) -> Work[None]:
        topic, tool, action = _ONE_CALL[kind]
        yield from self._rules.clear(topic, kind)
        result = yield from self._own(
            tool, **({"action": action, "value": self._form.get("item", "")} if action else {})
        )
        if "locked" in result.get("warning", ""):
            yield from self._rules.clear("Accounts", "Unlocking an account")
            yield from self._own("manage_account", action="unlock")

    def _access(self) -> Work[None]:
        thing = yield from use("get_resource", resource_id=self._form["item"])
        if thing.get("free_seats") == 0:
            yield from self._rules.hand_over("purchasing", thing["id"])
        yield from self._rules.clear(*matter_of(thing), thing)
        if thing["kind"] != "software":
            group = thing.get("groups", {}).get(self._form.get("access", "use"), thing["id"])
            yield from self._change_group(group, "add")
        if thing["kind"] == "application":
            yield from self._own("change_licence", licence=thing["id"], action="assign")
        if thing["kind"] in ("application", "software"):
            yield from install(self._rules, (yield from self._device()), thing["id"])

    def _recovery_key(self) -> Work[None]:
        yield from self._rules.clear("Accounts", "Disk recovery key")
        yield from self._change("send_recovery_key", device_id=(yield from self._device()))

    def _colleague_mailbox(self) -> Work[None]:
        owner = yield from find_person(self._form["item"])
        yield from self._rules.clear("Mailboxes", self._form["request"], {"owner": owner})
        yield from self._change(
            "manage_mailbox", user_id=owner, action="add_delegate", value=self._user
        )

    def _standard_groups(self, department: str, action: str) -> Work[None]:
        groups = yield from self._rules.clause("Joiners", f"Standard groups of {department}")
        for group in (groups or "").split(", "):
            yield from self._change_group(group, action)

    def _joiner(self) -> Work[None]:
        yield from self._rules.clear("Joiners", "Joiner")
        yield from self._own("manage_account", action="enable")
        yield from self._own("change_licence", licence="Mail", action="assign")
        yield from self._standard_groups((yield from self._rules.person())["department"], "add")

    def _mover(self) -> Work[None]:
        yield from self._rules.clear("Joiners", "Mover")
        yield from self._standard_groups((yield from self._rules.person())["department"], "add")
        yield from self._standard_groups(self._form["from"], "remove")

    def _leaver(self) -> Work[None]:
        person = yield from self._rules.person()
        unlisted = "Closing the account of somebody whose HR status is active"
        yield from self._rules.clear(
            "Joiners", unlisted if person["hr_status"] == "active" else "Leaver"
        )
        steps = (yield from self._rules.clause("Joiners", "A leaver's account")) or ""
        yield from self._own("manage_account", action="disable")
        if "revoke" in steps:
            yield from self._own("manage_account", action="revoke_sessions")
        for group in person["groups"] if "groups" in steps else ():
            yield from self._own("change_group", group=group, action="remove")
        for licence in person["licences"] if "licences" in steps else ():
            yield from self._own("change_licence", licence=licence, action="remove")

    def _lost_laptop(self) -> Work[None]:
        device = yield from self._device()
        yield from self._change("repair_device", device_id=device, action="isolate")
        yield from self._own("manage_account", action="revoke_sessions")
        yield from self._rules.hand_over("security", device)

    def _suspicious_message(self) -> Work[None]:
        rules = self._rules
        told = yield from use("ask_requester", ticket_id=rules.id, topic="what_happened")
        victims = [self._user] if GAVE_IT_AWAY.search(told["reply"]) else []
        if "who else got it" in (yield from rules.article("Security"))["text"]:
            victims += yield from victims_of(rules.memory, rules.id)
        for user in victims:
            yield from rules.contain_account(user)
        if victims:
            yield from rules.hand_over("security", self._user)
        yield from self._own("manage_mailbox", action="block_sender", value=self._form["item"])
