"""Records who plays a run, and how it ended."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from triage_gym_sdk.data import Json
from triage_server.inputs.errors import Conflict
from triage_server.repositories.runs import RunRepository
from triage_server.services.play.commands import EVAL_SESSION, Name, player_of

RunStatus = Literal["open", "finished", "failed", "interrupted"]

SENT = "sent"
"""In a plan: the parameters that a model's API took. They are found out, not chosen."""
PRICES = "prices"
NOTED = frozenset((SENT, PRICES, "release", "api", "scikit-learn"))
"""What a plan records, and a run may be resumed without."""
_SAMPLING = frozenset(("temperature", "max_tokens", "params", "logprobs"))
# A run that failed before its first step may have failed on any of these.
_MENDABLE = _SAMPLING | {"prompt", "examples", "training", "code", "predictions"}


def validation_run_of(run: str) -> str:
    return f"{run[:240]}-validation"


class RunRecord(Struct, frozen=True, kw_only=True):
    name: Name
    agent: Name
    plan: Json = {}
    """What decides the run's results. A run can only be resumed with the same plan."""
    status: RunStatus = "open"
    error: Annotated[str, Meta(max_length=4000)] | None = None
    refused: dict[Name, Annotated[str, Meta(max_length=4000)]] = {}
    """Why the model's API refused each episode that it did, by the episode's id."""
    key: Name | None = None
    """A secret. With one, the run counts only the resets that give it as `run_key`."""

    @property
    def player(self) -> str | None:
        # Release 1.0's `eval` sends no key, and is known by its plan and its session.
        is_eval = self.plan.keys() >= {"environment", "dataset", "split", "profile"}
        return player_of(self.key, EVAL_SESSION if is_eval else None)


class RunService:
    def __init__(self, runs: RunRepository) -> None:
        self._runs = runs

    async def record(self, record: RunRecord, *, is_admin: bool) -> Json:
        """Create or update a run, and say how it then stands."""
        player = record.player
        async with self._runs.editing(record.name) as (run, is_played, has_steps):
            earlier = run.plan or {}
            if run.agent is not None:
                is_unspoilt = run.status in ("failed", "interrupted") and not has_steps
                free = _MENDABLE if is_unspoilt else frozenset()
                _check_same_plan(record, {"agent": run.agent, **earlier}, free | NOTED)
            elif player is not None and is_played:
                raise Conflict(
                    f"Run {record.name!r} already holds episodes that no evaluation played. "
                    "Choose a new name.",
                    field="run",
                )
            is_stranger = run.players is not None and player not in run.players
            if is_admin or not (is_stranger and run.status == "finished"):
                kept = {key: earlier[key] for key in (SENT, PRICES) if key in earlier}
                run.agent, run.plan = record.agent, kept | record.plan
                run.status, run.error = record.status, record.error
                run.refused = record.refused or None
                if player is not None and player not in (run.players or ()):
                    run.players = [*(run.players or ()), player]
            stands = {"name": run.name, "agent": run.agent, "plan": run.plan}
            stands |= {"status": run.status, "error": run.error}
        if record.status != "finished":
            return stands | {"exposure": None}
        return stands | {
            "exposure": await self._runs.exposure(record.name),
            "margins_by_problem": await self._runs.margins_by_problem(record.name),
        }


def _check_same_plan(record: RunRecord, first: Json, free: frozenset[str]) -> None:
    # Release 1.0 recorded the limit under whichever name it sent.
    first, asked = (
        {key.replace("max_completion_tokens", "max_tokens"): it for key, it in plan.items()}
        for plan in (first, {"agent": record.agent, **record.plan})
    )
    fixed = (first | asked).keys() - free
    if differences := sorted(key for key in fixed if first.get(key) != asked.get(key)):
        raise Conflict(
            f"Run {record.name!r} was started with another {', '.join(differences)}. "
            "Resume it with the same ones, or choose a new name.",
            field="run",
        )
