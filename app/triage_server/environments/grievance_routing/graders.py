"""The published rewards of grievance routing."""

from triage_gym_sdk.credit import clamp
from triage_gym_sdk.data import Dataset, Item, Json
from triage_gym_sdk.episode import Grade, tidy
from triage_gym_sdk.labels import LabelCheck, Pay, check_label, feedback_from
from triage_gym_sdk.values import quote, read_text

DEPARTMENT = "department"
PRIORITY = "priority"
ACTION = "action"
REASONING = "reasoning"
HARD = "hard"

PAY = {
    DEPARTMENT: Pay(right=+0.4, wrong=-0.3),
    PRIORITY: Pay(right=+0.3, wrong=-0.1),
    ACTION: Pay(right=+0.3, wrong=-0.05),
}
RELATED_DEPARTMENT = -0.15
PRIORITY_ONE_OFF = +0.1
# By the complaint's true priority: the two actions that are a near miss for each other.
ACTION_SWAPS = {
    "critical": ({"send_team", "escalate"}, +0.05),
    "low": ({"log_complaint", "send_team"}, 0.0),
}
REASONING_BONUS = +0.1

RELATED_GROUPS = ({"electricity", "water", "roads"}, {"sanitation", "health"})


def grade(action: Json, item: Item, dataset: Dataset) -> Grade:
    components, remarks = {}, []
    for field, pay in PAY.items():
        check = check_label(field, action.get(field), item, dataset)
        if check.right:
            components[field] = pay.right
        elif (near := _near_miss(field, check, item, dataset)) is not None:
            components[field] = near
            remarks.append(f"{field} is a near miss.")
        else:
            components[field] = pay.wrong
            remarks.append(check.remark)
    components[REASONING] = 0.0
    if item.tier == HARD:
        reasoning = action.get(REASONING)
        if read_text(reasoning):
            components[REASONING] = REASONING_BONUS
        elif not isinstance(reasoning, str | None):
            remarks.append(f"{REASONING} {quote(reasoning)} is not valid.")
    return Grade(
        reward=tidy(clamp(sum(components.values()), -1.0, 1.0)),
        components=components,
        feedback=feedback_from(remarks),
        ticket_id=item.id,
    )


def _near_miss(field: str, check: LabelCheck, item: Item, dataset: Dataset) -> float | None:
    """What a wrong label earns if it is a near miss."""
    if check.given is None:
        return None
    pair = {check.given, check.truth}
    if field == DEPARTMENT:
        return RELATED_DEPARTMENT if any(pair <= group for group in RELATED_GROUPS) else None
    if field == PRIORITY:
        levels_off = dataset.labels[PRIORITY].distance(check.given, check.truth)
        return PRIORITY_ONE_OFF if levels_off == 1 else None
    swapped, reward = ACTION_SWAPS.get(item.labels[PRIORITY], (None, None))
    return reward if pair == swapped else None
