"""MCP's streamable HTTP transport. A session is only a name, so any replica can answer.

The official SDK's server can't stand here. It keeps a session in one process's memory, or else
gives none, and its releases that speak the current revision can't be installed beside OpenEnv.
"""

from base64 import b64encode
from collections.abc import Mapping
from typing import Any

from litestar import Controller, Response, post
from msgspec.structs import replace

from triage_gym_sdk import Json
from triage_server.controllers.context import (
    AnyRequest,
    Reply,
    checked_name,
    cookie_for,
    encode,
    options_in,
    raw_body,
)
from triage_server.controllers.dependencies import Injected
from triage_server.controllers.guards import players_only
from triage_server.controllers.mcp import (
    CURRENT_REVISION,
    INVALID_PARAMS,
    INVALID_REQUEST,
    NO_SUCH_METHOD,
    PARSE_ERROR,
    REVISIONS,
    McpCalls,
    McpConversation,
    failure,
    new_session,
)
from triage_server.inputs.errors import Invalid, Malformed
from triage_server.inputs.limits import MAX_BATCH_SIZE
from triage_server.inputs.safe_json import read_json
from triage_server.playing.addressing import DEFAULT_SESSION, Address
from triage_server.playing.commands import digest
from triage_server.services.container import Services

_SESSION_HEADER, _VERSION_HEADER = "Mcp-Session-Id", "MCP-Protocol-Version"
# Also what a request with no version header is taken to speak.
_WITH_BATCHES = "2025-03-26"
_HEADER_MISMATCH, _UNSUPPORTED_VERSION = -32020, -32022
_EVENTS = "text/event-stream"
_TOOLS_CHANGED = {"jsonrpc": "2.0", "method": "notifications/tools/list_changed"}
_META = "io.modelcontextprotocol/"
_CACHEABLE = ("server/discover", "tools/list")


class McpController(Controller):
    guards = (players_only,)

    @post("/mcp", status_code=200)
    async def call(
        self, request: AnyRequest, services: Injected[Services], address: Injected[Address]
    ) -> Reply:
        """MCP, as JSON-RPC"""
        session = checked_name(request.headers.get(_SESSION_HEADER), _SESSION_HEADER)
        conversation = McpConversation(services, address.overridden(session, None, None))
        conversation.pinned = {k: v for k, v in options_in(request.scope).items() if v}
        is_shared = address.session == DEFAULT_SESSION
        reply = await answer_mcp(request, conversation, opens_sessions=is_shared)
        if conversation.newest and conversation.address.session == DEFAULT_SESSION:
            reply.headers["set-cookie"] = cookie_for(conversation.newest)
        return reply


async def answer_mcp(
    request: AnyRequest, conversation: McpCalls, *, opens_sessions: bool = False
) -> Reply:
    try:
        message = read_json(await raw_body(request))
    except (Malformed, Invalid) as error:
        return _json(failure(None, PARSE_ERROR, str(error)))
    single = message if isinstance(message, dict) else {}
    # `initialize` settles the version in its body.
    is_opening = single.get("method") == "initialize"
    version = request.headers.get(_VERSION_HEADER) or _WITH_BATCHES
    if version not in REVISIONS and not is_opening:
        return _json(_unsupported(single.get("id"), version[:80]), 400)
    if version == CURRENT_REVISION and single and not is_opening:
        return await _without_session(request, conversation, single)
    reply = await _in_session(request, conversation, message, version)
    if is_opening and opens_sessions:
        reply.headers[_SESSION_HEADER] = new_session()
    return reply


async def _without_session(request: AnyRequest, conversation: McpCalls, message: Json) -> Reply:
    """In the current revision, each request says for itself what a handshake once did."""
    if not _wants_answer(message):
        return _accepted()
    if refusal := _against_envelope(message, request.headers):
        return _json(failure(message.get("id"), *refusal), 400)
    conversation.has_no_session = conversation.address.session == DEFAULT_SESSION
    answer = await conversation.call(message)
    if "error" in answer:
        return _json(answer, 404 if answer["error"]["code"] == NO_SUCH_METHOD else 200)
    answer["result"]["resultType"] = "complete"
    if message["method"] in _CACHEABLE:
        # The tools have the labels of the episode in play.
        answer["result"] |= {"cacheScope": "private", "ttlMs": 0}
    return _json(answer)


def _against_envelope(message: Json, headers: Mapping[str, str]) -> tuple[int, str] | None:
    params = message.get("params")
    meta = params.get("_meta") if isinstance(params, dict) else None
    needed = (f"{_META}protocolVersion", f"{_META}clientCapabilities")
    if not (isinstance(meta, dict) and all(key in meta for key in needed)):
        return INVALID_PARAMS, f"params._meta needs {' and '.join(needed)}."
    mirrored = {_VERSION_HEADER: meta[needed[0]], "Mcp-Method": message.get("method")}
    if message.get("method") == "tools/call":
        mirrored["Mcp-Name"] = message["params"].get("name")
    for header, value in mirrored.items():
        wrapped = f"=?base64?{b64encode(str(value).encode()).decode()}?="
        if headers.get(header) not in (value, wrapped):
            return _HEADER_MISMATCH, f"The {header} header differs from the body."
    return None


async def _in_session(
    request: AnyRequest, conversation: McpCalls, message: Any, version: str
) -> Reply:
    answer: Json | list[Json] | None
    if isinstance(message, list) and message:
        if cause := _against_batch(message, version):
            return _json(failure(None, INVALID_REQUEST, cause), 400)
        answer = await _answer_each(conversation, message)
    else:
        answer = await conversation.call(message) if _wants_answer(message) else None
    if not answer:
        return _accepted()
    if conversation.tools_changed and _EVENTS in request.headers.get("Accept", ""):
        return _events(_TOOLS_CHANGED, answer)
    return _json(answer)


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


async def _answer_each(conversation: McpCalls, messages: list[Any]) -> list[Json]:
    key, answers = conversation.address.request_key, []
    for at, message in enumerate(filter(_wants_answer, messages)):
        if key is not None:
            conversation.address = replace(conversation.address, request_key=digest(key, at))
        answers.append(await conversation.call(message))
    return answers


def _unsupported(id_: object, version: str) -> Json:
    cause = f"Revision {version} of MCP is not served. These are: {', '.join(REVISIONS)}."
    refusal = failure(id_ if isinstance(id_, str | int) else None, _UNSUPPORTED_VERSION, cause)
    refusal["error"]["data"] = {"supported": REVISIONS, "requested": version}
    return refusal


def _accepted() -> Reply:
    return Response(b"", status_code=202, media_type="text/plain")


def _json(body: object, status: int = 200) -> Reply:
    return Response(encode(body), status_code=status, media_type="application/json")


def _events(*messages: object) -> Reply:
    body = b"".join(b"event: message\ndata: %s\n\n" % encode(each) for each in messages)
    return Response(body, media_type=_EVENTS)
