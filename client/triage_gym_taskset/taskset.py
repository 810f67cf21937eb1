"""Each task is an episode, played with the server's own prompt and tools."""

import os
from collections.abc import Iterator
from typing import Any

import verifiers.v1 as vf
from pydantic import Field
from verifiers.v1.mcp import SharedToolsetConfig, Toolset

from triage_gym import TriageGymError
from triage_gym.integrations.episodes import client_for, for_training, of_each_task
from triage_gym_taskset.toolset import EpisodeState, TriageGymToolset


class TriageGymConfig(vf.TasksetConfig):
    url: str = "http://localhost:7860"
    """One environment's base, or `local` to play with no server."""
    environment: str | None = None
    """If `url` names none."""
    resets: dict[str, Any] = Field(default_factory=dict)
    """Options for every reset, such as task, split, difficulty or run."""
    episodes: int = Field(1000, gt=0)
    """The most of each task."""
    retry_for: float = Field(120, ge=0)
    tools: SharedToolsetConfig = SharedToolsetConfig()


class EpisodeData(vf.TaskData):
    url: str
    environment: str | None = None
    retry_for: float
    reset: dict[str, Any]


class EpisodeTask(vf.Task[EpisodeData, EpisodeState]):
    async def setup(self, trace: vf.Trace, runtime: object) -> None:
        state, data = trace.state, self.data
        # verifiers keeps variables with such names from the tools' process.
        key = os.environ.get("TRIAGE_API_KEY")
        state.connection = {"url": data.url, "retry_for": data.retry_for, "api_key": key}
        state.connection["env"], state.reset = data.environment, data.reset | {"tools": True}
        async with state.client() as client:
            started = await client.reset(**state.reset)
        state.episode_id, state.tools = started.episode_id, started.tools
        trace.info["episode_id"] = started.episode_id

    @vf.stop
    async def episode_over(self, trace: vf.Trace) -> bool:
        return bool(trace.state.done or trace.state.failure)

    @vf.metric
    async def finished(self, trace: vf.Trace) -> float:
        return float(trace.state.done)

    @vf.reward(weight=1.0)
    async def episode_score(self, trace: vf.Trace) -> float:
        """An unfinished episode keeps what it earned. An outage is an error, never a score."""
        if trace.state.failure:
            raise TriageGymError(trace.state.failure)
        async with trace.state.client() as client:
            episode = await client.state(episode_id := await trace.state.reach(client))
            if not episode["done"]:
                return (await client.end("truncated", episode_id=episode_id)).score
        return float(episode["score"])


class TriageGymTaskset(vf.Taskset[EpisodeTask, TriageGymConfig]):
    @classmethod
    def toolsets(cls, config: TriageGymConfig) -> list[Toolset]:
        return [TriageGymToolset(config.tools)]

    def load(self) -> Iterator[EpisodeTask]:
        config = self.config
        with client_for(config.url, config.environment) as client:
            for reset in of_each_task(client, config.episodes, for_training(client, config.resets)):
                # This episode only shows the prompt, so it stays out of the run.
                system, user = client.reset(**reset | {"run": None, "tools": True}).messages
                data = EpisodeData(
                    name=f"{reset['task']}-{reset['seed']}",
                    system_prompt=system["content"],
                    prompt=user["content"],
                    url=config.url,
                    environment=config.environment,
                    retry_for=config.retry_for,
                    reset=reset,
                )
                yield EpisodeTask(data, config.task)
