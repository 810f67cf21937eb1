"""MCP over JSON-RPC: an environment's actions as tools, for OpenEnv's client and the MCP SDK's."""

import secrets
from contextlib import suppress
from typing import Any

from msgspec import UNSET, Struct
from msgspec.structs import replace

from triage_gym_sdk import Environment, Omissible, Progress, Tool, schema_of, tools_from
from triage_gym_sdk.data import Json
from triage_server.controllers.context import encode
from triage_server.controllers.problems import problem
from triage_server.inputs.errors import Conflict, Invalid, NotFound, TriageError, Unavailable
from triage_server.runtime.version import VERSION
from triage_server.services.container import Services
from triage_server.services.play.commands import (
    DEFAULT_SESSION,
    Address,
    Name,
    Step,
    decode,
    read_reset,
)
from triage_server.services.play.live_episodes import Episode
from triage_server.services.play.replies import socket_reply

PROTOCOL_VERSIONS = ("2025-11-25", "2025-06-18", "2025-03-26")

PARSE_ERROR, INVALID_REQUEST, _NO_SUCH_METHOD = -32700, -32600, -32601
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


def failure(id_: object, code: int, message: str) -> Json:
    return {"jsonrpc": "2.0", "id": id_, "error": {"code": code, "message": message}}


def new_session() -> str:
    return f"mcp-{secrets.token_hex(16)}"


def _start_tool(environment: Environment, pinned: Json) -> Tool:
    options = schema_of(shape)["properties"] if (shape := environment.rules.options) else {}
    offered = _START.arguments["properties"] | options
    offered["task"] = {"type": "string", "enum": [task.name for task in environment.rules.tasks]}
    left = {name: it for name, it in offered.items() if name not in pinned}
    return replace(_START, arguments=_START.arguments | {"properties": left})


def _tools_of(episode: Episode[Progress]) -> tuple[Tool, ...]:
    return tuple(
        Tool(name=it["name"], description=it["description"], arguments=it["parameters"])
        for it in (each["function"] for each in episode.wording.tools)
    )


class McpConversation:
    def __init__(self, available: Services, address: Address, *, is_admin: bool = False) -> None:
        self.services = available
        self.address = address
        self.is_admin = is_admin
        self.pinned: Json = {}
        """Reset options that the connection's owner chose, and that a model can't change."""
        self.tools_changed = False

    def started(self, episode: Episode[Progress]) -> None:
        """Told of each new episode."""

    async def call(self, message: Any) -> Json:
        given = message if isinstance(message, dict) else {}
        id_ = given.get("id") if isinstance(given.get("id"), str | int) else None
        method, raw = given.get("method"), given.get("params") or {}
        if given.get("jsonrpc") != "2.0" or not isinstance(method, str):
            return failure(id_, INVALID_REQUEST, 'A request needs "jsonrpc": "2.0" and a method.')
        try:
            result = await self._result(method, decode(raw, _Params), raw)
        except Exception as error:
            document = problem(error)
            code = _INVALID_PARAMS if document["status"] < 500 else _SERVER_ERROR
            return failure(id_, code, document["detail"])
        if result is None:
            return failure(id_, _NO_SUCH_METHOD, f"There is no method {method[:80]!r}.")
        return {"jsonrpc": "2.0", "id": id_, "result": result}

    async def _result(self, method: str, params: _Params, raw: Json) -> Json | None:
        address = self.address.overridden(params.session_id, None, None)
        environment, play = address.environment, self.services.play
        if method == "initialize":
            asked = params.protocol_version
            return {
                "protocolVersion": asked if asked in PROTOCOL_VERSIONS else PROTOCOL_VERSIONS[0],
                "capabilities": {"tools": {"listChanged": True}},
                "serverInfo": {"name": f"triage-gym/{environment.name}", "version": VERSION},
                "instructions": f"{environment.description} Call {_START.name} first.",
            }
        if method == "ping":
            return {}
        if method == "openenv/session/create":
            session = params.session_id or new_session()
            episode = await play.reset(Address(environment, session), read_reset(self.pinned | raw))
            return {"session_id": session, "episode_id": episode.alias or episode.id}
        if method == "openenv/session/close":
            if params.session_id is None:
                raise Invalid("session_id is missing.", field="session_id")
            await play.close_session(address)
            return {"session_id": params.session_id, "closed": True}
        if method == "tools/list":
            own = await self._tools_now(address, params.dataset)
            return {
                "tools": [
                    {"name": t.name, "description": t.description, "inputSchema": t.arguments}
                    for t in (*own, _start_tool(environment, self.pinned), _OBSERVE)
                ]
            }
        if method != "tools/call":
            return None
        tools = (*await self._tools_at_first(environment, params.dataset), _START, _OBSERVE)
        tool = next((tool for tool in tools if tool.name == params.name), None)
        if tool is None:
            known = ", ".join(tool.name for tool in tools)
            raise Invalid(f"There is no tool {str(params.name)[:80]!r}. The tools: {known}.")
        return await self._use(tool, params.arguments or {}, address)

    async def _tools_at_first(
        self, environment: Environment, dataset: str | None = None
    ) -> tuple[Tool, ...]:
        return await self.services.tasks.tools(environment, dataset or self.pinned.get("dataset"))

    async def _tools_now(self, address: Address, dataset: str | None = None) -> tuple[Tool, ...]:
        """With the labels of the episode in play. The default session's may be anybody's."""
        if not dataset and (address.episode_id or address.session != DEFAULT_SESSION):
            with suppress(Conflict, NotFound):
                if tools := _tools_of((await self.services.play.state(address))[1]):
                    return tools
        return await self._tools_at_first(address.environment, dataset)

    async def _use(self, tool: Tool, arguments: Json, address: Address) -> Json:
        play, shown = self.services.play, {}
        try:
            if tool is _START:
                chosen = {k: v for k, v in arguments.items() if k not in _NEVER_FROM_A_MODEL}
                reset, before = read_reset(chosen | self.pinned), await self._tools_now(address)
                episode = await play.reset(address, reset)
                self.started(episode)
                self.tools_changed |= _tools_of(episode) != before
                # It depends on the dataset, and many hosts drop what `initialize` says.
                shown["instructions"] = episode.wording.tool_system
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
        told = shown | {key: data[key] for key in ("observation", "reward", "done")}
        if warnings := data["info"].get("warnings"):
            told["warnings"] = warnings
        # `data` is where OpenEnv's client looks.
        return {
            "content": [_text(encode(told).decode())],
            "structuredContent": data,
            "data": data,
            "isError": False,
        }


def _text(text: str) -> Json:
    return {"type": "text", "text": text}
