"""Each reply here is worded as the named provider words it."""

import asyncio

import pytest

from harness.model_server import ModelServer, completion
from triage_server.agents import chat_api
from triage_server.agents.agent import Refused
from triage_server.agents.model_api import Endpoint, ModelOptions
from triage_server.inputs.errors import AgentFailure

HELLO = [{"role": "user", "content": "Hello"}]
OVER_THE_RATE = (
    "Request too large for gpt-4.1 in organization org-1 on tokens per min (TPM): Limit 30000, "
    "Requested 37313. The input or output tokens must be reduced in order to run successfully."
)


def error(message, status=400, **more):
    return status, {"error": {"message": message, **more}}


OBJECTIONS = {
    "seed": (400, [{"error": {"code": 400, "message": 'Unknown name "seed": Cannot find field.'}}]),
    "temperature": error("Unsupported value: 'temperature' does not support 0.2 with this model."),
    "max_tokens": error("Unsupported parameter: 'max_tokens' is not supported with this model."),
}


def choosy(request):
    return next((it for name, it in OBJECTIONS.items() if name in request), completion("Hi"))


@pytest.fixture
def model():
    with ModelServer() as running:
        yield running


@pytest.fixture
def ask(model):
    async def run(path="", times=1, **options):
        endpoint = Endpoint(model.url + path, "any", "sk-secret")
        async with chat_api.open_chat_api(endpoint, ModelOptions(**options)) as api:
            answers = await asyncio.gather(*(api.complete(HELLO) for _ in range(times)))
            return answers[0], api.parameters

    return run


@pytest.mark.parametrize(
    ("reply", "told"),
    [
        (completion('{"prio', "error"), "finish_reason 'error'"),
        (completion("", "insufficient_system_resource"), "insufficient_system_resource"),
        (error("Upstream is down, sk-secret", 200, code=502), "Upstream is down, <key>"),
        ((200, {"choices": [{"error": {"message": "Dropped"}, "message": {}}]}), "Dropped"),
        ((200, {"choices": None, "msg": "No balance"}), "No balance"),
        ((200, {"choices": [{"message": None}]}), "no choices"),
        ((200, "Welcome to nginx"), "Welcome to nginx"),
        ((503, [{"error": {"message": "The model is overloaded."}}]), "503: The model is over"),
        (error("Provider returned error", 429, metadata={"raw": "Slow down"}), "Slow down"),
    ],
)
async def test_a_failure_is_retried_and_then_told_in_the_providers_words(ask, model, reply, told):
    model.usual = reply
    with pytest.raises(AgentFailure, match=told):
        await ask(retries=2)
    assert len(model.requests) == 3


@pytest.mark.parametrize(
    "reply",
    [
        error("Too many tokens.", code="context_length_exceeded"),
        error("The response was filtered.", code="content_filter", param="prompt"),
        error("the request exceeds the available context size, try increasing it"),
        error("prompt is too long: 210000 tokens > 200000 maximum"),
        error("'max_tokens' is too large. This model's maximum context length is 4096 tokens."),
        error("This model requires moderation, and your input was flagged.", 403),
        error("This endpoint's maximum context length is 8192 tokens.", 200),
        (400, [{"error": {"message": "The input token count (9) exceeds the maximum (8)."}}]),
        error("max_tokens must be at least 1, got -186."),
        error("Invalid request: Your request exceeded model token limit: 262144"),
        error("input length and `max_tokens` exceed context limit: 198000 + 8192 > 200000"),
        error("Current length is 9000 while limit is 8192"),
        (200, completion("", "length")[1] | {"usage": {"completion_tokens": 0}}),
        (413, "Request Entity Too Large"),
        completion(None, "content_filter"),
        completion("Half an ans", "SAFETY"),
    ],
)
async def test_a_refusal_of_one_conversation_is_told_apart(ask, model, reply):
    model.usual = reply
    with pytest.raises(Refused):
        await ask(max_tokens=5)
    assert len(model.requests) == 1


async def test_what_the_user_did_not_choose_gives_way_for_all_requests_at_once(ask, model):
    model.usual = choosy
    answer, sent = await ask(times=4, max_tokens=9, retries=0, params={"reasoning_effort": "low"})
    assert answer.message["content"] == "Hi"
    assert sent == {"max_completion_tokens": 9, "reasoning_effort": "low"}


