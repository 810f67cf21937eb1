"""What every command does before its own work: find the database and bring it up to date."""

from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager

from triage_server.repositories.address import database_url
from triage_server.repositories.embedded.server import EmbeddedPostgres
from triage_server.runtime.settings import Settings
from triage_server.services.administration.callers import CALLER, Caller
from triage_server.services.container import Services, open_services


@contextmanager
def running_database(settings: Settings, *, leave_running: bool = False) -> Iterator[str]:
    with database_url(settings, leave_running=leave_running) as url:
        yield url


def stop_embedded_database(settings: Settings) -> bool:
    return EmbeddedPostgres(settings.data_path, settings.cache_path).stop()


@asynccontextmanager
async def ready_services(settings: Settings, url: str) -> AsyncIterator[Services]:
    CALLER.set(Caller.ADMIN)
    async with open_services(settings, url) as services:
        await services.maintenance.migrate()
        await services.seeds.load_builtin()
        if settings.analyst_role:
            await services.maintenance.url(analyst=True)
        yield services
