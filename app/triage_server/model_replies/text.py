"""Finds the answer in a model's text: an action as JSON, or tool calls in its family's own form."""

import ast
import json
import re
from collections.abc import Mapping
from typing import Literal, NamedTuple, get_args

from triage_gym_sdk import Json
from triage_server.model_replies.objects import LONGEST_REPAIRED, Span, repaired, spans, valid

Reading = Literal["cut_off", "unparsed", "repaired", "refused"]
READINGS: tuple[Reading, ...] = get_args(Reading)
Tools = Mapping[str, Json]
"""The schema of each tool's arguments."""

_THINKING_BEGINS = re.compile(
    r"\s*(?:<think(?:ing)?>|\[THINK\]|◁think▷|(?:<\|start\|>assistant)?<\|channel\|>analysis)"
)
_THINKING_ENDS = re.compile(
    r"</think(?:ing)?>|\[/THINK\]|◁/think▷|<\|end\|>(?=<\|start\|>assistant)"
)
# Llama, Mistral, DeepSeek, gpt-oss and Kimi put the tool's name before its arguments.
_NAME_BEFORE = re.compile(
    r"(?:<function=|\[TOOL_CALLS\]\s*|▁sep\uff5c>|▁begin\uff5c>|functions\.)([\w-]+)"
)
# Qwen Coder, MiniMax and GLM write the arguments as tags.
_TAGGED_CALL = re.compile(
    r"""<function=([\w-]+)>|<invoke name="([\w-]+)">|<tool_call>\s*([\w-]+)\s*(?=<)"""
)
_TAGGED_END = re.compile(r"</function>|</invoke>|</tool_call>")
_TAGGED_ARGUMENT = re.compile(
    r"""<parameter=([\w-]+)>|<parameter name="([\w-]+)">"""
    r"""|<arg_key>([\w-]+)</arg_key>\s*<arg_value>"""
)
_TAGGED_ARGUMENT_END = re.compile(r"</parameter>|</arg_value>")
# Llama 3.2 and Gemma write Python.
_PYTHON = re.compile(
    r"(?:\A|```tool_code|<\|python_(?:tag|start)\|>)\s*(\[?\w+\(.{0,8000}\)\]?)", re.S
)
_CALL_BEGINS = re.compile(r"<(?:\w+:)?tool_call>|(?:<\|channel\|>\w+)?\s*to=functions\.")
_CALL_ENDS = ("tool_call>", "<|call|>")
_NO_PROSE = re.compile(r"\s*+\S{0,100}\s*")
_WRAPPERS = ("action", "tool", "name", "function", "tool_calls")
_MOST_CALLS = 100


class Found(NamedTuple):
    tool: str | None
    """None for a bare action."""
    arguments: Json
    is_repaired: bool = False


def read_text(text: str, tools: Tools, finish_reason: str | None = None) -> list[Found] | Reading:
    """Its last action, or all its tool calls, or else why there is none."""
    answer = after_thinking(text)
    if not (answer or "").strip():
        if finish_reason != "length" and (calls := calls_ending(text, tools)):
            return calls
        if answer is None:
            return "unparsed" if finish_reason in ("stop", "tool_calls") else "cut_off"
    assert answer is not None
    found, unclosed = spans(answer)
    if unclosed is not None and finish_reason == "stop":
        # The model itself ended here, so it only forgot to close.
        found, unclosed = [*found, Span(unclosed, len(answer), False)], None
    is_cut = finish_reason == "length"
    # Some models think with no opening tag, and a draft is no answer. One that comes first is.
    began_with_it = (
        bool(found) and _NO_PROSE.fullmatch(answer, 0, min(found[0].start, 200)) is not None
    )
    if not began_with_it if is_cut else unclosed is not None:
        return "cut_off"
    whole = [span for span in found if span.is_valid or not is_cut]
    calls = (
        _tagged_calls(answer, tools)
        or _python_calls(answer, tools)
        or _objects(answer, whole, tools)
    )
    return calls or (
        "cut_off"
        if is_cut or (_TAGGED_CALL.search(answer) and not _TAGGED_END.search(answer))
        else "unparsed"
    )


def calls_ending(thinking: str, tools: Tools) -> list[Found]:
    """The calls that thinking ends with. Any with more thought after it was only a draft."""
    rest = _THINKING_ENDS.sub("", thinking[-4 * LONGEST_REPAIRED :]).rstrip()
    calls: list[Found] = []
    for begins in [*_CALL_BEGINS.finditer(rest)][: -_MOST_CALLS - 1 : -1]:
        rest, written = rest[: begins.start()].rstrip(), rest[begins.start() :]
        # Servers strip gpt-oss's closing token.
        is_whole = written.endswith(_CALL_ENDS) or ("to=" in begins[0] and written.endswith("}"))
        objects = [span for span in spans(written)[0] if span.is_valid]
        found = is_whole and (_tagged_calls(written, tools) or _objects(written, objects, tools))
        if not found or any(each.tool not in tools for each in found):
            break
        calls[:0] = [each._replace(is_repaired=True) for each in found]
    return calls


def tool_meant(name: str, tools: Tools) -> str:
    """gpt-oss's channel marks leak into the names of its calls."""
    bare = name.partition("<|")[0].strip().removeprefix("functions.")
    guesses = (name, bare, re.sub(r"(commentary|analysis)?(json)?\Z", "", bare[:200]))
    return next((guess for guess in guesses if guess in tools), name)


