"""Records who plays a run, and how it ended."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from triage_gym_sdk.data import Json
from triage_server.inputs.errors import Conflict, Unauthorized
from triage_server.playing.commands import Name, digest
from triage_server.repositories.runs import RunRepository
from triage_server.services.administration.callers import CALLER, Caller
from triage_server.services.play.judging import Judging

RunStatus = Literal["open", "finished", "failed", "interrupted"]

SENT = "sent"
"""In a plan: the parameters that a model's API took. They are found out, not chosen."""
PRICES = "prices"
NOTED = frozenset((SENT, PRICES, "release", "api", "scikit-learn"))
"""What a plan records, and a run may be resumed without."""
_SAMPLING = frozenset(("temperature", "max_tokens", "params", "logprobs", "responses_api"))
# A run that failed before its first step may have failed on any of these.
_MENDABLE = _SAMPLING | {"prompt", "examples", "training", "code", "predictions"}


def validation_run_of(run: str) -> str:
    return f"{run[:240]}-validation"


class Versions(Struct, frozen=True):
    dataset: int
    rewards: dict[str, int]
    """By profile."""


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
    versions: Versions | None = None
    """What it is about to play. A run that holds episodes of others is refused."""


class RunService:
    def __init__(self, runs: RunRepository, judging: Judging) -> None:
        self._runs, self._judging = runs, judging

    async def record(self, record: RunRecord) -> Json:
        """Create or update a run, and say how it then stands."""
        player, caller = record.key and digest(record.key), CALLER.get()
        if record.versions and record.status == "open":
            await self._check_versions(record.name, record.plan, record.versions)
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
            is_anothers = run.players is not None and player not in run.players
            if is_anothers and caller is Caller.STRANGER:
                raise Unauthorized(
                    f"Run {record.name!r} was started elsewhere. From beyond loopback, it takes "
                    "the API key or the admin token to resume it."
                )
            if caller is Caller.ADMIN or not (is_anothers and run.status == "finished"):
                kept = {key: earlier[key] for key in (SENT, PRICES) if key in earlier}
                run.agent, run.plan = record.agent, kept | record.plan
                run.status, run.error = record.status, record.error
                if record.status == "finished":
                    causes = record.refused | (run.refused or {})
                    run.refused = {id_: causes[id_] for id_ in record.refused} or None
                    # An evaluation has played again whatever was pruned.
                    run.pruned = 0 if record.versions else run.pruned
                if player is not None and player not in (run.players or ()):
                    run.players = [*(run.players or ()), player]
            stands = {"name": run.name, "agent": run.agent, "plan": run.plan}
            stands |= {"status": run.status, "error": run.error, "refused": run.refused or {}}
        if record.status != "finished":
            return stands | {"exposure": None}
        return stands | {
            "exposure": await self._runs.exposure(record.name),
            "clusters": await self._runs.clusters(record.name),
        }

    async def _check_versions(self, run: str, plan: Json, now: Versions) -> None:
        for held in await self._runs.versions(run, str(plan.get("dataset"))):
            profile = held["profile"]
            changes = (
                (f"version {{}} of {plan['dataset']!r}", held["version"], now.dataset),
                (
                    f"version {{}} of the {profile} rewards",
                    held["rewards"],
                    now.rewards.get(profile),
                ),
                ("the judge {}", held["judge"], held["judge"] and self._judging.name),
            )
            for what, then, today in changes:
                if then != today:
                    raise Conflict(
                        f"Run {run!r} was played on {what.format(then)}, and it would now be "
                        f"{what.format(today)}. Choose a new name.",
                        field="run",
                    )


def _check_same_plan(record: RunRecord, first: Json, free: frozenset[str]) -> None:
    asked = {"agent": record.agent, **record.plan}
    fixed = (first | asked).keys() - free
    if differences := sorted(key for key in fixed if first.get(key) != asked.get(key)):
        raise Conflict(
            f"Run {record.name!r} was started with another {', '.join(differences)}. "
            "Resume it with the same ones, or choose a new name.",
            field="run",
        )
