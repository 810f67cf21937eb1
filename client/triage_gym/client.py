"""The blocking client."""

import time
from collections.abc import Mapping
from types import MappingProxyType
from typing import Any, Literal, Self, TypeVar, overload

import httpx

from triage_gym.errors import TriageGymError
from triage_gym.protocol import (
    NO_ANSWER,
    Answer,
    Operation,
    Protocol,
    Request,
    Resets,
    Steps,
    http_options,
)
from triage_gym.results import Json, Result

T = TypeVar("T")


class Client:
    """Plays one environment of a server.

    A call that gets no answer, or a 503, is sent again with the same key for up to `retry_for`
    seconds, so it applies once. Until the server's first answer, the limit is `connect_for`.
    `defaults`, such as `dataset` or `run`, go into every reset.
    """

    def __init__(
        self,
        url: str = "http://localhost:7860",
        env: str | None = None,
        *,
        api_key: str | None = None,
        timeout: float = 30,
        connect_for: float = 5,
        retry_for: float = 120,
        **defaults: Any,
    ) -> None:
        self._protocol = Protocol(url, env, connect_for, retry_for, defaults)
        self._http_options = http_options(api_key, timeout)
        self._http = httpx.Client(**self._http_options)

    def __getstate__(self) -> Json:
        """A copy, such as one for another process, opens its own connections."""
        return {name: it for name, it in vars(self).items() if name != "_http"}

    def __setstate__(self, state: Json) -> None:
        vars(self).update(state)
        self._http = httpx.Client(**self._http_options)

    @property
    def defaults(self) -> Mapping[str, Any]:
        """What goes into every reset."""
        return MappingProxyType(self._protocol.defaults)

    def reset(self, task: str | None = None, seed: int | None = None, **options: Any) -> Result:
        """Start the episode that later calls mean, unless they name another."""
        return self._run(self._protocol.reset({"task": task, "seed": seed, **options}))

    def step(
        self,
        action: Mapping[str, Any] | None = None,
        /,
        *,
        episode_id: str | None = None,
        **fields: Any,
    ) -> Result:
        """Send an action, as a mapping or as fields, or a model's `completion` or `message`."""
        return self._run(self._protocol.step({**(action or {}), **fields}, episode_id))

    def end(self, reason: str = "stopped", *, episode_id: str | None = None) -> Result:
        """Grade an episode as it stands, as `truncated`, `stalled`, `refused` or `stopped`."""
        return self._run(self._protocol.end(reason, episode_id))

    def state(self, episode_id: str | None = None) -> Json:
        return self._run(self._protocol.state(episode_id))

    def fork(self, step: int | None = None, *, episode_id: str | None = None) -> Result:
        """Branch an episode after `step` steps. Play the branch by its `episode_id`."""
        return self._run(self._protocol.fork(step, episode_id))

    def schema(self) -> Json:
        """The JSON Schemas of the action, the observation and the state."""
        return self._run(self._protocol.schema())

    def metadata(self) -> Json:
        """The environment's name, its tasks, and its own reset `options`."""
        return self._run(self._protocol.metadata())

    def transcript(self, episode_id: str | None = None) -> list[Json]:
        """An episode as chat messages, to go on with it after a crash."""
        return self._run(self._protocol.transcript(episode_id))

    def tasks(
        self,
        task: str | None = None,
        *,
        split: str | None = None,
        limit: int | None = None,
        **options: Any,
    ) -> list[Json]:
        """The resets that make one pass over a split, or the first `limit`, each with `options`."""
        return self._run(self._protocol.tasks({"task": task, "split": split}, limit, options))

    def start_run(self, name: str, agent: str, plan: Mapping[str, Any] | None = None) -> Json:
        """Say who plays a run. Later resets join it. It resumes only with the same `plan`."""
        return self._run(self._protocol.start_run(name, agent, plan))

    def finish_run(self, error: str | None = None) -> Json:
        """Mark the run as finished, so that nothing more joins it, or with an `error` as failed."""
        return self._run(self._protocol.finish_run(error))

    @overload
    def reset_batch(self, resets: Resets) -> list[Result]: ...
    @overload
    def reset_batch(
        self, resets: Resets, *, return_errors: Literal[True]
    ) -> list[Result | TriageGymError]: ...
    def reset_batch(self, resets: Resets, *, return_errors: bool = False) -> Any:
        """Start an episode for each set of options. The first error is raised after all ran."""
        return self._run(self._protocol.reset_batch(resets, return_errors))

    @overload
    def step_batch(self, steps: Steps) -> list[Result]: ...
    @overload
    def step_batch(
        self, steps: Steps, *, return_errors: Literal[True]
    ) -> list[Result | TriageGymError]: ...
    def step_batch(self, steps: Steps, *, return_errors: bool = False) -> Any:
        """Take a step for each pair of episode id and action."""
        return self._run(self._protocol.step_batch(steps, return_errors))

    def _run(self, operation: Operation[T]) -> T:
        answer: Answer = None
        while True:
            try:
                wanted = operation.send(answer)
            except StopIteration as finished:
                result: T = finished.value
                return result
            if not isinstance(wanted, Request):
                time.sleep(wanted)
                continue
            try:
                answer = self._http.request(wanted.method, wanted.url, content=wanted.content)
            except NO_ANSWER as error:
                answer = error

    def close(self) -> None:
        self._http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
