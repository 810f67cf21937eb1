"""Labels new tickets with a run's kept agent, and stores what it said. No text is stored."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from importlib import import_module
from itertools import islice
from typing import TYPE_CHECKING, Any

from msgspec import Struct

from triage_gym_sdk import Environment, Json
from triage_server.inputs.errors import Invalid, TooLarge
from triage_server.inputs.limits import MAX_BATCH_SIZE
from triage_server.installed.registry import environment_named
from triage_server.playing.commands import Name
from triage_server.repositories.kept_agents import KeptAgentRepository
from triage_server.services.administration.callers import CALLER, Caller
from triage_server.services.datasets.importing.options import DateOrder, ImportOptions
from triage_server.services.evaluation.gyms import Gym
from triage_server.services.once import Once
from triage_server.services.predicting.labeller import Labeller, Overrides, Said, open_labeller
from triage_server.services.predicting.promises import Kept, Promises
from triage_server.services.sharing import in_a_thread

if TYPE_CHECKING:
    from triage_server.services.predicting.new_tickets import NewTicket

_AGENTS_IN_MEMORY = 4
# Where webhooks put the ticket.
_WRAPPERS = ("tickets", "ticket", "issue")


class PredictQuery(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    run: Name
    date_order: DateOrder | None = None
    """For a date like 01/02/2025, if the agent reads dates and the dataset remembers no order."""


class Prediction(Struct, frozen=True, kw_only=True, gc=False):
    id: str
    labels: dict[str, str]
    confidence: float | None
    hand_over: bool
    reason: str | None
    """Why it goes to a person."""
    row: int
    """Its place in the file or the request."""


class Predicted(Struct, frozen=True, kw_only=True):
    run: str
    threshold: float | None
    predictions: list[Prediction]
    warnings: list[str]


class PredictionService:
    def __init__(
        self,
        repository: KeptAgentRepository,
        promises: Promises,
        gym: Callable[[Environment], Gym],
    ) -> None:
        self._repository, self._promises, self._gym = repository, promises, gym
        self._loaded: Once[object, tuple[Labeller, AsyncExitStack]] = Once(_AGENTS_IN_MEMORY)

    @asynccontextmanager
    async def labeller(self, kept: Kept, given: Overrides) -> AsyncIterator[Labeller]:
        row, environment = kept.stored.row, environment_named(kept.stored.newest.environment)
        weights = await self._repository.weights(row.run, row.kept_at)
        async with open_labeller(kept, weights, self._gym(environment), given) as labeller:
            del weights
            yield labeller

    async def batches(
        self, kept: Kept, labeller: Labeller, tickets: Iterable["NewTicket"], source: str
    ) -> AsyncIterator[list[Prediction]]:
        """Each is stored before it is given."""
        waiting = iter(tickets)
        while batch := await in_a_thread(lambda: list(islice(waiting, labeller.batch))):
            items = [ticket.item for ticket in batch if ticket.item]
            answers = iter(await labeller.answer(items) if items else ())
            predictions = [
                _prediction(kept, it, next(answers) if it.item else Said(reason=it.trouble))
                for it in batch
            ]
            await self._repository.store(kept.stored.row, source, predictions)
            yield predictions

    async def predict(self, query: PredictQuery, body: Any) -> Predicted:
        """For a request. The agent stays in memory for the next."""
        records, kept = _records_in(body), await self._promises.kept(query.run)
        key = query.run, kept.stored.row.kept_at, kept.recipe.redact
        labeller, _ = await self._loaded.get(key, lambda: self._load(kept))
        from triage_server.services.predicting.new_tickets import NewTickets

        given = ImportOptions(name=kept.stored.newest.name, date_order=query.date_order)
        tickets = await in_a_thread(NewTickets.of_records, records, kept, given)
        batches = self.batches(kept, labeller, tickets, "http")
        return Predicted(
            run=query.run,
            threshold=kept.promise.threshold,
            predictions=[each async for batch in batches for each in batch],
            warnings=tickets.doubts,
        )

    async def _load(self, kept: Kept) -> tuple[Labeller, AsyncExitStack]:
        # This task is its own, and only the agent is shown what it reads.
        CALLER.set(Caller.ADMIN)
        await asyncio.to_thread(import_module, f"{__package__}.new_tickets")
        stack = AsyncExitStack()
        return await stack.enter_async_context(self.labeller(kept, Overrides())), stack

    async def close(self) -> None:
        for _, stack in self._loaded.known.values():
            await stack.aclose()


def _prediction(kept: Kept, ticket: "NewTicket", said: Said) -> Prediction:
    reason = said.reason or kept.promise.reason(said.labels, said.confidence)
    return Prediction(
        id=ticket.id,
        labels=said.labels,
        confidence=said.confidence,
        hand_over=reason is not None,
        reason=reason,
        row=ticket.row,
    )


def _records_in(body: Any) -> Sequence[Json]:
    if isinstance(body, dict):
        body = next((body[it] for it in _WRAPPERS if isinstance(body.get(it), dict | list)), body)
    records = body if isinstance(body, list) else [body]
    if len(records) > MAX_BATCH_SIZE:
        raise TooLarge(f"A request may hold up to {MAX_BATCH_SIZE:,} tickets.")
    if not (all(isinstance(record, dict) for record in records) and any(records)):
        raise Invalid("The body must be a ticket as a JSON object, or a list of them.")
    return records
