"""Care of the database as a whole: migrations, health, backups and pruning."""

import asyncio
from datetime import UTC, datetime, timedelta
from pathlib import Path

from triage_server.inputs.errors import Conflict
from triage_server.installed.registry import ENVIRONMENTS
from triage_server.installed.seed_files import scenarios_of
from triage_server.repositories import schema
from triage_server.repositories.address import with_login
from triage_server.repositories.client_tools import ClientTools
from triage_server.repositories.credentials import CredentialRepository
from triage_server.repositories.database import Database
from triage_server.repositories.deletion import delete_unplayed_tickets
from triage_server.repositories.episodes import EpisodeRepository
from triage_server.repositories.verdicts import VerdictRepository
from triage_server.runtime.settings import Settings

DEFAULT_ANALYST_ROLE = "analyst"


class Maintenance:
    def __init__(
        self,
        settings: Settings,
        database: Database,
        credentials: CredentialRepository,
        episodes: EpisodeRepository,
        verdicts: VerdictRepository,
    ) -> None:
        self._settings = settings
        self._database = database
        self._credentials = credentials
        self._episodes = episodes
        self._verdicts = verdicts

    async def migrate(self) -> str:
        return await schema.migrate(self._database)

    async def check_ready(self) -> None:
        await schema.check_writable(self._database)

    async def url(self, *, analyst: bool) -> str:
        if not analyst:
            return self._database.url
        role = self._settings.analyst_role or DEFAULT_ANALYST_ROLE
        return with_login(self._database.url, await self._credentials.ensure_analyst(role), role)

    def tools(self, url: str | None = None) -> ClientTools:
        return ClientTools(url or self._database.url, self._settings.cache_path)

    async def backup(self, file: Path) -> None:
        await asyncio.to_thread(self.tools().dump, file, await schema.home(self._database))

    async def restore(self, file: Path, *, replace: bool) -> None:
        """It closes this process's connections, so the caller opens others to migrate."""
        if not replace and await schema.holds_user_data(self._database):
            raise Conflict(
                "The database already holds episodes or imported datasets. "
                "Pass --replace to lose them."
            )
        home = await schema.home(self._database)
        await self._database.close()
        await asyncio.to_thread(self.tools().restore, file, home)

    async def prune(
        self, *, idle_for: timedelta | None, run: str | None, unfinished: bool, dry_run: bool
    ) -> int:
        since = None if idle_for is None else datetime.now(UTC) - idle_for
        if since and not (run or unfinished or dry_run):
            await self._verdicts.forget(since)
        count = await self._episodes.prune(
            idle_since=since, run=run, unfinished=unfinished, dry_run=dry_run
        )
        if not dry_run:
            generated = [
                (it.name, name) for it in ENVIRONMENTS.values() for name in it.data.generators
            ]
            worlds = [it.name for it in ENVIRONMENTS.values() if scenarios_of(it)]
            await delete_unplayed_tickets(self._database, generated, worlds)
        return count
