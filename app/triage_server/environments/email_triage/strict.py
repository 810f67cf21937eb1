"""The strict reward of email triage. Length, a sign-off and a reply as such earn nothing."""

from triage_gym_sdk.data import Item, Json
from triage_gym_sdk.episode import Setup
from triage_gym_sdk.judging import Question, Verdicts
from triage_gym_sdk.strict import Marks, mark_labels
from triage_gym_sdk.values import quote, read_text
from triage_server.environments.common.prose.replies import paid_for_reply, reply_questions
from triage_server.environments.email_triage.graders import DEPARTMENT, RESPONSE, URGENCY

LABEL_WEIGHTS = {
    "task_classify": {URGENCY: 1.0},
    "task_route": {URGENCY: 0.5, DEPARTMENT: 0.5},
    "task_respond": {URGENCY: 0.3, DEPARTMENT: 0.3},
}
RESPONSE_WEIGHT = {"task_respond": 0.4}


def questions(action: Json, item: Item, setup: Setup) -> list[Question]:
    text = read_text(action.get(RESPONSE)) if setup.task in RESPONSE_WEIGHT else None
    return reply_questions(text or "", item)


def mark(action: Json, item: Item, setup: Setup, verdicts: Verdicts) -> Marks:
    marks = mark_labels(action, item, setup.dataset, LABEL_WEIGHTS[setup.task])
    if setup.task not in RESPONSE_WEIGHT:
        return marks
    labels_right = all(marks.earned.values())
    credit, remark = _response(
        action.get(RESPONSE), item, setup, verdicts, labels_right=labels_right
    )
    return marks.plus(RESPONSE, RESPONSE_WEIGHT[setup.task] * credit, remark)


def _response(
    value: object, item: Item, setup: Setup, verdicts: Verdicts, *, labels_right: bool
) -> tuple[float, str]:
    if value is None:
        return 0.0, f"{RESPONSE} is missing."
    text = read_text(value)
    if text is None:
        return 0.0, f"{RESPONSE} {quote(value)} is not valid."
    # A shop has few kinds of problem, so one stock reply sent to everybody would otherwise pay.
    if not labels_right:
        return 0.0, f"{RESPONSE} counts only with the right {URGENCY} and {DEPARTMENT}."
    credit = paid_for_reply(text, item, setup, verdicts)
    return credit, "" if credit == 1 else f"{RESPONSE} is {'partly right' if credit else 'wrong'}."
