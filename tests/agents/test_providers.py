"""Whole runs against mocks that play perfectly but for one provider's quirk, in its own words."""

import json

import pytest

from harness.model_server import ModelServer, calling, completion
from tests.cli.test_eval import CLOSE, FIX, LOOK, ONE_FIX, TROUBLE, ask_model, report
from tests.service_desk.desk import runbook

__all__ = ["ask_model"]

PRICES = ("--input-price", 1000, "--output-price", 10_000)


@pytest.fixture
def model():
    with ModelServer() as running:
        yield running


def message_of(reply):
    return reply[1]["choices"][0]["message"]


def using(reply, **usage):
    return 200, reply[1] | {"usage": usage}


def response(*output, **more):
    usage = {"input_tokens": 90, "output_tokens": 9, "total_tokens": 99}
    usage["input_tokens_details"] = {"cached_tokens": 50}
    body = {"object": "response", "status": "completed", "error": None, "output": output}
    return 200, body | {"usage": usage} | more


def function_call(action):
    call = {"type": "function_call", "id": "fc_1", "call_id": "call_1", "status": "completed"}
    return call | {"name": action["tool"], "arguments": json.dumps(action["arguments"])}


def test_tools_with_reasoning_go_through_the_responses_api_and_resume(ask_model, model):
    words = (
        "Function tools with reasoning_effort are not supported for gpt-5.4 in "
        "/v1/chat/completions. Please use /v1/responses instead."
    )
    model.script = [(400, {"error": {"message": words, "param": "reasoning_effort"}})]
    flags = (*ONE_FIX, "--param", "reasoning_effort=low", "--max-tokens", 900, "--json")
    assert "add --api responses" in ask_model(*flags).stderr

    thought = {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "sealed"}
    model.script = [response(thought, function_call(FIX)), (401, TROUBLE)]
    model.usual = response(function_call(CLOSE))
    assert ask_model(*flags, "--api", "responses").returncode == 1
    (task,) = report(ask_model(*flags, "--api", "responses"))["tasks"]
    assert (task["score"], task["prompt_tokens"], task["cached_tokens"]) == (1, 180, 100)
    last = model.requests[-1]
    assert (model.addressed[-1][0], last) == ("/v1/responses", model.requests[-2])
    assert last["input"][2:4] == [thought, function_call(FIX)]
    assert (last["input"][4]["type"], last["input"][4]["call_id"]) == (
        "function_call_output",
        "call_1",
    )
    assert (last["reasoning"], last["max_output_tokens"]) == ({"effort": "low"}, 900)
    assert (last["store"], last["include"]) == (False, ["reasoning.encrypted_content"])
    assert last.keys().isdisjoint(("seed", "messages", "max_tokens", "reasoning_effort"))
    assert {(tool["type"], tool["strict"], "name" in tool) for tool in last["tools"]} == {
        ("function", False, True)
    }


def test_a_response_that_is_all_reasoning_is_cut_off_and_not_sent_back(ask_model, model):
    thought = {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "sealed"}
    cut = response(thought, status="incomplete", incomplete_details={"reason": "max_output_tokens"})
    cut[1]["usage"]["output_tokens_details"] = {"reasoning_tokens": 9}
    model.script = [cut, response(function_call(FIX)), response(function_call(CLOSE))]
    ran = report(ask_model(*ONE_FIX, "--api", "responses", "--json"))
    assert (ran["mean_score"], ran["replies"]["cut_off"]) == (1, 1)
    assert thought not in model.requests[-1]["input"]


SIGNED = {"extra_content": {"google": {"thought_signature": "signed"}}}
CHUNKS = [{"type": "thinking", "thinking": [{"type": "text", "text": "Hm."}]}]


@pytest.mark.parametrize(
    ("fields", "of_the_call"),
    [
        ({"reasoning_content": "Hm."}, SIGNED),
        ({"reasoning": "Hm."}, {}),
        ({"thinking_blocks": [{"type": "thinking", "thinking": "Hm.", "signature": "s"}]}, {}),
        ({"content": CHUNKS}, {}),
        ({"reasoning": "Hm.", "not_yet_invented": [1]}, {"id": "call__thought__" + "s" * 8000}),
    ],
    ids=["kimi and gemini", "vllm", "anthropic", "mistral", "litellm"],
)
def test_a_message_goes_back_as_it_came_also_after_a_resume(
    ask_model, model, server, unique, fields, of_the_call
):
    said = message_of(thinking := calling(FIX))
    said |= fields
    said["tool_calls"][0] |= of_the_call
    del said["tool_calls"][0]["index"]
    model.script = [thinking, (401, TROUBLE), calling(CLOSE)]
    assert ask_model(*ONE_FIX).returncode == 1
    assert report(ask_model(*ONE_FIX, "--json", "--url", server.url))["mean_score"] == 1
    assert model.requests[1] == model.requests[2]
    *_, back, result = model.requests[2]["messages"]
    assert (back, result["tool_call_id"]) == (said, said["tool_calls"][0]["id"])
    kept = "SELECT reasoning FROM analytics.messages WHERE run = $1 AND step = 1"
    assert server.sql(kept, unique) == [{"reasoning": "Hm."}]


