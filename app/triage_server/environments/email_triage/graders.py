"""The published rewards of email triage."""

import re
from collections.abc import Sequence

from triage_gym_sdk.credit import clamp, keywords_found
from triage_gym_sdk.data import Item, Json
from triage_gym_sdk.episode import Grade, Setup, tidy
from triage_gym_sdk.labels import check_label, feedback_from
from triage_gym_sdk.values import quote, read_text

URGENCY = "urgency"
DEPARTMENT = "department"
RESPONSE = "response"

LABEL_WEIGHTS = {
    "task_classify": {URGENCY: 1.00},
    "task_route": {URGENCY: 0.50, DEPARTMENT: 0.50},
    "task_respond": {URGENCY: 0.25, DEPARTMENT: 0.25},
}
UNNEEDED = {"task_classify": (DEPARTMENT, RESPONSE), "task_route": (RESPONSE,), "task_respond": ()}
UNNEEDED_PENALTY = 0.05

# With the labels these add up to 1.10, as the original's do. The reward is clamped.
RESPONSE_WEIGHTS = {
    "response": 0.10,
    "50_words": 0.05,
    "100_words": 0.05,
    "one_keyword": 0.10,
    "three_keywords": 0.10,
    "all_keywords": 0.10,
    "sign_off": 0.05,
    "no_placeholder": 0.05,
}

# "Thank you" opens as many replies as it ends, so it counts only on a line of its own.
_SIGN_OFF = re.compile(
    r"\b(regards|sincerely|best wishes|yours (faithfully|truly)|respectfully)\b"
    r"|^(best|(many )?thanks|thank you)[,.!]?\r?$",
    re.IGNORECASE | re.MULTILINE,
)
_PLACEHOLDER = re.compile(r"\[[a-z][^\[\]\n]{0,40}\]|\{[\w ]{1,40}\}|<[a-z_ ]{3,40}>", re.I)


def grade(action: Json, item: Item, setup: Setup) -> Grade:
    components, remarks = {}, []
    for field, weight in LABEL_WEIGHTS[setup.task].items():
        check = check_label(field, action.get(field), item, setup.dataset)
        components[field] = weight if check.right else 0.0
        remarks.append(check.remark)
    if RESPONSE not in UNNEEDED[setup.task]:
        components[RESPONSE], remark = _grade_response(action.get(RESPONSE), item)
        remarks.append(remark)

    penalties = {}
    if unneeded := [field for field in UNNEEDED[setup.task] if action.get(field) not in (None, "")]:
        penalties["unneeded_fields"] = UNNEEDED_PENALTY
        remarks.append(f"This task does not ask for {' or '.join(unneeded)}.")
    return Grade(
        reward=tidy(clamp(sum(components.values()) - sum(penalties.values()))),
        components=components,
        penalties=penalties,
        feedback=feedback_from(remarks),
        ticket_id=item.id,
    )


def _grade_response(value: object, item: Item) -> tuple[float, str]:
    text = read_text(value)
    if text is None and value is not None:
        return 0.0, f"{RESPONSE} {quote(value)} is not valid."
    if not text:
        return 0.0, f"{RESPONSE} is missing."
    met = _checks(text, item.answer["keywords"])
    earned = sum([weight for check, weight in RESPONSE_WEIGHTS.items() if met[check]])
    unmet = ", ".join(check for check in RESPONSE_WEIGHTS if not met[check])
    return tidy(earned), f"{RESPONSE} missed these checks: {unmet}." if unmet else ""


def _checks(text: str, keywords: Sequence[str]) -> dict[str, bool]:
    words, found = len(text.split()), keywords_found(text, keywords)
    return {
        "response": True,
        "50_words": words >= 50,
        "100_words": words >= 100,
        "one_keyword": found >= 1,
        "three_keywords": found >= min(3, len(keywords)),
        "all_keywords": found == len(keywords),
        "sign_off": _SIGN_OFF.search(text) is not None,
        "no_placeholder": _PLACEHOLDER.search(text) is None,
    }
