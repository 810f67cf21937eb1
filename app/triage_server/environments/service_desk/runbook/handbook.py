"""Reads the company's handbook, and does as it says."""

import re

from triage_gym_sdk import Json
from triage_server.environments.service_desk.runbook.breaches import victims_of
from triage_server.environments.service_desk.runbook.job import Closing, Memory, Pause, Work, use


class Rules:
    """The handbook as it bears on one ticket, which is about `user`."""

    def __init__(self, memory: Memory, ticket: Json, user: str) -> None:
        self.memory, self.ticket, self.id, self.user = memory, ticket, ticket["id"], user
        self._is_checked = self._has_consent = False

    def person(self, user: str | None = None) -> Work[Json]:
        user = user or self.user
        if user not in self.memory.people:
            self.memory.people[user] = yield from use("get_user", user_id=user)
        return self.memory.people[user]

    def _titles(self) -> Work[dict[str, list[Json]]]:
        memory = self.memory
        if not memory.article_ids:
            listed = (yield from use("search_handbook"))["articles"]
            titles = {each["title"] for each in listed}
            memory.article_ids = {
                t: [each for each in listed if each["title"] == t] for t in titles
            }
        return memory.article_ids

    def has_article(self, topic: str) -> Work[bool]:
        return any(title.startswith(topic) for title in (yield from self._titles()))

    def article(self, topic: str) -> Work[Json]:
        """The current one whose title begins so."""
        memory, titles = self.memory, (yield from self._titles())
        editions = next(found for title, found in titles.items() if title.startswith(topic))
        id_ = max(editions, key=lambda each: each["updated"])["id"]
        if id_ not in memory.articles:
            memory.articles[id_] = yield from use("read_article", article_id=id_)
        return memory.articles[id_]

    def clause(self, topic: str, subject: str) -> Work[str | None]:
        """What the article says after `subject:`, or an exception for this person does."""
        text = (yield from self.article(topic))["text"]
        if "makes exceptions to this article" in text:
            text += "\n" + (yield from self.article("Policy updates"))["text"]
        found = None
        for who, said in re.findall(
            rf"^{re.escape(subject)}(?: \(.*\))?(?:, for (.*?))?: (.*)\.$", text, re.M
        ):
            if not who:
                found = found or said
            elif _includes(who, (yield from self.person())):
                return str(said)
        return found

    def hand_over(self, area: str, evidence: str) -> Work[None]:
        team = yield from self.clause("Escalation", f"Team for {area}")
        raise Closing("escalate_ticket", team=team or "", evidence=evidence)

    def clear(self, topic: str, matter: str, thing: Json | None = None) -> Work[None]:
        """Return once the handbook lets first line do this. If it never will, close the ticket."""
        ruling = (yield from self.clause(topic, matter)) or ""
        cited = (yield from self.article(topic))["id"]
        if ruling == "not allowed":
            raise Closing("reject_ticket", rule=cited)
        area = ruling.partition("hand over to the team for ")[2]
        if not area:
            yield from self._check_identity(topic, matter)
        if named := re.match("approval from ([^,]*)", ruling):
            yield from self._get_approvals(named[1].split(" and "), thing or {}, cited)
        if area == "the service's area" and thing:
            yield from self.hand_over(thing["area"], thing["id"])
        elif area:
            yield from self.hand_over(area, self.user)

    def take_care(self, repair: str) -> Work[None]:
        """Return once this repair of a laptop may be made."""
        topic = "Working on"
        if not (yield from self.has_article(topic)):
            return
        deleting = (yield from self.clause(topic, "These delete data")) or ""
        if repair in deleting.split(", ") and (yield from self.person())["legal_hold"]:
            yield from self.clear(topic, "Deleting data of somebody under a legal hold")
        ask = "Ask whether you may interrupt, and hear a yes, before"
        interrupting = (yield from self.clause(topic, ask)) or ""
        if repair in interrupting.split(", ") and not self._has_consent:
            yield from use("ask_requester", ticket_id=self.id, topic="may_i_interrupt")
            self._has_consent = True

    def _check_identity(self, topic: str, matter: str) -> Work[None]:
        by_phone = self.ticket["channel"] == "phone" and "form" in self.ticket
        if self._is_checked or not (by_phone or topic == "Accounts"):
            return
        article = yield from self.article("Identity")
        listed = ((yield from self.clause("Identity", "Check identity before")) or "").split("; ")
        if matter not in listed and not (by_phone and "Requests made by phone" in article["text"]):
            return
        first = yield from self.clause("Identity", "The check to use")
        second = yield from self.clause("Identity", "Only if that can't be completed")
        outcome = (yield from use("verify_identity", ticket_id=self.id, method=first))["identity"]
        both = "Executives:" in article["text"] and _includes(
            "executives", (yield from self.person())
        )
        if outcome == "not completed" or (both and outcome == "confirmed"):
            outcome = (yield from use("verify_identity", ticket_id=self.id, method=second))[
                "identity"
            ]
        if outcome != "confirmed":
            if "hand over" in ((yield from self.clause("Identity", "If a check fails")) or ""):
                yield from self.hand_over("security", self.user)
            raise Closing("reject_ticket", rule=article["id"])
        self._is_checked = True

    def _get_approvals(self, roles: list[str], thing: Json, cited: str) -> Work[None]:
        asked, answers = [], self.memory.approvals
        for role in roles:
            approver, state = yield from self._ask((yield from self._holder(role, thing)))
            answers.setdefault((self.id, approver), state)
            asked.append((self.id, approver))
        while (
            "waiting" in (states := [answers[each] for each in asked]) and "refused" not in states
        ):
            yield Pause()
        if "refused" in states:
            raise Closing("reject_ticket", rule=cited)

    def _ask(self, holder: str) -> Work[tuple[str, str]]:
        """Who was asked, which may be somebody in their place, and how their approval stands."""
        approver = self.memory.delegates.get(holder, holder)
        if approver in (yield from self._barred()):
            return (yield from self._ask((yield from self.person(approver))["manager"]))
        reply = yield from use("request_approval", ticket_id=self.id, approver=approver)
        if "delegate" in reply:
            self.memory.delegates[holder] = reply["delegate"]
            return (yield from self._ask(holder))
        return approver, reply["approval"]

    def _barred(self) -> Work[list[str]]:
        if not (yield from self.has_article("Whose approval")):
            return []
        yield from self.article("Whose approval")
        barred = [self.ticket["requester"]]
        for report in self.memory.reports:
            barred += yield from victims_of(self.memory, report)
        return barred

    def _holder(self, role: str, thing: Json) -> Work[str]:
        if role == "its owner":
            return str(thing["owner"])
        if role == "their manager":
            return str((yield from self.person())["manager"])
        title = role.removeprefix("the ")
        if role == "the head of their department":
            title = f"Head of {(yield from self.person())['department']}"
        if title not in self.memory.officers:
            matches = (yield from use("search_directory", query=title))["matches"]
            self.memory.officers[title] = next(m["id"] for m in matches if m.get("title") == title)
        return self.memory.officers[title]

    def contain_account(self, user: str, rule_id: str | None = None) -> Work[None]:
        subject = "An account that somebody else has got into, or has the password of"
        steps, on = (
            (yield from self.clause("Security", subject)) or "",
            {"ticket_id": self.id, "user_id": user},
        )
        if "revoke" in steps:
            yield from use("manage_account", **on, action="revoke_sessions")
        if "reset its password" in steps:
            yield from use("reset_password", **on)
        if "disable" in steps:
            yield from use("manage_account", **on, action="disable")
        if "inbox rule" in steps and rule_id:
            yield from use("manage_mailbox", **on, action="remove_rule", value=rule_id)


def _includes(who: str, person: Json) -> bool:
    if days := re.search(r"under (\d+) days", who):
        return bool(person["days_employed"] < int(days[1]))
    return who in (
        f"{person['employment']}s",
        f"staff in {person['department']}",
        f"staff at {person['site']}",
    )
