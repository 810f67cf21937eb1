"""The judged reward of `task_respond`: its labels, and what a judge makes of the reply."""

from triage_gym_sdk import Item, Json, Marks, Question, Setup, Verdicts, judged_credit
from triage_gym_sdk.strict import mark_labels
from triage_gym_sdk.values import quote, read_text
from triage_server.environments.common.rubrics import Rubrics
from triage_server.environments.email_triage.graders import DEPARTMENT, RESPONSE, URGENCY

REPLIES = Rubrics(__package__, reference=RESPONSE, is_reply=True)
LABEL_WEIGHTS = {URGENCY: 0.3, DEPARTMENT: 0.3}
RESPONSE_WEIGHT = 0.4


def questions(action: Json, item: Item) -> list[Question]:
    return REPLIES.questions(read_text(action.get(RESPONSE)) or "", item)


def mark(action: Json, item: Item, setup: Setup, verdicts: Verdicts) -> Marks:
    marks = mark_labels(action, item, setup.dataset, LABEL_WEIGHTS)
    credit, remark = _response(action, item, verdicts, labels_right=all(marks.earned.values()))
    return marks.plus(RESPONSE, RESPONSE_WEIGHT * credit, remark)


def _response(
    action: Json, item: Item, verdicts: Verdicts, *, labels_right: bool
) -> tuple[float, str]:
    value = action.get(RESPONSE)
    if value is None:
        return 0.0, f"{RESPONSE} is missing."
    if read_text(value) is None:
        return 0.0, f"{RESPONSE} {quote(value)} is not valid."
    # A shop has few kinds of problem, so one stock reply sent to everybody would otherwise pay.
    if not labels_right:
        return 0.0, f"{RESPONSE} counts only with the right {URGENCY} and {DEPARTMENT}."
    credit = judged_credit(questions(action, item), verdicts)
    return credit, "" if credit == 1 else f"{RESPONSE} is {'partly right' if credit else 'wrong'}."
