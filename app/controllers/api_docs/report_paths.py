"""The OpenAPI paths of the admin's routes for runs and episodes."""

from app.controllers.api_docs.operations import operation, parameter, schema_of
from app.controllers.context import API
from app.services.reports.exporting.service import FORMATS
from app.services.reports.queries import (
    CompareQuery,
    EpisodesQuery,
    ExportQuery,
    ReportQuery,
    RunsQuery,
)
from triage_gym_sdk.data import Json
from triage_gym_sdk.schemas import STRING

TAG = "Runs and episodes"

_MEANINGS = {
    "run": "The run's name.",
    "a": "The run to compare with.",
    "b": "The run whose gain or loss is measured.",
    "cursor": "The next_cursor of the page before.",
    "limit": "The most entries in a list.",
    "text": "Found in any letter case: in a run's name or agent, or in an episode's tickets, "
    "actions or completions.",
    "newest_steps": "Count only as many of each task's newest episodes as hold this many steps.",
    "min_score": "Only episodes that scored at least this.",
    "max_score": "Only episodes that scored at most this.",
    "fork": "Only forks, or none.",
    "from_id": "Only this episode and later ones.",
    "before_id": "Only episodes before this one.",
    "field": "With truth and answer, a cell of a confusion matrix.",
    "truth": "The true label in that field.",
    "answer": "The label given. Left out, it means that no valid one was.",
    "part": "Only episodes whose reward has this component or penalty.",
    "unpaid": "Only those where that part earned nothing in some step.",
    "format": "chat and preference are JSON Lines too.",
}


def _described(summary: str, query: type) -> Json:
    shape = schema_of(query)
    parameters = [
        parameter(
            name,
            "query",
            _MEANINGS.get(name, f"Only this {name.replace('_', ' ')}."),
            schema=next(each for each in field.get("anyOf", [field]) if each.get("type") != "null"),
        )
        | {"required": name in shape["required"]}
        for name, field in shape["properties"].items()
    ]
    return operation(TAG, summary, parameters=parameters, admin=True)


def run_listing() -> Json:
    return _described("A page of runs, newest first", RunsQuery)


def _export() -> Json:
    described = _described("A run as a file", ExportQuery)
    file = {"schema": STRING | {"format": "binary"}}
    described["responses"]["200"]["content"] = {each.media_type: file for each in FORMATS.values()}
    return described


def report_paths() -> Json:
    gets = {
        "runs/report": _described("A run's scores, and one task's breakdown", ReportQuery),
        "runs/compare": _described("Two runs on the tickets that they share", CompareQuery),
        "runs/export": _export(),
        "episodes": _described("A page of episodes, newest first", EpisodesQuery),
        "episodes/{episode_id}": operation(
            TAG,
            "An episode's steps, with the ground truth",
            parameters=[parameter("episode_id", "path", "The server's id.")],
            admin=True,
        ),
    }
    return {f"{API}/{path}": {"get": each} for path, each in gets.items()}
