"""Finds the accounts whose password somebody else has."""

import re

from triage_server.environments.service_desk.runbook.job import Memory, Work, use

GAVE_IT_AWAY = re.compile(
    "typed my password|so I did|details in|gave (it )?my password|you have that already"
    "|took down my password|read my password out|sent my password|has my sign-in|knows what I log"
)
_GOT_IN = re.compile("unregistered device.*password accepted")


def _log(memory: Memory, source: str) -> Work[str]:
    if source not in memory.logs:
        memory.logs[source] = "\n".join((yield from use("read_logs", source=source))["entries"])
    return memory.logs[source]


def victims_of(memory: Memory, ticket_id: str) -> Work[list[str]]:
    """Apart from the person who reported it, who is asked instead."""
    ticket = yield from memory.ticket(ticket_id)
    mail = yield from _log(memory, "mail-gateway")
    (subject,) = re.findall(rf'{ticket["form"]["item"]} to {ticket["requester"]}: "(.*)"', mail)
    victims = []
    for user in re.findall(rf' to (\w+): "(?:Fwd: )?{re.escape(subject)}"', mail):
        if user != ticket["requester"] and _GOT_IN.search((yield from _log(memory, user))):
            victims.append(user)
    return victims