def test_a_field_that_the_api_will_not_take_back_is_left_out(ask_model, model):
    words = "'messages.2' : for 'role:assistant' property 'reasoning' is unsupported"
    model.script = [calling(FIX, reasoning="Hm."), (400, {"error": {"message": words}})]
    model.usual = calling(CLOSE)
    assert report(ask_model(*ONE_FIX, "--json"))["mean_score"] == 1
    assert "reasoning" not in model.requests[-1]["messages"][2]


@pytest.mark.parametrize(("total", "billed"), [(1110, 1010), (110, 10)], ids=["xai", "openai"])
def test_reasoning_is_counted_once_wherever_it_is_reported(ask_model, model, total, billed):
    usage = {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": total}
    usage["completion_tokens_details"] = {"reasoning_tokens": min(billed, 1000)}
    model.usual = using(completion('{"priority": "HIGH"}'), **usage)
    ran = ask_model("--task", "EASY", "--episodes", 3, *PRICES, "--budget", 15, "--json")
    if billed > 10:
        assert ("10.20 is spent" in ran.stderr, len(model.requests)) == (True, 1)
    else:
        assert report(ran)["tasks"][0]["completion_tokens"] == 30


@pytest.mark.parametrize(
    "cached", [{"prompt_tokens_details": {"cached_tokens": 900}}, {"prompt_cache_hit_tokens": 900}]
)
@pytest.mark.parametrize(("flags", "cost"), [((), 0.38), (("--cached-price", 500), 1.1)])
def test_cached_tokens_have_their_own_price(ask_model, model, cached, flags, cost):
    usage = {"prompt_tokens": 1000, "completion_tokens": 0} | cached
    model.script = [using(calling(action), **usage) for action in (FIX, CLOSE)]
    ran = ask_model(*ONE_FIX, *PRICES, *flags, "--json")
    assert report(ran)["decision"][0]["cost"]["total"] == pytest.approx(cost)
    assert ("priced at a tenth" in ran.stderr) == (not flags)


def test_the_estimate_allows_for_a_growing_conversation(ask_model, model):
    def counting(request):
        action = actions[len(request["messages"]) // 2 - 1]
        size = len(json.dumps([*request["messages"], *request["tools"]])) // 4
        return using(calling(action), prompt_tokens=size, completion_tokens=20)

    actions, model.usual = runbook("shift", 1, 42), counting
    flags = ("--env", "service-desk", "--task", "shift", "--difficulty", 1, "--episodes", 1)
    ran = report(ask_model(*flags, *PRICES, "--json"))
    estimate = ran["estimate"]
    assert estimate["requests"] == len(model.requests)
    assert estimate["prompt_tokens"] == pytest.approx(ran["tasks"][0]["prompt_tokens"], rel=0.15)
    assert estimate["cost"] < estimate["cost_uncached"] / 2


def test_a_server_that_drops_the_oldest_messages_stops_the_run(ask_model, model, server, unique):
    counts = (3900, 4060, 4031)
    model.script = [using(calling(LOOK), prompt_tokens=n, completion_tokens=9) for n in counts]
    failed = ask_model(*ONE_FIX)
    assert (failed.returncode, failed.stdout, len(model.requests)) == (1, "", 3)
    assert "OLLAMA_CONTEXT_LENGTH" in failed.stderr
    assert (
        server.sql("SELECT finished FROM analytics.runs WHERE run = $1", unique)[0]["finished"] == 0
    )


def test_a_prompt_may_shrink_when_a_template_drops_earlier_reasoning(ask_model, model):
    replies = (calling(FIX, reasoning="Long."), completion("Done?"), calling(CLOSE))
    model.script = [
        using(reply, prompt_tokens=n, completion_tokens=9)
        for reply, n in zip(replies, (3900, 5000, 4100), strict=True)
    ]
    assert report(ask_model(*ONE_FIX, "--json"))["mean_score"] == 1


@pytest.mark.parametrize(
    "error",
    [
        "error parsing tool call: raw='{\"id\":\"x\"}]', err=invalid character ']' after top-level",
        {"code": 500, "message": "Failed to parse input at pos 12: </tool_call>"},
        {"code": 500, "message": "Failed to parse tool call arguments as JSON: [json.exception"},
    ],
)
def test_a_500_for_the_models_own_malformed_call_is_its_faulty_turn(ask_model, model, error):
    model.script = [(500, {"error": error}), calling(FIX), calling(CLOSE)]
    ran = report(ask_model(*ONE_FIX, "--json"))
    assert (ran["mean_score"], ran["replies"]["unparsed"], len(model.requests)) == (1, 1, 3)


def test_a_model_that_makes_no_call_for_three_turns_has_stalled(ask_model, model, server, unique):
    idle = completion("Let me think about that.")
    model.script, model.usual = [idle, idle, calling(FIX)], idle
    printed = ask_model(*ONE_FIX).stdout
    (row,) = server.sql("SELECT * FROM analytics.episodes WHERE run = $1", unique)
    assert (row["end_reason"], len(model.requests)) == ("stalled", 6)
    lines = [line.split() for line in printed.splitlines()]
    assert ["stalled", "1", "0.000", str(row["episode_id"])] in lines
    assert ["closed", "1", str(row["episode_id"])] in lines
    assert "5 unparsed, 0 repaired, 0 refused" in printed
    assert "parser is the likely cause" in printed


def test_an_unknown_default_model_says_how_to_name_one(ask_model, model):
    words = "The model `gpt-4o-mini` does not exist or you do not have access to it."
    model.usual = (404, {"error": {"message": words, "code": "model_not_found"}})
    assert "Name one with --model" in ask_model(*ONE_FIX).stderr
    assert "Name one" not in ask_model(*ONE_FIX, "--model", "gpt-4o-mini").stderr


ARGUMENTS = json.dumps(FIX["arguments"])
AS_TAGS = "".join(f"<parameter={k}>\n{v}\n</parameter>\n" for k, v in FIX["arguments"].items())
TAGGED = f"<tool_call>\n<function={FIX['tool']}>\n{AS_TAGS}</function>\n</tool_call>"
AS_JSON = f'<tool_call>{{"name": "{FIX["tool"]}", "arguments": {ARGUMENTS}}}</tool_call>'
ON_ANALYSIS = (
    f"<|channel|>analysis to=functions.{FIX['tool']} <|constrain|>json<|message|>{ARGUMENTS}"
)


@pytest.mark.parametrize(
    ("reply", "reading"),
    [
        (calling(FIX | {"tool": FIX["tool"] + "<|channel|>commentary"}), "repaired"),
        (completion(None, reasoning=f"The spooler.\n{TAGGED}\n"), "repaired"),
        (completion("", reasoning_content=f"{TAGGED} No, better:\n{AS_JSON}"), "repaired"),
        (completion(f"<think>The spooler. {AS_JSON}</think>"), "repaired"),
        (
            completion(
                f"<|channel|>analysis<|message|>Hm.<|end|><|start|>assistant{ON_ANALYSIS}<|call|>"
            ),
            "repaired",
        ),
        (completion(ON_ANALYSIS), "repaired"),
        (completion(None, reasoning=f"{TAGGED} But that may be wrong."), "unparsed"),
        (completion(None, reasoning=ARGUMENTS), "unparsed"),
        (completion("<|channel|>analysis<|message|>I should look."), "unparsed"),
        (calling(FIX | {"tool": "assistant<|channel|>commentary"}), "unparsed"),
        (completion(f"It said {ARGUMENTS}"), "unparsed"),
        (completion(None, "length", reasoning=TAGGED), "cut_off"),
    ],
    ids=range(12),
)
def test_a_stray_call_is_read_where_its_meaning_is_certain_and_else_counted(
    ask_model, model, reply, reading
):
    model.script = [reply, calling(CLOSE)]
    ran = ask_model(*ONE_FIX, "--json")
    assert {kind: n for kind, n in report(ran)["replies"].items() if n} == {reading: 1}
    assert report(ran)["mean_score"] == (reading == "repaired")
    assert ("--max-tokens" in ran.stderr) == (reading == "cut_off")
