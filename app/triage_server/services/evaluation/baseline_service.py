"""The originals' baseline and self-check routes, as stored evaluation runs."""

import os
import secrets
from collections.abc import Sequence
from functools import partial

from triage_gym_sdk.data import Json
from triage_gym_sdk.environment import Environment
from triage_server.inputs.errors import Invalid, TooOften
from triage_server.inputs.limits import MAX_BASELINES_AN_HOUR
from triage_server.services.allowance import Allowance
from triage_server.services.datasets.dataset_service import DatasetService
from triage_server.services.evaluation.agents import AgentChoice, open_agent
from triage_server.services.evaluation.evaluation import Evaluation, Plan, side_by_side
from triage_server.services.evaluation.gyms import LocalGym
from triage_server.services.evaluation.rollout import play
from triage_server.services.evaluation.run_service import RunService
from triage_server.services.play.environment_service import EnvironmentService
from triage_server.services.play.task_service import TaskService

_EPISODES_PER_TASK = 20
_CONCURRENCY = 8
_TOO_HEAVY = ("linear", "embedding")
# OpenEnv's contest graders refuse a score of exactly 0 or 1.
_OPEN_INTERVAL = (0.001, 0.999)


def default_agent() -> str:
    return "llm" if os.environ.get("OPENAI_API_KEY") else "keyword"


class BaselineService:
    def __init__(
        self,
        play: EnvironmentService,
        tasks: TaskService,
        runs: RunService,
        datasets: DatasetService,
    ) -> None:
        self._services = (play, tasks, runs, datasets)
        self._allowance = Allowance(MAX_BASELINES_AN_HOUR)

    def admit_a_guest(self) -> None:
        """Each call stores a run, so a caller in a loop would fill the disk."""
        if wait := self._allowance.take():
            raise TooOften(
                f"The limit of {MAX_BASELINES_AN_HOUR} baseline runs an hour is reached. Wait "
                f"{wait:,} seconds, or send the admin token.",
                wait,
            )

    def gym(self, environment: Environment) -> LocalGym:
        return LocalGym(environment, *self._services)

    async def run(
        self, environment: Environment, agent_name: str = "keyword", tasks: Sequence[str] = ()
    ) -> Json:
        gym, plan = self.gym(environment), Plan(tasks=tuple(tasks), episodes=_EPISODES_PER_TASK)
        if agent_name in _TOO_HEAVY:
            raise Invalid(
                f"The server does not train models. Run: triage-gym eval --agent {agent_name}",
                field="agent",
            )
        async with open_agent(AgentChoice(name=agent_name), gym, plan.dataset) as agent:
            play_one = partial(play, gym, agent)
            player = partial(side_by_side, play_one=play_one, concurrency=_CONCURRENCY)
            return await Evaluation(gym, agent, plan, secrets.token_hex(16)).play(player)

    async def grade(self, environment: Environment, task: str) -> Json:
        report = await self.run(environment, tasks=[task])
        return _graded(report["tasks"][0]) | {"agent": report["agent"], "run": report["run"]}

    async def validate(self, environment: Environment) -> Json:
        """Plays every task, so that each check is of something that happened."""
        results = (await self.run(environment))["tasks"]
        checks = {
            "at_least_three_tasks": len(environment.rules.tasks) >= 3,
            "graders_present": len(results) == len(environment.rules.tasks),
            "scores_in_range": all(0 <= result["score"] <= 1 for result in results),
        }
        return {
            "valid": all(checks.values()),
            "task_count": len(environment.rules.tasks),
            "checks": checks,
            "tasks": [_graded(result) | {"has_grader": True} for result in results],
            "score_range": _OPEN_INTERVAL,
            "reward_range": environment.rules.reward_range,
        }


def _graded(result: Json) -> Json:
    low, high = _OPEN_INTERVAL
    return {
        "task_id": result["task"],
        "score": min(max(result["score"], low), high),
        "unclamped_score": result["score"],
        "episodes": result["episodes"],
    }
