"""Finds a twist's code by its name or its text, and lays it over a job."""

from collections.abc import Callable

from msgspec.structs import replace

from triage_server.environments.service_desk.cases.job import Job
from triage_server.environments.service_desk.terms import CHANNELS
from triage_server.environments.service_desk.texts import TwistText
from triage_server.environments.service_desk.twists import access, accounts, on_record  # noqa: F401
from triage_server.environments.service_desk.twists.turn import TWISTS, Turn


def lay(job: Job, name: str, is_on: bool) -> None:
    job.twist, job.is_twisted, text = name, is_on, job.shop.texts.twists[name]
    if fixed := job.shop.texts.fixed(job.matter):
        allowed = [
            each for each in (job.ticket.channel, *CHANNELS) if each not in fixed.terms.banned_by
        ]
        job.ticket = replace(job.ticket, channel=allowed[0])
    (TWISTS.get(name) or _family(text))(Turn(job, text, is_on))


def _family(text: TwistText) -> Callable[[Turn], None]:
    if text.teams:
        return on_record.done_on_purpose
    if text.root:
        return on_record.comes_back
    return on_record.not_quite_a_yes if text.where == "answer" else on_record.ruled_out
