"""Routes that describe an environment, OpenEnv's Task API among them."""

from litestar import Controller, get, post
from litestar.di import Provide
from litestar.params import FromPath

from triage_gym_sdk import Environment, Json
from triage_server.controllers.context import AnyRequest
from triage_server.controllers.dependencies import Injected, reads_body
from triage_server.controllers.guards import players_only
from triage_server.installed.descriptions import describe
from triage_server.installed.registry import ENVIRONMENTS, environment_named
from triage_server.playing.task_lists import TaskQuery
from triage_server.services.play.task_service import TaskService


class DescriptionController(Controller):
    @get("/health")
    async def health(self, environment: Injected[Environment]) -> Json:
        """Whether the process is alive"""
        return {"status": "healthy"}

    @get("/metadata")
    async def metadata(self, environment: Injected[Environment]) -> Json:
        """Name and description"""
        return describe(environment)

    @get("/schema")
    async def schema(
        self,
        environment: Injected[Environment],
        tasks: Injected[TaskService],
        dataset_name: Injected[str | None],
    ) -> Json:
        """JSON Schemas"""
        return await tasks.schemas(environment, dataset_name)

    @get(["/info", "/tasks"])
    async def info(
        self,
        environment: Injected[Environment],
        tasks: Injected[TaskService],
        dataset_name: Injected[str | None],
    ) -> Json:
        """Name, version, tasks and schemas"""
        return await tasks.info(environment, dataset_name)


def _named(name: FromPath[str], environment: Injected[Environment]) -> Environment:
    """It takes the base's own environment so that an unknown base is refused."""
    return environment_named(name)


class TaskApiController(Controller):
    guards = (players_only,)
    dependencies = {"named": Provide(_named, sync_to_thread=False)}  # noqa: RUF012

    @get("/list_environments")
    async def list_environments(
        self, request: AnyRequest, environment: Injected[Environment]
    ) -> list[str]:
        """Environment names"""
        others = () if "env" in request.path_params else ENVIRONMENTS
        return list(dict.fromkeys((environment.name, *others)))

    @get("/{name:str}/splits")
    async def splits(
        self,
        named: Injected[Environment],
        tasks: Injected[TaskService],
        dataset_name: Injected[str | None],
    ) -> list[Json]:
        """Splits"""
        return [{"name": split, "type": split} for split in await tasks.splits(named, dataset_name)]

    @post(["/{name:str}/tasks", "/{name:str}/task_range"], **reads_body(TaskQuery, {"stop": 3}))
    async def task_range(
        self, named: Injected[Environment], tasks: Injected[TaskService], asked: Injected[TaskQuery]
    ) -> Json:
        """The tasks of a split from start to stop, as reset bodies"""
        return {"tasks": await tasks.task_range(named, asked), "env_name": named.name}

    @post("/{name:str}/num_tasks", **reads_body(TaskQuery, {"split": "train"}))
    async def num_tasks(
        self, named: Injected[Environment], tasks: Injected[TaskService], asked: Injected[TaskQuery]
    ) -> Json:
        """How many tasks a split holds"""
        return {"num_tasks": await tasks.count(named, asked)}

    @post("/{name:str}/task", **reads_body(TaskQuery, {"split": "train", "index": 0}))
    async def task(
        self, named: Injected[Environment], tasks: Injected[TaskService], asked: Injected[TaskQuery]
    ) -> Json:
        """One task, by index"""
        return {"task": await tasks.task_at(named, asked)}
