"""The admin's routes for runs and episodes. A run's name is any text, so it goes in the query."""

from litestar import Controller, get
from litestar.params import FromPath
from litestar.response import Stream

from triage_gym_sdk import Json
from triage_server.controllers.context import API
from triage_server.controllers.dependencies import Injected, reads_query
from triage_server.controllers.guards import admin_only
from triage_server.services.reports.comparisons import Comparisons
from triage_server.services.reports.deciding.service import Decisions
from triage_server.services.reports.episodes import EpisodeReports
from triage_server.services.reports.exporting.service import Export, ExportService
from triage_server.services.reports.queries import (
    CompareQuery,
    DecisionQuery,
    EpisodesQuery,
    ExportQuery,
    ReportQuery,
)
from triage_server.services.reports.runs import RunReports


def download(export: Export) -> Stream:
    headers = {"Content-Disposition": f'attachment; filename="{export.filename}"'}
    if export.warning:
        headers["X-Triage-Warning"] = export.warning
    return Stream(export.chunks, media_type=export.media_type, headers=headers)


class ReportController(Controller):
    path = API
    guards = (admin_only,)
    tags = ("Runs and episodes",)

    @get("/runs/report", **reads_query(ReportQuery))
    async def report(self, asked: Injected[ReportQuery], run_reports: Injected[RunReports]) -> Json:
        """A run's scores, and one task's breakdown"""
        return await run_reports.report(asked)

    @get("/runs/decision", **reads_query(DecisionQuery))
    async def decision(
        self, asked: Injected[DecisionQuery], decisions: Injected[Decisions]
    ) -> Json:
        """Each task's F1 by label, its slices, the share handled alone, and its cost"""
        return await decisions.of_run(asked)

    @get("/runs/compare", **reads_query(CompareQuery))
    async def compare(
        self, asked: Injected[CompareQuery], comparisons: Injected[Comparisons]
    ) -> Json:
        """Two runs on the tickets that they share"""
        return await comparisons.compare(asked)

    @get("/runs/export", media_type="application/octet-stream", **reads_query(ExportQuery))
    async def export(
        self, asked: Injected[ExportQuery], exports: Injected[ExportService]
    ) -> Stream:
        """A run as a file"""
        return download(await exports.open(asked))

    @get("/episodes", **reads_query(EpisodesQuery))
    async def episodes(
        self, asked: Injected[EpisodesQuery], episode_reports: Injected[EpisodeReports]
    ) -> Json:
        """A page of episodes, newest first"""
        return await episode_reports.listing(asked)

    @get("/episodes/{episode_id:str}")
    async def episode(
        self, episode_id: FromPath[str], episode_reports: Injected[EpisodeReports]
    ) -> Json:
        """An episode's steps, with the ground truth"""
        return await episode_reports.show(episode_id)
