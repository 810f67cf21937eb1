"""The admin's pages for runs and episodes."""

from collections.abc import Iterable

from litestar import Controller, Response, get
from litestar.params import FromPath
from litestar.response import Stream
from msgspec import Struct

from triage_gym_sdk import Json
from triage_server.controllers.console.pages import HEADERS, known_to, page
from triage_server.controllers.console.visitor import signed_in_admin
from triage_server.controllers.context import AnyRequest, Reply, services_of
from triage_server.controllers.dependencies import Injected, reads_query
from triage_server.controllers.reports import download
from triage_server.inputs.errors import Invalid, NotFound
from triage_server.services.reports.comparisons import Comparisons
from triage_server.services.reports.deciding.service import Decisions
from triage_server.services.reports.episodes import EpisodeReports
from triage_server.services.reports.exporting.service import ExportService
from triage_server.services.reports.queries import (
    CompareQuery,
    DecisionQuery,
    EpisodesQuery,
    ExportQuery,
    ReportQuery,
    RunsQuery,
    read_query,
)
from triage_server.services.reports.runs import RunReports
from triage_server.web.report_file import report_file

# What keeps a page quick on a huge run. Each page says when it applies, and `all=1` lifts it.
_NEWEST_STEPS = 5_000
_SEARCH_REACH = 10_000
_NEWEST_DECIDED_ON = 20_000
_RUNS_SUGGESTED = 200
_MOST_SIDE_BY_SIDE = 12


async def _runs_meant(request: AnyRequest, typed: Iterable[str]) -> list[str]:
    run_reports = services_of(request).run_reports
    return [await run_reports.name_meant(name) for name in typed]


async def _typed(shape: type[Struct], request: AnyRequest, *runs: str) -> dict[str, str]:
    """What a form asks for. `runs` are its fields that name a run."""
    given = known_to(shape, request)
    named = [field for field in runs if field in given]
    meant = await _runs_meant(request, (given[field] for field in named))
    return given | dict(zip(named, meant, strict=True))


async def _decision(request: AnyRequest, decisions: Decisions, *, with_text: bool) -> Json:
    named = list(filter(None, request.query_params.getall("run", [])))
    if len(named) > _MOST_SIDE_BY_SIDE:
        raise Invalid(f"Up to {_MOST_SIDE_BY_SIDE} runs fit on this page.", field="run")
    runs = list(filter(None, await _runs_meant(request, named)))
    given = {"newest": _NEWEST_DECIDED_ON, **known_to(DecisionQuery, request)}
    query, *_ = [read_query(given | {"run": run}, DecisionQuery) for run in runs or [""]]
    return await decisions.of_runs(runs, query, with_text=with_text)


class ReportPages(Controller):
    guards = (signed_in_admin,)

    @get("/")
    async def runs(self, request: AnyRequest, run_reports: Injected[RunReports]) -> Reply:
        given = known_to(RunsQuery, request)
        found = await run_reports.listing(read_query(given, RunsQuery))
        return page(request, "runs", query=given, **found)

    @get("/run")
    async def run(self, request: AnyRequest, run_reports: Injected[RunReports]) -> Reply:
        newest = None if request.query_params.get("all") else _NEWEST_STEPS
        query = read_query({**known_to(ReportQuery, request), "newest_steps": newest}, ReportQuery)
        return page(request, "run", run=await run_reports.report(query))

    @get("/decision")
    async def decision(
        self, request: AnyRequest, decisions: Injected[Decisions], run_reports: Injected[RunReports]
    ) -> Reply:
        report = await _decision(request, decisions, with_text=True)
        names = await run_reports.names(_RUNS_SUGGESTED)
        return page(request, "decision", report=report, names=names)

    @get("/decision/file")
    async def decision_file(self, request: AnyRequest, decisions: Injected[Decisions]) -> Reply:
        html = report_file(await _decision(request, decisions, with_text=False), with_text=False)
        headers = HEADERS | {"Content-Disposition": 'attachment; filename="report.html"'}
        return Response(html.encode(), media_type="text/html", headers=headers)

    @get("/export", response_headers=HEADERS, **reads_query(ExportQuery))
    async def export(
        self, asked: Injected[ExportQuery], exports: Injected[ExportService]
    ) -> Stream:
        return download(await exports.open_for_a_browser(asked))

    @get("/compare")
    async def compare(
        self,
        request: AnyRequest,
        run_reports: Injected[RunReports],
        comparisons: Injected[Comparisons],
    ) -> Reply:
        given = await _typed(CompareQuery, request, "a", "b")
        names = await run_reports.names(_RUNS_SUGGESTED)
        result = None
        if given.get("a") and given.get("b"):
            try:
                result = await comparisons.compare(read_query(given, CompareQuery))
            except (Invalid, NotFound) as error:
                return page(request, "compare", error.status, names=names, result=None, error=error)
        return page(request, "compare", names=names, result=result)

    @get("/episodes")
    async def episodes(
        self,
        request: AnyRequest,
        run_reports: Injected[RunReports],
        episode_reports: Injected[EpisodeReports],
    ) -> Reply:
        given = await _typed(EpisodesQuery, request, "run")
        wants_all = request.query_params.get("all")
        query = read_query(given, EpisodesQuery)
        found = await episode_reports.listing(query, None if wants_all else _SEARCH_REACH)
        cut_short = found["next_cursor"] is not None and len(found["episodes"]) < query.limit
        names = await run_reports.names(_RUNS_SUGGESTED)
        reach = _SEARCH_REACH if cut_short else None
        shown = given | {"all": wants_all}
        return page(request, "episodes", query=shown, names=names, reach=reach, **found)

    @get("/episodes/{episode_id:str}")
    async def episode(
        self,
        request: AnyRequest,
        episode_id: FromPath[str],
        episode_reports: Injected[EpisodeReports],
    ) -> Reply:
        episode = await episode_reports.show(episode_id)
        return page(request, "episode", episode=episode)
