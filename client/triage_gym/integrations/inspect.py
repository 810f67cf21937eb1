"""A task for Inspect: `inspect eval triage_gym/triage -T task=HARD --model ...`."""

import math

import inspect_ai
from inspect_ai.dataset import Sample
from inspect_ai.model import ChatMessageSystem, ChatMessageUser
from inspect_ai.scorer import Score, Scorer, Target, mean, scorer, stderr
from inspect_ai.solver import Generate, Solver, TaskState, solver

from triage_gym.async_client import AsyncClient
from triage_gym.client import Client


@solver
def play_episode(url: str, env: str, run: str | None, profile: str | None) -> Solver:
    async def solve(state: TaskState, generate: Generate) -> TaskState:
        # The server answered when the task was built, so silence now is a restart.
        client = AsyncClient(url, env, connect_for=math.inf, run=run, profile=profile, prompt=True)
        async with client:
            result = await client.reset(**state.metadata["reset"])
            while not result.done:
                # Each prompt stands alone, as it does in `triage-gym eval`.
                system, user = (message["content"] for message in result.messages)
                state.messages = [ChatMessageSystem(content=system), ChatMessageUser(content=user)]
                state = await generate(state)
                result = await client.step(completion=state.output.completion)
        state.metadata |= {"episode_id": result.episode_id, "score": result.score}
        return state

    return solve


@scorer(metrics=[mean(), stderr()])
def episode_score() -> Scorer:
    async def score(state: TaskState, target: Target) -> Score:
        # A sample that Inspect's own limits cut short has no score.
        return Score(value=state.metadata.get("score", 0.0), answer=state.output.completion)

    return score


@inspect_ai.task
def triage(
    url: str = "http://localhost:7860",
    env: str = "it-triage",
    task: str | None = None,
    dataset: str | None = None,
    split: str | None = None,
    profile: str | None = None,
    run: str | None = None,
    episodes: int = 1000,
) -> inspect_ai.Task:
    with Client(url, env, dataset=dataset) as client:
        resets = client.tasks(task, split=split, limit=episodes)
    names = [f"{reset['task']}-{reset['seed']}" for reset in resets]
    return inspect_ai.Task(
        dataset=[
            Sample(id=name, input=name, metadata={"reset": reset})
            for name, reset in zip(names, resets, strict=True)
        ],
        solver=play_episode(url, env, run, profile),
        scorer=episode_score(),
    )
