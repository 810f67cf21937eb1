"""Clients that play in this process, with no server. They need the `triage-gym` package."""

from importlib import import_module
from typing import Any
from urllib.parse import parse_qsl, unquote

from triage_gym.async_client import AsyncClient
from triage_gym.client import Client
from triage_gym.errors import TriageGymError, error_from
from triage_gym.protocol import Operation, Protocol, encode
from triage_gym.results import Json


def _open_gym(env: str) -> Any:
    try:
        module = import_module("triage_server.in_process")
    except ModuleNotFoundError as error:
        if not str(error.name).startswith("triage_server"):
            raise
        raise TriageGymError(
            "LocalClient plays in this process, so it needs the triage-gym package beside the "
            "client. In a clone, run: pip install . Or else use Client, with a server."
        ) from None
    try:
        return module.InProcessGym(env)
    except module.TriageError as error:
        raise error_from(module.problem_of(error)) from None


class _LocalProtocol(Protocol):
    """Each route is answered by a call, so nothing is lost on the way, or sent twice."""

    def __init__(self, env: str, defaults: Json) -> None:
        # The address is never opened. Only the ends of its routes are read.
        super().__init__("http://in-process.invalid", None, 0, 0, defaults)
        self._gym = _open_gym(env)

    def _keyed(self, body: Json) -> Json:
        return body

    def _call(self, url: str, body: Json | None = None) -> Operation[Json]:
        yield from ()
        path, _, query = url.partition("?")
        before, _, route = path.rpartition("/")
        if body is None:
            body = dict(parse_qsl(query))
        elif before.endswith("/batch"):
            return {"results": [self._gym.answer(route, encode(it)) for it in body["requests"]]}
        elif route == "fork":
            body = body | {"episode_id": unquote(before.rpartition("/")[2])}
        reply: Json = self._gym.answer(route, encode(body))
        if "error" in reply and "episode_id" not in reply and route != "runs":
            raise error_from(reply["error"])
        return reply


class LocalClient(Client):
    """`Client`'s calls, with the same replies and rewards. Nothing is stored.

    A pickled copy has the episodes so far, and plays on by itself.
    """

    def __init__(self, env: str = "it-triage", **defaults: Any) -> None:
        self._protocol = _LocalProtocol(env, defaults)

    def __setstate__(self, state: Json) -> None:
        vars(self).update(state)

    def close(self) -> None:
        """It holds no connection."""


class AsyncLocalClient(AsyncClient):
    """`LocalClient`, with every call awaited."""

    def __init__(self, env: str = "it-triage", **defaults: Any) -> None:
        self._protocol = _LocalProtocol(env, defaults)

    async def close(self) -> None:
        """It holds no connection."""
