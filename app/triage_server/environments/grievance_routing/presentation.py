"""What an agent sees of grievance routing."""

from typing import Annotated, ClassVar

from msgspec import UNSET, Struct

from triage_gym_sdk import (
    Briefed,
    Item,
    Json,
    Omissible,
    Presentation,
    Progress,
    State,
    about,
    answer_form,
    current,
    label,
)
from triage_server.environments.grievance_routing.compatibility import last_step
from triage_server.environments.grievance_routing.graders import (
    ACTION,
    DEPARTMENT,
    PRIORITY,
    REASONING,
)
from triage_server.environments.grievance_routing.rules import RULES

PROMPT = (
    """\
{% if done %}No complaints are left.{% else %}{{ task_description }}

Complaint:
{{ complaint_text }}

"""
    + answer_form(reasoning="one sentence that says why")
    + "{% endif %}"
)


class GrievanceAction(Struct):
    department: Omissible[Annotated[str, label(DEPARTMENT, "Who should handle the complaint.")]] = (
        UNSET
    )
    priority: Omissible[Annotated[str, label(PRIORITY, "How urgent it is.")]] = UNSET
    action: Omissible[Annotated[str, label(ACTION, "What to do about it.")]] = UNSET
    reasoning: Omissible[Annotated[str, about("Why. It earns a bonus on a hard complaint.")]] = (
        UNSET
    )


class GrievanceObservation(Briefed, frozen=True, kw_only=True):
    complaint_id: int
    complaint_text: str
    difficulty: str
    reward: float | None
    done: bool
    metadata: Json


class GrievancePresentation(Presentation[None, GrievanceObservation]):
    observation = GrievanceObservation
    action = GrievanceAction
    example_action: ClassVar[Json] = {
        DEPARTMENT: "water",
        PRIORITY: "high",
        ACTION: "send_team",
        REASONING: "A whole street has no supply.",
    }
    prompt = PROMPT

    def observe(self, state: State[None]) -> GrievanceObservation:
        complaint = current(state)
        return GrievanceObservation(
            complaint_id=_number(complaint, state) if complaint else 0,
            complaint_text=complaint.body if complaint else "",
            difficulty=complaint.tier if complaint else "",
            reward=state.reward,
            done=state.done,
            metadata=last_step(state),
            **RULES.briefing(state),
        )


def _number(complaint: Item, state: Progress) -> int:
    """The original's ids are integers. Where a dataset's are not, the place in the queue serves."""
    return int(complaint.id) if complaint.id.isdecimal() else state.step_count + 1
