"""The part of an environment that keeps other programs' reply shapes. Most need none."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import ClassVar

from triage_gym_sdk.data import Json
from triage_gym_sdk.episode import Grade, Outcome, Progress


class FirstRelease(ABC):
    """Reads the steps that release 1.0 stored, which hold a grade but no outcome or observation."""

    system_prompt: ClassVar[str]
    prompt: ClassVar[str]

    @abstractmethod
    def outcome(
        self, before: Progress, action: Json, grade: Grade, final: Sequence[float | None]
    ) -> Outcome[None]:
        """`final` holds the score that each ticket has now."""

    @abstractmethod
    def observe(self, progress: Progress) -> Json: ...


class Compatibility:
    """Fields that replies carry beside OpenEnv's. They must never hold ground truth."""

    base_path: ClassVar[str | None] = None
    """A further base for its routes."""
    first_release: ClassVar[FirstRelease | None] = None

    def reply_fields(self, progress: Progress, observation: Json) -> Json:
        """At the top level of an HTTP reset or step reply."""
        return {}

    def info(self, progress: Progress) -> Json:
        """In a reply's `info` and `metadata`."""
        return {}

    def state_fields(self, progress: Progress, observation: Json) -> Json:
        """In the reply to `GET /state`."""
        return {}
