"""The part of an environment that keeps other programs' reply shapes. Most need none."""

from typing import ClassVar

from triage_gym_sdk.data import Json
from triage_gym_sdk.episode import Progress


class Compatibility:
    """Fields that replies carry beside OpenEnv's. They must never hold ground truth."""

    base_path: ClassVar[str | None] = None
    """A further base for its routes."""

    def reply_fields(self, progress: Progress, observation: Json) -> Json:
        """At the top level of an HTTP reset or step reply."""
        return {}

    def info(self, progress: Progress) -> Json:
        """In a reply's `info` and `metadata`."""
        return {}

    def state_fields(self, progress: Progress, observation: Json) -> Json:
        """In the reply to `GET /state`."""
        return {}
