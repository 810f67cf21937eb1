"""Adapters for TRL's `GRPOTrainer`. Neither imports TRL."""

import json
from collections.abc import Callable, Sequence
from typing import Any

from triage_gym.client import Client
from triage_gym.errors import Conflict, Unavailable
from triage_gym.results import Json, Result

_RESET_COLUMNS = ("task", "seed", "ticket_id", "dataset", "split", "profile", "episode_length")


def _reset_in(row: Json) -> Json:
    return {name: row[name] for name in _RESET_COLUMNS if row.get(name) is not None}


def _text_of(completion: str | list[Json]) -> str:
    """A completion is text, or chat messages. One that only calls a tool has no content."""
    return completion if isinstance(completion, str) else completion[-1].get("content") or ""


def prompt_rows(client: Client, resets: Sequence[Json]) -> list[Json]:
    """Training rows: each reset, with the server's own `prompt` for it.

    The episodes that this starts are never played, so they are kept out of the client's run.
    """
    started = client.reset_batch({**reset, "prompt": True, "run": None} for reset in resets)
    return [reset | {"prompt": each.messages} for reset, each in zip(resets, started, strict=True)]


def reward_function(client: Client) -> Callable[..., list[float]]:
    """Pays each completion its reward as the first step of the episode that its row names."""

    def triage_gym(completions: list[Any], **columns: Any) -> list[float]:
        names = [name for name in _RESET_COLUMNS if name in columns]
        if "seed" not in names and "ticket_id" not in names:
            raise ValueError("The training rows need a seed or a ticket_id: see prompt_rows().")
        rows = zip(*(columns[name] for name in names), strict=True)
        started = client.reset_batch(_reset_in(dict(zip(names, row, strict=True))) for row in rows)
        steps = [
            (episode.episode_id, {"completion": _text_of(completion)})
            for episode, completion in zip(started, completions, strict=True)
        ]
        return [result.reward for result in client.step_batch(steps)]

    return triage_gym


class TriageEnvironment:
    """For `environment_factory=lambda: TriageEnvironment(client)`. `act` is the model's tool."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self._last: Result | None = None
        self._outage: Unavailable | None = None

    def reset(self, **row: Any) -> str:
        self._last, self._outage = self._client.reset(**_reset_in(row), prompt=True), None
        return self._last.messages[-1]["content"]

    def act(self, answer: str) -> str:
        """Submit your answer, and see what comes next.

        Args:
            answer: The JSON object that the task asks for.
        """
        if self._last is None:
            raise Conflict("There is no episode yet. Call reset() first.")
        if not self._last.done:
            # A model may pass the object itself in place of its text.
            text = answer if isinstance(answer, str) else json.dumps(answer)
            try:
                self._last = self._client.step(completion=text, episode_id=self._last.episode_id)
            except Unavailable as outage:
                self._outage = outage
                raise
        return "The episode is over." if self._last.done else self._last.messages[-1]["content"]

    def get_reward(self) -> float:
        """The score of a finished episode. Stopping early, after a good step, earns nothing."""
        if self._outage:
            # TRL shows a tool's error to the model and goes on, which would make it a score of 0.
            raise self._outage
        return self._last.score if self._last and self._last.done else 0.0
