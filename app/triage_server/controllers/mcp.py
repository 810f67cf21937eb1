"""MCP over JSON-RPC: an environment's actions as tools, for OpenEnv's client and the MCP SDK's."""

import secrets
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from msgspec import UNSET, Struct
from msgspec.structs import replace

from triage_gym_sdk import Environment, LabelSet, Omissible, Progress, Tool, schema_of, tools_from
from triage_gym_sdk.data import Json
from triage_gym_sdk.values import quote, read_label
from triage_server.controllers.context import encode, with_options
from triage_server.controllers.problems import problem
from triage_server.inputs.errors import Conflict, Invalid, NotFound, TriageError, Unavailable
from triage_server.playing.addressing import DEFAULT_SESSION, Address, looks_like_episode_id
from triage_server.playing.commands import End, Name, Step, decode, read_reset
from triage_server.playing.history import History
from triage_server.playing.moment import Moment
from triage_server.playing.replies import socket_reply
from triage_server.runtime.version import VERSION
from triage_server.services.container import Services

CURRENT_REVISION = "2026-07-28"
WITH_SESSIONS = ("2025-11-25", "2025-06-18", "2025-03-26")
REVISIONS = (CURRENT_REVISION, *WITH_SESSIONS)

PARSE_ERROR, INVALID_REQUEST, NO_SUCH_METHOD = -32700, -32600, -32601
INVALID_PARAMS, _SERVER_ERROR = -32602, -32000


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
# A URL with any other option sets a test, of which a model may choose nothing.
_ONLY_NARROWING = frozenset(("dataset", "dataset_version"))
# Keeps their episodes out of the default session, whose newest is somebody else's.
_WITHOUT_SESSIONS = "mcp"
_HANDLE = {"episode_id": {"type": "string", "description": f"What {_START.name} gave."}}


class Params(Struct, rename={"protocol_version": "protocolVersion"}):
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
    left = {name: it for name, it in offered.items() if _is_a_models_choice(name, pinned)}
    return replace(_START, arguments=_START.arguments | {"properties": left})


def _is_a_models_choice(option: str, pinned: Json) -> bool:
    return pinned.keys() <= _ONLY_NARROWING and option not in (*pinned, *_NEVER_FROM_A_MODEL)


def _with_handle(tool: Tool) -> Tool:
    properties = tool.arguments.get("properties", {}) | _HANDLE
    return replace(tool, arguments=tool.arguments | {"properties": properties})


def _faults_in(arguments: Json, tool: Tool) -> Iterator[str]:
    """What is missing, or none of its choices. Anything else is the rules' to judge."""
    for name, schema in tool.arguments.get("properties", {}).items():
        value, choices = arguments.get(name), tuple(map(str, schema.get("enum", ())))
        if value is None:
            if name in tool.arguments.get("required", ()):
                yield f"{name} is missing."
        elif choices and read_label(value, LabelSet(choices)) is None:
            yield f"{name} can't be {quote(value)}."


def _tools_of(moment: Moment[Progress]) -> tuple[Tool, ...]:
    return tuple(
        Tool(name=it["name"], description=it["description"], arguments=it["parameters"])
        for it in (each["function"] for each in moment.wording.tools)
    )


class McpCalls(ABC):
    def __init__(self, address: Address) -> None:
        self.address = address
        self.has_no_session = False
        """If so, a call may name its episode, as MCP's current revision has it."""
        self.tools_changed = False
        self.newest: Moment[Progress] | None = None
        """The start of the last episode that it began."""

    @abstractmethod
    async def _result(self, method: str, params: Params, raw: Json) -> Json | None:
        """None if there is no such method."""

    async def call(self, message: Any) -> Json:
        given = message if isinstance(message, dict) else {}
        id_ = given.get("id") if isinstance(given.get("id"), str | int) else None
        method, raw = given.get("method"), given.get("params") or {}
        if given.get("jsonrpc") != "2.0" or not isinstance(method, str):
            return failure(id_, INVALID_REQUEST, 'A request needs "jsonrpc": "2.0" and a method.')
        try:
            result = await self._result(method, decode(raw, Params), raw)
        except Exception as error:
            document = problem(error)
            code = INVALID_PARAMS if document["status"] < 500 else _SERVER_ERROR
            return failure(id_, code, document["detail"])
        if result is None:
            return failure(id_, NO_SUCH_METHOD, f"There is no method {method[:80]!r}.")
        return {"jsonrpc": "2.0", "id": id_, "result": result}


