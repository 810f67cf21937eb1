"""Describes environments and their tasks, and grades outside any episode. Nothing is stored."""

from typing import Annotated

from msgspec import Meta, Struct
from msgspec.structs import asdict

from triage_gym_sdk import JUDGED, Environment, Grade, Progress, Tool, schema_of
from triage_gym_sdk.data import BUILTIN, Json
from triage_gym_sdk.episode import EndReason
from triage_server.inputs.errors import Invalid, NotFound, Unauthorized
from triage_server.inputs.limits import MAX_TASKS_LISTED
from triage_server.playing.commands import Count, Name, Reset, ResetBody, Step, decode, read_step
from triage_server.playing.moves import moves_in
from triage_server.playing.setups import setup_for, splits_of
from triage_server.playing.wording import wording_of
from triage_server.runtime.version import VERSION
from triage_server.services.play.catalog import Catalog, Draw
from triage_server.services.sharing import in_a_thread

FIRST_SEED = 42
_TICKET_ID_FIELDS = ("email_id", "complaint_id", "ticket_id")

Index = Annotated[int, Meta(ge=-(2**62), le=2**62)]


class EpisodeState(Struct):
    """The fields that `GET /state` has in every environment, among others."""

    episode_id: str
    step_count: int
    task: str
    seed: int
    done: bool
    end_reason: EndReason | None
    score: float
    rewards: list[float]
    observation: Json
    ground_truth: Json | None


class TaskQuery(Struct, frozen=True, kw_only=True):
    """A question to OpenEnv's Task API. `dataset` and `task` narrow it."""

    split: Name | None = None
    dataset: Name | None = None
    dataset_version: Count | None = None
    task: Name | None = None
    index: Index | None = None
    start: Index | None = None
    stop: Index | None = None


def describe(environment: Environment) -> Json:
    return {
        "name": environment.name,
        "description": environment.description,
        "version": VERSION,
        "base_path": f"/envs/{environment.name}",
        "tasks": [
            {
                "id": task.name,
                "task_id": task.name,
                "name": task.name,
                "description": task.description,
                "difficulty": task.difficulty,
                "max_steps": task.max_steps,
                "fields": task.fields,
            }
            for task in environment.rules.tasks
        ],
        "default_dataset": environment.data.default,
        "options": schema_of(shape)["properties"] if (shape := environment.rules.options) else {},
        "conversational": environment.presentation.conversational,
        "profiles": dict(environment.rules.profiles),
        "reward_range": environment.rules.reward_range,
    }


class TaskService:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog

    async def schemas(self, environment: Environment, dataset: str | None = None) -> Json:
        stored = await self._catalog.newest(environment, dataset)
        observation = schema_of(environment.presentation.observation)
        return {
            "action": environment.presentation.action_schema(stored.dataset),
            "observation": observation,
            "reset_observation": observation,
            "state": schema_of(EpisodeState),
            "tools": [tool.as_function for tool in environment.presentation.tools(stored.dataset)],
        }

    async def info(self, environment: Environment, dataset: str | None = None) -> Json:
        found = await self.schemas(environment, dataset)
        shapes = {"action_schema": found["action"], "observation_schema": found["observation"]}
        newest = (await self._catalog.newest(environment, dataset)).dataset
        held = {"dataset_fields": sorted(newest.fields), "dataset_version": newest.version}
        return describe(environment) | shapes | held

    async def examples(self, environment: Environment) -> tuple[Json, str]:
        """What the API's docs need: the schemas, and the id of a built-in ticket."""
        draw = await self._catalog.draw(environment, Reset(seed=FIRST_SEED))
        return await self.schemas(environment), draw.items[0].id

    async def tools(self, environment: Environment, dataset: str | None = None) -> tuple[Tool, ...]:
        stored = await self._catalog.newest(environment, dataset)
        return environment.presentation.tools(stored.dataset)

    async def splits(self, environment: Environment, dataset: str | None = None) -> list[str]:
        return splits_of((await self._catalog.newest(environment, dataset)).dataset)

    async def counts(self, environment: Environment, query: TaskQuery) -> list[tuple[Json, int]]:
        """For each task that the dataset can grade: its reset, and the seeds in one pass."""
        named = Reset(dataset=query.dataset, dataset_version=query.dataset_version)
        dataset = (await self._catalog.asked_for(environment, named)).dataset
        names = [query.task] if query.task else [task.name for task in environment.rules.tasks]
        counts, refusal = [], None
        for name in names:
            setup = setup_for(environment, dataset, Reset(task=name, split=query.split, seed=0))
            reset: Json = {"task": setup.task, "dataset": dataset.name, "split": setup.split}
            if dataset.origin == "imported":
                # A later import must not change what a list of tasks plays.
                reset["dataset_version"] = dataset.version
            try:
                counts.append((reset, environment.rules.episode_count(setup)))
            except Invalid as nothing_to_grade:
                refusal = nothing_to_grade
        if refusal and not counts:
            raise refusal
        return counts

    async def count(self, environment: Environment, query: TaskQuery) -> int:
        return sum(count for _, count in await self.counts(environment, query))

    async def task_range(self, environment: Environment, query: TaskQuery) -> list[Json]:
        """Each entry is the body of the reset that plays it."""
        counts = await self.counts(environment, query)
        wanted = range(sum(count for _, count in counts))[query.start : query.stop]
        if len(wanted) > MAX_TASKS_LISTED:
            raise Invalid(
                f"That is {len(wanted):,} tasks, over the limit of {MAX_TASKS_LISTED:,} a call. "
                "Ask task_range for a part, with start and stop.",
                field="stop",
            )
        return [_entry(counts, index) for index in wanted]

    async def task_at(self, environment: Environment, query: TaskQuery) -> Json:
        counts = await self.counts(environment, query)
        total = sum(count for _, count in counts)
        if query.index is None:
            raise Invalid("index is missing.", field="index")
        if not 0 <= query.index < total:
            raise NotFound(f"index must be from 0 to {total - 1}.", field="index")
        return _entry(counts, query.index)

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
    return environment.step(environment.start(draw.setup, draw.items), action)


def _entry(counts: list[tuple[Json, int]], index: int) -> Json:
    for reset, count in counts:
        if index < count:
            return reset | {"seed": FIRST_SEED + index}
        index -= count
    raise IndexError(index)
