"""What a reset, step or fork gives back."""

from dataclasses import dataclass, field
from typing import Any

from triage_gym.errors import TriageGymError

Json = dict[str, Any]


@dataclass(frozen=True, slots=True)
class Result:
    episode_id: str
    observation: Json
    reward: float
    done: bool
    score: float
    """The episode's score so far, in [0, 1]."""
    info: Json = field(repr=False)
    messages: list[dict[str, str]] = field(repr=False)
    """The observation as chat messages. Empty unless the reset had `prompt=True`."""

    @classmethod
    def from_reply(cls, reply: Json) -> "Result":
        try:
            return cls(
                episode_id=reply["metadata"]["episode_uuid"],
                observation=reply["observation"],
                reward=reply["reward"],
                done=reply["done"],
                score=reply["info"]["score"],
                info=reply["info"],
                messages=reply["metadata"].get("messages", []),
            )
        except (KeyError, TypeError) as error:
            raise TriageGymError(f"The reply is not a Triage Gym server's: {error!r}") from None
