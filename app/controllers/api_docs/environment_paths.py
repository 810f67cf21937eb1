"""The OpenAPI paths of one environment."""

from app.controllers.api_docs.operations import operation, parameter, schema_of
from app.limits import MAX_BATCH_SIZE
from app.services.play.commands import Reset
from app.services.play.task_service import TaskQuery
from triage_gym_sdk import schemas
from triage_gym_sdk.data import Json
from triage_gym_sdk.environment import Environment

_SESSION = parameter("X-Session-Id", "header", "Names the session. Without it, a shared one.")
_EPISODE = parameter("episode_id", "query", "Without it, the session's newest episode.")
_KEY = parameter("Idempotency-Key", "header", "A retry with the same key gets the first reply.")
_DATASET = parameter("dataset", "query", "Whose labels to use. The built-in one by default.")


def _batch(entry: Json) -> Json:
    requests = schemas.array(entry) | {"maxItems": MAX_BATCH_SIZE}
    return schemas.record("Batch", {"requests": requests})


def play_paths(environment: Environment, shapes: Json, ticket_id: str, tag: str) -> Json:
    """The routes that every base serves. `ticket_id` is of any built-in ticket."""
    reset, action = schema_of(Reset), environment.example_action
    hardest = {"task": environment.tasks[-1].name, "seed": 42}
    step = {
        "description": "The action, flat or as OpenEnv's envelope, or a model's raw reply.",
        "anyOf": [
            shapes["action"],
            schemas.record("Envelope", {"action": shapes["action"]}),
            schemas.record("Completion", {"completion": schemas.STRING}),
        ],
    }
    result = schemas.record(
        "Result",
        {
            "episode_id": schemas.STRING,
            "observation": shapes["observation"],
            "reward": schemas.NUMBER,
            "done": schemas.BOOLEAN,
            "info": schemas.OBJECT,
            "metadata": schemas.OBJECT,
        },
    )
    names = [task.name for task in environment.tasks]
    graded = {"task_id": schemas.STRING, "ticket_id": schemas.STRING, "action": shapes["action"]}
    posts = {
        "/reset": operation(
            tag,
            "Start an episode",
            parameters=[_SESSION, _KEY],
            body=reset,
            example=hardest,
            returns=result,
        ),
        "/step": operation(
            tag,
            "Take a step",
            parameters=[_EPISODE, _SESSION, _KEY],
            body=step,
            example=action,
            returns=result,
        ),
        "/batch/reset": operation(
            tag, "Start many episodes", body=_batch(reset), example={"requests": [hardest]}
        ),
        "/batch/step": operation(
            tag,
            "Take many steps, each with its episode_id",
            body=_batch(step),
            example={"requests": [action]},
        ),
        "/baseline/run": operation(
            tag,
            "Run a baseline agent: llm if the server has OPENAI_API_KEY, else keyword",
            parameters=[
                parameter("taskTypes", "query", "Tasks, separated by commas.", ",".join(names)),
                parameter("agent", "query", "keyword, random or llm. llm needs the admin token."),
            ],
        ),
        "/grader": operation(
            tag,
            "Score one action, outside any episode",
            body=schemas.record("GraderRequest", graded),
            example={"task_id": names[0], "ticket_id": ticket_id, "action": action},
        ),
    }
    gets = {
        "/state": operation(
            tag,
            "The episode's state, with its ground truth for those who may see it",
            parameters=[_EPISODE, _SESSION],
            returns=shapes["state"],
        ),
        "/info": operation(tag, "Name, version, tasks and schemas", parameters=[_DATASET]),
        "/tasks": operation(tag, "The same as /info", parameters=[_DATASET]),
        "/baseline": operation(tag, "Run the keyword agent on every task"),
        "/grade/{task_id}": operation(
            tag,
            "Run the keyword agent on one task",
            parameters=[parameter("task_id", "path", "The task.", names[0])],
        ),
        "/validate": operation(tag, "Check the task count, the graders and the score ranges"),
        "/schema": operation(tag, "JSON Schemas", parameters=[_DATASET]),
        "/metadata": operation(tag, "Name and description"),
        "/health": operation(tag, "Whether the process is alive"),
    }
    paths = {path: {"post": each} for path, each in posts.items()}
    paths |= {path: {"get": each} for path, each in gets.items()}
    first = ("/reset", "/step", "/state")
    return {path: paths[path] for path in (*first, *paths)}


def protocol_paths(environment: Environment, tag: str) -> Json:
    """MCP and the Task API."""
    base, query = f"/{environment.name}", schema_of(TaskQuery)
    listing = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}
    questions = {
        "tasks": ("Every task of a split, as reset bodies", {}),
        "num_tasks": ("How many tasks a split holds", {}),
        "task": ("One task, by index", {"index": 0}),
        "task_range": ("The tasks from start to stop", {"start": 0, "stop": 3}),
    }
    return {
        "/mcp": {"post": operation(tag, "MCP, as JSON-RPC", body=schemas.OBJECT, example=listing)},
        "/list_environments": {
            "get": operation(tag, "Environment names", returns=schemas.array(schemas.STRING))
        },
        f"{base}/splits": {
            "get": operation(
                tag, "Splits", parameters=[_DATASET], returns=schemas.array(schemas.OBJECT)
            )
        },
    } | {
        f"{base}/{route}": {
            "post": operation(tag, summary, body=query, example={"split": "train"} | example)
        }
        for route, (summary, example) in questions.items()
    }
