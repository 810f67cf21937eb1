"""Our own resources: environments, forks and the runs."""

from litestar import Controller, get, post
from msgspec.structs import replace

from app.controllers.context import (
    API,
    AnyRequest,
    Reply,
    admin_only,
    is_admin,
    json_body,
    name_from,
    players_only,
    reply,
    services,
)
from app.registry import ENVIRONMENTS
from app.services.evaluation.run_service import RunRecord
from app.services.play.commands import Fork, decode
from app.services.play.replies import http_reply
from app.services.play.task_service import describe
from app.services.reports.queries import RunsQuery, read_query


class ResourceController(Controller):
    path = API

    @get("/environments")
    async def environments(self) -> Reply:
        return reply({"environments": [describe(each) for each in ENVIRONMENTS.values()]})

    @post("/episodes/{episode_id:str}/fork", guards=[players_only])
    async def fork(self, request: AnyRequest) -> Reply:
        body = await json_body(request)
        fork = Fork() if body is None else decode(body, Fork)
        if fork.request_id is None:
            fork = replace(fork, request_id=name_from(request, None, "Idempotency-Key"))
        parent = request.path_params["episode_id"]
        episode = await services(request).play.fork(parent, fork, is_admin=is_admin(request))
        marks = {"forked_from": parent, "forked_at_step": episode.state.step_count}
        return reply(http_reply(episode) | marks)

    @get("/runs", guards=[admin_only])
    async def runs(self, request: AnyRequest) -> Reply:
        query = read_query(request.query_params, RunsQuery)
        return reply(await services(request).run_reports.listing(query))

    @post("/runs", guards=[players_only])
    async def record_run(self, request: AnyRequest) -> Reply:
        run = decode(await json_body(request), RunRecord)
        await services(request).runs.record(run)
        return reply(run)
