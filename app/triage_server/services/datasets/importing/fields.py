"""The fields that a column can be mapped to, and how names are compared."""

import re
import unicodedata

from triage_gym_sdk.help_desk import CATEGORY, PRIORITY, TEAM

LABELS = (PRIORITY, CATEGORY, TEAM)
TEXT = ("title", "description")
SHOWN = (*TEXT, "user_name", "user_department", "submitted_at")
"""What an agent sees, besides the id."""
ANSWERS = (*LABELS, "resolution")
"""A ticket needs one of these to be graded."""
HIDDEN = (*ANSWERS, "resolved_at", "hours")
FIELDS = ("id", *SHOWN, *HIDDEN)

ALIASES = {
    "team": TEAM,
    "ticket_id": "id",
    "subject": "title",
    "body": "description",
    "user": "user_name",
    "department": "user_department",
    "created_at": "submitted_at",
    "closed_at": "resolved_at",
}

_NOT_A_LETTER = re.compile(r"[\W_]+")


def folded(name: str) -> str:
    """Without case, accents, spaces or punctuation: `Short description` is `short_description`."""
    return _NOT_A_LETTER.sub("", unicodedata.normalize("NFKD", name).casefold())


def names(listed: str) -> tuple[str, ...]:
    return tuple(folded(name) for name in listed.split(","))
