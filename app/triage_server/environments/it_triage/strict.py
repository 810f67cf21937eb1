"""The strict and judged rewards of IT triage: one attempt, and no credit for guessing."""

from triage_gym_sdk.credit import clamp
from triage_gym_sdk.data import Item, Json
from triage_gym_sdk.episode import Grade, Setup, tidy
from triage_gym_sdk.help_desk import CATEGORY, HOURS, MAX_HOURS, PRIORITY, RESOLUTION, SIMILAR
from triage_gym_sdk.judging import Verdicts, judged_credit
from triage_gym_sdk.values import quote, read_ids, read_integer, read_label, read_text
from triage_server.environments.common.rubrics import Rubrics
from triage_server.environments.it_triage.graders import ANSWER_KEYS

RESOLUTIONS = Rubrics(__package__, reference="resolution", is_reply=False)

# A stock answer is right for some tickets by luck alone, so each part rests on labels: the ones
# that it needs, and the share of its credit that is kept for each of them that is not right.
RESTS_ON = {
    RESOLUTION: ((CATEGORY, PRIORITY), 0.5),
    SIMILAR: ((CATEGORY,), 0.0),
    HOURS: ((CATEGORY, PRIORITY), 0.0),
}


def grade(
    action: Json, item: Item, setup: Setup, weights: dict[str, float], verdicts: Verdicts
) -> Grade:
    credits: dict[str, float] = {}
    remarks = []
    for field in weights:
        value = action.get(field)
        credit = None if value is None else _credit(field, value, item, setup, verdicts)
        needed, kept = RESTS_ON.get(field, ((), 1.0))
        unmet = [label for label in needed if credits.get(label) == 0]
        credits[field] = (credit or 0.0) * kept ** len(unmet)
        if value is None:
            remarks.append(f"{field} is missing.")
        elif credit is None:
            remarks.append(f"{field} {quote(value)} is not valid.")
        elif unmet:
            remarks.append(f"{field} needs the right {' and '.join(unmet)} to count in full.")
        elif credit < 1:
            remarks.append(f"{field} is {'partly right' if credit else 'wrong'}.")
    earned = {field: weight * credits[field] for field, weight in weights.items()}
    return Grade(
        reward=tidy(sum(earned.values())),
        components={field: tidy(amount) for field, amount in earned.items()},
        feedback=" ".join(remarks) or "All correct.",
        ticket_id=item.id,
    )


def references_credit(named: frozenset[str], item: Item) -> float:
    """A wrong id cancels a right one, and naming every decoy cancels them all."""
    right = {ticket_id.casefold() for ticket_id in item.answer["similar_ticket_ids"]}
    if not right:
        return float(not named)
    listed = {entry["ticket_id"].casefold() for entry in item.context.get("similar_tickets", ())}
    wrong_to_cancel_all = min(len(right), len(listed - right) or len(right))
    return clamp(len(named & right) / len(right) - len(named - right) / wrong_to_cancel_all)


def _credit(
    field: str, value: object, item: Item, setup: Setup, verdicts: Verdicts
) -> float | None:
    """A field's credit in [0, 1], or None for an invalid value."""
    if field not in ANSWER_KEYS:
        label = read_label(value, setup.dataset.labels[field])
        return None if label is None else float(label == item.labels[field])
    if field == RESOLUTION:
        text = read_text(value)
        return None if text is None else judged_credit(RESOLUTIONS.questions(text, item), verdicts)
    if field == SIMILAR:
        named = read_ids(value)
        return None if named is None else references_credit(named, item)
    hours = read_integer(value)
    if hours is None or not 1 <= hours <= MAX_HOURS:
        return None
    # Whole hours are all that an agent can give, and an imported range may hold none.
    low, high = item.answer["hours_range"]
    nearest = clamp(round(item.answer.get("hours", low)), 1, MAX_HOURS)
    return float(low <= hours <= high or hours == nearest)
