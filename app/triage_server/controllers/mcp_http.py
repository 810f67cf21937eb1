"""MCP's streamable HTTP transport. A session is only a name, so any replica can answer."""

from typing import Any

from litestar import Controller, Response, post
from msgspec.structs import replace

from triage_gym_sdk import Json
from triage_server.controllers.context import AnyRequest, Reply, checked_name, encode, raw_body
from triage_server.controllers.dependencies import Injected
from triage_server.controllers.guards import players_only
from triage_server.controllers.mcp import (
    INVALID_REQUEST,
    PARSE_ERROR,
    PROTOCOL_VERSIONS,
    McpConversation,
    failure,
    new_session,
)
from triage_server.inputs.errors import Invalid, Malformed
from triage_server.inputs.limits import MAX_BATCH_SIZE
from triage_server.inputs.safe_json import read_json, storable
from triage_server.services.container import Services
from triage_server.services.play.commands import DEFAULT_SESSION, Address, digest

_SESSION_HEADER, _VERSION_HEADER = "Mcp-Session-Id", "MCP-Protocol-Version"
# Also what a request with no version header is taken to speak.
_WITH_BATCHES = "2025-03-26"
_UNSUPPORTED_VERSION = -32022
_EVENTS = "text/event-stream"
_TOOLS_CHANGED = {"jsonrpc": "2.0", "method": "notifications/tools/list_changed"}
_ADDRESSING = ("session_id", "episode_id", "request_id")


class McpController(Controller):
    guards = (players_only,)

    @post("/mcp", status_code=200)
    async def call(
        self, request: AnyRequest, services: Injected[Services], address: Injected[Address]
    ) -> Reply:
        """MCP, as JSON-RPC"""
        try:
            message = read_json(await raw_body(request))
        except (Malformed, Invalid) as error:
            return _json(failure(None, PARSE_ERROR, str(error)))
        single = message if isinstance(message, dict) else {}
        # `initialize` settles the version in its body.
        is_opening = single.get("method") == "initialize"
        version = request.headers.get(_VERSION_HEADER) or _WITH_BATCHES
        if version not in PROTOCOL_VERSIONS and not is_opening:
            return _json(_unsupported(single.get("id"), version[:80]), 400)
        session = checked_name(request.headers.get(_SESSION_HEADER), _SESSION_HEADER)
        conversation = McpConversation(services, address.overridden(session, None, None))
        conversation.pinned = {
            storable(name): storable(value)
            for name, value in request.query_params.items()
            if value and name not in _ADDRESSING
        }
        answer: Json | list[Json] | None
        if isinstance(message, list) and message:
            if cause := _against_batch(message, version):
                return _json(failure(None, INVALID_REQUEST, cause), 400)
            answer = await _answer_each(conversation, message)
        else:
            answer = await conversation.call(message) if _wants_answer(message) else None
        if not answer:
            return Response(b"", status_code=202, media_type="text/plain")
        if conversation.tools_changed and _EVENTS in request.headers.get("Accept", ""):
            return _events(_TOOLS_CHANGED, answer)
        reply = _json(answer)
        if is_opening and address.session == DEFAULT_SESSION:
            reply.headers[_SESSION_HEADER] = new_session()
        return reply


def _wants_answer(message: Any) -> bool:
    """All but a notification, or a response of the client's."""
    if not isinstance(message, dict):
        return True
    if "method" in message:
        return not str(message["method"]).startswith("notifications/")
    return message.keys().isdisjoint(("result", "error"))


def _against_batch(messages: list[Any], version: str) -> str | None:
    if version != _WITH_BATCHES:
        return f"Revision {version} has no batches. Send one message at a time."
    if len(messages) > MAX_BATCH_SIZE:
        return f"A batch holds at most {MAX_BATCH_SIZE:,} messages."
    if any(isinstance(each, dict) and each.get("method") == "initialize" for each in messages):
        return "initialize can't be part of a batch."
    return None


async def _answer_each(conversation: McpConversation, messages: list[Any]) -> list[Json]:
    address, answers = conversation.address, []
    for at, message in enumerate(filter(_wants_answer, messages)):
        if address.request_key is not None:
            conversation.address = replace(address, request_key=digest(address.request_key, at))
        answers.append(await conversation.call(message))
    return answers


def _unsupported(id_: object, version: str) -> Json:
    cause = f"Revision {version} of MCP is not served. These are: {', '.join(PROTOCOL_VERSIONS)}."
    refusal = failure(id_ if isinstance(id_, str | int) else None, _UNSUPPORTED_VERSION, cause)
    refusal["error"]["data"] = {"supported": PROTOCOL_VERSIONS, "requested": version}
    return refusal


def _json(body: object, status: int = 200) -> Reply:
    return Response(encode(body), status_code=status, media_type="application/json")


def _events(*messages: object) -> Reply:
    body = b"".join(b"event: message\ndata: %s\n\n" % encode(each) for each in messages)
    return Response(body, media_type=_EVENTS)