class McpConversation(McpCalls):
    def __init__(self, available: Services, address: Address, *, is_admin: bool = False) -> None:
        super().__init__(address)
        self.services = available
        self.is_admin = is_admin
        self.pinned: Json = {}
        """Reset options that the connection's owner chose, and that a model can't change."""

    def started(self, moment: Moment[Progress]) -> None:
        self.newest = moment
        if self.address.session == DEFAULT_SESSION:
            self.address = replace(self.address, episode_id=moment.id)

    async def _result(self, method: str, params: Params, raw: Json) -> Json | None:
        address = self.address.overridden(params.session_id, None, None)
        environment, play = address.environment, self.services.play
        if method in ("initialize", "server/discover"):
            return introduction(environment, method, params.protocol_version)
        if method == "ping":
            return {}
        if method == "openenv/session/create":
            session = params.session_id or new_session()
            reset = read_reset(with_options(self.pinned, raw))
            played = await play.reset(Address(environment, session), reset)
            return {"session_id": session, "episode_id": played.reply["episode_id"]}
        if method == "openenv/session/close":
            if params.session_id is None:
                raise Invalid("session_id is missing.", field="session_id")
            await play.close_session(address)
            return {"session_id": params.session_id, "closed": True}
        if method == "tools/list":
            offered = [*await self._tools_now(address, params.dataset), _OBSERVE]
            *own, observe = map(_with_handle, offered) if self.has_no_session else offered
            return {
                "tools": [
                    {"name": t.name, "description": t.description, "inputSchema": t.arguments}
                    for t in (*own, _start_tool(environment, self.pinned), observe)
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

    async def _own_episode(self, address: Address) -> History | None:
        """The default session's newest may be anybody's."""
        if address.episode_id or address.session != DEFAULT_SESSION:
            with suppress(Conflict, NotFound):
                return await self.services.play.state(address)
        return None

    async def _tools_now(self, address: Address, dataset: str | None = None) -> tuple[Tool, ...]:
        """With the labels of the episode in play."""
        own = None if dataset else await self._own_episode(address)
        if own and (tools := _tools_of(own.moments[-1])):
            return tools
        return await self._tools_at_first(address.environment, dataset)

    async def _use(self, tool: Tool, arguments: Json, address: Address) -> Json:
        try:
            if tool is _START:
                return await self._start(arguments, address)
            if self.has_no_session:
                address, arguments = _by_handle(arguments, address)
            if tool is _OBSERVE:
                moment = (await self.services.play.state(address)).moments[-1]
                return _tool_result(socket_reply(address.environment, moment), {})
            return await self._step(tool, arguments, address)
        except Unavailable:
            raise
        except TriageError as error:
            # MCP wants a refusal that the model can act on to come as the tool's result.
            return {"content": [_text(problem(error)["detail"])], "isError": True}

    async def _start(self, arguments: Json, address: Address) -> Json:
        chosen = {k: v for k, v in arguments.items() if _is_a_models_choice(k, self.pinned)}
        reset, before = read_reset(chosen | self.pinned), await self._tools_now(address)
        left = await self._own_episode(address) if "run" in self.pinned else None
        if self.has_no_session:
            address = replace(address, session=_WITHOUT_SESSIONS)
        played = await self.services.play.reset(address, reset)
        if left and left.stored.run == reset.run and left.stored.id != played.moment.id:
            # So that a model can't drop a hard episode from its run by starting another.
            with suppress(Conflict):
                await self.services.play.end(
                    Address(address.environment, None, left.stored.id), End()
                )
        self.started(played.moment)
        self.tools_changed |= _tools_of(played.moment) != before
        # It depends on the dataset, and many hosts drop what `initialize` says.
        told: Json = {"instructions": played.moment.wording.tool_system}
        if self.has_no_session:
            told["episode_id"] = played.moment.id
        warnings = played.reply["info"].get("warnings", [])
        if ignored := [quote(name) for name in arguments if name not in chosen][:10]:
            warnings = [*warnings, f"You can't choose {', '.join(ignored)} here."]
        return _tool_result(played.reply, told | {"warnings": warnings} if warnings else told)

    async def _step(self, tool: Tool, arguments: Json, address: Address) -> Json:
        """Bad arguments spend the step, as they do on any other route."""
        action = address.environment.presentation.action_for(tool.name, arguments)
        played = await self.services.play.step(address, Step(action))
        if (returned := played.moment.progress.result) is not None:
            return _tool_result(played.reply, {}, is_error="error" in returned)
        as_shown = next((it for it in _tools_of(played.moment) if it.name == tool.name), tool)
        faults = " ".join(_faults_in(arguments, as_shown))
        return _tool_result(
            played.reply, {"error": faults} if faults else {}, is_error=bool(faults)
        )


def _by_handle(arguments: Json, address: Address) -> tuple[Address, Json]:
    """Only an id that the server gave out serves, as nobody can guess another's."""
    handle = arguments.get("episode_id") or address.episode_id
    if not looks_like_episode_id(handle):
        raise Invalid(f"Call {_START.name} first, and pass the episode_id that it gives.")
    rest = {name: value for name, value in arguments.items() if name != "episode_id"}
    return replace(address, episode_id=handle), rest


def introduction(environment: Environment, method: str, asked: str | None) -> Json:
    server = {"name": f"triage-gym/{environment.name}", "version": VERSION}
    told = {"instructions": f"{environment.description} Call {_START.name} first."}
    if method == "server/discover":
        named = {"_meta": {"io.modelcontextprotocol/serverInfo": server}}
        return {"supportedVersions": REVISIONS, "capabilities": {"tools": {}}, **named, **told}
    return {
        "protocolVersion": asked if asked in WITH_SESSIONS else WITH_SESSIONS[0],
        "capabilities": {"tools": {"listChanged": True}},
        "serverInfo": server,
        **told,
    }


def _tool_result(reply: Json, more: Json, *, is_error: bool = False) -> Json:
    told = more | {key: reply[key] for key in ("observation", "reward", "done")}
    # `data` is where OpenEnv's client looks.
    return {
        "content": [_text(encode(told).decode())],
        "structuredContent": reply,
        "data": reply,
        "isError": is_error,
    }


def _text(text: str) -> Json:
    return {"type": "text", "text": text}
