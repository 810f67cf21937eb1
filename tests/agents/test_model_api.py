import pytest

from triage_server.agents.model_api import ModelOptions, choose_endpoint
from triage_server.inputs.errors import Invalid

OPENAI, HUB, LOCAL = (
    "https://api.openai.com/v1",
    "https://router.huggingface.co/v1",
    "http://llm/v1",
)
KEYS = {"OPENAI_API_KEY": "openai", "HF_TOKEN": "hf"}


@pytest.mark.parametrize(
    ("variables", "url", "key"),
    [
        (KEYS, OPENAI, "openai"),
        ({"HF_TOKEN": "hf"}, HUB, "hf"),
        (KEYS | {"API_BASE_URL": HUB}, HUB, "hf"),
        ({"API_BASE_URL": HUB, "API_KEY": "own"}, HUB, "own"),
        (KEYS | {"API_BASE_URL": LOCAL, "API_KEY": "own"}, LOCAL, "own"),
        ({"API_BASE_URL": LOCAL, "HF_TOKEN": "hf"}, LOCAL, "hf"),
        ({"API_BASE_URL": LOCAL}, LOCAL, None),
        (KEYS | {"OPENAI_BASE_URL": LOCAL}, LOCAL, "openai"),
        ({"API_BASE_URL": LOCAL, "OPENAI_API_KEY": "openai"}, LOCAL, None),
        ({"OPENAI_BASE_URL": LOCAL, "HF_TOKEN": "hf"}, LOCAL, None),
    ],
)
def test_the_variables_choose_the_host_and_its_key(variables, url, key):
    endpoint = choose_endpoint(ModelOptions(), variables)
    assert (endpoint.base_url, endpoint.key) == (url, key)


@pytest.mark.parametrize(
    "variables",
    [
        {},
        {"API_KEY": "whose?"},
        {"API_BASE_URL": OPENAI, "HF_TOKEN": "hf"},
        {"API_BASE_URL": HUB, "OPENAI_API_KEY": "openai"},
        KEYS | {"API_BASE_URL": "http://api.openai.com/v1"},
    ],
)
def test_one_providers_key_never_goes_to_anothers_host(variables):
    with pytest.raises(Invalid):
        choose_endpoint(ModelOptions(), variables)


def test_the_model_is_the_flags_or_the_variables_or_the_hosts_default():
    named = KEYS | {"MODEL_NAME": "named"}
    assert choose_endpoint(ModelOptions(model="flag"), named).model == "flag"
    assert choose_endpoint(ModelOptions(), named).model == "named"
    assert choose_endpoint(ModelOptions(), KEYS).model == "gpt-4o-mini"


@pytest.mark.parametrize(
    ("url", "variables", "key"),
    [
        (LOCAL, {}, None),
        (LOCAL, {"API_KEY": "own"}, "own"),
        (LOCAL, {"API_KEY": "own", "API_BASE_URL": "https://other/v1"}, None),
        (LOCAL, {"OPENAI_BASE_URL": "https://llm/v1"}, None),
        (LOCAL, {"OPENAI_BASE_URL": "http://llm:8000/v1"}, None),
        (LOCAL, {"OPENAI_BASE_URL": "http://llm:80/v1/"}, "openai"),
        ("https://api.openai.com.example.com/v1", {}, None),
        ("https://api.openai.com@example.com/v1", {}, None),
        (f"{LOCAL}?api-version=1", {}, None),
        (f"{LOCAL}?api-version=1", {"AZURE_OPENAI_ENDPOINT": "http://llm"}, "azure"),
        ("https://mine.westus.cloudapp.azure.com/v1", {}, None),
        ("https://mine.openai.azure.com/openai/v1", {}, "azure"),
        ("https://mine.openai.azure.com/openai/v1", {"AZURE_OPENAI_API_KEY": ""}, None),
    ],
)
def test_a_host_named_by_the_flag_gets_only_a_key_that_is_meant_for_it(url, variables, key):
    every_key = KEYS | {"AZURE_OPENAI_API_KEY": "azure"}
    assert choose_endpoint(ModelOptions(base_url=url), every_key | variables).key == key
