"""Notices a server that cuts a prompt down to fit, as Ollama does, and says nothing of it."""

from collections.abc import Sequence

from triage_gym_sdk import Json
from triage_server.agents.prices import tokens_in
from triage_server.inputs.errors import AgentFailure
from triage_server.model_replies.message import read_message

# No server's window is smaller, so a lower count means something else.
_LEAST = 1_500
_WINDOWS = tuple(2**power for power in range(11, 18))


def check_all_was_read(
    messages: Sequence[Json], tools: Sequence[Json], counted: int, counted_before: int
) -> None:
    """`counted_before` is of the same conversation a turn earlier, or else 0."""
    if counted < _LEAST:
        return
    sent = tokens_in([*messages, *tools])
    # Chat templates drop earlier reasoning once a user speaks.
    may_shrink = messages[-1]["role"] == "user" and any(
        read_message(each).extras for each in messages if each["role"] == "assistant"
    )
    has_not_grown = counted_before / 2 <= counted <= counted_before and not may_shrink
    is_brim_full = (counted in _WINDOWS or counted + 1 in _WINDOWS) and sent > 2.5 * counted
    if (has_not_grown and counted < 2 * sent) or is_brim_full:
        raise AgentFailure(
            f"The model's server counted only {counted:,} prompt tokens, though more were sent, so "
            "it is dropping part of the conversation to fit its context window. Give it a larger "
            "one: for Ollama, set OLLAMA_CONTEXT_LENGTH where it is served."
        )
