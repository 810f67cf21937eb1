"""Reads stored episodes by applying their stored outcomes. Nothing here grades."""

from collections.abc import Iterator
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import asdict, replace

from triage_gym_sdk import Json, Outcome, Progress, Setup, State, TicketState
from triage_server.inputs.errors import Conflict, NotFound
from triage_server.installed.registry import environment_named
from triage_server.repositories.episode_reader import EpisodeReader, StoredEpisode, StoredStep
from triage_server.repositories.wordings import Wording
from triage_server.runtime import telemetry
from triage_server.services.play.catalog import Catalog
from triage_server.services.play.live_episodes import (
    EPISODE_WEIGHT,
    STEP_WEIGHT,
    Answered,
    Episode,
    looks_like_episode_id,
)
from triage_server.services.play.observations import patched
from triage_server.services.play.wordings import Wordings, chat_messages


class Moment(Struct, frozen=True):
    progress: Progress
    observation: Json


class Turn(Struct, frozen=True):
    observation: Json
    """The one that the step answered."""
    step: StoredStep
    outcome: Outcome[Any]
    is_inherited: bool
    """A fork's copy of its parent's step."""


class History(Struct, frozen=True):
    """It needs none of its environment's code."""

    stored: StoredEpisode
    wording: Wording
    moments: list[Moment]
    """The start, and then one after each step."""
    outcomes: list[Outcome[Any]]

    @property
    def turns(self) -> Iterator[Turn]:
        """The agent's."""
        return (turn for turn in self.turns_and_ending if turn.step.action is not None)

    @property
    def turns_and_ending(self) -> Iterator[Turn]:
        inherited = self.stored.forked_at_step or 0
        for moment, step, outcome in zip(
            self.moments, self.stored.steps, self.outcomes, strict=False
        ):
            yield Turn(moment.observation, step, outcome, step.number <= inherited)

    def messages(self, turn: Turn) -> list[Json]:
        return chat_messages(self.wording, turn.observation, with_tools=bool(self.stored.tools))


class EpisodeLoader:
    def __init__(self, reader: EpisodeReader, catalog: Catalog, wordings: Wordings) -> None:
        self._reader = reader
        self._catalog = catalog
        self._wordings = wordings

    async def stored(self, episode_id: str) -> StoredEpisode:
        stored = await self._reader.load(episode_id) if looks_like_episode_id(episode_id) else None
        if stored is None:
            raise NotFound(f"There is no episode {episode_id[:80]!r}.", field="episode_id")
        return stored

    async def setup_of(self, stored: StoredEpisode) -> Setup:
        return Setup(
            task=stored.task,
            seed=stored.seed,
            dataset=(await self._catalog.version(stored.dataset_id)).dataset,
            split=stored.split,
            profile=stored.profile,
            reward_version=stored.reward_version,
            episode_length=stored.episode_length,
            options=stored.options or {},
        )

    async def history(self, stored: StoredEpisode) -> History:
        telemetry.EPISODE_LOADS.inc()
        setup, items = await self.setup_of(stored), tuple(stored.items)
        progress = Progress(setup=setup, items=items, tickets=(TicketState(),) * len(items))
        wording = await self._wordings.stored(stored.wording_id)
        observation = patched(wording.opening, stored.shown, progress)
        moments = [Moment(progress, observation)]
        outcomes: list[Outcome[Any]] = []
        for step in stored.steps:
            outcomes.append(Outcome(grade=step.breakdown, done=step.done, **asdict(step.outcome)))
            progress = progress.after(step.action, outcomes[-1])
            observation = patched(observation, step.shown, progress)
            moments.append(Moment(progress, observation))
        return History(stored, wording, moments, outcomes)

    async def read(self, stored: StoredEpisode, step_count: int | None = None) -> Episode[Progress]:
        """The episode as it stands, or as it stood after its first few steps."""
        return episode_at(await self.history(stored), step_count)

    async def first_reply(self, stored: StoredEpisode, first: StoredStep) -> Episode[Progress]:
        """The episode as it stood after the request that began with this step."""
        history = await self.history(stored)
        if first.action is None:
            return episode_at(history)
        steps = next(made for step, made in requests_in(history) if step is first)
        return replace(episode_at(history, steps[-1].number), answered=steps)

    async def resume(
        self, stored: StoredEpisode, step_count: int | None = None
    ) -> Episode[State[Any]]:
        """The same with the environment's own world, so that it can take a step."""
        if stored.step_count != sum(step.action is not None for step in stored.steps):
            raise Conflict(
                f"Episode {stored.id} counts {stored.step_count} steps but holds "
                f"{len(stored.steps)}, so it can't go on. Send a reset to start another."
            )
        history = await self.history(stored)
        episode: Episode[Any] = episode_at(history, step_count)
        rules = episode.environment.rules
        progress = episode.state
        if not rules.pays(stored.profile, stored.reward_version):
            raise Conflict(
                f"The episode began under version {stored.reward_version} of the {stored.profile} "
                "rewards, which this release no longer pays. Start a new one."
            )
        world = rules.begin(progress.setup, progress.items)
        for outcome in history.outcomes[:step_count]:
            if outcome.change is not None:
                world = rules.apply(world, msgspec.convert(outcome.change, rules.change))
        if not episode.wording.tools:
            # It was shown none, but its player may still answer with a call.
            tools = episode.environment.presentation.tools(progress.setup.dataset)
            offered = replace(episode.wording, tools=[tool.as_function for tool in tools])
            episode = replace(episode, wording=offered)
        text = msgspec.json.encode((stored.items, progress.actions))
        weight = EPISODE_WEIGHT + STEP_WEIGHT * progress.step_count + 3 * len(text)
        return replace(episode, state=State(**asdict(progress), world=world), weight=weight)


def requests_in(history: History) -> list[tuple[StoredStep, list[Answered]]]:
    """Each request's first step, with all the steps that it made."""
    requests: list[tuple[StoredStep, list[Answered]]] = []
    for step, after in zip(history.stored.steps, history.moments[1:], strict=True):
        if step.action is None:
            break
        if not (step.reply and step.reply.is_further_call):
            requests.append((step, []))
        note = step.reply.note if step.reply else ""
        requests[-1][1].append(
            Answered(
                step.number,
                step.action,
                step.breakdown,
                after.observation,
                step.done,
                step.reading,
                note,
            )
        )
    return requests


def episode_at(history: History, step_count: int | None = None) -> Episode[Progress]:
    stored = history.stored
    moment = history.moments[-1 if step_count is None else step_count]
    keyed = [step for step in stored.steps[:step_count] if step.request_key]
    return Episode(
        id=stored.id,
        environment=environment_named(stored.environment),
        state=moment.progress,
        observation=moment.observation,
        wording=history.wording,
        alias=stored.alias,
        prompt=stored.prompt,
        tools=bool(stored.tools),
        left_out_of=stored.asked_run,
        requests=frozenset(step.request_key or "" for step in keyed),
    )
