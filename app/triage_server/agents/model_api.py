"""Which API, model and key the `llm` agent uses. docs/evaluation.md gives the order."""

import os
import re
from collections.abc import Mapping
from typing import Literal
from urllib.parse import urlsplit

from msgspec import Struct

from triage_gym_sdk import Json
from triage_server.inputs.errors import Invalid

DEFAULT_TEMPERATURE = 0.2
# Not all of azure.com: anybody's virtual machine has a name under it.
_AZURE_HOST = re.compile(r".+\.(openai|cognitiveservices|services\.ai)\.azure\.(com|us|cn)")


class Provider(Struct, frozen=True):
    key_variable: str
    url_variable: str
    """By convention its key also goes to the API that this names."""
    base_url: str
    model: str


_OPENAI = Provider("OPENAI_API_KEY", "OPENAI_BASE_URL", "https://api.openai.com/v1", "gpt-4o-mini")
_HUB = Provider(
    "HF_TOKEN", "API_BASE_URL", "https://router.huggingface.co/v1", "Qwen/Qwen2.5-72B-Instruct"
)
_PROVIDERS = (_OPENAI, _HUB)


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
    api: Literal["chat", "responses"] | None = None
    """None for the Responses API at OpenAI's own host, and chat completions elsewhere."""
    timeout: float = 120.0
    retries: int | None = None
    """None for five, and then for some minutes more while a quota blocks."""


class Endpoint(Struct, frozen=True):
    base_url: str
    model: str
    key: str | None
    is_openais: bool = False
    """Whether it may be sent the headers that OpenAI's own variables set."""
    is_model_named: bool = True


def is_azure(base_url: str) -> bool:
    url = urlsplit(base_url)
    return bool(_AZURE_HOST.fullmatch(url.hostname or "")) or "api-version=" in url.query


def _origin(url: str) -> tuple[str, str, int | None]:
    try:
        parts = urlsplit(url)
        if parts.hostname:
            usual_port = {"http": 80, "https": 443}[parts.scheme]
            return parts.scheme, parts.hostname, parts.port or usual_port
    except (ValueError, KeyError):
        pass
    raise Invalid(f"{url!r} is not a URL such as http://localhost:8000/v1.")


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
    origin = scheme, host, _ = _origin(base_url)

    def is_named_by(variable: str) -> bool:
        return (named := first(variable)) is not None and _origin(named) == origin

    provider = next((each for each in _PROVIDERS if _origin(each.base_url)[1] == host), None)
    is_at_azure = bool(_AZURE_HOST.fullmatch(host))
    if (provider or is_at_azure) and scheme != "https":
        raise Invalid(f"{host} takes a key, so its URL must begin with https://.", field="agent")
    # Beside API_BASE_URL, API_KEY is that API's.
    general = ["API_KEY"] if is_named_by("API_BASE_URL") or not first("API_BASE_URL") else []
    if provider is None:
        own = (
            ["AZURE_OPENAI_API_KEY"] if is_at_azure or is_named_by("AZURE_OPENAI_ENDPOINT") else []
        )
        paired = [each.key_variable for each in _PROVIDERS if is_named_by(each.url_variable)]
        key = first(*own, *general, *paired)
    elif (key := first(provider.key_variable, *general)) is None:
        raise Invalid(f"{host} needs {provider.key_variable}.", field="agent")
    model = options.model or first("MODEL_NAME")
    is_openais = provider is _OPENAI or is_named_by(_OPENAI.url_variable)
    return Endpoint(base_url, model or (provider or _OPENAI).model, key, is_openais, bool(model))
