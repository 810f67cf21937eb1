"""Reads IT triage's observation, for the agents that know a help desk's fields."""

from triage_gym_sdk import Environment, Item, Json
from triage_gym_sdk.help_desk import CATEGORY, PRIORITY, TEAM
from triage_server.inputs.errors import Invalid
from triage_server.installed.registry import import_target

CONFIDENCE = "confidence"
HAND_OVER = "hand_over"

_LISTED_UNDER = {PRIORITY: "valid_priorities", CATEGORY: "valid_categories", TEAM: "valid_teams"}


def check_is_a_help_desk(environment: Environment, what: str) -> None:
    if not environment.data.takes_imports:
        raise Invalid(f"{what} plays only {import_target()}.", field="agent")


def joined(title: str, body: str) -> str:
    return body if title in ("", body) else f"{title}\n{body}"


def text_of(item: Item) -> str:
    return joined(item.title, item.body)


def text_shown(observation: Json) -> str:
    return joined(observation["ticket_title"], observation["ticket_description"])


def asked(observation: Json) -> list[str]:
    return list(observation["action_schema"]["required_fields"])


def labels_asked(observation: Json) -> dict[str, list[str]]:
    """The labels to choose from, for each such field that the task asks for."""
    guide = observation["action_schema"]
    return {f: guide[_LISTED_UNDER[f]] for f in asked(observation) if f in _LISTED_UNDER}
