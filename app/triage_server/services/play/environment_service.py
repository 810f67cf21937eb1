"""Reset, step, end, state and fork. Nothing is returned until it is committed."""

from typing import NoReturn

from msgspec import Raw, Struct
from msgspec.json import encode
from msgspec.structs import replace

from triage_gym_sdk import JUDGED, Environment, Json, Progress
from triage_server.inputs.errors import Conflict, Invalid, NotFound, Unauthorized, Unavailable
from triage_server.installed.registry import environment_named
from triage_server.playing.addressing import Address, looks_like_episode_id, new_episode_id
from triage_server.playing.commands import Command, End, Fork, Reset, Step, digest, player_of
from triage_server.playing.history import History, key_reused
from triage_server.playing.moment import Moment, Playable
from triage_server.playing.observations import observed
from triage_server.playing.records import NewStep
from triage_server.playing.replies import Form, socket_reply
from triage_server.playing.stepping import Judged, NeedsVerdicts, advance
from triage_server.playing.transcript import with_its_past
from triage_server.repositories.episode_reader import EpisodeReader
from triage_server.repositories.episode_writer import EpisodeWriter, NewEpisode, Written
from triage_server.repositories.episodes import EpisodeRepository
from triage_server.runtime import telemetry
from triage_server.services.play.catalog import Catalog
from triage_server.services.play.episode_cache import EpisodeCache
from triage_server.services.play.episode_loader import EpisodeLoader
from triage_server.services.play.judging import JUDGE, Judging
from triage_server.services.play.wordings import Wordings
from triage_server.services.sharing import LARGE_STEP, environments_work, in_a_thread

# Each lost race means that another caller's step was stored, so only a crowd on one episode
# comes near this.
_MOST_RACES_LOST = 1_000


class Played(Struct, frozen=True, gc=False):
    """It is made before the commit, so that a reply which can't be made stores nothing."""

    moment: Moment[Progress]
    reply: Json
    encoded: Raw


