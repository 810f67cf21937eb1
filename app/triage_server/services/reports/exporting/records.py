"""The export of a record for each step. Those that a fork inherited are left out.

An ending that a caller asked for has one too, with no action, since it may hold all the reward.
"""

from collections.abc import AsyncIterator

from triage_gym_sdk.data import Item, Json
from triage_gym_sdk.world.scenarios import is_a_scenario, item_of_call
from triage_server.playing.history import History, Turn
from triage_server.playing.records import StoredStep

STEP_COLUMNS: dict[str, type] = {
    **dict.fromkeys(("run", "episode_id", "environment", "task", "dataset"), str),
    **{"dataset_version": int, "split": str, "profile": str, "reward_version": int, "seed": int},
    **{"forked_from": str, "episode_done": bool, "episode_score": float, "step": int},
    **{"ticket_id": str, "title": str, "observation": dict, "action": dict, "completion": str},
    **{"reward": float, "done": bool, "components": dict, "penalties": dict, "feedback": str},
    **{"truth": dict, "prompt_tokens": int, "completion_tokens": int, "latency_ms": float},
    **{"end_reason": str, "difficulty": int},
}


async def _own_turns(histories: AsyncIterator[History]) -> AsyncIterator[tuple[History, Turn]]:
    async for history in histories:
        for turn in history.turns_and_ending:
            if not turn.is_inherited:
                yield history, turn


def _item_of(items: list[Item], step: StoredStep) -> Item | None:
    if is_a_scenario(items):
        return item_of_call(items, step.action or {})
    return next((item for item in items if item.id == step.breakdown.ticket_id), None)


async def step_records(histories: AsyncIterator[History]) -> AsyncIterator[Json]:
    async for history, turn in _own_turns(histories):
        stored, step, grade = history.stored, turn.step, turn.step.breakdown
        level = (stored.options or {}).get("difficulty")
        dataset = history.moments[0].progress.setup.dataset
        item = _item_of(stored.items, step)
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
            "ticket_id": item.id if item else grade.ticket_id,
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
            "end_reason": stored.end_reason,
            "difficulty": level if isinstance(level, int) else None,
        }
