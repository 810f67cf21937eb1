"""Reads an episode by applying its stored outcomes. Nothing here grades."""

from collections.abc import Iterator
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import asdict, replace

from triage_gym_sdk import Dataset, Environment, Json, Outcome, Progress, Setup, State, TicketState
from triage_server.inputs.errors import Conflict
from triage_server.playing.commands import End, Step
from triage_server.playing.moment import (
    EPISODE_WEIGHT,
    STEP_WEIGHT,
    Answered,
    Moment,
    Playable,
    Tickets,
)
from triage_server.playing.observations import patched
from triage_server.playing.records import StoredEpisode, StoredOutcome, StoredStep
from triage_server.playing.wording import Wording, chat_messages


class Turn(Struct, frozen=True):
    observation: Json
    """The one that the step answered."""
    step: StoredStep
    outcome: StoredOutcome
    is_inherited: bool
    """A fork's copy of its parent's step."""


class History(Struct, frozen=True):
    """Every moment of a stored episode. It needs none of its environment's code."""

    stored: StoredEpisode
    wording: Wording
    moments: list[Moment[Progress]]
    """The start, and then one after each step and any ending."""

    @property
    def turns(self) -> Iterator[Turn]:
        """The agent's."""
        return (turn for turn in self.turns_and_ending if turn.step.action is not None)

    @property
    def turns_and_ending(self) -> Iterator[Turn]:
        inherited = self.stored.forked_at_step or 0
        for moment, step in zip(self.moments, self.stored.steps, strict=False):
            yield Turn(moment.observation, step, step.outcome, step.number <= inherited)

    def messages(self, turn: Turn) -> list[Json]:
        return chat_messages(self.wording, turn.observation, with_tools=bool(self.stored.tools))

    def first_applied(self, retry: Step | End, key: str | None) -> StoredStep | None:
        """The step that this key has made, if any."""
        first = next((step for step in self.stored.steps if key and step.request_key == key), None)
        if first and first.request_digest != retry.digest():
            raise key_reused()
        return first

    def after_request(self, first: StoredStep) -> Moment[Progress]:
        """What the request that began with this step was answered with."""
        if first.action is None:
            return self.moments[-1]
        steps = next(made for step, made in requests_in(self) if step is first)
        return replace(self.moments[steps[-1].number], answered=steps)


def key_reused() -> Conflict:
    return Conflict("This idempotency key was already used with another body.", field="request_id")


def setup_of(stored: StoredEpisode, dataset: Dataset) -> Setup:
    return Setup(
        task=stored.task,
        seed=stored.seed,
        dataset=dataset,
        split=stored.split,
        profile=stored.profile,
        reward_version=stored.reward_version,
        episode_length=stored.episode_length,
        options=stored.options or {},
    )


def history_of(stored: StoredEpisode, setup: Setup, wording: Wording) -> History:
    items = tuple(stored.items)
    progress = Progress(setup=setup, items=items, tickets=(TicketState(),) * len(items))
    moment = Moment(
        id=stored.id,
        environment=stored.environment,
        progress=progress,
        observation=patched(wording.opening, stored.shown, progress),
        wording=wording,
        session=stored.session,
        alias=stored.alias,
        prompt=stored.prompt,
        tools=bool(stored.tools),
        left_out_of=stored.asked_run,
    )
    moments = [moment]
    for step in stored.steps:
        outcome: Outcome[Any] = Outcome(
            grade=step.breakdown, done=step.done, **asdict(step.outcome)
        )
        progress = progress.after(step.action, outcome)
        observation = patched(moments[-1].observation, step.shown, progress)
        moments.append(replace(moment, progress=progress, observation=observation))
    return History(stored, wording, moments)


def resumed(environment: Environment, history: History, at: int | None = None) -> Playable:
    """The last moment, or the one after `at` steps, with the environment's own world."""
    stored, rules = history.stored, environment.rules
    if not rules.pays(stored.profile, stored.reward_version):
        raise Conflict(
            f"The episode began under version {stored.reward_version} of the {stored.profile} "
            "rewards, which this release no longer pays. It can be read and exported, but not "
            "stepped, ended or forked. Start a new one."
        )
    if stored.step_count != (held := history.moments[-1].progress.step_count):
        raise Conflict(
            f"Episode {stored.id} counts {stored.step_count} steps but holds {held}, so it can't "
            "go on. Send a reset to start another."
        )
    moment: Moment[Any] = history.moments[-1 if at is None else at]
    progress, steps, wording = moment.progress, stored.steps[:at], history.wording
    world = rules.begin(progress.setup, progress.items)
    for step in steps:
        if step.outcome.change is not None:
            world = rules.apply(world, msgspec.convert(step.outcome.change, rules.change))
    if not wording.tools:
        # It was shown none, but its player may still answer with a call.
        tools = environment.presentation.tools(progress.setup.dataset)
        wording = replace(wording, tools=[tool.as_function for tool in tools])
    actions = len(msgspec.json.encode(progress.actions))
    return replace(
        moment,
        progress=State(**asdict(progress), world=world),
        wording=wording,
        requests=frozenset(step.request_key for step in steps if step.request_key),
        weight=EPISODE_WEIGHT + STEP_WEIGHT * len(steps) + 3 * actions,
        tickets=Tickets(stored.items, len(msgspec.json.encode(stored.items))),
    )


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
