"""The admin's pages for runs and episodes."""

from litestar import Controller, get
from litestar.response import Stream

from app.controllers.console.pages import HEADERS, page
from app.controllers.console.visitor import signed_in_admin
from app.controllers.context import AnyRequest, Reply, services
from app.controllers.reports import download
from app.errors import Invalid, NotFound
from app.services.reports.queries import (
    CompareQuery,
    EpisodesQuery,
    ReportQuery,
    RunsQuery,
    read_query,
)

# What keeps a page quick on a huge run. Each page says when it applies, and `all=1` lifts it.
_NEWEST_STEPS = 5_000
_SEARCH_REACH = 10_000
_RUNS_SUGGESTED = 200


def _asked(request: AnyRequest) -> tuple[dict[str, object], bool]:
    given: dict[str, object] = dict(request.query_params)
    return given, bool(given.pop("all", None))


class ReportPages(Controller):
    guards = (signed_in_admin,)

    @get("/")
    async def runs(self, request: AnyRequest) -> Reply:
        query = read_query(request.query_params, RunsQuery)
        return page(request, "runs", **await services(request).run_reports.listing(query))

    @get("/run")
    async def run(self, request: AnyRequest) -> Reply:
        given, wants_all = _asked(request)
        query = read_query(
            given | {"newest_steps": None if wants_all else _NEWEST_STEPS}, ReportQuery
        )
        return page(request, "run", run=await services(request).run_reports.report(query))

    @get("/export", response_headers=HEADERS)
    async def export(self, request: AnyRequest) -> Stream:
        return await download(request)

    @get("/compare")
    async def compare(self, request: AnyRequest) -> Reply:
        available, given = services(request), request.query_params
        names = await available.run_reports.names(_RUNS_SUGGESTED)
        result = None
        if given.get("a") and given.get("b"):
            try:
                result = await available.comparisons.compare(read_query(given, CompareQuery))
            except (Invalid, NotFound) as error:
                return page(request, "compare", error.status, names=names, result=None, error=error)
        return page(request, "compare", names=names, result=result)

    @get("/episodes")
    async def episodes(self, request: AnyRequest) -> Reply:
        available, (given, wants_all) = services(request), _asked(request)
        query = read_query(given, EpisodesQuery)
        found = await available.episode_reports.listing(query, None if wants_all else _SEARCH_REACH)
        cut_short = found["next_cursor"] is not None and len(found["episodes"]) < query.limit
        names = await available.run_reports.names(_RUNS_SUGGESTED)
        reach = _SEARCH_REACH if cut_short else None
        return page(request, "episodes", names=names, reach=reach, **found)

    @get("/episodes/{episode_id:str}")
    async def episode(self, request: AnyRequest) -> Reply:
        episode = await services(request).episode_reports.show(request.path_params["episode_id"])
        return page(request, "episode", episode=episode)
