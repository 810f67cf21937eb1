"""Puts one environment's schemas and examples into the operations of its base."""

from triage_gym_sdk import BUILTIN, Environment, Json, schema_of
from triage_server.controllers.api_docs.document import json_body, parameter
from triage_server.inputs.limits import MAX_BATCH_SIZE
from triage_server.installed.descriptions import describe
from triage_server.playing.commands import End, ResetBody

_TEXT = {"type": "string"}
_SESSION, _KEY = parameter("X-Session-Id", "header"), parameter("Idempotency-Key", "header")
_EPISODE = parameter("episode_id", "query")


def _record(**properties: Json) -> Json:
    return {"type": "object", "properties": properties, "required": list(properties)}


def _batch(entry: Json) -> Json:
    return _record(requests={"type": "array", "items": entry, "maxItems": MAX_BATCH_SIZE})


def _returns(schema: Json) -> Json:
    return {"200": {"description": "Done.", "content": {"application/json": {"schema": schema}}}}


def describe_base(
    paths: Json, base: str, environment: Environment, shapes: Json, ticket_id: str
) -> Json:
    """Returns the base's paths, the most used first. They are those that have no tag yet."""
    action, tasks = environment.presentation.example_action, environment.rules.tasks
    # An action that names a ticket names one of the first task's.
    task = tasks[0 if "ticket_id" in action else -1]
    reset, start = schema_of(ResetBody), {"task": task.name, "seed": 42}
    reset["properties"] |= describe(environment)["options"]
    step = {
        "description": "The action, flat or as OpenEnv's envelope, or a model's reply.",
        "anyOf": [
            shapes["action"],
            _record(action=shapes["action"]),
            _record(completion=_TEXT),
            _record(
                message={
                    "type": "object",
                    "description": "An assistant message in OpenAI's format.",
                }
            ),
        ],
    }
    result = _record(
        episode_id=_TEXT,
        observation=shapes["observation"],
        reward={"type": "number"},
        done={"type": "boolean"},
        info={"type": "object"},
        metadata={"type": "object"},
    )
    graded = {"task_id": tasks[0].name, "ticket_id": ticket_id, "action": action}
    patches = {
        "/reset": json_body(reset, start) | {"parameters": [_SESSION, _KEY]},
        "/step": json_body(step, action) | {"parameters": [_EPISODE, _SESSION, _KEY]},
        "/state": {
            "parameters": [_EPISODE, _SESSION, *paths[f"{base}/state"]["get"]["parameters"]]
        },
        "/end": json_body(schema_of(End), {"reason": "truncated"})
        | {"parameters": [_EPISODE, _SESSION, _KEY]},
        "/batch/reset": json_body(_batch(reset), {"requests": [start]}),
        "/batch/step": json_body(_batch(step), {"requests": [action]}),
        "/grader": json_body(
            _record(task_id=_TEXT, ticket_id=_TEXT, action=shapes["action"]), graded
        ),
        "/mcp": json_body({"type": "object"}, {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}),
    }
    replies = {"/reset": result, "/step": result, "/end": result, "/state": shapes["state"]}
    examples = {
        "name": environment.name,
        "task_id": tasks[0].name,
        "taskTypes": [",".join(task.name for task in tasks)],
    }
    if environment.data.default != BUILTIN:
        # It has no ticket that a reader could name, or would be allowed to grade.
        paths.pop(f"{base}/grader", None)
    own = {}
    for path in dict.fromkeys((*(base + route for route in patches), *paths)):
        for operation in paths.get(path, {}).values() if path.startswith(base) else ():
            if "tags" not in operation:
                route = path.removeprefix(base)
                operation["tags"] = [f"{environment.name} ({base or 'OpenEnv'})"]
                operation.update(patches.get(route, {}))
                if route in replies:
                    operation["responses"] = operation["responses"] | _returns(replies[route])
                for each in operation["parameters"]:
                    if each["name"] in examples:
                        each["example"] = examples[each["name"]]
                own[path] = paths[path]
    return own
