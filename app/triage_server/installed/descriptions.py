"""What an environment says of itself."""

from msgspec import Struct

from triage_gym_sdk import Dataset, EndReason, Environment, Json, schema_of
from triage_server.runtime.version import VERSION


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


def schemas_of(environment: Environment, dataset: Dataset) -> Json:
    observation = schema_of(environment.presentation.observation)
    return {
        "action": environment.presentation.action_schema(dataset),
        "observation": observation,
        "reset_observation": observation,
        "state": schema_of(EpisodeState),
        "tools": [tool.as_function for tool in environment.presentation.tools(dataset)],
    }
