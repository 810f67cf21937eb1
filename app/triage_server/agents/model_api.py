"""Which API, model and key the `llm` agent uses. docs/evaluation.md gives the order."""

import os
from collections.abc import Mapping
from urllib.parse import urlsplit

from msgspec import Struct

from triage_gym_sdk import Json
from triage_server.inputs.errors import Invalid

DEFAULT_TEMPERATURE = 0.2
_AZURE_HOSTS = (".azure.com", ".azure.us", ".azure.cn")


class Provider(Struct, frozen=True):
    key_variable: str
    base_url: str
    model: str


_PROVIDERS = (
    Provider("OPENAI_API_KEY", "https://api.openai.com/v1", "gpt-4o-mini"),
    Provider("HF_TOKEN", "https://router.huggingface.co/v1", "Qwen/Qwen2.5-72B-Instruct"),
)


class ModelOptions(Struct, frozen=True, kw_only=True):
    base_url: str | None = None
    model: str | None = None
    temperature: float | None = None
    """None for the default, where the API takes it."""
    max_tokens: int | None = None
    tools: bool | None = None
    """None to call functions only where an episode is a conversation."""
    logprobs: bool | None = None
    """None to ask for log-probabilities only on an imported dataset."""
    params: Json = {}
    """The provider's own, for the body of each request. None leaves one out."""
    timeout: float = 120.0
    retries: int = 5


class Endpoint(Struct, frozen=True):
    base_url: str
    model: str
    key: str | None


def is_azure(base_url: str) -> bool:
    url = urlsplit(base_url)
    return (url.hostname or "").endswith(_AZURE_HOSTS) or "api-version=" in url.query


def choose_endpoint(options: ModelOptions, variables: Mapping[str, str] = os.environ) -> Endpoint:
    def first(*names: str) -> str | None:
        return next(filter(None, (variables.get(name, "").strip() for name in names)), None)

    base_url = options.base_url or first("API_BASE_URL", "OPENAI_BASE_URL")
    if base_url is None:
        base_url = next((each.base_url for each in _PROVIDERS if first(each.key_variable)), None)
    if base_url is None:
        raise Invalid(
            "The llm agent needs OPENAI_API_KEY or HF_TOKEN, or else API_BASE_URL. "
            "API_KEY alone does not say whose key it is.",
            field="agent",
        )
    host = urlsplit(base_url).hostname
    if host is None:
        raise Invalid(f"{base_url!r} is not a URL such as http://localhost:8000/v1.")
    provider = next((each for each in _PROVIDERS if urlsplit(each.base_url).hostname == host), None)
    if provider is None:
        own = ["AZURE_OPENAI_API_KEY"] if is_azure(base_url) else []
        key = first(*own, "API_KEY", *(each.key_variable for each in _PROVIDERS))
    elif (key := first(provider.key_variable, "API_KEY")) is None:
        raise Invalid(f"{host} needs {provider.key_variable} or API_KEY.", field="agent")
    model = options.model or first("MODEL_NAME") or (provider or _PROVIDERS[0]).model
    return Endpoint(base_url, model, key)
