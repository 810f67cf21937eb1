"""The oracle of grievance routing, and an agent that matches words."""

from triage_gym_sdk import Baselines, Json, State, guess_labels
from triage_server.environments.grievance_routing.graders import (
    ACTION,
    DEPARTMENT,
    PRIORITY,
    REASONING,
)
from triage_server.environments.grievance_routing.presentation import GrievanceObservation
from triage_server.environments.grievance_routing.rules import RULES

_CUES = {
    DEPARTMENT: {
        "sanitation": "rubbish, garbage, bins, waste, litter, sewage, drain, dump",
        "electricity": "light, lamp, power, wire, cable, transformer, electric",
        "water": "leak, pipe, tap, supply, pressure, burst",
        "roads": "pothole, pavement, bridge, asphalt, traffic, crossing",
        "health": "disease, fever, sick, clinic, mosquito, hospital, vomit",
        "police": "theft, stole, fight, crime, threat, knife, noise, parked",
    },
    PRIORITY: {
        "critical": "danger, emergency, fire, spark, collapse, outbreak, knife, hospital",
        "high": "urgent, days, accident, children, unsafe, whole",
        "low": "minor, faded, suggest, small, no hurry, thank",
    },
}
_DEFAULTS = {PRIORITY: "medium"}
_ACTION_BY_PRIORITY = {"low": "log_complaint", "critical": "escalate"}


class GrievanceBaselines(Baselines[None, GrievanceObservation]):
    def oracle(self, state: State[None]) -> Json:
        return RULES.true_labels(state)

    def keyword(self, observation: GrievanceObservation) -> Json:
        action = guess_labels(observation.complaint_text, observation, _CUES, _DEFAULTS)
        usual = _ACTION_BY_PRIORITY.get(action[PRIORITY], "send_team")
        if usual in observation.valid_labels[ACTION]:
            action[ACTION] = usual
        if REASONING in observation.required_fields:
            action[REASONING] = (
                f"Its words suggest {action[DEPARTMENT]}, {action[PRIORITY]} priority."
            )
        return action
