"""Puts new tickets to a kept agent, just as its run put the test tickets."""

import asyncio
import os
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from importlib import import_module
from typing import TYPE_CHECKING, Any, cast

from msgspec import Struct
from msgspec.structs import replace

from triage_gym_sdk import Environment, Item, Json, Setup
from triage_gym_sdk.values import read_label
from triage_server.agents.agent import Agent, Move, Refused, Turn
from triage_server.agents.model_api import ModelOptions
from triage_server.agents.tickets import CONFIDENCE, HAND_OVER, text_of
from triage_server.inputs.errors import Conflict, Invalid
from triage_server.model_replies.message import read_message
from triage_server.playing.commands import Step, StepControls
from triage_server.playing.moves import moves_in
from triage_server.playing.wording import chat_messages
from triage_server.repositories.datasets import stored_dataset
from triage_server.services.datasets.dataset_service import TicketQuery
from triage_server.services.datasets.importing.redaction import redact
from triage_server.services.evaluation.agents import AgentChoice, open_agent
from triage_server.services.evaluation.gyms import Gym
from triage_server.services.predicting.kept import LEARNT, OWN_CODE, without_secrets
from triage_server.services.predicting.promises import Kept
from triage_server.services.sharing import in_a_thread

if TYPE_CHECKING:
    from triage_server.agents.learnt import Learnt

# A classifier is quickest in bulk. What a model's API is paid for should be stored soon.
_CLASSIFIED_AT_ONCE, _ASKED_AT_ONCE = 1_000, 64


class Said(Struct, frozen=True, gc=False):
    labels: dict[str, str] = {}
    confidence: float | None = None
    reason: str | None = None
    """Why the agent itself gave the ticket up."""


class Overrides(Struct, frozen=True, kw_only=True):
    """What only the command line may say."""

    agent: str | None = None
    base_url: str | None = None
    budget: float | None = None
    concurrency: int = 8


class Classifying:
    batch = _CLASSIFIED_AT_ONCE

    def __init__(self, model: "Learnt", fields: Sequence[str]) -> None:
        self._model, self._fields = model, fields

    async def answer(self, items: Sequence[Item]) -> list[Said]:
        texts = list(map(text_of, items))
        return [Said(*it) for it in await in_a_thread(self._model.label, texts, self._fields)]


class Asking:
    batch = _ASKED_AT_ONCE

    def __init__(self, agent: Agent, environment: Environment, kept: Kept, at_once: int) -> None:
        self._agent, self._environment, self._wording = agent, environment, kept.shown.wording
        self._turns = asyncio.Semaphore(at_once)
        self._setup = Setup(
            task=kept.shown.task,
            seed=0,
            dataset=stored_dataset(kept.stored.measured_on).dataset,
            split="test",
            profile=kept.shown.profile,
            reward_version=environment.rules.profiles[kept.shown.profile],
        )
        self._labels = {field: self._setup.dataset.labels[field] for field in kept.promise.fields}

    async def answer(self, items: Sequence[Item]) -> list[Said]:
        calls = [asyncio.ensure_future(self._answer(item)) for item in items]
        try:
            return await asyncio.gather(*calls)
        finally:
            for call in calls:
                call.cancel()

    async def _answer(self, item: Item) -> Said:
        agent, environment, wording = self._agent, self._environment, self._wording
        # A task asks for the fields that a ticket has, whatever their values.
        blank = replace(item, labels=dict.fromkeys(self._labels, ""), answer={})
        async with self._turns:
            # The shipped agents never wait, and would hold the loop for a whole batch.
            await asyncio.sleep(0)
            seen = environment.observe(environment.start(self._setup, [blank]))
            messages = chat_messages(wording, seen, with_tools=agent.calls_tools)
            turn = Turn(
                observation=seen,
                messages=messages if agent.reads_prompts else [],
                tools=wording.tools if agent.calls_tools else [],
                seed=0,
                repeat=0,
                number=1,
            )
            try:
                action = self._action_in(await agent.act(turn))
            except Refused:
                return Said(reason="the model's API refused it")
        given = {field: read_label(action.get(field), it) for field, it in self._labels.items()}
        gives_up = str(action.get(HAND_OVER)).lower() in ("true", "yes", "1")
        return Said(
            {field: label for field, label in given.items() if label},
            _confidence(action.get(CONFIDENCE)),
            "the agent's choice" if gives_up else None,
        )

    def _action_in(self, move: Move) -> Json:
        if move.message is None and move.completion is None:
            return move.action
        controls = StepControls(completion=move.completion, finish_reason=move.finish_reason)
        step = Step({}, controls, None if move.message is None else read_message(move.message))
        action = moves_in(step, self._environment.presentation, self._wording)[0].action
        return action | ({CONFIDENCE: move.confidence} if move.confidence is not None else {})


