"""What an agent may learn from: a dataset's training split, and nothing else."""

import msgspec

from app.limits import MAX_TICKETS_LISTED
from app.services.datasets.dataset_service import TicketQuery
from app.services.evaluation.gyms import Gym
from triage_gym_sdk.data import Item

# Tickets stand in the order of a hash, so the first of a larger split are a sample of it.
MOST_LEARNT = 50_000


async def training_tickets(gym: Gym, dataset: str) -> list[Item]:
    items: list[Item] = []
    version = None
    while len(items) < MOST_LEARNT:
        page = await gym.tickets(
            TicketQuery(
                name=dataset,
                env=gym.environment.name,
                version=version,
                split="train",
                offset=len(items),
                limit=MAX_TICKETS_LISTED,
            )
        )
        version = page["version"]
        for ticket in page["tickets"]:
            del ticket["split"], ticket["context"]
            items.append(msgspec.convert(ticket, Item))
        if len(page["tickets"]) < MAX_TICKETS_LISTED:
            break
    return items
