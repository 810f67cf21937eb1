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
    """The episode's score so far, in [0, 1], or from -1 under `shaped`."""
    info: Json = field(repr=False)
    messages: list[Json] = field(repr=False)
    """After a `message` step, the messages to append. Otherwise the observation as a prompt,
    if the reset had `prompt=True` or `tools=True`."""
    tools: list[Json] = field(default_factory=list, repr=False)
    """Of a reset with `tools=True`: the functions to give a model, in OpenAI's format."""

    @property
    def success(self) -> bool | None:
        """None until the end, and in an environment that has only a score."""
        return self.info.get("success")

    @property
    def end_reason(self) -> str | None:
        return self.info.get("end_reason")

    @property
    def warnings(self) -> list[str]:
        return list(self.info.get("warnings", ()))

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
                tools=reply["metadata"].get("tools", []),
            )
        except (KeyError, TypeError) as error:
            raise TriageGymError(f"The reply is not a Triage Gym server's: {error!r}") from None
