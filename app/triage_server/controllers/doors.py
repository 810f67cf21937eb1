"""The addresses at which an agent's own service reaches one episode: its tools, and no more."""

from litestar import Litestar, get, post
from litestar.datastructures import State
from litestar.params import FromPath

from triage_gym_sdk import Json
from triage_server.controllers.context import AnyRequest, Reply, raw_body
from triage_server.controllers.mcp import McpCalls, Params, introduction
from triage_server.controllers.mcp_http import answer_mcp
from triage_server.controllers.problems import problem_response
from triage_server.inputs.errors import Invalid, TriageError
from triage_server.inputs.limits import MAX_BODY_BYTES
from triage_server.inputs.safe_json import read_json
from triage_server.playing.addressing import Address
from triage_server.services.evaluation.served import Door, Doors


class _AtADoor(McpCalls):
    def __init__(self, door: Door) -> None:
        super().__init__(Address(door.environment))
        self._door = door

    async def _result(self, method: str, params: Params, raw: Json) -> Json | None:
        environment = self._door.environment
        if method in ("initialize", "server/discover"):
            about = {"instructions": environment.description}
            return introduction(environment, method, params.protocol_version) | about
        if method == "tools/list":
            functions = (tool["function"] for tool in self._door.tools)
            return {
                "tools": [
                    {key: it[key] for key in ("name", "description")}
                    | {"inputSchema": it["parameters"]}
                    for it in functions
                ]
            }
        if method != "tools/call":
            return {} if method == "ping" else None
        try:
            told = await self._door.call(params.name or "", params.arguments or {})
        except TriageError as error:
            told = {"content": str(error), "is_error": True}
        return {"content": [{"type": "text", "text": told["content"]}], "isError": told["is_error"]}


def _door(request: AnyRequest, secret: str) -> Door:
    doors: Doors = request.app.state.doors
    return doors.named(secret)


@post("/{secret:str}/mcp", status_code=200)
async def _mcp(request: AnyRequest, secret: FromPath[str]) -> Reply:
    return await answer_mcp(request, _AtADoor(_door(request, secret)))


@get("/{secret:str}/tools")
async def _tools(request: AnyRequest, secret: FromPath[str]) -> Json:
    return {"tools": _door(request, secret).tools}


@post("/{secret:str}/tools/{name:str}", status_code=200)
async def _call(request: AnyRequest, secret: FromPath[str], name: FromPath[str]) -> Json:
    arguments = read_json(await raw_body(request) or b"{}")
    if not isinstance(arguments, dict):
        raise Invalid("The body must be a JSON object: the tool's arguments.")
    return await _door(request, secret).call(name, arguments)


def doors_app(doors: Doors) -> Litestar:
    return Litestar(
        [_mcp, _tools, _call],
        state=State({"doors": doors}),
        exception_handlers={Exception: problem_response},
        request_max_body_size=MAX_BODY_BYTES,
        openapi_config=None,
        logging_config=None,
    )
