"""Runs the app on Uvicorn, in this process or in several."""

import multiprocessing
import os
import resource
import socket
import sys
import threading
from contextlib import suppress
from functools import partial

import uvicorn
from litestar.types import ASGIApp
from uvicorn.supervisors import Multiprocess

from triage_server.hosting.application import create_app
from triage_server.hosting.http_protocol import BoundedProtocol
from triage_server.hosting.socket_protocol import MeteredProtocol
from triage_server.inputs.errors import Unavailable
from triage_server.inputs.limits import MAX_BATCH_BYTES
from triage_server.runtime.settings import Settings
from triage_server.runtime.telemetry import logging_config

_DRAIN_SECONDS = 20


def run_workers(settings: Settings, listener: socket.socket, database_url: str) -> None:
    _raise_open_file_limit()
    config = uvicorn.Config(
        partial(_load_app, settings, database_url),
        factory=True,
        lifespan="on",
        workers=settings.workers,
        loop="uvloop",
        http=BoundedProtocol,
        ws=MeteredProtocol,
        # Past this the socket is closed. Below it, an oversized message gets a reply that says so.
        ws_max_size=MAX_BATCH_BYTES,
        ws_per_message_deflate=False,
        # A trainer may be too busy to answer a ping for minutes.
        ws_ping_timeout=None,
        timeout_keep_alive=120,
        timeout_graceful_shutdown=_DRAIN_SECONDS,
        timeout_worker_healthcheck=60,
        backlog=4096,
        proxy_headers=False,
        server_header=False,
        access_log=False,
        log_level="warning",
        log_config=logging_config(settings.log_level),
    )
    if settings.workers > 1:
        Multiprocess(config, sockets=[listener]).run()
        return
    server = uvicorn.Server(config)
    server.run(sockets=[listener])
    if not server.started:
        raise Unavailable("The server could not start. The log above has the cause.")


def _raise_open_file_limit() -> None:
    """Each session is a socket, and the usual soft limit is 1,024."""
    hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    with suppress(ValueError):
        soft = 65_536 if hard == resource.RLIM_INFINITY else hard
        resource.setrlimit(resource.RLIMIT_NOFILE, (soft, hard))


def _load_app(settings: Settings, database_url: str) -> ASGIApp:
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    # The event loop waits this long for its turn whenever a thread works on a large input.
    sys.setswitchinterval(0.001)
    return create_app(settings, database_url)


def _exit_with_parent() -> None:
    """A worker that outlived a `kill -9` of the server would keep its port."""
    parent = multiprocessing.parent_process()
    if parent is not None:
        parent.join()
        os._exit(1)
