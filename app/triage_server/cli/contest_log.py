"""The `[START]`, `[STEP]`, `[END]` lines that OpenEnv's contest graders parse."""

import json

import click

from triage_gym_sdk.data import Json
from triage_server.agents.agent import Agent
from triage_server.services.evaluation.gyms import Gym
from triage_server.services.evaluation.rollout import Outcome, Play, Rollout

SUCCESS_SCORE = 0.5


def _flag(value: bool) -> str:
    return "true" if value else "false"


async def play_logged(play: Play, gym: Gym, agent: Agent, rollout: Rollout) -> Outcome:
    rewards: list[float] = []
    score, finished = 0.0, False

    def log_step(action: Json, reply: Json) -> None:
        nonlocal score
        rewards.append(reply["reward"])
        score = reply["info"]["score"]
        click.echo(
            f"[STEP] step={len(rewards)} action={json.dumps(action, separators=(',', ':'))} "
            f"reward={reply['reward']:.2f} done={_flag(reply['done'])} "
            f"error={reply['info'].get('parse_error', 'null')}"
        )

    model = agent.name.removeprefix("llm:")
    click.echo(f"[START] task={rollout.task} env={gym.environment.name} model={model}")
    try:
        outcome = await play(gym, agent, rollout, log_step)
        rewards, score, finished = outcome.rewards, outcome.score, not outcome.refusal
        return outcome
    finally:
        click.echo(
            f"[END] success={_flag(finished and score >= SUCCESS_SCORE)} steps={len(rewards)} "
            f"score={score:.3f} rewards={','.join(f'{reward:.2f}' for reward in rewards)}"
        )
