"""The actions that a step means: its own, or those in a model's text or tool calls."""

from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from triage_gym_sdk import Json, Presentation
from triage_gym_sdk.values import quote
from triage_server.model_replies.message import Message, ToolCall
from triage_server.model_replies.text import (
    Found,
    Reading,
    Tools,
    after_thinking,
    calls_ending,
    read_arguments,
    read_text,
    tool_meant,
)
from triage_server.playing.commands import Step
from triage_server.playing.wording import Wording

NO_ACTION = "No JSON object was found in the completion, so it was graded as an empty action."
CUT_OFF = "The reply was cut off before its answer, so it was graded as an empty action."
_NO_CALL = "Your reply held no tool call. Call a tool to go on."
_ONLY_A_PART = "Your reply was cut off, so this call was not made. Be briefer."


class Move(Struct, frozen=True):
    action: Json
    reading: Reading | None = None
    note: str = ""
    """What the model is told of its slip, beside the step's own result."""


def moves_in(
    step: Step, presentation: Presentation[Any, Any], wording: Wording, *, may_speak: bool = False
) -> list[Move]:
    completion, message, ending = (
        step.controls.completion,
        step.message,
        step.controls.finish_reason,
    )
    reader = _Reader(presentation, wording, ending, may_speak)
    if message is None:
        # One completion is one step.
        return reader.of_text(completion or "")[-1:]
    if message.tool_calls:
        last = message.tool_calls[-1]
        return [
            reader.of_call(call, is_cut=ending == "length" and call is last)
            for call in message.tool_calls
        ]
    return reader.of_message(message)


class _Reader:
    def __init__(
        self,
        presentation: Presentation[Any, Any],
        wording: Wording,
        ending: str | None,
        may_speak: bool,
    ) -> None:
        self._presentation, self._ending, self._may_speak = presentation, ending, may_speak
        self._tools: Tools = {
            each["function"]["name"]: each["function"]["parameters"] for each in wording.tools
        }

    def of_message(self, message: Message) -> list[Move]:
        if message.refusal and not message.content:
            return [Move({}, "refused", _NO_CALL)]
        is_silent = not message.content.strip() and self._ending not in ("length", "content_filter")
        if is_silent and (calls := calls_ending(message.reasoning, self._tools)):
            return list(map(self._of_found, calls))
        return self.of_text(message.content)

    def of_text(self, text: str) -> list[Move]:
        if self._ending == "content_filter":
            return [Move({}, "refused", _NO_CALL)]
        found = read_text(text, self._tools, self._ending)
        if not isinstance(found, str) and self._is_no_action(found[0]):
            found = "unparsed"
        may_speak = self._may_speak and self._ending != "malformed_call"
        said = (after_thinking(text) or "").strip() if may_speak else ""
        if found == "unparsed" and said and (speech := self._presentation.action_for_speech(said)):
            return [Move(speech)]
        if isinstance(found, str):
            return [Move({}, found, _ONLY_A_PART if found == "cut_off" else _NO_CALL)]
        return list(map(self._of_found, found))

    def _is_no_action(self, found: Found) -> bool:
        """In a conversation, a model may only be quoting a result."""
        shown = self._presentation
        known = (*shown.action.__struct_encode_fields__, *(shown.action_for_speech(".") or ()))
        return shown.conversational and not found.tool and found.arguments.keys().isdisjoint(known)

    def _of_found(self, found: Found) -> Move:
        reading: Reading | None = "repaired" if found.is_repaired else None
        if found.tool is None:
            return Move(found.arguments, reading)
        if found.tool in self._tools or self._presentation.conversational:
            return Move(self._presentation.action_for(found.tool, found.arguments), reading)
        return Move(
            {},
            "unparsed",
            f"There is no tool {quote(found.tool)}. The tools: {', '.join(self._tools)}.",
        )

    def of_call(self, call: ToolCall, *, is_cut: bool) -> Move:
        arguments, is_repaired = read_arguments(call.arguments, may_repair=not is_cut)
        if arguments is not None:
            name = tool_meant(call.name, self._tools)
            move = self._of_found(Found(name, arguments, is_repaired or name != call.name))
            return replace(move, reading="unparsed") if "<|" in name else move
        # An environment that answers calls itself gets this one too, to count against its tool.
        action = (
            self._presentation.action_for(call.name, call.arguments)
            if self._presentation.conversational
            else {}
        )
        if is_cut:
            return Move(action, "cut_off", _ONLY_A_PART)
        return Move(
            action, "unparsed", "The arguments are not one whole JSON object. Send the call again."
        )
