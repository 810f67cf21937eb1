"""An episode as it is stored: what began it, and each step with its outcome."""

from typing import Any

from msgspec import Raw, Struct

from triage_gym_sdk import EndReason, Grade, Item, Json, TicketState, Trace
from triage_server.model_replies.message import Message


class StoredOutcome(Struct, omit_defaults=True, gc=False):
    """What of an `Outcome` has no column of its own."""

    score: float
    tickets: dict[int, TicketState] = {}
    result: Any = None
    change: Any = None
    success: bool | None = None
    trace: Trace | None = None
    verdicts: dict[str, bool] | None = None
    end_reason: EndReason | None = None
    info: Json | None = None


class StoredReply(Struct, omit_defaults=True):
    """How a step came from a model's reply."""

    message: Message | None = None
    finish_reason: str | None = None
    is_further_call: bool = False
    """Of the message that an earlier step holds."""
    note: str = ""


class StoredStep(Struct):
    number: int
    action: Json | None
    """None in the row with which a caller ended the episode, which is not one of its steps."""
    breakdown: Grade
    done: bool
    outcome: StoredOutcome
    shown: Any
    completion: str | None
    reply: StoredReply | None
    reading: str | None
    prompt_tokens: int | None
    completion_tokens: int | None
    latency_ms: float | None
    request_key: str | None
    request_digest: str | None
    cached_tokens: int | None = None


class StoredEpisode(Struct):
    id: str
    environment: str
    task: str
    seed: int
    dataset_id: int
    split: str
    profile: str
    reward_version: int
    episode_length: int | None
    prompt: bool
    run: str | None
    session: str | None
    alias: str | None
    request_digest: str | None
    forked_from: str | None
    forked_at_step: int | None
    wording_id: int
    shown: Any
    options: Json | None
    tools: bool | None
    asked_run: str | None
    step_count: int
    done: bool
    end_reason: EndReason | None
    score: float
    total_reward: float
    items: list[Item]
    steps: list[StoredStep]


class NewStep(Struct, kw_only=True, omit_defaults=True, gc=False):
    episode_id: str
    number: int
    action: Raw
    reward: float
    breakdown: Grade
    done: bool
    score: float
    total_reward: float
    outcome: StoredOutcome
    shown: Any
    completion: str | None = None
    reply: StoredReply | None = None
    reading: str | None = None
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    cached_tokens: int | None = None
    latency_ms: float | None = None
    request_key: str | None = None
    request_digest: str | None = None
    earlier: "list[NewStep] | None" = None
    """The steps before it that the same message made, which are stored with it or not at all."""
    entry: int = -1
