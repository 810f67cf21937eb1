"""What the built-in tickets say of each other."""

from collections.abc import Sequence

from msgspec.structs import replace

from triage_gym_sdk import (
    Item,
)
from triage_gym_sdk.help_desk import PRIORITY
from triage_server.environments.it_triage.graders import EXPECTED_HOURS


def link(items: Sequence[Item]) -> Sequence[Item]:
    summaries = {
        item.id: {
            "ticket_id": item.id,
            "title": item.title,
            "resolution_summary": item.answer["summary"],
            "resolved_in_hours": item.answer["hours"],
        }
        for item in items
    }
    return [
        replace(
            item,
            context=item.context
            | {"similar_tickets": [summaries[id_] for id_ in item.context["similar_tickets"]]},
            answer=item.answer | {"hours_range": list(EXPECTED_HOURS[item.labels[PRIORITY]])},
        )
        for item in items
    ]
