"""The oracle of IT triage, and an agent that matches words."""

from collections.abc import Sequence
from typing import ClassVar

from triage_gym_sdk import (
    GENERATED,
    Baselines,
    Item,
    Json,
    Question,
    State,
)
from triage_gym_sdk.help_desk import CATEGORY, HOURS, MAX_HOURS, PRIORITY, RESOLUTION, SIMILAR, TEAM
from triage_gym_sdk.word_match import best_label, stems
from triage_server.environments.it_triage.graders import EXPECTED_HOURS, Weights
from triage_server.environments.it_triage.presentation import SimilarTicket, TriageObservation
from triage_server.environments.it_triage.strict import RESOLUTIONS

_CUES = {
    PRIORITY: {
        "critical": "outage, ransom, breach, phish, everyone, entire, whole, production, payroll",
        "high": "urgent, asap, deadline, client, blocked, cannot work, can't work, suspicious",
        "medium": "slow, intermittent, sometimes, workaround, annoying",
        "low": "no rush, when you can, whenever, request, would like, minor, next month",
    },
    CATEGORY: {
        "hardware": "laptop, screen, monitor, printer, keyboard, mouse, battery, disk, dock",
        "software": "crash, install, update, licen, application, excel, outlook, error",
        "network": "wifi, wi-fi, vpn, internet, dns, switch, offline, connect",
        "security": "phish, malware, virus, ransom, suspicious, breach, hack, stolen",
        "access": "password, account, permission, locked, login, log in, sign in, folder",
    },
    TEAM: {
        "helpdesk": "laptop, screen, printer, keyboard, password, install, outlook, excel",
        "sysadmin": "server, account, permission, backup, disk, database, directory",
        "network_ops": "wifi, wi-fi, vpn, internet, dns, switch, offline, firewall",
        "security_ops": "phish, malware, virus, ransom, suspicious, breach, hack, stolen",
        "devops": "deploy, pipeline, build, kubernetes, docker, container",
        "management": "budget, approv, purchase, contract",
    },
}
_DEFAULTS = {PRIORITY: "medium", CATEGORY: "other", TEAM: "helpdesk"}
_FIRST_STEPS = {
    "hardware": "Run diagnostics, check the cables, and replace the part or lend a spare.",
    "software": "Check the logs, restart the application, then update or reinstall it.",
    "network": "Check the switch, access point and VPN logs, and restart the faulty device.",
    "security": "Isolate the device, reset credentials, review the logs and report the incident.",
    "access": "Verify the user's identity and approval, then fix the account and its permissions.",
}
_GENERAL_STEPS = "Contact the user, reproduce the problem and check the logs."
_TICKETS_NAMED = 2


class TriageBaselines(Baselines[Weights, TriageObservation]):
    ceilings: ClassVar = {(GENERATED, "HARD"): 0.20}

    def questions_on(self, text: str, item: Item) -> list[Question]:
        return RESOLUTIONS.questions(text, item)

    def oracle(self, state: State[Weights]) -> Json:
        item = state.items[0]
        answers = {
            **item.labels,
            RESOLUTION: item.answer.get("resolution"),
            SIMILAR: item.answer.get("similar_ticket_ids"),
            HOURS: min(max(round(item.answer.get("hours", 1)), 1), MAX_HOURS),
        }
        return {field: answers[field] for field in state.world}

    def keyword(self, observation: TriageObservation) -> Json:
        guide = observation.action_schema
        text = f"{observation.ticket_title}\n{observation.ticket_description}"
        offered = {
            PRIORITY: guide.valid_priorities,
            CATEGORY: guide.valid_categories,
            TEAM: guide.valid_teams,
        }
        labels = {
            field: best_label(text, values, _CUES[field], _DEFAULTS[field])
            for field, values in offered.items()
            if values
        }
        low, high = EXPECTED_HOURS.get(labels.get(PRIORITY, "").upper(), EXPECTED_HOURS["MEDIUM"])
        answers = {
            **labels,
            RESOLUTION: _FIRST_STEPS.get(labels.get(CATEGORY, "").casefold(), _GENERAL_STEPS),
            SIMILAR: _closest(text, observation.similar_tickets),
            HOURS: (low + high) // 2,
        }
        return {field: answers[field] for field in guide.required_fields}


def _closest(text: str, past_tickets: Sequence[SimilarTicket]) -> list[str]:
    present = stems(text)

    def shared_words(past: SimilarTicket) -> int:
        return len(present & stems(f"{past.title} {past.resolution_summary}"))

    ranked = sorted(past_tickets, key=shared_words, reverse=True)
    return [past.ticket_id for past in ranked[:_TICKETS_NAMED]]
