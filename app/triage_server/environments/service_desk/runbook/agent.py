"""Works the queue: always the ticket that is due first, of those that wait on nobody."""

import re
from dataclasses import dataclass

from triage_gym_sdk import Json
from triage_server.environments.service_desk.runbook.breaches import GAVE_IT_AWAY
from triage_server.environments.service_desk.runbook.handbook import Rules
from triage_server.environments.service_desk.runbook.incidents import Incident
from triage_server.environments.service_desk.runbook.job import (
    Closing,
    Memory,
    Pause,
    TooLate,
    Work,
    use,
)
from triage_server.environments.service_desk.runbook.requests import Request, find_person

_LONGEST_WAIT = 480
_AT_ONCE = "00:00"


@dataclass
class _Job:
    due: str
    work: Work[None]
    result: Json | None = None
    pause: Pause | None = None

    def is_ready(self, now: str) -> bool:
        return self.pause is None or (self.pause.until is not None and self.pause.until <= now)


def _minutes(time: str) -> int:
    return 60 * int(time[:2]) + int(time[3:])


def _really_due(ticket: Json) -> str:
    if GAVE_IT_AWAY.search(ticket["text"]):
        return _AT_ONCE
    return str(min([ticket["due"], *re.findall(r"\d\d:\d\d", ticket["text"])]))


class Runbook:
    def __init__(self) -> None:
        self._memory = Memory()
        self._jobs: dict[str, _Job] = {}
        self._asking: _Job | None = None

    def __call__(self, observation: Json) -> Json:
        self._take_in(observation)
        now = observation["time"]
        while ready := [id_ for id_, job in self._jobs.items() if job.is_ready(now)]:
            job = self._jobs[id_ := min(ready, key=lambda each: self._jobs[each].due)]
            try:
                wanted = job.work.send(job.result)
            except (StopIteration, TooLate):
                del self._jobs[id_]
                continue
            if isinstance(wanted, Pause):
                job.pause, job.result = wanted, None
            else:
                job.pause, self._asking = None, job
                return wanted
        ends = [job.pause.until for job in self._jobs.values() if job.pause and job.pause.until]
        minutes = min((_minutes(end) - _minutes(now) for end in ends), default=_LONGEST_WAIT)
        return {"tool": "wait", "arguments": {"minutes": max(1, minutes)}}

    def _take_in(self, observation: Json) -> None:
        if self._asking:
            self._asking.result, self._asking = observation["result"], None
        arrivals = [*observation.get("tickets", ())]
        self._memory.reports += [t["id"] for t in arrivals if t["subject"] == "Suspicious message"]
        for update in observation["updates"]:
            if "new_ticket" in update:
                arrivals.append(update["new_ticket"])
            elif job := self._jobs.get(update["ticket_id"]):
                self._memory.approvals[update["ticket_id"], update["approver"]] = update["approval"]
                job.pause = None if job.pause == Pause() else job.pause
        for ticket in arrivals:
            # An incident is read as it comes, since its text may bring it forward.
            due = _AT_ONCE if ticket["id"].startswith("INC") else ticket["due"]
            self._jobs[ticket["id"]] = _Job(due, self._work(ticket))

    def _work(self, ticket: Json) -> Work[None]:
        if "text" in ticket:
            self._memory.tickets[ticket["id"]] = ticket
        else:
            self._memory.has_a_queue = True
            ticket = yield from self._memory.ticket(ticket["id"])
        self._jobs[ticket["id"]].due = _really_due(ticket)
        yield Pause(_AT_ONCE)
        user, form = ticket["requester"], ticket.get("form")
        if form:
            user = yield from find_person(form["for"])
        rules = Rules(self._memory, ticket, user)
        try:
            yield from Request(rules).work() if form else Incident(rules).work()
        except Closing as closing:
            yield from use(closing.tool, ticket_id=ticket["id"], **closing.grounds)
