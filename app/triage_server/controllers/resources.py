"""Our own resources: environments, forks and the runs."""

from typing import Annotated, Any

from litestar import Controller, get, post
from litestar.params import FromPath, HeaderParameter
from msgspec.structs import replace

from triage_gym_sdk import Json
from triage_server.controllers.context import API, AnyRequest, checked_name, query_of, with_options
from triage_server.controllers.dependencies import Injected, reads_body, reads_query
from triage_server.controllers.guards import admin_only, players_only
from triage_server.installed.descriptions import describe
from triage_server.installed.registry import BROKEN, ENVIRONMENTS
from triage_server.playing.commands import Fork, decode
from triage_server.playing.replies import http_reply
from triage_server.services.evaluation.run_service import RunRecord, RunService
from triage_server.services.play.environment_service import EnvironmentService
from triage_server.services.reports.queries import RunsQuery
from triage_server.services.reports.runs import RunReports


class ResourceController(Controller):
    path = API
    tags = ("Resources",)

    @get("/environments")
    async def environments(self) -> Json:
        """Every environment, with its tasks, and the names of any that could not be loaded"""
        return {"environments": list(map(describe, ENVIRONMENTS.values())), "broken": list(BROKEN)}

    @post(
        "/episodes/{episode_id:str}/fork",
        guards=[players_only],
        status_code=200,
        opt={"body": Fork, "example": {"step": 0}},
    )
    async def fork(
        self,
        request: AnyRequest,
        episode_id: FromPath[str],
        payload: Injected[Any],
        play: Injected[EnvironmentService],
        is_admin: Injected[bool],
        key: Annotated[str | None, HeaderParameter(name="Idempotency-Key")] = None,
    ) -> Json:
        """Branch an episode at a step. On a test split it needs the admin token"""
        given = with_options(query_of(request.scope), payload)
        fork = decode({} if given is None else given, Fork)
        if fork.request_id is None:
            fork = replace(fork, request_id=checked_name(key, "Idempotency-Key"))
        played = await play.fork(episode_id, fork, http_reply, is_admin=is_admin)
        kept = len(played.moment.progress.grades)
        return played.reply | {"forked_from": episode_id, "forked_at_step": kept}

    @get("/runs", guards=[admin_only], **reads_query(RunsQuery))
    async def listing(self, asked: Injected[RunsQuery], run_reports: Injected[RunReports]) -> Json:
        """A page of runs, newest first"""
        return await run_reports.listing(asked)

    @post("/runs", guards=[players_only], **reads_body(RunRecord, {"name": "try", "agent": "mine"}))
    async def record_run(self, asked: Injected[RunRecord], runs: Injected[RunService]) -> Json:
        """Record who plays a run, and how it ended"""
        return await runs.record(asked)
