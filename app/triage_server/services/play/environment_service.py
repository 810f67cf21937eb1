"""Reset, step, state and fork. Nothing is returned until it is committed."""

from collections.abc import Callable
from typing import Any, TypeVar

from msgspec.json import encode
from msgspec.structs import replace

from triage_gym_sdk import JUDGED, Environment, Json, Progress, State
from triage_server.inputs.errors import Conflict, Invalid, NotFound, Unauthorized, Unavailable
from triage_server.repositories.episode_reader import EpisodeReader, StoredEpisode, StoredStep
from triage_server.repositories.episode_writer import (
    EpisodeWriter,
    NewEpisode,
    NewStep,
    TicketChanged,
    Written,
)
from triage_server.repositories.episodes import EpisodeRepository
from triage_server.runtime import telemetry
from triage_server.services.play.catalog import Catalog
from triage_server.services.play.commands import (
    NO_CONTROLS,
    Address,
    End,
    Fork,
    Reset,
    Step,
    digest,
    player_of,
)
from triage_server.services.play.episode_loader import EpisodeLoader
from triage_server.services.play.judging import JUDGE, Judging
from triage_server.services.play.live_episodes import (
    EPISODE_WEIGHT,
    Episode,
    EpisodeCache,
    looks_like_episode_id,
    new_episode_id,
)
from triage_server.services.play.observations import observed
from triage_server.services.play.stepping import Judged, Live, NeedsVerdicts, advance
from triage_server.services.play.transcript import transcript
from triage_server.services.play.wordings import Wordings
from triage_server.services.sharing import LARGE_STEP, in_a_thread

# Each lost race means that another caller's step was stored, so only a crowd on one episode
# comes near this.
_MOST_RACES_LOST = 1_000

Reply = TypeVar("Reply")
Answer = Callable[[Episode[Progress], Reset | Step | End], Reply]
"""Makes a call's reply. It runs before the commit, and again if what was committed differs.

So a reply that can't be made stores nothing, and the rest are encoded while their objects are
still in the processor's cache.
"""


