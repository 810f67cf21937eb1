"""The published rewards of the smart inbox."""

from collections.abc import Sequence

from triage_gym_sdk.data import Dataset, Item, Json
from triage_gym_sdk.episode import Grade
from triage_gym_sdk.labels import Pay, check_label, feedback_from

CATEGORY = "category"
URGENCY = "urgency"
ACTION = "action"

PAY = {
    CATEGORY: Pay(right=+2.0, wrong=-2.0),
    URGENCY: Pay(right=+1.0, wrong=-1.0),
    ACTION: Pay(right=+2.0, wrong=-1.0),
}
TRULY_HIGH_URGENCY = Pay(right=+3.0, wrong=-3.0)


def _pay(field: str, item: Item) -> Pay:
    truly_high = field == URGENCY and item.labels[URGENCY] == "high"
    return TRULY_HIGH_URGENCY if truly_high else PAY[field]


def grade(action: Json, item: Item, fields: Sequence[str], dataset: Dataset) -> Grade:
    components, remarks = {}, []
    for field in fields:
        check, pay = check_label(field, action.get(field), item, dataset), _pay(field, item)
        components[field] = pay.right if check.right else pay.wrong
        remarks.append(check.remark)
    return Grade(
        reward=sum(components.values()),
        components=components,
        feedback=feedback_from(remarks),
        ticket_id=item.id,
    )


def least_and_most(item: Item, fields: Sequence[str]) -> tuple[float, float]:
    pays = [_pay(field, item) for field in fields]
    return sum([pay.wrong for pay in pays]), sum([pay.right for pay in pays])
