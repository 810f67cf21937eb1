"""A baseline for IT triage that matches words. It sees nothing but the observation."""

from app.environments.it_triage.graders import EXPECTED_HOURS
from app.environments.it_triage.schemas import LABEL_LISTS
from triage_gym_sdk.data import Json
from triage_gym_sdk.help_desk import CATEGORY, HOURS, PRIORITY, RESOLUTION, SIMILAR, TEAM
from triage_gym_sdk.word_match import best_label, stems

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


def act(observation: Json) -> Json:
    guide = observation["action_schema"]
    text = f"{observation['ticket_title']}\n{observation['ticket_description']}"
    labels = {
        field: best_label(text, guide[key], _CUES[field], _DEFAULTS[field])
        for field, key in LABEL_LISTS.items()
        if guide[key]
    }
    low, high = EXPECTED_HOURS.get(labels.get(PRIORITY, "").upper(), EXPECTED_HOURS["MEDIUM"])
    answers = {
        **labels,
        RESOLUTION: _FIRST_STEPS.get(labels.get(CATEGORY, "").casefold(), _GENERAL_STEPS),
        SIMILAR: _closest(text, observation["similar_tickets"]),
        HOURS: (low + high) // 2,
    }
    return {field: answers[field] for field in guide["required_fields"]}


def _closest(text: str, past_tickets: list[Json]) -> list[str]:
    present = stems(text)

    def shared_words(past: Json) -> int:
        return len(present & stems(f"{past['title']} {past['resolution_summary']}"))

    ranked = sorted(past_tickets, key=shared_words, reverse=True)
    return [past["ticket_id"] for past in ranked[:_TICKETS_NAMED]]
