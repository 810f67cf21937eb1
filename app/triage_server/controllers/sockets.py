"""OpenEnv's WebSocket: one reply for each message, and an error leaves the socket open."""

import asyncio
from contextlib import suppress
from typing import Any

from litestar import Controller, WebSocket, websocket
from litestar.exceptions import WebSocketDisconnect

from triage_gym_sdk import Progress
from triage_server.controllers.context import address_of, encode, token_in
from triage_server.controllers.dependencies import Injected
from triage_server.controllers.mcp import McpConversation
from triage_server.controllers.problems import problem
from triage_server.inputs.errors import (
    Invalid,
    Malformed,
    Overloaded,
    TooLarge,
    TriageError,
    Unavailable,
)
from triage_server.inputs.limits import MAX_BODY_BYTES
from triage_server.inputs.safe_json import read_json
from triage_server.runtime import telemetry
from triage_server.services.container import Services
from triage_server.services.play.commands import (
    Address,
    End,
    Reset,
    Step,
    read_end,
    read_reset,
    read_step,
)
from triage_server.services.play.live_episodes import Episode
from triage_server.services.play.replies import socket_reply, state_reply
from triage_server.services.sharing import LARGE_BODY, in_a_thread

AnySocket = WebSocket[Any, Any, Any]

_POLICY_VIOLATION = 1008
_PATIENCE_WITH_THE_REFUSED = 5


class UnknownType(Invalid):
    pass


def _message(kind: str, data: object) -> bytes:
    return encode({"type": kind, "data": data})


def _observation(episode: Episode[Progress], cause: Reset | Step | End) -> bytes:
    return _message("observation", socket_reply(episode, cause))


def _opening(
    episode: Episode[Progress], cause: Reset | Step | End
) -> tuple[Episode[Progress], bytes]:
    return episode, _observation(episode, cause)


def _error_message(error: Exception) -> bytes:
    document = problem(error)
    if isinstance(error, Malformed):
        code = "INVALID_JSON"
    elif isinstance(error, UnknownType):
        code = "UNKNOWN_TYPE"
    elif isinstance(error, Overloaded):
        code = "CAPACITY_REACHED"
    elif document["status"] >= 500:
        code = "EXECUTION_ERROR"
    elif document["status"] in (401, 409) or document.get("field") == "episode_id":
        code = "SESSION_ERROR"
    else:
        code = "VALIDATION_ERROR"
    data = {"message": document["detail"], "code": code, "status": document["status"]}
    if "field" in document:
        data["field"] = document["field"]
    if isinstance(error, Unavailable):
        data["retry_after"] = 1
    return _message("error", data)


class Conversation(McpConversation):
    """One socket's messages. MCP calls on it act on the same episode."""

    _playing = ""

    def leave(self) -> None:
        self.services.play.set_aside(self._playing)

    def started(self, episode: Episode[Progress]) -> None:
        # Nobody else can reset a private session, so its newest episode needs no lookup.
        session = self.address.session
        self.leave()
        self._playing = episode.id
        self.address = Address(episode.environment, session, None if session else episode.id)

    async def answer(self, raw: str | bytes) -> bytes | None:
        """The reply to a message, or None if it asks to close."""
        if len(raw) > MAX_BODY_BYTES:
            raise TooLarge(f"The message is over the limit of {MAX_BODY_BYTES:,} bytes.")
        message = read_json(raw) if len(raw) < LARGE_BODY else await in_a_thread(read_json, raw)
        if not isinstance(message, dict):
            raise Invalid('A message is a JSON object, such as {"type": "reset"}.')
        kind, data, play = message.get("type"), message.get("data"), self.services.play
        if kind == "step":
            return await play.answer_step(self.address, read_step(data), _observation, len(raw))
        if kind == "reset":
            episode, reply = await play.answer_reset(self.address, read_reset(data), _opening)
            self.started(episode)
            return reply
        if kind == "end":
            return await play.answer_step(self.address, read_end(data), _observation)
        if kind == "state":
            found = await play.state(self.address)
            return _message("state", state_reply(*found, is_admin=self.is_admin))
        if kind == "mcp":
            return _message("mcp", await self.call(data))
        if kind == "close":
            return None
        raise UnknownType(
            f"Unknown message type {str(kind)[:80]!r}. Use reset, step, end, state, mcp or close.",
            field="type",
        )


class SocketController(Controller):
    @websocket("/ws")
    async def converse(self, socket: AnySocket, services: Injected[Services]) -> None:
        opened: set[AnySocket] = socket.app.state["sockets"]
        # The server reports a peer that has gone as an OSError.
        with suppress(WebSocketDisconnect, OSError):
            await socket.accept()
            try:
                conversation = _admit(socket, services, len(opened))
            except TriageError as error:
                await _refuse(socket, error)
                return
            opened.add(socket)
            telemetry.OPEN_SOCKETS.inc()
            try:
                # A task of its own, so that each wake-up skips the framework's frames above.
                await asyncio.create_task(_serve(socket, conversation))
            finally:
                conversation.leave()
                opened.discard(socket)
                telemetry.OPEN_SOCKETS.dec()


def _admit(socket: AnySocket, available: Services, open_count: int) -> Conversation:
    token = token_in(socket.scope)
    available.access.require_player(token)
    if open_count >= available.settings.max_sessions:
        raise Overloaded(f"The limit of {open_count:,} open sessions is reached.")
    given = address_of(socket.scope, available, default_session=None)
    address = Address(given.environment, given.session, given.episode_id)
    return Conversation(available, address, is_admin=available.access.is_admin(token))


async def _refuse(socket: AnySocket, error: TriageError) -> None:
    """The official client shows a reason only if it comes as the reply to a message."""
    with suppress(TimeoutError):
        await asyncio.wait_for(socket.receive(), _PATIENCE_WITH_THE_REFUSED)
    await socket.send_text(_error_message(error))
    await socket.close(_POLICY_VIOLATION)


async def _serve(socket: AnySocket, conversation: Conversation) -> None:
    scope: Any = socket.scope
    receive, send = scope["channel"]
    while True:
        event = await receive()
        if event["type"] != "websocket.receive":
            return
        try:
            answer = await conversation.answer(event.get("bytes") or event.get("text") or "")
        except Exception as error:
            answer = _error_message(error)
        if answer is None:
            await socket.close()
            return
        await send({"type": "websocket.send", "utf8": answer})
        # An idle socket would hold both until its next message.
        del event, answer
