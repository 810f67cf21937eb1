"""Describes environments and their tasks, and grades outside any episode. Nothing is stored."""

from msgspec.structs import asdict

from triage_gym_sdk import JUDGED, Environment, Grade, Progress, Tool
from triage_gym_sdk.data import BUILTIN, Json
from triage_server.inputs.errors import Invalid, NotFound, Unauthorized
from triage_server.installed.descriptions import describe, schemas_of
from triage_server.playing.commands import Reset, ResetBody, Step, decode, read_step
from triage_server.playing.moves import moves_in
from triage_server.playing.setups import splits_of
from triage_server.playing.task_lists import (
    FIRST_SEED,
    Counts,
    TaskQuery,
    counts_of,
    reset_at,
    resets_in,
)
from triage_server.playing.wording import wording_of
from triage_server.services.play.catalog import Catalog, Draw
from triage_server.services.sharing import in_a_thread

_TICKET_ID_FIELDS = ("email_id", "complaint_id", "ticket_id")


class TaskService:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog

    async def schemas(self, environment: Environment, dataset: str | None = None) -> Json:
        return schemas_of(environment, (await self._catalog.newest(environment, dataset)).dataset)

    async def info(self, environment: Environment, dataset: str | None = None) -> Json:
        found = await self.schemas(environment, dataset)
        shapes = {"action_schema": found["action"], "observation_schema": found["observation"]}
        newest = (await self._catalog.newest(environment, dataset)).dataset
        held = {"dataset_fields": sorted(newest.fields), "dataset_version": newest.version}
        return describe(environment) | shapes | held

    async def examples(self, environment: Environment) -> tuple[Json, str]:
        """What the API's docs need: the schemas, and the id of a built-in ticket."""
        draw = await self._catalog.draw(environment, Reset(seed=FIRST_SEED))
        return await self.schemas(environment), draw.tickets.items[0].id

    async def tools(self, environment: Environment, dataset: str | None = None) -> tuple[Tool, ...]:
        stored = await self._catalog.newest(environment, dataset)
        return environment.presentation.tools(stored.dataset)

    async def splits(self, environment: Environment, dataset: str | None = None) -> list[str]:
        return splits_of((await self._catalog.newest(environment, dataset)).dataset)

    async def counts(self, environment: Environment, query: TaskQuery) -> Counts:
        named = Reset(dataset=query.dataset, dataset_version=query.dataset_version)
        dataset = (await self._catalog.asked_for(environment, named)).dataset
        return counts_of(environment, dataset, query)

    async def count(self, environment: Environment, query: TaskQuery) -> int:
        return sum(count for _, count in await self.counts(environment, query))

    async def task_range(self, environment: Environment, query: TaskQuery) -> list[Json]:
        """Each entry is the body of the reset that plays it."""
        return resets_in(await self.counts(environment, query), query)

    async def task_at(self, environment: Environment, query: TaskQuery) -> Json:
        counts = await self.counts(environment, query)
        total = sum(count for _, count in counts)
        if query.index is None:
            raise Invalid("index is missing.", field="index")
        if not 0 <= query.index < total:
            raise NotFound(f"index must be from 0 to {total - 1}.", field="index")
        return reset_at(counts, query.index)

    async def grade(self, environment: Environment, body: object, *, is_admin: bool) -> Json:
        """Score one action on one ticket."""
        step = read_step(body)
        assert isinstance(body, dict)
        named = next((body[key] for key in _TICKET_ID_FIELDS if body.get(key) is not None), None)
        if named is None:
            raise Invalid("Name the ticket to grade, as email_id or ticket_id.", field="ticket_id")
        reset = decode(body | {"ticket_id": str(named)}, ResetBody)
        # Free tries that leave no trace would find any answer by elimination.
        refusal = Unauthorized("Grading under this dataset or profile needs the admin token.")
        if not is_admin and (reset.dataset or environment.data.default) != BUILTIN:
            raise refusal
        draw = await self._catalog.draw(environment, Reset(**asdict(reset)))
        if not (is_admin or draw.setup.truth_is_public):
            raise refusal
        if draw.setup.profile == JUDGED:
            raise Invalid("A judge grades only within an episode. Send a reset.", field="profile")
        state, grade = await in_a_thread(_graded, environment, draw, step)
        return environment.compatibility.info(state) | {
            "task_id": draw.setup.task,
            **{key: body[key] for key in _TICKET_ID_FIELDS if key in body},
            "score": state.tickets[0].score or 0.0,
            "reward": grade.reward,
            "feedback": grade.feedback,
            "reward_breakdown": grade,
        }


def _graded(environment: Environment, draw: Draw, step: Step) -> tuple[Progress, Grade]:
    action = step.action
    if step.is_a_models:
        wording = wording_of(environment, draw.setup.dataset, {})
        action = moves_in(step, environment.presentation, wording)[-1].action
    return environment.step(environment.start(draw.setup, draw.tickets.items), action)
