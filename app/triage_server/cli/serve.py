"""`triage-gym serve`"""

import asyncio
import os
import signal
import socket
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import click
from msgspec.structs import replace

from triage_server.inputs.errors import Conflict
from triage_server.installed.registry import environment_named
from triage_server.runtime.settings import Settings, read_settings


@click.command()
@click.option("--host", help="The address to listen on.  [default: 127.0.0.1]")
@click.option("--port", type=click.IntRange(1, 65535), help="[default: 7860]")
@click.option("--env", help="The environment served at the root.  [default: it-triage]")
@click.option("--workers", type=click.IntRange(1), help="Server processes.  [default: 1]")
def serve(**flags: object) -> None:
    """Migrate, load the built-in tickets, and serve."""
    settings = read_settings(os.environ, **flags)
    environment_named(settings.env)
    # Ends the server as Ctrl-C does, which also stops an embedded Postgres.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with _bound(settings) as listener, _shared_metrics(settings), suppress(KeyboardInterrupt):
        # Imported here: the metrics library reads its variable on import.
        from triage_server.hosting.workers import run_workers
        from triage_server.services.administration.startup import running_database

        with running_database(settings) as url:
            token = asyncio.run(_prepare(settings, url))
            run_workers(replace(settings, admin_token=token), listener, url)


def _bound(settings: Settings) -> socket.socket:
    try:
        family, kind, protocol, _, address = socket.getaddrinfo(
            settings.host, settings.port, type=socket.SOCK_STREAM
        )[0]
        listener = socket.socket(family, kind, protocol)
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listener.bind(address)
    except OSError as error:
        raise Conflict(
            f"Can't listen on {settings.host}:{settings.port}: {error.strerror}. "
            "Choose another with --host or --port."
        ) from None
    return listener


@contextmanager
def _shared_metrics(settings: Settings) -> Iterator[None]:
    if settings.workers == 1:
        yield
        return
    with tempfile.TemporaryDirectory(prefix="triage-gym-metrics-") as folder:
        os.environ["PROMETHEUS_MULTIPROC_DIR"] = folder
        yield


async def _prepare(settings: Settings, url: str) -> str:
    from triage_server.services.administration.access import admin_token
    from triage_server.services.administration.startup import ready_services

    async with ready_services(settings, url) as services:
        token, is_new = await admin_token(settings, services.credentials)
    host = "localhost" if settings.host in ("0.0.0.0", "::", "::1") else settings.host
    base = f"http://{host}:{settings.port}"
    if settings.admin_token:
        shown = "as set in TRIAGE_ADMIN_TOKEN"
    else:
        # Logs are kept and shared, so they get the token only once.
        shown = token if is_new or sys.stdout.isatty() else "`triage-gym token` prints it"
    click.echo(
        f"Triage Gym is serving {settings.env} at {base}\n"
        f"  API docs     {base}/swagger-ui\n"
        f"  Console      {base}/console\n"
        f"  Admin token  {shown}"
    )
    return token
