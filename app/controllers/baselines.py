"""The originals' routes that grade or run an agent outside the caller's own episodes."""

from litestar import Controller, get, post

from app.controllers.context import (
    AnyRequest,
    Reply,
    bearer_token,
    environment_of,
    is_admin,
    json_body,
    name_from,
    players_only,
    reply,
    services,
)
from app.services.evaluation.baseline_service import default_agent


class BaselineController(Controller):
    guards = (players_only,)

    @post("/baseline/run")
    async def run(self, request: AnyRequest) -> Reply:
        agent = name_from(request, "agent") or default_agent()
        if agent == "llm":
            purpose = "A baseline run that spends an API key (agent=keyword spends none)"
            services(request).access.require_admin(bearer_token(request), purpose)
        listed = ",".join(request.query_params.getall("taskTypes", []))
        tasks = [task for task in listed.split(",") if task.strip()]
        return reply(await services(request).baselines.run(environment_of(request), agent, tasks))

    @get("/baseline")
    async def keyword_baseline(self, request: AnyRequest) -> Reply:
        return reply(await services(request).baselines.run(environment_of(request)))

    @get("/grade/{task_id:str}")
    async def grade_task(self, request: AnyRequest) -> Reply:
        task = request.path_params["task_id"]
        return reply(await services(request).baselines.grade(environment_of(request), task))

    @get("/validate")
    async def validate(self, request: AnyRequest) -> Reply:
        return reply(await services(request).baselines.validate(environment_of(request)))

    @post("/grader")
    async def grade_action(self, request: AnyRequest) -> Reply:
        environment, body = environment_of(request), await json_body(request)
        tasks = services(request).tasks
        return reply(await tasks.grade(environment, body, is_admin=is_admin(request)))
