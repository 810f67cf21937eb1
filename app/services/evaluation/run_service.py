"""Records who plays a run, and how it ended."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from app.errors import Conflict
from app.repositories.runs import RunRepository
from app.services.play.commands import Name
from triage_gym_sdk.data import Json

RunStatus = Literal["open", "finished", "failed", "interrupted"]


class RunRecord(Struct, frozen=True, kw_only=True):
    name: Name
    agent: Name
    plan: Json = {}
    """What decides the run's results. A run can only be resumed with the same plan."""
    status: RunStatus = "open"
    error: Annotated[str, Meta(max_length=4000)] | None = None


class RunService:
    def __init__(self, runs: RunRepository) -> None:
        self._runs = runs

    async def record(self, run: RunRecord) -> None:
        other = await self._runs.record(run.name, run.agent, run.plan, run.status, run.error)
        if other is not None:
            asked = {"agent": run.agent, **run.plan}
            differences = sorted(key for key in other | asked if other.get(key) != asked.get(key))
            raise Conflict(
                f"Run {run.name!r} was started with another {', '.join(differences)}. "
                "Resume it with the same ones, or choose a new name.",
                field="run",
            )
