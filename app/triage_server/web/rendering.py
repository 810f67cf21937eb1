"""The console's templates, and how they write numbers, times and links."""

import json
from datetime import UTC, datetime
from pathlib import Path
from urllib.parse import urlencode

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from triage_gym_sdk import Json
from triage_server.agents.prices import money
from triage_server.services.reports.score_text import three_places
from triage_server.web import charts
from triage_server.web.check_words import check_in_words

CONSOLE = "/console"
STATIC_DIR = Path(__file__).parent / "static"
_NOTHING = "\u2013"


def url(path: str = "", kept: dict[str, object] | None = None, /, **changed: object) -> str:
    """A page of the console. A parameter that is None or blank is left out."""
    given = {k: value for k, value in ((kept or {}) | changed).items() if value not in (None, "")}
    return f"{CONSOLE}{path}?{urlencode(given)}" if given else CONSOLE + path


def as_fields(options: dict[str, object]) -> dict[str, object]:
    """A reset's options as a form holds them."""
    return {
        name: ",".join(map(str, v)) if isinstance(v, list) else v for name, v in options.items()
    }


def _without_template(plan: Json) -> Json:
    """Of a plan that `eval` did not record, any text may be a prompt."""
    if "release" not in plan:
        return {key: it for key, it in plan.items() if isinstance(it, int | float)}
    prompt = plan.get("prompt")
    return (
        plan | {"prompt": prompt | {"template": "(left out)"}} if isinstance(prompt, dict) else plan
    )


def _score(value: float | None, sign: str = "") -> str:
    return _NOTHING if value is None else three_places(value, sign).replace("-", "\u2212")


def _count(value: float | None, noun: str = "") -> str:
    if value is None:
        return _NOTHING
    return f"{value:,.0f} {noun}{'s' if noun and value != 1 else ''}".rstrip()


def _tone(score: float | None) -> str:
    return (
        "none" if score is None else "good" if score >= 0.8 else "fair" if score >= 0.4 else "bad"
    )


def _ago(moment: datetime) -> str:
    seconds = (datetime.now(UTC) - moment).total_seconds()
    if seconds >= 7 * 86_400:
        return f"{moment:%Y-%m-%d}"
    for unit, length in (("d", 86_400), ("h", 3_600), ("min", 60)):
        if seconds >= length:
            return f"{seconds // length:.0f} {unit} ago"
    return "just now"


def _templates() -> Environment:
    templates = Environment(
        loader=FileSystemLoader(Path(__file__).parent / "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.globals.update(url=url, charts=charts)
    templates.filters.update(
        score=_score,
        signed=lambda value: _score(value, "+"),
        percent=lambda value: _NOTHING if value is None else f"{value:.0%}",
        count=_count,
        money=lambda amount: _NOTHING if amount is None else money(amount),
        without_template=_without_template,
        tone=_tone,
        check_in_words=check_in_words,
        ago=_ago,
        words=lambda name: str(name).replace("_", " "),
        json=lambda value: json.dumps(value, indent=2, ensure_ascii=False),
        as_fields=as_fields,
        only=lambda row, keys: {key: row[key] for key in keys if key in row},
    )
    return templates


TEMPLATES = _templates()
