"""Serves the doors of `eval --agent-url`, in the command's own event loop."""

import asyncio
import socket
from collections.abc import AsyncIterator
from contextlib import AbstractContextManager, asynccontextmanager, nullcontext
from urllib.parse import urlsplit

import uvicorn

from triage_server.controllers.doors import doors_app
from triage_server.inputs.errors import Invalid
from triage_server.services.evaluation.served import Doors


class _Server(uvicorn.Server):
    def capture_signals(self) -> AbstractContextManager[None]:  # type: ignore[override]
        """Ctrl-C is the command's."""
        return nullcontext()


@asynccontextmanager
async def open_doors(listen: str, public_url: str | None) -> AsyncIterator[Doors]:
    """`listen` is HOST or HOST:PORT. `public_url` is how the service reaches that, if otherwise."""
    try:
        place = urlsplit(f"//{listen}")
        host = place.hostname or ""
        if host in ("", "0.0.0.0", "::") and not public_url:
            raise ValueError("name a host that the service can reach, or add --agent-callback.")
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, place.port or 0), family=family)
    except (OSError, ValueError) as error:
        raise Invalid(f"Can't listen for the agent's calls at {listen}: {error}") from None
    doors, shown = Doors(), f"[{host}]" if ":" in host else host
    doors.url = (public_url or f"http://{shown}:{listener.getsockname()[1]}").rstrip("/")
    config = uvicorn.Config(
        doors_app(doors),
        lifespan="off",
        log_config=None,
        log_level="warning",
        timeout_graceful_shutdown=2,
    )
    server = _Server(config)
    serving = asyncio.create_task(server.serve([listener]))
    try:
        yield doors
    finally:
        server.should_exit = True
        await serving