class EnvironmentService:
    def __init__(
        self,
        catalog: Catalog,
        wordings: Wordings,
        loader: EpisodeLoader,
        writer: EpisodeWriter,
        reader: EpisodeReader,
        episodes: EpisodeRepository,
        cache: EpisodeCache,
        judging: Judging,
    ) -> None:
        self._catalog = catalog
        self._wordings = wordings
        self._loader = loader
        self._writer = writer
        self._reader = reader
        self._episodes = episodes
        self._cache = cache
        self._judging = judging

    async def reset(self, address: Address, reset: Reset) -> Episode[Progress]:
        return await self.answer_reset(address, reset, _the_episode)

    async def step(self, address: Address, step: Step) -> Episode[Progress]:
        return await self.answer_step(address, step, _the_episode)

    async def end(self, address: Address, end: End) -> Episode[Progress]:
        return await self.answer_step(address, end, _the_episode)

    async def answer_reset(self, address: Address, reset: Reset, answer: Answer[Reply]) -> Reply:
        address = address.overridden(reset.session_id, None, reset.request_id)
        alias = reset.episode_id
        if alias and looks_like_episode_id(alias) and await self._reader.load(alias):
            raise Conflict(
                f"{alias} is an id that the server gave out, so it can't be an alias. "
                "Choose another, or send none.",
                field="episode_id",
            )
        try:
            return await self._start(address, reset, answer)
        except TicketChanged as changed:
            self._catalog.prefer_stored(changed.dataset_id)
            return await self._start(address, reset, answer)

    async def _start(self, address: Address, reset: Reset, answer: Answer[Reply]) -> Reply:
        environment = address.environment
        draw = await self._catalog.draw(environment, reset)
        setup = draw.setup
        if setup.profile == JUDGED:
            setup = replace(setup, options=setup.options | {JUDGE: self._judging.name})
        state = environment.start(setup, draw.items)
        typed = environment.presentation.observe(state)
        row = _new_episode(environment, state, draw.dataset_id, address.session, reset.run)
        row.wording_id, wording, opening = await self._wordings.current(
            environment, draw.dataset_id, draw.setup, typed
        )
        observation, row.shown = observed(typed, opening, wording.opening, state)
        row.alias, row.prompt = reset.episode_id, bool(reset.prompt)
        row.tools = reset.tools or None
        row.generated = draw.generated
        if reset.run:
            row.player = player_of(reset.run_key, address.session)
        if address.request_key is not None:
            row.request_key = digest(environment.name, address.session, address.request_key)
            row.request_digest = reset.digest(draw.setup.options)
        weight = EPISODE_WEIGHT
        if draw.generated or draw.setup.dataset.origin != "builtin":
            weight += 3 * len(encode(draw.items))
        episode = Episode(
            id=row.id,
            environment=environment,
            state=state,
            observation=observation,
            typed=typed,
            wording=wording,
            alias=row.alias,
            prompt=row.prompt,
            tools=bool(row.tools),
            weight=weight,
        )
        reply = answer(episode, reset)
        written = await self._writer.write(row, weight)
        if written is Written.NOT:
            return answer(await self._first_reply(row), reset)
        if written is Written.OUTSIDE_ITS_RUN:
            episode = replace(episode, left_out_of=row.run)
            reply = answer(episode, reset)
        self._cache.put(episode)
        return reply

    async def answer_step(
        self, address: Address, step: Step | End, answer: Answer[Reply], size: int = 0
    ) -> Reply:
        """`size` is that of the message that held the step, if the caller knows it."""
        controls = step.controls
        if controls is not NO_CONTROLS:
            address = address.overridden(
                controls.session_id, controls.episode_id, controls.request_id
            )
        key, is_small = address.request_key, (size or len(encode(step))) < LARGE_STEP
        episode_id = address.episode_id or ""
        episode = self._cached(address, episode_id)
        if episode is None:
            episode_id = await self._resolve(address)
            episode = self._cached(address, episode_id)
        if episode is not None and episode.state.setup.dataset.origin == "imported":
            await self._catalog.admit(address.environment.name, episode.state.setup.dataset)
        for _ in range(_MOST_RACES_LOST):
            if episode is None or key in episode.requests:
                stored = await self._stored_at(address, episode_id)
                if first := _first_applied(stored, step, key):
                    return answer(await self._loader.first_reply(stored, first), step)
                episode = await self._loader.resume(stored)
            if is_small and episode.state.setup.profile != JUDGED:
                episode, row, weight = advance(episode, step, key, {})
            else:
                episode, row, weight = await self._advance_slowly(episode, step, key)
            reply = answer(episode, step)
            written = self._writer.write(row, weight)
            # What is cached is out of date however the write ends: even one that fails may commit.
            self._cache.discard(episode_id)
            # Freeing these costs less now than after the wait.
            del row
            if episode.state.done:
                episode = None
            if await written is Written.WHOLE:
                if episode is not None:
                    self._cache.put(episode)
                return reply
            telemetry.STEP_CONFLICTS.inc()
            episode = None
        raise Unavailable("Other callers keep stepping this episode. Nothing was stored.")

    async def _advance_slowly(
        self, episode: Live, step: Step | End, key: str | None
    ) -> tuple[Live, NewStep, int]:
        """For a large step, or one that a judge may have to see."""
        judged: Judged = {}
        while True:
            try:
                return await in_a_thread(advance, episode, step, key, judged)
            except NeedsVerdicts as needed:
                judge = episode.state.setup.options[JUDGE]
                judged[needed.questions] = await self._judging.verdicts(needed.questions, judge)

    async def state(self, address: Address) -> tuple[StoredEpisode, Episode[Progress]]:
        stored = await self._stored_at(address, await self._resolve(address))
        return stored, await self._loader.read(stored)

    async def transcript(self, stored: StoredEpisode) -> list[Json]:
        """All that a model has been told and has said in it, to send to a model's API."""
        history = await self._loader.history(stored)
        return transcript(history, with_tools=bool(stored.tools), encoded=True)

    async def fork(self, parent_id: str, fork: Fork, *, is_admin: bool) -> Episode[Progress]:
        """A new episode that starts from the parent's state after `fork.step` steps."""
        stored = await self._loader.stored(parent_id)
        if stored.split == "test" and not is_admin:
            raise Unauthorized("Forking an episode of a test split needs the admin token.")
        number = len(stored.steps) if fork.step is None else fork.step
        if number > len(stored.steps):
            raise Invalid(
                f"The episode has {len(stored.steps)} steps, so it can't fork at step {number}.",
                field="step",
            )
        key = digest("fork", parent_id, str(fork.request_id))
        if fork.request_id is not None and (made := await self._reader.started_by_request(key)):
            first = await self._loader.stored(made)
            if first.request_digest != digest(replace(fork, request_id=None)):
                raise _key_reused()
            return await self._loader.read(first, first.forked_at_step)
        parent = await self._loader.resume(stored, number)
        row = _new_episode(
            parent.environment, parent.state, stored.dataset_id, fork.session_id, fork.run
        )
        row.prompt, row.wording_id, row.shown = stored.prompt, stored.wording_id, stored.shown
        row.tools = stored.tools
        if fork.request_id is not None:
            row.request_key = digest("fork", parent_id, str(fork.request_id))
            row.request_digest = digest(replace(fork, request_id=None))
        if not await self._episodes.add_fork(row, parent_id, parent.state):
            return await self._first_reply(row)
        episode = replace(parent, id=row.id, alias=None, left_out_of=None, requests=frozenset())
        self._cache.put(episode)
        return episode

    async def close_session(self, address: Address) -> None:
        """The session then has no episode until its next reset. Nothing is deleted."""
        await self._episodes.close_session_at(await self._resolve(address))

    def set_aside(self, episode_id: str) -> None:
        """Its player has moved on. A cache full of such episodes slows every allocation."""
        self._cache.discard(episode_id)

    def _cached(self, address: Address, episode_id: str) -> Episode[State[Any]] | None:
        episode = self._cache.get(episode_id)
        return episode if episode and episode.environment is address.environment else None

    async def _resolve(self, address: Address) -> str:
        """The server's id of the episode that an address means."""
        environment, given = address.environment.name, address.episode_id
        if given is not None:
            return await self._reader.newest_with_alias(environment, given) or given
        if address.session is None:
            raise Conflict("This connection has no episode. Send a reset first.")
        newest = await self._reader.newest_in_session(environment, address.session)
        if newest is None:
            raise Conflict(
                f"Session {address.session!r} has no {environment} episode. Send a reset first."
            )
        return newest

    async def _stored_at(self, address: Address, episode_id: str) -> StoredEpisode:
        stored = await self._loader.stored(episode_id)
        if stored.environment != address.environment.name:
            raise NotFound(
                f"Episode {episode_id} is played at /envs/{stored.environment}.",
                field="episode_id",
            )
        return stored

    async def _first_reply(self, retry: NewEpisode) -> Episode[Progress]:
        first = retry.request_key and await self._reader.started_by_request(retry.request_key)
        if not first:
            raise Conflict(
                f"Run {retry.run!r} is not open to this caller. To add to a finished run, use the "
                "machine that played it or the admin token. Or choose a new name.",
                field="run",
            )
        stored = await self._loader.stored(first)
        if stored.request_digest != retry.request_digest:
            raise _key_reused()
        return await self._loader.read(stored, stored.forked_at_step or 0)


def _the_episode(episode: Episode[Progress], _: Reset | Step | End) -> Episode[Progress]:
    return episode


def _new_episode(
    environment: Environment, state: Progress, dataset_id: int, session: str | None, run: str | None
) -> NewEpisode:
    setup = state.setup
    return NewEpisode(
        id=new_episode_id(),
        environment=environment.name,
        task=setup.task,
        seed=setup.seed,
        dataset_id=dataset_id,
        split=setup.split,
        profile=setup.profile,
        reward_version=setup.reward_version,
        prompt=False,
        ticket_ids=[item.id for item in state.items],
        episode_length=setup.episode_length,
        options=setup.options or None,
        run=run,
        session=session,
    )


def _first_applied(stored: StoredEpisode, retry: Step | End, key: str | None) -> StoredStep | None:
    """The step that this key has made, if any."""
    first = next((step for step in stored.steps if key and step.request_key == key), None)
    if first and first.request_digest != retry.digest():
        raise _key_reused()
    return first


def _key_reused() -> Conflict:
    return Conflict("This idempotency key was already used with another body.", field="request_id")
