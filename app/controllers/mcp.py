"""MCP over JSON-RPC: an environment's actions as tools, for OpenEnv's client and the MCP SDK's."""

import secrets
from typing import Any

from litestar import Controller, Response, post
from msgspec import UNSET, Struct

from app.controllers.context import AnyRequest, checked_name, encode, raw_body
from app.controllers.dependencies import Injected
from app.controllers.guards import players_only
from app.controllers.problems import problem
from app.errors import Invalid, Malformed, TriageError, Unavailable
from app.safe_json import read_json
from app.services.container import Services
from app.services.play.commands import DEFAULT_SESSION, Address, Name, Step, decode, read_reset
from app.services.play.live_episodes import Episode
from app.services.play.replies import socket_reply
from app.version import VERSION
from triage_gym_sdk import Omissible, Progress, Tool, tools_from
from triage_gym_sdk.data import Json

SESSION_HEADER = "Mcp-Session-Id"
_PROTOCOL_VERSIONS = ("2025-11-25", "2025-06-18", "2025-03-26")

_PARSE_ERROR, _INVALID_REQUEST, _NO_SUCH_METHOD = -32700, -32600, -32601
_INVALID_PARAMS, _SERVER_ERROR = -32602, -32000


class StartEpisode(Struct):
    """Start a new episode and see its first observation."""

    seed: Omissible[int] = UNSET
    task: Omissible[str] = UNSET
    dataset: Omissible[str] = UNSET
    split: Omissible[str] = UNSET
    profile: Omissible[str] = UNSET
    run: Omissible[str] = UNSET


class Observe(Struct):
    """See the current observation. This takes no step."""


# OpenEnv reserves the names reset, step, state and close.
_START, _OBSERVE = tools_from({"start_episode": StartEpisode, "observe": Observe})
# A model writes a tool's arguments, so none of them may say whose episode a call means.
_NEVER_FROM_A_MODEL = ("session_id", "episode_id", "request_id", "run_key")


class _Params(Struct, rename={"protocol_version": "protocolVersion"}):
    session_id: Name | None = None
    dataset: Name | None = None
    name: str | None = None
    arguments: Json | None = None
    protocol_version: str | None = None


def _failure(id_: object, code: int, message: str) -> Json:
    return {"jsonrpc": "2.0", "id": id_, "error": {"code": code, "message": message}}


def _new_session() -> str:
    return f"mcp-{secrets.token_hex(16)}"


class McpConversation:
    def __init__(self, available: Services, address: Address, *, is_admin: bool = False) -> None:
        self.services = available
        self.address = address
        self.is_admin = is_admin

    def started(self, episode: Episode[Progress]) -> None:
        """Told of each new episode."""

    async def call(self, message: Any) -> Json:
        given = message if isinstance(message, dict) else {}
        id_ = given.get("id") if isinstance(given.get("id"), str | int) else None
        method, raw = given.get("method"), given.get("params") or {}
        if given.get("jsonrpc") != "2.0" or not isinstance(method, str):
            return _failure(id_, _INVALID_REQUEST, 'A request needs "jsonrpc": "2.0" and a method.')
        try:
            result = await self._result(method, decode(raw, _Params), raw)
        except Exception as error:
            document = problem(error)
            code = _INVALID_PARAMS if document["status"] < 500 else _SERVER_ERROR
            return _failure(id_, code, document["detail"])
        if result is None:
            return _failure(id_, _NO_SUCH_METHOD, f"There is no method {method[:80]!r}.")
        return {"jsonrpc": "2.0", "id": id_, "result": result}

    async def _result(self, method: str, params: _Params, raw: Json) -> Json | None:
        address = self.address.overridden(params.session_id, None, None)
        environment, play = address.environment, self.services.play
        if method == "initialize":
            asked = params.protocol_version
            return {
                "protocolVersion": asked if asked in _PROTOCOL_VERSIONS else _PROTOCOL_VERSIONS[0],
                "capabilities": {"tools": {}},
                "serverInfo": {"name": f"triage-gym/{environment.name}", "version": VERSION},
                "instructions": f"{environment.description} Call {_START.name} first.",
            }
        if method == "ping":
            return {}
        if method == "openenv/session/create":
            session = params.session_id or _new_session()
            episode = await play.reset(Address(environment, session), read_reset(raw))
            return {"session_id": session, "episode_id": episode.alias or episode.id}
        if method == "openenv/session/close":
            if params.session_id is None:
                raise Invalid("session_id is missing.", field="session_id")
            await play.close_session(address)
            return {"session_id": params.session_id, "closed": True}
        if method not in ("tools/list", "tools/call"):
            return None
        tools = (*await self.services.tasks.tools(environment, params.dataset), _START, _OBSERVE)
        if method == "tools/list":
            return {
                "tools": [
                    {"name": t.name, "description": t.description, "inputSchema": t.arguments}
                    for t in tools
                ]
            }
        tool = next((tool for tool in tools if tool.name == params.name), None)
        if tool is None:
            known = ", ".join(tool.name for tool in tools)
            raise Invalid(f"There is no tool {str(params.name)[:80]!r}. The tools: {known}.")
        return await self._use(tool, params.arguments or {}, address)

    async def _use(self, tool: Tool, arguments: Json, address: Address) -> Json:
        play = self.services.play
        try:
            if tool is _START:
                reset = read_reset(
                    {k: v for k, v in arguments.items() if k not in _NEVER_FROM_A_MODEL}
                )
                episode = await play.reset(address, reset)
                self.started(episode)
                data = socket_reply(episode, reset)
            elif tool is _OBSERVE:
                data = socket_reply((await play.state(address))[1])
            else:
                step = Step(address.environment.presentation.action_for(tool.name, arguments))
                data = socket_reply(await play.step(address, step), step)
        except Unavailable:
            raise
        except TriageError as error:
            # MCP wants a refusal that the model can act on to come as the tool's result.
            return {"content": [_text(problem(error)["detail"])], "isError": True}
        shown = {key: data[key] for key in ("observation", "reward", "done")}
        if warnings := data["info"].get("warnings"):
            shown["warnings"] = warnings
        # `data` is where OpenEnv's client looks.
        return {
            "content": [_text(encode(shown).decode())],
            "structuredContent": data,
            "data": data,
            "isError": False,
        }


def _text(text: str) -> Json:
    return {"type": "text", "text": text}


class McpController(Controller):
    guards = (players_only,)

    @post("/mcp", status_code=200)
    async def call(
        self, request: AnyRequest, services: Injected[Services], address: Injected[Address]
    ) -> Response[Json | None]:
        """MCP, as JSON-RPC"""
        try:
            message = read_json(await raw_body(request))
        except (Malformed, Invalid) as error:
            return Response(_failure(None, _PARSE_ERROR, str(error)))
        method = message.get("method") if isinstance(message, dict) else None
        if isinstance(method, str) and method.startswith("notifications/"):
            return Response(None, status_code=202, media_type="text/plain")
        session = checked_name(request.headers.get(SESSION_HEADER), SESSION_HEADER)
        conversation = McpConversation(services, address.overridden(session, None, None))
        response: Response[Json | None] = Response(await conversation.call(message))
        if method == "initialize" and address.session == DEFAULT_SESSION:
            response.headers[SESSION_HEADER] = _new_session()
        return response
