"""An episode as a conversation, which only ever grows at its end."""

from collections.abc import Iterator, Sequence
from typing import Any

import msgspec
from msgspec.structs import replace

from triage_gym_sdk import Json
from triage_server.model_replies.message import Message, ToolCall
from triage_server.model_replies.objects import valid
from triage_server.model_replies.text import read_arguments
from triage_server.playing.history import History, requests_in
from triage_server.playing.moment import Answered, Moment, Standing
from triage_server.playing.wording import Wording, chat_messages, prompt_text

_OVER = "The episode is over."
_TOO_LATE = "The episode was over, so this call was not made."


def call_ids(message: Message, first_step: int) -> list[str]:
    return [call.id or f"call_{first_step + at}" for at, call in enumerate(message.tool_calls)]


def _told(wording: Wording, answered: Answered, *, with_tools: bool) -> str:
    if answered.done and not wording.conversational:
        shown = f"{answered.grade.feedback} {_OVER}".lstrip()
    else:
        shown = prompt_text(wording, answered.observation, with_tools=with_tools)
    return f"{answered.note}\n{shown}" if answered.note else shown


def answers_to(
    message: Message, steps: Sequence[Answered], wording: Wording, *, with_tools: bool
) -> list[Json]:
    """What follows an assistant's message: a result for each call, or else the user's next turn."""
    told = [_told(wording, each, with_tools=with_tools) for each in steps]
    if not message.tool_calls:
        return [{"role": "user", "content": "\n".join(told)}]
    ids = call_ids(message, steps[0].number)
    told += [_TOO_LATE] * (len(ids) - len(told))
    return [
        {"role": "tool", "tool_call_id": id_, "content": text}
        for id_, text in zip(ids, told, strict=True)
    ]


def as_sent(message: Message, first_step: int, *, encoded: bool) -> Json:
    """`encoded` is for an API, which wants arguments as text, and its own fields back."""
    shown: Json = {"role": "assistant", "content": message.content or message.refusal}
    if encoded:
        shown |= message.extras
    elif message.reasoning:
        shown["reasoning_content"] = message.reasoning
    calls = []
    for id_, call in zip(call_ids(message, first_step), message.tool_calls, strict=True):
        arguments: Any = read_arguments(call.arguments)[0] or {}
        if encoded:
            is_whole = isinstance(call.arguments, str) and valid(call.arguments) is not None
            arguments = call.arguments if is_whole else msgspec.json.encode(arguments).decode()
        function = {"name": call.name, "arguments": arguments}
        extras = call.extras if encoded else {}
        calls.append({"id": id_, "type": "function", "function": function} | extras)
    return shown | {"tool_calls": calls} if calls else shown


def turns_of(history: History, *, with_tools: bool) -> Iterator[tuple[Message, list[Answered]]]:
    """Each request as a message. A bare action becomes the call or the text that would send it."""
    for first, steps in requests_in(history):
        if first.reply and first.reply.message:
            # A fork may keep only some of a message's calls.
            is_cut_short = not steps[-1].done and len(steps) < len(first.reply.message.tool_calls)
            calls = first.reply.message.tool_calls[: len(steps) if is_cut_short else None]
            yield (
                replace(first.reply.message, content=first.completion or "", tool_calls=calls),
                steps,
            )
        elif first.completion is not None:
            yield Message(first.completion), steps
        elif with_tools and (call := _call_for(steps[0].action, history.wording)):
            yield Message(tool_calls=[call]), steps
        else:
            yield (
                Message(
                    msgspec.json.format(msgspec.json.encode(steps[0].action), indent=0).decode()
                ),
                steps,
            )


def _call_for(action: Json, wording: Wording) -> ToolCall | None:
    """The tool that one of the action's values names, or else the only tool."""
    names = [each["function"]["name"] for each in wording.tools]
    key = next(
        (key for key, value in action.items() if isinstance(value, str) and value in names), None
    )
    if len(names) == 1:
        return ToolCall("", names[0], action)
    if key is None:
        return None
    rest = {name: value for name, value in action.items() if name != key}
    return ToolCall(
        "", action[key], rest.get("arguments", {}) if rest.keys() <= {"arguments"} else rest
    )


def transcript(history: History, *, with_tools: bool, encoded: bool) -> list[Json]:
    messages = chat_messages(history.wording, history.moments[0].observation, with_tools=with_tools)
    for message, steps in turns_of(history, with_tools=with_tools):
        messages.append(as_sent(message, steps[0].number, encoded=encoded))
        messages += answers_to(message, steps, history.wording, with_tools=with_tools)
    return messages


def with_its_past(fork: Moment[Standing], parent: History) -> Moment[Standing]:
    """In a conversation, one observation does not say what came before it."""
    kept = len(fork.progress.grades)
    if not (kept and parent.wording.conversational and (fork.prompt or fork.tools)):
        return fork
    stored = replace(parent.stored, steps=parent.stored.steps[:kept])
    so_far = History(stored, parent.wording, parent.moments[: kept + 1])
    return replace(fork, conversation=transcript(so_far, with_tools=fork.tools, encoded=True))
