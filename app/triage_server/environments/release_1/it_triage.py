"""IT triage, as release 1.0 showed it."""

from collections.abc import Sequence

from triage_gym_sdk import Grade, Json, Outcome, Progress, TicketState, tidy
from triage_gym_sdk.compatibility import FirstRelease
from triage_gym_sdk.values import only, read_label, read_text

_PROMPT = """\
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

_LABELS = {
    "priority": "valid_priorities",
    "category": "valid_categories",
    "assigned_team": "valid_teams",
}
_ANSWERS = {
    "resolution_suggestion": "keywords",
    "similar_ticket_ids": "similar_ticket_ids",
    "estimated_resolution_hours": "hours_range",
}
_FIELDS = (*_LABELS, *_ANSWERS, "reasoning")
# Each task's description, and how many of the fields it asks for.
_TASKS = {
    "EASY": ("Decide how urgent this support ticket is.", 1),
    "MEDIUM": ("Classify this support ticket, so that it reaches the right people.", 3),
    "HARD": ("Triage this support ticket in full, and say how to resolve it.", 6),
}


def _max_steps(progress: Progress) -> int:
    return 3 if (progress.setup.task, progress.setup.profile) == ("HARD", "published") else 1


class ItTriageAsReleased(FirstRelease):
    system_prompt = (
        "Triage IT help desk tickets: priority, category, team and resolution. Answer in JSON."
    )
    prompt = _PROMPT

    def outcome(
        self, before: Progress, action: Json, grade: Grade, final: Sequence[float | None]
    ) -> Outcome[None]:
        number = before.step_count + 1
        done = number == _max_steps(before)
        labels = {
            field: given
            for field, values in before.setup.dataset.labels.items()
            if field in grade.components and (given := read_label(action.get(field), values))
        }
        ticket = TicketState(
            status="closed" if done else "in_progress",
            labels=labels,
            response=read_text(action.get("resolution_suggestion")),
            score=grade.reward,
        )
        score = tidy((before.total_reward + grade.reward) / number)
        return Outcome(grade=grade, score=score, done=done, tickets={0: ticket})

    def observe(self, progress: Progress) -> Json:
        item, task, dataset = progress.items[0], progress.setup.task, progress.setup.dataset
        description, count = _TASKS[task]
        required = [
            f for f in _FIELDS[:count] if f in item.labels or _ANSWERS.get(f) in item.answer
        ]
        valid = {
            key: dataset.labels[f].values if f in dataset.labels else ()
            for f, key in _LABELS.items()
        }
        return {
            "ticket_id": item.id,
            "ticket_title": item.title,
            "ticket_description": item.body,
            **{
                key: item.context.get(key, "")
                for key in ("user_name", "user_department", "submitted_at")
            },
            "task_type": task,
            "task_description": f"{description}\n\n{dataset.policy}".rstrip(),
            "step_count": progress.step_count,
            "max_steps": _max_steps(progress),
            "done": progress.done,
            "previous_actions": [only(action, _FIELDS) for action in progress.actions],
            "cumulative_reward": progress.total_reward,
            "action_schema": {
                "required_fields": required,
                "optional_fields": [field for field in _FIELDS if field not in required],
                **valid,
            },
            "similar_tickets": item.context.get("similar_tickets", ()) if task == "HARD" else (),
            "feedback": progress.feedback,
        }
