"""Works the queue: always the ticket that is due first, of those that wait on nobody."""

from dataclasses import dataclass

from app.environments.service_desk.runbook.handbook import Rules
from app.environments.service_desk.runbook.incidents import Incident
from app.environments.service_desk.runbook.job import Closing, Memory, Pause, Work, use
from app.environments.service_desk.runbook.requests import Request, find_person
from triage_gym_sdk import Json

_LONGEST_WAIT = 480


@dataclass
class _Job:
    due: str
    work: Work[None]
    result: Json | None = None
    pause: Pause | None = None


def _minutes(time: str) -> int:
    return 60 * int(time[:2]) + int(time[3:])


class Runbook:
    def __init__(self) -> None:
        self._memory = Memory()
        self._jobs: dict[str, _Job] = {}
        self._asking: _Job | None = None

    def __call__(self, observation: Json) -> Json:
        self._take_in(observation)
        now = observation["time"]
        for id_, job in sorted(self._jobs.items(), key=lambda pair: pair[1].due):
            if job.pause and (job.pause.until is None or job.pause.until > now):
                continue
            try:
                wanted = job.work.send(job.result)
            except StopIteration:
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
        for update in observation["updates"]:
            if "new_ticket" in update:
                arrivals.append(update["new_ticket"])
            elif job := self._jobs.get(update["ticket_id"]):
                self._memory.approvals[update["ticket_id"], update["approver"]] = update["approval"]
                job.pause = None if job.pause == Pause() else job.pause
        for ticket in arrivals:
            self._jobs[ticket["id"]] = _Job(ticket["due"], self._work(ticket))

    def _work(self, ticket: Json) -> Work[None]:
        if "text" not in ticket:
            self._memory.has_a_queue = True
            ticket = yield from use("get_ticket", ticket_id=ticket["id"])
        user, form = ticket["requester"], ticket.get("form")
        if form:
            user = yield from find_person(form["for"])
        rules = Rules(self._memory, ticket, user)
        try:
            yield from Request(rules).work() if form else Incident(rules).work()
        except Closing as closing:
            yield from use(closing.tool, ticket_id=ticket["id"], **closing.grounds)
