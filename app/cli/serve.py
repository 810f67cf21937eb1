"""`triage-gym serve`"""

import asyncio
import multiprocessing
import os
import resource
import socket
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

import click
from granian import Granian
from granian.constants import HTTPModes, Interfaces, RuntimeModes
from granian.log import LogLevels
from msgspec.structs import replace

from app.environments.registry import environment_named
from app.errors import Conflict
from app.settings import Settings, read_settings

_DRAIN_SECONDS = 20


@click.command()
@click.option("--host", help="The address to listen on.  [default: 127.0.0.1]")
@click.option("--port", type=click.IntRange(1, 65535), help="[default: 7860]")
@click.option("--env", help="The environment served at the root.  [default: it-triage]")
@click.option("--workers", type=click.IntRange(1), help="Server processes.  [default: 1]")
def serve(**flags: object) -> None:
    """Migrate, load the built-in tickets, and serve."""
    settings = read_settings(os.environ, **flags)
    environment_named(settings.env)
    address = _free_address(settings)
    _raise_open_file_limit()
    with _shared_metrics(settings):
        # Imported here: the metrics library reads its variable on import.
        from app.services.startup import running_database

        with running_database(settings) as url:
            token = asyncio.run(_prepare(settings, url))
            _run_workers(replace(settings, admin_token=token), address, url)


def _free_address(settings: Settings) -> str:
    """Granian shares ports between processes, so it would not notice a second server."""
    try:
        family, *_, address = socket.getaddrinfo(settings.host, settings.port)[0]
        socket.create_server(address, family=family).close()
    except OSError as error:
        raise Conflict(
            f"Can't listen on {settings.host}:{settings.port}: {error.strerror}. "
            "Choose another with --host or --port."
        ) from None
    return str(address[0])


def _raise_open_file_limit() -> None:
    """Each session is a socket, and the usual soft limit is 1,024."""
    hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    with suppress(ValueError):
        soft = 65_536 if hard == resource.RLIM_INFINITY else hard
        resource.setrlimit(resource.RLIMIT_NOFILE, (soft, hard))


@contextmanager
def _shared_metrics(settings: Settings) -> Iterator[None]:
    if settings.workers == 1:
        yield
        return
    with tempfile.TemporaryDirectory(prefix="triage-gym-metrics-") as folder:
        os.environ["PROMETHEUS_MULTIPROC_DIR"] = folder
        yield


async def _prepare(settings: Settings, url: str) -> str:
    from app.services.access import admin_token
    from app.services.startup import ready_services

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


def _run_workers(settings: Settings, address: str, url: str) -> None:
    from app.telemetry import logging_config

    server = Granian(
        "triage-gym",
        address=address,
        port=settings.port,
        interface=Interfaces.ASGI,
        workers=settings.workers,
        runtime_mode=RuntimeModes.st,
        http=HTTPModes.http1,
        backlog=4096,
        # Connections past this wait unanswered, so it lies above the limit that we refuse at.
        backpressure=2 * settings.max_sessions + 4096,
        log_level=LogLevels.error,
        log_dictconfig=logging_config(settings.log_level),
        respawn_failed_workers=True,
        workers_kill_timeout=_DRAIN_SECONDS,
    )
    server.serve(target_loader=partial(_load_app, settings, url), wrap_loader=False)


def _load_app(settings: Settings, url: str) -> Any:
    from app.main import create_app

    threading.Thread(target=_exit_with_parent, daemon=True).start()
    return create_app(settings, url)


def _exit_with_parent() -> None:
    """A worker that outlived a `kill -9` of the server would keep its port."""
    parent = multiprocessing.parent_process()
    if parent is not None:
        parent.join()
        os._exit(1)
