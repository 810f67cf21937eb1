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
from triage_server.playing.addressing import ADDRESSING, Address, respelt
from triage_server.playing.commands import StepControls, decode, read_end, read_reset, read_step
from triage_server.playing.moment import Moment
from triage_server.playing.replies import state_reply
from triage_server.runtime import telemetry
from triage_server.services.container import Services
from triage_server.services.sharing import LARGE_BODY, in_a_thread

AnySocket = WebSocket[Any, Any, Any]

_POLICY_VIOLATION = 1008
_PATIENCE_WITH_THE_REFUSED = 5


class UnknownType(Invalid):
    pass


def _message(kind: str, data: object) -> bytes:
    return encode({"type": kind, "data": data})


def _as_addressed_in(given: object, address: Address) -> Address:
    if not isinstance(given, dict) or given.keys() <= {"type", "data"}:
        return address
    given = respelt(given)
    named = decode({name: given.get(name) for name in ADDRESSING}, StepControls)
    return address.overridden(named.session_id, named.episode_id, named.request_id)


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

    def started(self, moment: Moment[Progress]) -> None:
        # Nobody else can reset a private session, so its newest episode needs no lookup.
        session = self.address.session
        self.address = Address(self.address.environment, session, None if session else moment.id)

    async def answer(self, raw: str | bytes) -> bytes | None:
        """The reply to a message, or None if it asks to close."""
        if len(raw) > MAX_BODY_BYTES:
            raise TooLarge(f"The message is over the limit of {MAX_BODY_BYTES:,} bytes.")
        message = read_json(raw) if len(raw) < LARGE_BODY else await in_a_thread(read_json, raw)
        if not isinstance(message, dict):
            raise Invalid('A message is a JSON object, such as {"type": "reset"}.')
        kind, data, play = message.get("type"), message.get("data"), self.services.play
        address = _as_addressed_in(message, self.address)
        if kind == "step":
            return _message("observation", (await play.step(address, read_step(data))).encoded)
        if kind == "reset":
            played = await play.reset(address, read_reset(data))
            self.started(played.moment)
            return _message("observation", played.encoded)
        if kind == "end":
            return _message("observation", (await play.end(address, read_end(data))).encoded)
        if kind == "state":
            history = await play.state(_as_addressed_in(data, address))
            return _message(
                "state", state_reply(address.environment, history, is_admin=self.is_admin)
            )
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
    while await _answer_next(socket, conversation):
        pass


async def _answer_next(socket: AnySocket, conversation: Conversation) -> bool:
    """False once the socket is closed."""
    scope: Any = socket.scope
    receive, send = scope["channel"]
    event = await receive()
    if event["type"] != "websocket.receive":
        return False
    try:
        answer = await conversation.answer(event.get("bytes") or event.get("text") or "")
    except Exception as error:
        answer = _error_message(error)
    if answer is None:
        await socket.close()
        return False
    await send({"type": "websocket.send", "text": answer.decode()})
    return True
