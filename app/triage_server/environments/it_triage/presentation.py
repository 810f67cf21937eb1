"""What an agent sees of IT triage."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Annotated, ClassVar

from msgspec import UNSET, Meta, Struct

from triage_gym_sdk import (
    STRICT,
    Json,
    LabelSet,
    Omissible,
    Presentation,
    State,
    about,
    label,
)
from triage_gym_sdk.help_desk import CATEGORY, HOURS, MAX_HOURS, PRIORITY, RESOLUTION, SIMILAR, TEAM
from triage_gym_sdk.values import only
from triage_server.environments.it_triage.graders import Weights
from triage_server.environments.it_triage.rules import ACTION_FIELDS, TASKS, max_steps

_WITHOUT_RESOLVING = "Triage this support ticket in full."

PROMPT = """\
{{ task_description }}

Ticket: {{ ticket_id }}
{% if user_name or user_department %}From: {{ user_name }}\
{{ ", " if user_name and user_department else "" }}{{ user_department }}
{% endif %}{% if submitted_at %}Submitted: {{ submitted_at }}
{% endif %}{% if ticket_title %}Title: {{ ticket_title }}
{% endif %}{{ ticket_description }}
{% if similar_tickets %}
Past tickets:
{% for past in similar_tickets %}- {{ past["ticket_id"] }}: {{ past["title"] }}. \
Fix: {{ past["resolution_summary"] }}\
{% if past["resolved_in_hours"] is not none %} ({{ past["resolved_in_hours"] }} h){% endif %}
{% endfor %}{% endif %}{% if previous_actions %}
Your last answer: {{ previous_actions[-1]|json }}
Feedback: {{ feedback }}
{% endif %}
Answer with one JSON object with these keys:{% for field in action_schema["required_fields"] %}
"{{ field }}": \
{% if field == "priority" %}one of {{ action_schema["valid_priorities"]|join(", ") }}
{%- elif field == "category" %}one of {{ action_schema["valid_categories"]|join(", ") }}
{%- elif field == "assigned_team" %}one of {{ action_schema["valid_teams"]|join(", ") }}
{%- elif field == "resolution_suggestion" %}the steps that resolve the ticket, as one string
{%- elif field == "similar_ticket_ids" %}\
a list of the ids of the past tickets that are really related
{%- else %}a whole number from 1 to 720{% endif %}{% endfor %}"""


class TriageAction(Struct):
    priority: Omissible[Annotated[str, label(PRIORITY, "How urgent the ticket is.")]] = UNSET
    category: Omissible[Annotated[str, label(CATEGORY, "What kind of problem it is.")]] = UNSET
    assigned_team: Omissible[Annotated[str, label(TEAM, "Who should handle it.")]] = UNSET
    resolution_suggestion: Omissible[
        Annotated[str, about("The steps that resolve the ticket.")]
    ] = UNSET
    similar_ticket_ids: Omissible[
        Annotated[list[str], about("The listed similar tickets that are related.")]
    ] = UNSET
    estimated_resolution_hours: Omissible[
        Annotated[int, Meta(ge=1, le=MAX_HOURS, description="Hours to resolve.")]
    ] = UNSET
    reasoning: Omissible[Annotated[str, about("Never scored.")]] = UNSET


class ActionGuide(Struct, frozen=True):
    required_fields: Sequence[str]
    optional_fields: Sequence[str]
    valid_priorities: Sequence[str]
    valid_categories: Sequence[str]
    valid_teams: Sequence[str]


class SimilarTicket(Struct, frozen=True):
    ticket_id: str
    title: str
    resolution_summary: str
    resolved_in_hours: float | None


class TriageObservation(Struct, frozen=True, gc=False):
    ticket_id: str
    ticket_title: str
    ticket_description: str
    user_name: str
    user_department: str
    submitted_at: str
    task_type: str
    task_description: str
    step_count: int
    max_steps: int
    done: bool
    previous_actions: Sequence[Json]
    cumulative_reward: float
    action_schema: ActionGuide
    similar_tickets: Sequence[SimilarTicket]
    feedback: str


# The same object at every step, which the server then need not compare or convert again.
@lru_cache(maxsize=256)
def _guide(required: tuple[str, ...], *labels: LabelSet | None) -> ActionGuide:
    optional = [field for field in ACTION_FIELDS if field not in required]
    return ActionGuide(list(required), optional, *[each.values if each else () for each in labels])


@lru_cache(maxsize=256)
def _described(task: str, policy: str) -> str:
    return f"{task}\n\n{policy}".rstrip()


class TriagePresentation(Presentation[Weights, TriageObservation]):
    observation = TriageObservation
    action = TriageAction
    example_action: ClassVar[Json] = {
        PRIORITY: "HIGH",
        CATEGORY: "HARDWARE",
        TEAM: "HELPDESK",
        RESOLUTION: "Lend a spare laptop now, then check the display cable.",
        SIMILAR: ["TKT-002"],
        HOURS: 4,
    }
    prompt = PROMPT

    def observe(self, state: State[Weights]) -> TriageObservation:
        item, setup = state.items[0], state.setup
        task, shown, labels = TASKS[setup.task], item.context, setup.dataset.labels
        is_unresolved = task.prose and setup.profile == STRICT
        description = _WITHOUT_RESOLVING if is_unresolved else task.description
        # Python passes over 15 keywords through a dict, which doubles the cost.
        return TriageObservation(
            item.id,
            item.title,
            item.body,
            user_name=shown.get("user_name", ""),
            user_department=shown.get("user_department", ""),
            submitted_at=shown.get("submitted_at", ""),
            task_type=task.name,
            task_description=_described(description, setup.dataset.policy),
            step_count=state.step_count,
            max_steps=max_steps(setup),
            done=state.done,
            previous_actions=[only(action, ACTION_FIELDS) for action in state.actions],
            cumulative_reward=state.total_reward,
            action_schema=_guide(
                tuple(state.world), labels.get(PRIORITY), labels.get(CATEGORY), labels.get(TEAM)
            ),
            similar_tickets=shown.get("similar_tickets", ()) if SIMILAR in task.fields else (),
            feedback=state.feedback,
        )