def _played(
    form: Form, environment: Environment, moment: Moment[Progress], cause: Command
) -> Played:
    reply = form(environment, moment, cause)
    return Played(moment, reply, Raw(encode(reply)))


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

    async def reset(self, address: Address, reset: Reset, form: Form = socket_reply) -> Played:
        address = address.overridden(reset.session_id, None, reset.request_id)
        environment = address.environment
        await self._check_alias(reset.episode_id)
        moment, row = await self._begin(address, reset)
        played = _played(form, environment, moment, reset)
        written = await self._writer.reset(row, moment.tickets)
        if written is Written.NOT:
            first = await self._first_start(row.request_key, row.request_digest)
            return _played(form, environment, first or _not_open(row.run), reset)
        if written is Written.OUTSIDE_ITS_RUN:
            moment = replace(moment, left_out_of=row.run)
            played = _played(form, environment, moment, reset)
        self._cache.put(moment)
        return played

    async def step(self, address: Address, step: Step | End, form: Form = socket_reply) -> Played:
        controls = step.controls
        address = address.overridden(controls.session_id, controls.episode_id, controls.request_id)
        environment, key = address.environment, address.request_key
        episode_id, moment = await self._in_play(address)
        for _ in range(_MOST_RACES_LOST):
            if moment is None or key in moment.requests:
                async with self._loader.turn(environment):
                    history = await self._history(environment, episode_id)
                    if first := history.first_applied(step, key):
                        return _played(form, environment, history.after_request(first), step)
                    moment = await self._loader.resumed(environment, history)
                del history
            moment, row, size = await self._advance(environment, moment, step, key)
            played = _played(form, environment, moment, step)
            written = self._writer.step(row, size)
            # What is cached is out of date however the write ends: even one that fails may commit.
            self._cache.discard(episode_id)
            if await written is Written.WHOLE:
                self._cache.put(moment)
                return played
            telemetry.STEP_CONFLICTS.inc()
            moment = None
        raise Unavailable("Other callers keep stepping this episode. Nothing was stored.")

    async def end(self, address: Address, end: End, form: Form = socket_reply) -> Played:
        """An ending is stored, raced and retried as a step is."""
        return await self.step(address, end, form)

    async def state(self, address: Address) -> History:
        episode_id = await self._resolve(address)
        async with self._loader.turn(address.environment):
            return await self._history(address.environment, episode_id)

    async def fork(
        self, parent_id: str, fork: Fork, form: Form = socket_reply, *, is_admin: bool
    ) -> Played:
        """A new episode that starts from the parent's state after `fork.step` steps."""
        stored = await self._loader.stored(parent_id)
        environment = environment_named(stored.environment)
        if stored.split == "test" and not is_admin:
            raise Unauthorized("Forking an episode of a test split needs the admin token.")
        key = None if fork.request_id is None else digest("fork", parent_id, str(fork.request_id))
        if first := await self._first_start(key, fork.digest()):
            return _played(form, environment, first, fork)
        if (fork.step or 0) > len(stored.steps):
            raise Invalid(
                f"The episode has {len(stored.steps)} steps, so it can't fork at step {fork.step}.",
                field="step",
            )
        history = await self._loader.history(stored)
        moment = replace(
            await self._loader.resumed(environment, history, fork.step),
            id=new_episode_id(),
            session=fork.session_id,
            alias=None,
            left_out_of=None,
            requests=frozenset(),
        )
        row = _row_of(moment, fork, stored.dataset_id, stored.wording_id, stored.shown)
        row.request_key, row.request_digest = key, key and fork.digest()
        written = await self._episodes.add_fork(row, parent_id, moment.progress)
        if written is Written.NOT:
            first = await self._first_start(key, fork.digest())
            return _played(form, environment, first or _not_open(row.run), fork)
        if written is Written.OUTSIDE_ITS_RUN:
            moment = replace(moment, left_out_of=row.run)
        self._cache.put(moment)
        return _played(form, environment, await in_a_thread(with_its_past, moment, history), fork)

    async def close_session(self, address: Address) -> None:
        """The session then has no episode until its next reset. Nothing is deleted."""
        await self._episodes.close_session_at(await self._resolve(address))

    async def _check_alias(self, alias: str | None) -> None:
        if alias and looks_like_episode_id(alias) and await self._reader.load(alias):
            raise Conflict(
                f"{alias} is an id that the server gave out, so it can't be an alias. "
                "Choose another, or send none.",
                field="episode_id",
            )

    async def _begin(self, address: Address, reset: Reset) -> tuple[Playable, NewEpisode]:
        environment = address.environment
        draw = await self._catalog.draw(environment, reset)
        setup, items = draw.setup, draw.tickets.items
        if setup.profile == JUDGED:
            setup = replace(setup, options=setup.options | {JUDGE: self._judging.name})
        state = await environments_work(environment.name, environment.start, setup, items)
        typed = environment.presentation.observe(state)
        wording_id, wording, opening = await self._wordings.current(
            environment, draw.dataset_id, draw.setup, typed
        )
        observation, shown = observed(typed, opening, wording.opening, state)
        moment = Moment(
            id=new_episode_id(),
            environment=environment.name,
            progress=state,
            observation=observation,
            typed=typed,
            wording=wording,
            session=address.session,
            alias=reset.episode_id,
            prompt=bool(reset.prompt),
            tools=bool(reset.tools),
            tickets=draw.tickets,
        )
        row = _row_of(moment, reset, draw.dataset_id, wording_id, shown)
        if address.request_key is not None:
            row.request_key = digest(environment.name, address.session, address.request_key)
            row.request_digest = reset.digest(draw.setup.options)
        return moment, row

    async def _advance(
        self, environment: Environment, moment: Playable, step: Step | End, key: str | None
    ) -> tuple[Playable, NewStep, int]:
        setup = moment.progress.setup
        judged: Judged = {}
        is_large = setup.profile == JUDGED or len(encode(step)) >= LARGE_STEP
        while True:
            try:
                return await environments_work(
                    environment.name,
                    advance,
                    environment,
                    moment,
                    step,
                    key,
                    judged,
                    is_large=is_large,
                )
            except NeedsVerdicts as needed:
                judged[needed.questions] = await self._judging.verdicts(
                    needed.questions, setup.options[JUDGE], moment.session or moment.id
                )

    async def _in_play(self, address: Address) -> tuple[str, Playable | None]:
        """The id of the episode that an address means, and the episode if it is cached."""
        episode_id = address.episode_id or ""
        if self._cache.get(episode_id) is None:
            episode_id = await self._resolve(address)
        moment = self._cache.get(episode_id)
        if moment is None or moment.environment != address.environment.name:
            return episode_id, None
        await self._catalog.admit(moment.environment, moment.progress.setup.dataset)
        return episode_id, moment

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

    async def _history(self, environment: Environment, episode_id: str) -> History:
        stored = await self._loader.stored(episode_id)
        if stored.environment != environment.name:
            raise NotFound(
                f"Episode {episode_id} is played at /envs/{stored.environment}.",
                field="episode_id",
            )
        return await self._loader.history(stored)

    async def _first_start(self, key: str | None, body: str | None) -> Moment[Progress] | None:
        """The start of the episode that a reset or a fork with this key has made, if any."""
        if key is None or (episode_id := await self._reader.started_by_request(key)) is None:
            return None
        stored = await self._loader.stored(episode_id)
        if stored.request_digest != body:
            raise key_reused()
        history = await self._loader.history(stored)
        first = history.moments[stored.forked_at_step or 0]
        # A retry under a retired version gets the reply that it got then.
        rules = environment_named(stored.environment).rules
        is_current = rules.pays(stored.profile, stored.reward_version)
        return await in_a_thread(with_its_past, first, history) if is_current else first


def _row_of(
    moment: Playable, cause: Reset | Fork, dataset_id: int, wording_id: int, shown: object
) -> NewEpisode:
    setup = moment.progress.setup
    return NewEpisode(
        id=moment.id,
        environment=moment.environment,
        task=setup.task,
        seed=setup.seed,
        dataset_id=dataset_id,
        split=setup.split,
        profile=setup.profile,
        reward_version=setup.reward_version,
        prompt=moment.prompt,
        tools=moment.tools or None,
        ticket_ids=[item.id for item in moment.progress.items],
        episode_length=setup.episode_length,
        options=setup.options or None,
        wording_id=wording_id,
        shown=shown,
        run=cause.run,
        player=player_of(cause.run_key),
        session=moment.session,
        alias=moment.alias,
    )


def _not_open(run: str | None) -> NoReturn:
    raise Conflict(
        f"Run {run!r} is not open to this caller. To add to a finished run, use the machine that "
        "played it or the admin token. Or choose a new name.",
        field="run",
    )
