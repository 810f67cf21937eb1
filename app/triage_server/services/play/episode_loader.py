"""Finds a stored episode, with the dataset and the wording that it refers to."""

from contextlib import AbstractAsyncContextManager, nullcontext

from triage_gym_sdk import Environment, Setup
from triage_server.inputs.errors import NotFound
from triage_server.playing.addressing import looks_like_episode_id
from triage_server.playing.history import History, history_of, resumed, setup_of
from triage_server.playing.moment import Playable
from triage_server.playing.records import StoredEpisode
from triage_server.repositories.episode_reader import EpisodeReader
from triage_server.runtime import telemetry
from triage_server.services.play.catalog import Catalog
from triage_server.services.play.wordings import Wordings
from triage_server.services.sharing import LONG_EPISODE, FewAtOnce, environments_work, in_a_thread


class EpisodeLoader:
    def __init__(self, reader: EpisodeReader, catalog: Catalog, wordings: Wordings) -> None:
        self._reader = reader
        self._catalog = catalog
        self._wordings = wordings
        self._conversations = FewAtOnce()

    def turn(self, environment: Environment) -> AbstractAsyncContextManager[None]:
        """To hold while reading an episode. A long conversation takes megabytes meanwhile."""
        may_be_long = environment.presentation.conversational
        return self._conversations.turn() if may_be_long else nullcontext()

    async def stored(self, episode_id: str) -> StoredEpisode:
        stored = await self._reader.load(episode_id) if looks_like_episode_id(episode_id) else None
        if stored is None:
            raise NotFound(f"There is no episode {episode_id[:80]!r}.", field="episode_id")
        return stored

    async def setup_of(self, stored: StoredEpisode) -> Setup:
        return setup_of(stored, (await self._catalog.version(stored.dataset_id)).dataset)

    async def history(self, stored: StoredEpisode) -> History:
        telemetry.EPISODE_LOADS.inc()
        setup = await self.setup_of(stored)
        parts = stored, setup, await self._wordings.stored(stored.wording_id)
        is_long = len(stored.steps) > LONG_EPISODE
        return await in_a_thread(history_of, *parts) if is_long else history_of(*parts)

    async def resumed(
        self, environment: Environment, history: History, at: int | None = None
    ) -> Playable:
        is_long = len(history.stored.steps) + len(history.stored.items) > LONG_EPISODE // 2
        return await environments_work(
            environment.name, resumed, environment, history, at, is_large=is_long
        )
