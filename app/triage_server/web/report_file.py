"""The report on some runs as one HTML file, which needs no server, script or other file."""

from datetime import UTC, datetime

from triage_gym_sdk import Json
from triage_server.runtime.version import VERSION
from triage_server.web.rendering import STATIC_DIR, TEMPLATES

_STYLES = ("console.css", "charts.css")


def report_file(report: Json, *, with_text: bool) -> str:
    styles = "".join((STATIC_DIR / name).read_text(encoding="utf-8") for name in _STYLES)
    return TEMPLATES.get_template("report_file.html").render(
        report=report,
        with_text=with_text,
        styles=styles,
        made_at=datetime.now(UTC),
        version=VERSION,
    )
