"""The originals' routes that grade or run an agent outside the caller's own episodes."""

from typing import Annotated, Any

from litestar import Controller, get, post
from litestar.params import FromPath, QueryParameter

from triage_gym_sdk import Environment, Json
from triage_server.controllers.context import (
    AnyRequest,
    Connection,
    checked_name,
    services_of,
    token_in,
)
from triage_server.controllers.dependencies import Injected
from triage_server.controllers.guards import players_only
from triage_server.services.administration.access import Access
from triage_server.services.evaluation.baseline_service import BaselineService, default_agent
from triage_server.services.play.task_service import TaskService

TaskTypes = Annotated[
    list[str] | None, QueryParameter(name="taskTypes", description="Separated by commas.")
]
AgentName = Annotated[
    str | None, QueryParameter(description="keyword or random. llm and runbook need the token.")
]


def _rationed(connection: Connection, _: object) -> None:
    services = services_of(connection)
    if not services.access.is_admin(token_in(connection.scope)):
        services.baselines.admit_a_guest()


class BaselineController(Controller):
    guards = (players_only,)

    @post("/baseline/run", status_code=200, guards=[_rationed])
    async def run(
        self,
        request: AnyRequest,
        environment: Injected[Environment],
        baselines: Injected[BaselineService],
        access: Injected[Access],
        task_types: TaskTypes = None,
        agent: AgentName = None,
    ) -> Json:
        """Run a baseline agent: llm if the server has OPENAI_API_KEY, else keyword"""
        agent = checked_name(agent, "agent") or default_agent()
        if agent == "llm":
            purpose = "A baseline run that spends an API key (agent=keyword spends none)"
            access.require_admin(token_in(request.scope), purpose)
        if agent in environment.baselines.scripts():
            purpose = f"{agent} plays from the ground truth, and its episodes show it. So it"
            access.require_admin(token_in(request.scope), purpose)
        tasks = [task for task in ",".join(task_types or ()).split(",") if task.strip()]
        return await baselines.run(environment, agent, tasks)

    @get("/baseline", guards=[_rationed])
    async def keyword_baseline(
        self, environment: Injected[Environment], baselines: Injected[BaselineService]
    ) -> Json:
        """Run the keyword agent on every task"""
        return await baselines.run(environment)

    @get("/grade/{task_id:str}", guards=[_rationed])
    async def grade_task(
        self,
        task_id: FromPath[str],
        environment: Injected[Environment],
        baselines: Injected[BaselineService],
    ) -> Json:
        """Run the keyword agent on one task"""
        return await baselines.grade(environment, task_id)

    @get("/validate", guards=[_rationed])
    async def validate(
        self, environment: Injected[Environment], baselines: Injected[BaselineService]
    ) -> Json:
        """Check the task count, the graders and the score ranges"""
        return await baselines.validate(environment)

    @post("/grader", status_code=200)
    async def grade_action(
        self,
        payload: Injected[Any],
        environment: Injected[Environment],
        tasks: Injected[TaskService],
        is_admin: Injected[bool],
    ) -> Json:
        """Score one action, outside any episode"""
        return await tasks.grade(environment, payload, is_admin=is_admin)
