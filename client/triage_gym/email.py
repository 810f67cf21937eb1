"""The email triage original's client, for scripts that were written against it."""

from typing import Any, Self

from triage_gym.client import Client
from triage_gym.results import Json, Result


class Reply(dict[str, Any]):
    """A reply whose fields, and its observation's, can be read as keys or as attributes."""

    def __getattr__(self, name: str) -> Any:
        try:
            return self[name]
        except KeyError:
            raise AttributeError(name) from None


def _reply(result: Result) -> Reply:
    return Reply(
        result.observation,
        episode_id=result.episode_id,
        observation=Reply(result.observation),
        reward=result.reward,
        done=result.done,
        info=Reply(result.info),
    )


class EmailTriageClient:
    def __init__(self, base_url: str = "http://localhost:7860", **options: Any) -> None:
        self._client = Client(base_url, "email-triage", **options)

    def reset(self, task_id: str | None = None, seed: int | None = None, **options: Any) -> Reply:
        return _reply(self._client.reset(task_id, seed, **options))

    def step(self, action: Json | None = None, /, **fields: Any) -> Reply:
        return _reply(self._client.step(action, **fields))

    def state(self) -> Reply:
        return Reply(self._client.state())

    def close(self) -> None:
        self._client.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
