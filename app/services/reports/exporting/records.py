"""What an export holds: a record for each step, chat examples, or preference pairs.

The steps that a fork inherited are its parent's, so they are left out.
"""

from collections.abc import AsyncIterator

import msgspec
from msgspec import Struct

from app.services.play.episode_loader import History, Turn
from triage_gym_sdk.data import Json

STEP_COLUMNS: dict[str, type] = {
    **dict.fromkeys(("run", "episode_id", "environment", "task", "dataset"), str),
    **{"dataset_version": int, "split": str, "profile": str, "reward_version": int, "seed": int},
    **{"forked_from": str, "episode_done": bool, "episode_score": float, "step": int},
    **{"ticket_id": str, "title": str, "observation": dict, "action": dict, "completion": str},
    **{"reward": float, "done": bool, "components": dict, "penalties": dict, "feedback": str},
    **{"truth": dict, "prompt_tokens": int, "completion_tokens": int, "latency_ms": float},
}
# One set of tickets may be played by endless paths. Past this many prompts, pairs are let go.
_MOST_OPEN_PROMPTS = 2_000


async def _own_turns(histories: AsyncIterator[History]) -> AsyncIterator[tuple[History, Turn]]:
    async for history in histories:
        for turn in history.turns:
            if not turn.is_inherited:
                yield history, turn


async def step_records(histories: AsyncIterator[History]) -> AsyncIterator[Json]:
    async for history, turn in _own_turns(histories):
        stored, step, grade = history.stored, turn.step, turn.step.breakdown
        dataset = history.moments[0].progress.setup.dataset
        item = next((item for item in stored.items if item.id == grade.ticket_id), None)
        yield {
            "run": stored.run,
            "episode_id": stored.id,
            "environment": stored.environment,
            "task": stored.task,
            "dataset": dataset.name,
            "dataset_version": dataset.version,
            "split": stored.split,
            "profile": stored.profile,
            "reward_version": stored.reward_version,
            "seed": stored.seed,
            "forked_from": stored.forked_from,
            "episode_done": stored.done,
            "episode_score": stored.score,
            "step": step.number,
            "ticket_id": grade.ticket_id,
            "title": item and item.title,
            "observation": turn.observation,
            "action": step.action,
            "completion": step.completion,
            "reward": grade.reward,
            "done": stored.done and step is stored.steps[-1],
            "components": grade.components,
            "penalties": grade.penalties,
            "feedback": grade.feedback,
            "truth": item and item.truth,
            "prompt_tokens": step.prompt_tokens,
            "completion_tokens": step.completion_tokens,
            "latency_ms": step.latency_ms,
        }


def _reply(turn: Turn) -> Json:
    """The model's own words, or else its action as JSON."""
    content = turn.step.completion
    if content is None:
        content = msgspec.json.format(msgspec.json.encode(turn.step.action), indent=0).decode()
    return {"role": "assistant", "content": content}


def _origin(history: History) -> Json:
    stored = history.stored
    return {"environment": stored.environment, "task": stored.task, "split": stored.split}


async def chat_records(histories: AsyncIterator[History]) -> AsyncIterator[Json]:
    async for history, turn in _own_turns(histories):
        yield {
            "messages": [*history.messages(turn), _reply(turn)],
            **_origin(history),
            "episode_id": history.stored.id,
            "step": turn.step.number,
            "reward": turn.step.breakdown.reward,
            "episode_score": history.stored.score,
        }


class _Answer(Struct, frozen=True):
    reply: Json
    reward: float
    episode_id: str


class _Contest(Struct):
    """The best and the worst reply to one prompt."""

    prompt: list[Json]
    origin: Json
    chosen: _Answer
    rejected: _Answer


def _pairs(contests: dict[str, _Contest]) -> list[Json]:
    return [
        {
            "prompt": each.prompt,
            "chosen": [each.chosen.reply],
            "rejected": [each.rejected.reply],
            **each.origin,
            "chosen_reward": each.chosen.reward,
            "rejected_reward": each.rejected.reward,
            "chosen_episode_id": each.chosen.episode_id,
            "rejected_episode_id": each.rejected.episode_id,
        }
        for each in contests.values()
        # Shares of a rounded score may differ in their last place.
        if each.chosen.reward - each.rejected.reward > 1e-5
        and each.chosen.reply != each.rejected.reply
    ]


async def preference_records(histories: AsyncIterator[History]) -> AsyncIterator[Json]:
    """The episodes on the same tickets must come one after another."""
    contests: dict[str, _Contest] = {}
    current = None
    async for history, turn in _own_turns(histories):
        stored = history.stored
        case = (stored.dataset_id, stored.task, stored.profile, [item.id for item in stored.items])
        if case != current or len(contests) >= _MOST_OPEN_PROMPTS:
            for pair in _pairs(contests):
                yield pair
            contests, current = {}, case
        prompt, answer = (
            history.messages(turn),
            _Answer(_reply(turn), turn.step.breakdown.reward, stored.id),
        )
        key = f"{stored.reward_version} {prompt[-1]['content']}"
        contest = contests.setdefault(key, _Contest(prompt, _origin(history), answer, answer))
        if answer.reward > contest.chosen.reward:
            contest.chosen = answer
        if answer.reward < contest.rejected.reward:
            contest.rejected = answer
    for pair in _pairs(contests):
        yield pair
