"""Which imported tickets the caller may be shown, by whatever route it asks."""

from contextvars import ContextVar
from enum import IntEnum

from triage_server.inputs.errors import Unauthorized


class Caller(IntEnum):
    STRANGER = 0
    PLAYER = 1
    """It has the API key, or can only be on this machine."""
    ADMIN = 2


CALLER = ContextVar("caller", default=Caller.STRANGER)
"""A server sets it for each request and socket. A command holds the database, and so is admin."""


def check_audience(dataset: str, version: int, audience: str) -> None:
    caller = CALLER.get()
    if audience == "admin" and caller < Caller.ADMIN:
        raise Unauthorized(
            f"Version {version} of {dataset!r} is from before the dataset was redacted, so it "
            "needs the admin token."
        )
    if audience == "private" and caller < Caller.PLAYER:
        raise Unauthorized(
            f"This server is reachable from other machines, so dataset {dataset!r} needs "
            "TRIAGE_API_KEY or the admin token, as 'Authorization: Bearer <key>'. To open it to "
            f"anybody, run: triage-gym datasets share {dataset} --public"
        )