Labeller = Classifying | Asking


def _confidence(given: Any) -> float | None:
    """As `analytics.confidence` reads it."""
    with suppress(ValueError):
        if 0 <= (number := float(str(given))) <= 1:
            return round(number, 12)
    return None


class _AsMeasured:
    """A gym whose tickets are those of the agent's own version, masked if the dataset now is."""

    def __init__(self, gym: Gym, kept: Kept) -> None:
        self._gym, self._then = gym, kept.stored.measured_on
        self._masks = kept.recipe.redact
        self.environment, self.info = gym.environment, gym.info

    async def tickets(self, query: TicketQuery) -> Json:
        page = await self._gym.tickets(replace(query, version=self._then.version))
        return await in_a_thread(_masked, page) if self._masks else page


def _masked(page: Json) -> Json:
    for ticket in page["tickets"]:
        ticket |= {part: redact(ticket[part]) for part in ("title", "body")}
    return page


async def learnt_like(kept: Kept) -> "Learnt":
    """A classifier of the agent's own kind, or else `linear`, that has learnt nothing yet."""
    # scikit-learn is too slow to import at every start, or on the event loop.
    learnt = await asyncio.to_thread(import_module, "triage_server.agents.learnt")
    sentence_model = kept.agent.model.model if kept.agent.kind == "embedding" else None
    return cast("Learnt", await asyncio.to_thread(learnt.Learnt, sentence_model))


@asynccontextmanager
async def open_labeller(
    kept: Kept, weights: bytes | None, gym: Gym, given: Overrides
) -> AsyncIterator[Labeller]:
    agent, run = kept.agent, kept.stored.row.run
    is_code = agent.kind == OWN_CODE
    if is_code != bool(given.agent):
        raise Invalid(
            f"Run {run!r} played a function, and no code is loaded from the database. Name it "
            "again on the command line, with --agent MODULE:CALLABLE."
            if is_code
            else f"Run {run!r} kept its own agent, so it takes no --agent."
        )
    if given.budget is not None and not agent.prices:
        raise Invalid(f"Run {run!r} was given no prices, so it can't keep to a budget.")
    if agent.kind in LEARNT:
        model = await in_a_thread((await learnt_like(kept)).restore, weights or b"")
        yield Classifying(model, kept.promise.fields)
        return
    choice = AgentChoice(
        name=given.agent or agent.kind,
        is_code=is_code,
        model=replace(agent.model, base_url=given.base_url or _whole_url(agent.model)),
        prompt=agent.prompt,
        examples=agent.examples,
        prices=agent.prices,
        budget=given.budget,
    )
    measured = cast(Gym, _AsMeasured(gym, kept))
    async with open_agent(choice, measured, kept.stored.measured_on.name) as opened:
        if opened.settings.get("code") != agent.code:
            raise Conflict(f"{given.agent} is not the code that run {run!r} measured.")
        yield Asking(opened, gym.environment, kept, given.concurrency)


def _whole_url(model: ModelOptions) -> str | None:
    """A variable may hold the same URL with the secrets that were not kept."""
    named = (os.environ.get(name, "") for name in ("API_BASE_URL", "OPENAI_BASE_URL"))
    return next((url for url in named if without_secrets(url) == model.base_url), model.base_url)
