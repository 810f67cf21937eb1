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