@pytest.mark.parametrize(
    ("options", "reply"),
    [
        ({"temperature": 0.2}, OBJECTIONS["temperature"]),
        ({"params": {"seed": 1}}, OBJECTIONS["seed"]),
        ({"max_tokens": 99_999}, error("max_tokens is too large: 99999.")),
    ],
)
async def test_what_the_user_chose_is_never_dropped(ask, model, options, reply):
    model.usual = reply
    with pytest.raises(AgentFailure, match="HTTP 400"):
        await ask(**options)
    assert len(model.requests) == 1


@pytest.mark.parametrize("path", ["", "/", "/chat/completions"])
async def test_azure_gets_its_query_its_header_and_the_new_name_of_the_limit(ask, model, path):
    await ask(f"{path}?api-version=2025-01-01", max_tokens=9)
    assert model.addressed == [("/v1/chat/completions?api-version=2025-01-01", "sk-secret")]
    assert model.requests[0]["max_completion_tokens"] == 9
    model.script = [error("Unrecognized request argument supplied: max_completion_tokens")]
    assert (await ask("?api-version=2023-05-15", max_tokens=9))[1]["max_tokens"] == 9


async def test_a_wait_of_hours_fails_at_once_so_that_the_run_can_be_resumed(ask, model):
    model.usual = (*error("Quota", 429), {"Retry-After": "7200"})
    with pytest.raises(AgentFailure, match="429: Quota"):
        await ask()
    assert len(model.requests) == 1


@pytest.mark.parametrize("status", [302, 307, 308])
async def test_a_redirect_takes_neither_the_key_nor_the_tickets_elsewhere(ask, model, status):
    with ModelServer() as other:
        model.usual = (status, {}, {"Location": f"{other.url}/chat/completions"})
        with pytest.raises(AgentFailure, match="redirect"):
            await ask("?api-version=2025-01-01")
    assert other.requests == []


async def test_what_openais_variables_hold_goes_to_no_other_api(model, monkeypatch):
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", "private")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "authorization: private\nX-Gateway-Key: private")
    async with chat_api.open_chat_api(Endpoint(model.url, "any", None), ModelOptions()) as api:
        await api.complete(HELLO)
    assert "private" not in str(model.headers)
    assert model.requests[0]["authorization"] == "Bearer none"


async def test_a_call_that_the_provider_could_not_parse_is_the_models_answer(ask, model):
    model.usual = error("Failed to call a function.", failed_generation="<function=wait>{")
    assert (await ask())[0].message == {"content": "<function=wait>{"}


async def test_an_empty_reply_at_the_chosen_limit_is_only_cut_off(ask, model):
    model.usual = completion("", "length")
    assert (await ask(max_tokens=7))[0].finish_reason == "length"


@pytest.mark.parametrize(
    ("reply", "told"),
    [
        (error(OVER_THE_RATE, 429, code="rate_limit_exceeded"), "your account's rate limit"),
        (error(OVER_THE_RATE, 413), "your account's rate limit"),
        (error("You exceeded your current quota.", 429, code="insufficient_quota"), "quota"),
    ],
)
async def test_a_limit_of_the_account_that_no_wait_lifts_fails_at_once(ask, model, reply, told):
    model.usual = reply
    with pytest.raises(AgentFailure, match=told):
        await ask()
    assert len(model.requests) == 1


async def test_a_quota_is_waited_for_long_after_the_retries_are_spent(ask, model, monkeypatch):
    monkeypatch.setattr(chat_api, "_QUOTA_PAUSE", 0)
    model.script = [error("Resource has been exhausted (e.g. check quota).", 429)] * 20
    assert (await ask())[0].finish_reason == "stop"
    monkeypatch.setattr(chat_api, "QUOTA_PATIENCE", 0.01)
    model.usual = error("Resource has been exhausted (e.g. check quota).", 429)
    with pytest.raises(AgentFailure, match="exhausted"):
        await ask()


@pytest.mark.parametrize(
    ("url", "api", "uses_responses"),
    [
        ("https://api.openai.com/v1", None, True),
        ("https://api.openai.com/v1", "chat", False),
        ("http://localhost:8000/v1", None, False),
    ],
)
async def test_the_responses_api_is_the_default_at_openai_alone(url, api, uses_responses):
    """It only opens the client, and sends nothing."""
    async with chat_api.open_chat_api(Endpoint(url, "any", "key"), ModelOptions(api=api)) as opened:
        assert opened.uses_responses == uses_responses
