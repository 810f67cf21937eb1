"""What models write, and the answer that each means."""

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from triage_server.model_replies.text import READINGS, Found, read_arguments, read_text

TOOLS = {
    "route": {"properties": {"team": {"type": "string"}, "hours": {"type": "integer"}}},
    "wait": {"properties": {}},
}
ANSWER = {"team": "42", "hours": 3}
ARGUMENTS = '{"team": "42", "hours": 3}'
BAR = "\uff5c"

CALLS = {
    "Qwen and Hermes": f'<tool_call>\n{{"name": "route", "arguments": {ARGUMENTS}}}\n</tool_call>',
    "Llama 3.1": f'<|python_tag|>{{"name": "route", "parameters": {ARGUMENTS}}}',
    "Llama's function tag": f"<function=route>{ARGUMENTS}</function>",
    "Llama 3.2": '[route(team="42", hours=3)]',
    "Gemma": 'Sure.\n```tool_code\nroute(team="42", hours=3)\n```',
    "Mistral": f'[TOOL_CALLS][{{"name": "route", "arguments": {ARGUMENTS}, "id": "a1"}}]',
    "Mistral, newer": f"[THINK]Hm.[/THINK][TOOL_CALLS]route[ARGS]{ARGUMENTS}",
    "DeepSeek V3": f"<{BAR}tool▁call▁begin{BAR}>function<{BAR}tool▁sep{BAR}>route"
    f"\n```json\n{ARGUMENTS}\n```",
    "DeepSeek V3.1": f"<{BAR}tool▁call▁begin{BAR}>route<{BAR}tool▁sep{BAR}>{ARGUMENTS}",
    "gpt-oss": '<|channel|>analysis<|message|>Maybe {"team": "x"}<|end|><|start|>assistant'
    f"<|channel|>commentary to=functions.route <|constrain|>json<|message|>{ARGUMENTS}<|call|>",
    "Kimi": f"<|tool_call_begin|>functions.route:0<|tool_call_argument_begin|>{ARGUMENTS}",
    "Qwen Coder": "<tool_call>\n<function=route>\n<parameter=team>\n42\n</parameter>\n"
    "<parameter=hours>\n3\n</parameter>\n</function>\n</tool_call>",
    "GLM": "<tool_call>route\n<arg_key>team</arg_key>\n<arg_value>42</arg_value>\n"
    "<arg_key>hours</arg_key>\n<arg_value>3</arg_value>\n</tool_call>",
    "MiniMax": '<invoke name="route"><parameter name="team">42</parameter>'
    '<parameter name="hours">3</parameter></invoke>',
    "OpenAI's own shape": '{"tool_calls": [{"function": {"name": "route", '
    '"arguments": "{\\"team\\": \\"42\\", \\"hours\\": 3}"}}]}',
}


@pytest.mark.parametrize("family", CALLS)
def test_each_familys_tool_call_is_read(family):
    assert read_text(CALLS[family], TOOLS) == [Found("route", ANSWER)]


def test_several_calls_are_read_in_order():
    text = CALLS["Qwen and Hermes"] + '<tool_call>{"name": "wait", "arguments": {}}</tool_call>'
    assert [call.tool for call in read_text(text, TOOLS)] == ["route", "wait"]
    assert read_text("[TOOL_CALLS]wait[ARGS]{}", TOOLS) == [Found("wait", {})]


@pytest.mark.parametrize(
    "text",
    [
        f"```json\n{ARGUMENTS}\n```",
        f'{{"action": {ARGUMENTS}}}',
        f'<think>Say {{"team": "draft</think>{ARGUMENTS}',
        f'Not {{"team": "x"}}.</think> "So": {ARGUMENTS}',
        f'I would write {{"team": ... no. It is {ARGUMENTS}',
        f"{ARGUMENTS} Use braces {{like: this}} in templates, or {{}}.",
        '{"n": 1} ' * 5_000 + ARGUMENTS,
        '{"n": oops} ' * 500 + "x" * 9_000 + ARGUMENTS,
    ],
    ids=range(8),
)
def test_the_last_object_is_the_answer(text):
    assert read_text(text, TOOLS) == [Found(None, ANSWER)]


@pytest.mark.parametrize(
    ("text", "team"),
    [
        ('{"team": "a",}', "a"),
        ("""{'team': "Kim's", 'done': True}""", "Kim's"),
        ('{team: "a"}', "a"),
        ('{\n// the team\n"team": "a"}', "a"),
        ("{\u201cteam\u201d: \u201ca\u201d}", "a"),
        ('{"hours": 1 "team": "a"}', "a"),
        (r'{"team": "C:\Users\tom\new"}', r"C:\Users\tom\new"),
        (r'{"team": "\\srv\users"}', r"\srv\users"),
        ('First {"team": "draft"}, then {"team": "a",}', "a"),
    ],
)
def test_a_slip_of_syntax_is_repaired_and_named(text, team):
    (found,) = read_text(text, TOOLS)
    assert (found.arguments["team"], found.is_repaired) == (team, True)


@pytest.mark.parametrize(
    ("text", "ending"),
    [
        ('<think>It is {"team": "a"}, unless', None),
        ('<|channel|>analysis<|message|>{"team": "a"}', None),
        ('{"team": "a", "more": {"hours": 1}, "no', None),
        ("{'team': 'a', 'more': {'hours': 1}, 'no", None),
        ('{"team": "a", "hours": 1', None),
        ('For example {"team": "x"}. Mine: {"team": "a', None),
        ('For example {"team": "x"}. Mine: {"team": "a', "length"),
        ('The ticket may be for {"team": "a"} but then again', "length"),
        ("<function=route><parameter=team>a</param", None),
        ("", "length"),
    ],
)
def test_a_reply_that_was_cut_off_is_no_answer(text, ending):
    assert read_text(text, TOOLS, ending) == "cut_off"


def test_the_finish_reason_settles_what_the_text_alone_cannot():
    assert read_text('{"team": "a"', TOOLS, "stop") == [Found(None, {"team": "a"}, True)]
    assert read_text(f"{ARGUMENTS} and so on and so", TOOLS, "length") == [Found(None, ANSWER)]


def test_a_closing_tag_inside_a_string_is_text():
    for before in ("", "<think>Hm.</think>"):
        (found,) = read_text(before + '{"team": "a </think> b"}', TOOLS)
        assert found.arguments == {"team": "a </think> b"}


PIECES = [*CALLS.values(), *"{}[]\"':,\\ \n(", "</think>", "<think>", "team", "1e999", "\\ud800"]


@settings(max_examples=500, derandomize=True, deadline=None, database=None)
@given(
    st.lists(
        st.tuples(st.sampled_from(PIECES), st.integers(0, 90), st.integers(0, 200)), max_size=8
    ),
    st.sampled_from([None, "stop", "length"]),
)
def test_any_text_is_read_into_something_that_can_be_stored(cuts, ending):
    text = "".join(piece[start:stop] if len(piece) > 9 else piece for piece, start, stop in cuts)
    found = read_text(text, TOOLS, ending)
    assert found in READINGS or all(isinstance(each.arguments, dict) for each in found)
    assert b"\\u0000" not in msgspec.json.encode((found, read_arguments(text)))
