"""Refuses a pooler in transaction mode, before any setting can leak to its other clients."""

from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack, suppress
from typing import Any

from triage_server.inputs.errors import Invalid

_RIVALS = 2
_WAIT_SECONDS = 1


async def _begin(connection: Any) -> int:
    """Starts a transaction, and returns the process that runs it."""
    await connection.execute("BEGIN", timeout=_WAIT_SECONDS)
    return int(await connection.fetchval("SELECT pg_backend_pid()"))


async def check_session_mode(connect: Callable[[], Awaitable[Any]]) -> None:
    async with AsyncExitStack() as stack:

        async def opened() -> Any:
            connection = await connect()
            stack.callback(connection.terminate)
            return connection

        ours = await opened()
        process = await _begin(ours)
        await ours.execute("ROLLBACK")
        if process == ours.get_server_pid():
            await ours.close()
            return
        # There is a pooler. In session mode, it lends our process to nobody, and gives it back.
        is_shared = False
        with suppress(TimeoutError):
            for _ in range(_RIVALS):
                is_shared = is_shared or await _begin(await opened()) == process
        if is_shared or await _begin(ours) != process:
            raise Invalid(
                "DATABASE_URL leads to a pooler in transaction mode. "
                "Use the direct address, or the pooler's session mode."
            )
