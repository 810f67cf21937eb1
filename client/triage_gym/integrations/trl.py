"""Adapters for TRL's `GRPOTrainer` and `AsyncGRPOTrainer`. None imports TRL."""

import json
import warnings
from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any

from triage_gym.client import Client
from triage_gym.errors import Conflict, InvalidRequest, TriageGymError, TriageGymWarning
from triage_gym.integrations.episodes import for_training
from triage_gym.integrations.signatures import describe
from triage_gym.integrations.tool_calls import OVER, message_for, told_after
from triage_gym.results import Json, Result

_RESET_COLUMNS = (
    *("task", "seed", "ticket_id", "dataset", "dataset_version"),
    *("split", "profile", "episode_length"),
)
_CUT_SHORT = (
    "A rollout stopped before its episode's end, so it is graded as truncated. Either the model "
    "called no tool, or it reached GRPOConfig's max_completion_length, which counts every call and "
    "result of an episode. The default is too short for most."
)


def _reset_in(row: Json, client: Client) -> Json:
    names = (*_RESET_COLUMNS, *client.metadata()["options"])
    return {name: row[name] for name in names if row.get(name) is not None}


def _text_of(completion: str | list[Json]) -> str:
    """A completion is text, or chat messages. One that only calls a tool has no content."""
    return completion if isinstance(completion, str) else completion[-1].get("content") or ""


def prompt_rows(client: Client, resets: Sequence[Json]) -> list[Json]:
    """Training rows: each reset, with the server's own `prompt` for it.

    The episodes that this starts are never played, so they are kept out of the client's run.
    """
    started = client.reset_batch({**reset, "prompt": True, "run": None} for reset in resets)
    return [reset | {"prompt": each.messages} for reset, each in zip(resets, started, strict=True)]


class _FirstStepReward:
    def __init__(self, client: Client) -> None:
        self._client, self.__name__ = client, "triage_gym"

    def __call__(self, completions: list[Any], **columns: Any) -> list[float]:
        if "seed" not in columns and "ticket_id" not in columns:
            raise ValueError("The training rows need a seed or a ticket_id: see prompt_rows().")
        named = _reset_in(columns, self._client)
        started = self._client.reset_batch(
            for_training(self._client, _reset_in(dict(zip(named, row, strict=True)), self._client))
            for row in zip(*named.values(), strict=True)
        )
        steps = [
            (episode.episode_id, {"completion": _text_of(completion)})
            for episode, completion in zip(started, completions, strict=True)
        ]
        return [result.reward for result in self._client.step_batch(steps)]


def reward_function(client: Client) -> Callable[..., list[float]]:
    """Pays each completion its reward as the first step of the episode that its row names."""
    return _FirstStepReward(client)


def environment_rows(client: Client, resets: Sequence[Json]) -> list[Json]:
    """Training rows for `environment_factory`. TRL appends each episode's opening to `prompt`."""
    systems: dict[object, Json] = {}
    rows = []
    for reset in resets:
        kind = tuple(reset.get(name) for name in ("dataset", "task", "profile"))
        if kind not in systems:
            (started,) = client.reset_batch([{**reset, "tools": True, "run": None}])
            systems[kind] = started.messages[0]
        rows.append(reset | {"prompt": [systems[kind], {"role": "user", "content": ""}]})
    return rows


class _Episode:
    """TRL takes every public method but `reset` and `get_reward` for a tool."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self._last: Result | None = None
        self._failure: TriageGymError | None = None

    def _start(self, row: Json, **wording: Any) -> Result:
        reset = for_training(self._client, _reset_in(row, self._client))
        self._last = self._client.reset(**reset | wording)
        self._failure = None
        return self._last

    def _step(self, **reply: Any) -> Result | None:
        """None if the episode was over already."""
        if self._last is None:
            raise Conflict("There is no episode yet. Call reset() first.")
        if self._last.done:
            return None
        try:
            self._last = self._client.step(reply, episode_id=self._last.episode_id)
        except TriageGymError as error:
            # Only a reply past the server's limits is the model's own doing.
            if not isinstance(error, InvalidRequest):
                self._failure = error
            raise
        return self._last

    def get_reward(self) -> float:
        """The episode's score. One that is unfinished is ended, and keeps what it earned."""
        if self._failure:
            # TRL shows a tool's error to the model and goes on, which would make it a score of 0.
            raise self._failure
        if self._last and not self._last.done:
            warnings.warn(_CUT_SHORT, TriageGymWarning, stacklevel=1)
            self._last = self._client.end("truncated", episode_id=self._last.episode_id)
        return self._last.score if self._last else 0.0


class _WithTools(_Episode):
    _tools: list[Json]

    def reset(self, **row: Any) -> str:
        started = self._start(row, tools=True)
        if started.tools != self._tools:
            raise ValueError(
                "This row's episode has other tools than the model was given. "
                "Give the client the same dataset as the rows."
            )
        return str(started.messages[-1]["content"])


def _method_for(function: Json) -> Callable[..., str]:
    def call(self: _Episode, /, **arguments: Any) -> str:
        result = self._step(message=message_for(function["name"], arguments))
        return told_after(result) if result else OVER

    if function["name"].startswith("_") or hasattr(_WithTools, function["name"]):
        raise ValueError(f"TRL can't take a tool that is named {function['name']!r}.")
    describe(call, function)
    return call


@cache
def _class_for(name: str, tools_as_json: str) -> type[_WithTools]:
    """Made once in each process, as TRL tells environments apart by their class."""
    tools = json.loads(tools_as_json)
    methods = {each["function"]["name"]: _method_for(each["function"]) for each in tools}
    return type(name.title().replace("-", ""), (_WithTools,), methods | {"_tools": tools})


def _new_environment(client: Client, name: str, tools_as_json: str) -> _WithTools:
    return _class_for(name, tools_as_json)(client)


def environment_factory(client: Client) -> Callable[[], Any]:
    """Gives the model the environment's own tools, and pays the score. It can be pickled."""
    tools = json.dumps(client.schema()["tools"])
    return partial(_new_environment, client, client.metadata()["name"], tools)


class TriageEnvironment(_Episode):
    """For `environment_factory=lambda: TriageEnvironment(client)`. `act` is the only tool."""

    def reset(self, **row: Any) -> str:
        return str(self._start(row, prompt=True).messages[-1]["content"])

    def act(self, answer: str) -> str:
        """Submit your answer, and see what comes next.

        Args:
            answer: The JSON object that the task asks for.
        """
        # A model may pass the object itself in place of its text.
        result = self._step(completion=answer if isinstance(answer, str) else json.dumps(answer))
        return result.messages[-1]["content"] if result and not result.done else OVER