def after_thinking(text: str) -> str | None:
    """None if the thinking never ends."""
    ends = [(tag.start(), tag.end()) for tag in _THINKING_ENDS.finditer(text)]
    for _ in range(3):
        if not ends:
            return None if _THINKING_BEGINS.match(text) else text
        (start, end), earlier = ends.pop(), ends[-1][1] if ends else 0
        # Only a tag that a quote follows could be inside a string.
        is_quoted = '"' in text[end:].partition("{")[0] and any(
            span.is_valid and span.start < start - earlier < span.end
            for span in spans(text[earlier:])[0]
        )
        if not is_quoted:
            break
    rest = text[end:]
    return None if _THINKING_BEGINS.match(rest) else rest


def _objects(text: str, found: list[Span], tools: Tools) -> list[Found]:
    """The run of tool calls that the text ends with, or else its last object."""
    calls: list[Found] = []
    known = {key for schema in tools.values() for key in schema["properties"]} | {*_WRAPPERS}
    repairs_left = 3
    for at in reversed(range(len(found))[-_MOST_CALLS:]):
        start, end, is_valid = found[at]
        repairs_left -= not is_valid
        if is_valid:
            value = valid(text[start:end])
        else:
            value = repaired(text[start:end], known) if repairs_left >= 0 else None
        if value is None:
            continue
        named = _NAME_BEFORE.findall(text, max(found[at - 1].end if at else 0, start - 120), start)
        if not (value or named):
            continue
        unwrapped = _unwrapped(value, named[-1] if named else None, tools, is_repaired=not is_valid)
        if unwrapped[0].tool is None:
            return calls or unwrapped
        calls = unwrapped + calls
    return calls


def _unwrapped(value: Json, named: str | None, tools: Tools, *, is_repaired: bool) -> list[Found]:
    listed = value.get("tool_calls")
    if isinstance(listed, list) and listed and all(isinstance(each, dict) for each in listed):
        return [
            _unwrapped(each, None, tools, is_repaired=is_repaired)[0]
            for each in listed[:_MOST_CALLS]
        ]
    for wrapper in ("function", "action"):
        if isinstance(inner := value.get(wrapper), dict):
            return _unwrapped(inner, named, tools, is_repaired=is_repaired)
    name = value.get("name", value.get("tool"))
    key = next((key for key in ("arguments", "parameters") if key in value), None)
    if isinstance(name, str) and (key or (name in tools and len(value) == 1)):
        arguments, was_mended = read_arguments(value.get(key or ""))
        if arguments is not None:
            return [
                Found(
                    name, arguments, is_repaired or (was_mended and not _is_json(value[key or ""]))
                )
            ]
    return [Found(named, value, is_repaired)]


def _is_json(value: object) -> bool:
    return isinstance(value, str) and valid(value) is not None


def read_arguments(given: object, *, may_repair: bool = True) -> tuple[Json | None, bool]:
    """A tool call's arguments, or None if they can't be read, and whether they were repaired."""
    if given is None or isinstance(given, dict):
        return given or {}, False
    if not isinstance(given, str):
        return None, False
    if given.strip() in ("", "null"):
        return ({} if may_repair else None), False
    if (arguments := valid(given)) is not None:
        return arguments, False
    if not may_repair:
        return None, False
    if isinstance(once := (valid(f'{{"it": {given}}}') or {}).get("it"), str):
        return read_arguments(once)[0], True
    found, unclosed = spans(given)
    if unclosed is not None or not found:
        return None, False
    return repaired(given[found[0].start : found[0].end]), True


def _tagged_calls(text: str, tools: Tools) -> list[Found]:
    calls = []
    for part in _TAGGED_END.split(text, _MOST_CALLS)[:-1]:
        opening = _TAGGED_CALL.search(part)
        if opening is None or part[opening.end() :].lstrip().startswith("{"):
            continue
        name, arguments = opening[opening.lastindex or 0], {}
        shapes = tools.get(name, {}).get("properties", {})
        for piece in _TAGGED_ARGUMENT_END.split(part[opening.end() :], 50)[:-1]:
            if tag := _TAGGED_ARGUMENT.search(piece):
                key, value = tag[tag.lastindex or 0], piece[tag.end() :].strip()
                is_text = shapes.get(key, {}).get("type") == "string"
                arguments[key] = (
                    value if is_text else (valid(f'{{"it": {value}}}') or {}).get("it", value)
                )
        calls.append(Found(name, arguments))
    return calls


def _python_calls(text: str, tools: Tools) -> list[Found]:
    written = _PYTHON.search(text[: 2 * LONGEST_REPAIRED]) if "(" in text else None
    if written is None or written[1].lstrip("[").partition("(")[0] not in tools:
        return []
    try:
        tree = ast.parse(written[1], mode="eval").body
        calls = [
            (node.func.id, {each.arg: ast.literal_eval(each.value) for each in node.keywords})
            for node in (tree.elts if isinstance(tree, ast.List) else [tree])
            if isinstance(node, ast.Call) and isinstance(node.func, ast.Name)
        ]
        return [Found(name, valid(json.dumps(arguments)) or {}) for name, arguments in calls]
    except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        return []
