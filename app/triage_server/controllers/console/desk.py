"""What somebody who plays a world by hand keeps in view. It is all from what they were told."""

from collections.abc import Iterator, Mapping, Sequence

from triage_gym_sdk import Json
from triage_server.playing.history import History

_NAMING = ("id", "requester", "device", "owner", "manager")


def _texts(shown: object, key: str = "") -> Iterator[tuple[str, str]]:
    if isinstance(shown, str):
        yield key, shown
    elif isinstance(shown, dict):
        yield from (pair for name, value in shown.items() for pair in _texts(value, name))
    elif isinstance(shown, list):
        yield from (pair for value in shown for pair in _texts(value, key))


def _queue(history: History) -> dict[str, Json]:
    """Each ticket that has arrived, with all that has been shown of it."""
    queue: dict[str, Json] = {}
    for moment in history.moments:
        seen, result = moment.observation, moment.observation.get("result") or {}
        arrivals = [each["new_ticket"] for each in seen.get("updates", ()) if "new_ticket" in each]
        queue |= {ticket["id"]: ticket for ticket in (*seen.get("tickets", ()), *arrivals)}
        id_ = str(result.get("ticket_id", result.get("id")))
        if id_ in queue:
            queue[id_] = queue[id_] | result
    return queue


def desk_of(history: History, chosen: str | None) -> Json:
    queue = _queue(history)
    waiting = [id_ for id_, ticket in queue.items() if ticket.get("status", "open") == "open"]
    named = [value for turn in history.turns for _, value in _texts(turn.step.action)]
    in_hand = next((id_ for id_ in (chosen, *reversed(named), *waiting) if id_ in waiting), None)
    ticket = queue[in_hand] if in_hand else None
    results = [moment.observation.get("result") for moment in history.moments]
    return {
        "queue": [queue[id_] for id_ in waiting],
        "closed": len(queue) - len(waiting),
        "ticket": ticket,
        "known": _known(ticket, results) if ticket else {},
        "seen_ids": sorted(
            {
                value
                for key, value in _texts([moment.observation for moment in history.moments])
                if key in _NAMING
            }
        ),
    }


def _known(ticket: Json, results: Sequence[Json | None]) -> Mapping[str, str]:
    """What a field most likely wants, by its name."""
    person = ticket.get("form", {}).get("for", ticket.get("requester", ""))
    known = {"ticket_id": ticket["id"], "user_id": person, "customer_id": person, "source": person}
    for result in filter(None, results):
        if result.get("id") == person and "device" in result:
            known["device_id"] = result["device"]
    return known
