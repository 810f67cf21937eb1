"""Reset, step, state and fork. Nothing is returned until it is committed."""

import msgspec
from msgspec.structs import replace

from app import telemetry
from app.errors import Conflict, Invalid, NotFound, Unauthorized
from app.registry import environment_named
from app.repositories.episode_reader import EpisodeReader, StoredEpisode
from app.repositories.episode_writer import EpisodeWriter, NewEpisode, NewStep
from app.repositories.episodes import EpisodeRepository
from app.services.play.catalog import Catalog
from app.services.play.commands import Address, Fork, Reset, Step, Usage, digest
from app.services.play.live_episodes import (
    EPISODE_WEIGHT,
    STEP_WEIGHT,
    Episode,
    EpisodeCache,
    looks_like_episode_id,
    new_episode_id,
)
from triage_gym_sdk.environment import Environment
from triage_gym_sdk.episode import Setup, State

_NO_USAGE = Usage()
_encode = msgspec.json.Encoder().encode


class EnvironmentService:
    def __init__(
        self,
        catalog: Catalog,
        writer: EpisodeWriter,
        reader: EpisodeReader,
        episodes: EpisodeRepository,
        cache: EpisodeCache,
    ) -> None:
        self._catalog = catalog
        self._writer = writer
        self._reader = reader
        self._episodes = episodes
        self._cache = cache

    async def reset(self, address: Address, reset: Reset) -> Episode:
        address = address.overridden(reset.session_id, None, reset.request_id)
        environment, alias = address.environment, reset.episode_id
        if alias and looks_like_episode_id(alias) and await self._reader.load(alias):
            raise Conflict(
                f"{alias} is an id that the server gave out, so it can't be an alias. "
                "Choose another, or send none.",
                field="episode_id",
            )
        draw = await self._catalog.draw(environment, reset)
        state = environment.start(draw.setup, draw.items)
        row = _new_episode(environment, state, draw.dataset_id, address.session, reset.run)
        row.alias, row.prompt = alias, bool(reset.prompt)
        if address.request_key is not None:
            row.request_key = digest(environment.name, address.session, address.request_key)
            row.request_digest = digest(replace(reset, request_id=None, session_id=None))
        weight = EPISODE_WEIGHT
        is_generated = draw.setup.dataset.name in environment.generators
        if is_generated:
            row.generated = list(zip(draw.slots, draw.items, strict=True))
        if is_generated or draw.setup.dataset.origin == "imported":
            weight += 3 * len(_encode(draw.items))
        if not await self._writer.write(row, weight):
            return await self._first_reply(row)
        episode = Episode(
            id=row.id,
            environment=environment,
            state=state,
            reward_version=row.reward_version,
            alias=alias,
            prompt=row.prompt,
            weight=weight,
        )
        self._cache.put(episode)
        return episode

    async def step(self, address: Address, step: Step) -> Episode:
        controls = step.controls
        address = address.overridden(controls.session_id, controls.episode_id, controls.request_id)
        key = address.request_key
        body = None if key is None else digest(step.action, controls.completion)
        episode = self._cache.get(address.episode_id or "")
        if episode is None or episode.environment is not address.environment:
            episode = await self._find(address)
        while True:
            if key is not None and key in episode.requests:
                first_body, number = episode.requests[key]
                if first_body != body:
                    raise _key_reused()
                return await self.restore(await self.stored(episode.id), number)
            moved, row, size = _advance(episode, step, key, body)
            try:
                if await self._writer.write(row, size):
                    self._cache.put(moved)
                    return moved
            except BaseException:
                # The write may have been committed all the same.
                self._cache.discard(episode.id)
                raise
            # Another step came first, so the episode is nearer its end: this loop is bounded.
            telemetry.STEP_CONFLICTS.inc()
            self._cache.discard(episode.id)
            episode = await self.restore(await self.stored(episode.id))

    async def state(self, address: Address) -> tuple[StoredEpisode, Episode]:
        stored = await self._stored_at(address, await self._resolve(address))
        return stored, await self.restore(stored)

    async def fork(self, parent_id: str, fork: Fork, *, is_admin: bool) -> Episode:
        """A new episode that starts from the parent's state after `fork.step` steps."""
        stored = await self.stored(parent_id)
        if stored.split == "test" and not is_admin:
            raise Unauthorized("Forking an episode of a test split needs the admin token.")
        number = len(stored.steps) if fork.step is None else fork.step
        if number > len(stored.steps):
            raise Invalid(
                f"The episode has {len(stored.steps)} steps, so it can't fork at step {number}.",
                field="step",
            )
        parent = await self.restore(stored, number)
        _check_rewards_are_current(parent)
        row = _new_episode(
            parent.environment, parent.state, stored.dataset_id, fork.session_id, fork.run
        )
        row.prompt = parent.prompt
        if fork.request_id is not None:
            row.request_key = digest("fork", parent_id, str(fork.request_id))
            row.request_digest = digest(replace(fork, request_id=None))
        if not await self._episodes.add_fork(row, parent_id, parent.state):
            return await self._first_reply(row)
        episode = replace(parent, id=row.id, alias=None, requests={})
        self._cache.put(episode)
        return episode

    async def close_session(self, address: Address) -> None:
        """The session then has no episode until its next reset. Nothing is deleted."""
        await self._episodes.close_session_at(await self._resolve(address))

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
            episode_length=stored.episode_length,
        )

    async def restore(self, stored: StoredEpisode, step_count: int | None = None) -> Episode:
        """Rebuild an episode from its start and its actions, or the first few of them."""
        telemetry.EPISODE_LOADS.inc()
        environment, steps = environment_named(stored.environment), stored.steps[:step_count]
        actions = [step.action for step in steps]
        state = environment.play(await self.setup_of(stored), stored.items, actions)
        if len(steps) == len(stored.steps):
            # What was paid stands, even if today's rewards would differ.
            state = replace(
                state, done=stored.done, score=stored.score, total_reward=stored.total_reward
            )
        text_size = len(_encode((stored.items, actions)))
        return Episode(
            id=stored.id,
            environment=environment,
            state=state,
            reward_version=stored.reward_version,
            alias=stored.alias,
            prompt=stored.prompt,
            requests={s.request_key: (s.request_digest, s.number) for s in steps if s.request_key},
            weight=EPISODE_WEIGHT + STEP_WEIGHT * len(steps) + 3 * text_size,
        )

    async def _find(self, address: Address) -> Episode:
        episode_id = await self._resolve(address)
        episode = self._cache.get(episode_id)
        if episode is None or episode.environment is not address.environment:
            episode = await self.restore(await self._stored_at(address, episode_id))
        return episode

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
        stored = await self.stored(episode_id)
        if stored.environment != address.environment.name:
            raise NotFound(
                f"Episode {episode_id} is played at /envs/{stored.environment}.",
                field="episode_id",
            )
        return stored

    async def _first_reply(self, retry: NewEpisode) -> Episode:
        assert retry.request_key is not None
        stored = await self.stored(await self._reader.started_by_request(retry.request_key) or "")
        if stored.request_digest != retry.request_digest:
            raise _key_reused()
        return await self.restore(stored, stored.forked_at_step or 0)


