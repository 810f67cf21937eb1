"""Runs a command's work against the database, which is started and stopped if need be."""

import signal
from collections.abc import Awaitable, Callable
from typing import TypeVar

import uvloop

from triage_server.runtime.settings import read_settings
from triage_server.services.administration.startup import ready_services, running_database
from triage_server.services.container import Services

T = TypeVar("T")


def with_services(work: Callable[[Services], Awaitable[T]], *, leave_running: bool = False) -> T:
    settings = read_settings()
    # SIGTERM ends the command as Ctrl-C does, which also stops an embedded Postgres. A shell
    # starts background jobs with SIGINT ignored, so its handler is set too.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGTERM, lambda *_: signal.raise_signal(signal.SIGINT))

    async def run(url: str) -> T:
        async with ready_services(settings, url) as services:
            return await work(services)

    with running_database(settings, leave_running=leave_running) as url:
        return uvloop.run(run(url))
