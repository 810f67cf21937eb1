"""The admin's routes for runs and episodes. A run's name is any text, so it goes in the query."""

from litestar import Controller, get
from litestar.response import Stream

from app.controllers.context import API, AnyRequest, Reply, admin_only, reply, services
from app.services.reports.queries import (
    CompareQuery,
    EpisodesQuery,
    ExportQuery,
    ReportQuery,
    read_query,
)


async def download(request: AnyRequest) -> Stream:
    export = await services(request).exports.open(read_query(request.query_params, ExportQuery))
    headers = {"Content-Disposition": f'attachment; filename="{export.filename}"'}
    return Stream(export.chunks, media_type=export.media_type, headers=headers)


class ReportController(Controller):
    path = API
    guards = (admin_only,)

    @get("/runs/report")
    async def report(self, request: AnyRequest) -> Reply:
        query = read_query(request.query_params, ReportQuery)
        return reply(await services(request).run_reports.report(query))

    @get("/runs/compare")
    async def compare(self, request: AnyRequest) -> Reply:
        query = read_query(request.query_params, CompareQuery)
        return reply(await services(request).comparisons.compare(query))

    @get("/runs/export")
    async def export(self, request: AnyRequest) -> Stream:
        return await download(request)

    @get("/episodes")
    async def episodes(self, request: AnyRequest) -> Reply:
        query = read_query(request.query_params, EpisodesQuery)
        return reply(await services(request).episode_reports.listing(query))

    @get("/episodes/{episode_id:str}")
    async def episode(self, request: AnyRequest) -> Reply:
        episode_id = request.path_params["episode_id"]
        return reply(await services(request).episode_reports.show(episode_id))