def _new_episode(
    environment: Environment, state: State, dataset_id: int, session: str | None, run: str | None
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
        reward_version=environment.profiles[setup.profile],
        prompt=False,
        ticket_ids=[item.id for item in state.items],
        episode_length=setup.episode_length,
        run=run,
        session=session,
    )


def _advance(
    episode: Episode, step: Step, key: str | None, body: str | None
) -> tuple[Episode, NewStep, int]:
    """Grade a step: the episode after it, the row that records it, and the row's size."""
    before = episode.state
    if before.done:
        raise Conflict(
            f"Episode {episode.alias or episode.id} ended at step {before.step_count}. "
            "Send a reset to start another."
        )
    _check_rewards_are_current(episode)
    state, grade = episode.environment.step(before, step.action)
    action, controls = _encode(step.action), step.controls
    usage = controls.usage or _NO_USAGE
    row = NewStep(
        episode_id=episode.id,
        number=state.step_count,
        action=msgspec.Raw(action),
        reward=grade.reward,
        breakdown=grade,
        done=state.done,
        score=state.score,
        total_reward=state.total_reward,
        changed=[(at, now) for at, now in enumerate(state.tickets) if now != before.tickets[at]],
        completion=controls.completion,
        prompt_tokens=usage.prompt_tokens,
        completion_tokens=usage.completion_tokens,
        latency_ms=usage.latency_ms,
        request_key=key,
        request_digest=body,
    )
    requests = episode.requests if key is None else {**episode.requests, key: (body, row.number)}
    weight = episode.weight + STEP_WEIGHT + 3 * len(action)
    moved = replace(episode, state=state, requests=requests, weight=weight)
    return moved, row, 2 * len(action) + len(controls.completion or "")


def _check_rewards_are_current(episode: Episode) -> None:
    profile = episode.state.setup.profile
    if episode.reward_version != episode.environment.profiles[profile]:
        raise Conflict(
            f"The episode began under version {episode.reward_version} of the {profile} rewards, "
            "which this release no longer pays. Start a new one."
        )


def _key_reused() -> Conflict:
    return Conflict("This idempotency key was already used with another body.", field="request_id")
