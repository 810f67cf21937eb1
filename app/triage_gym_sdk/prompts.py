"""Renders a prompt's template. One may come from the database, so each runs in a sandbox."""

import json
from functools import lru_cache
from typing import Any

from jinja2 import Template, meta
from jinja2.sandbox import ImmutableSandboxedEnvironment

from triage_gym_sdk.data import Json
from triage_gym_sdk.presentation import Presentation

_JINJA = ImmutableSandboxedEnvironment(keep_trailing_newline=True)
_JINJA.globals.clear()
_JINJA.filters["json"] = json.JSONEncoder(ensure_ascii=False).encode


@lru_cache(maxsize=256)
def _compiled(template: str) -> Template:
    return _JINJA.from_string(template)


def render_prompt(template: str, values: Json) -> str:
    return _compiled(template).render(values)


def check_prompt(presentation: Presentation[Any, Any], values: Json) -> None:
    """Jinja would show a misspelt field as nothing."""
    template, fields = presentation.prompt, set(presentation.observation.__struct_fields__)
    if unknown := meta.find_undeclared_variables(_JINJA.parse(template)) - fields:
        raise ValueError(f"the prompt names {', '.join(sorted(unknown))}, which is not observed")
    render_prompt(template, values)
