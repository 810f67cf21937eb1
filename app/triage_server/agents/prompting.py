"""Shows a model the user's own prompt, and examples, in place of the server's prompt."""

import json
from difflib import get_close_matches
from hashlib import sha256

from jinja2 import StrictUndefined, TemplateSyntaxError, meta
from jinja2.sandbox import ImmutableSandboxedEnvironment
from msgspec import Struct
from msgspec.structs import replace

from triage_gym_sdk import Environment, Json
from triage_server.agents.agent import Agent, Move, Turn
from triage_server.agents.examples import Examples
from triage_server.agents.tickets import labels_asked, text_shown
from triage_server.inputs.errors import AgentFailure, Invalid
from triage_server.inputs.limits import MAX_TEXT_LENGTH

_JINJA = ImmutableSandboxedEnvironment(undefined=StrictUndefined, trim_blocks=True)
_JINJA.filters["json"] = json.JSONEncoder(ensure_ascii=False).encode
_OF_A_HELP_DESK = ("ticket", "policy", "labels", "examples")
_SHOW_THE_TICKET = frozenset(("prompt", "ticket", "ticket_title", "ticket_description"))


class PromptFile(Struct, frozen=True):
    name: str
    text: str

    @property
    def record(self) -> Json:
        digest = sha256(self.text.encode()).hexdigest()
        return {"file": self.name, "sha256": digest, "template": self.text}


class Prompt:
    """A template that has been checked against what its environment shows."""

    def __init__(self, file: PromptFile, environment: Environment) -> None:
        self._name = file.name
        if not 0 < len(file.text.strip()) <= len(file.text) <= MAX_TEXT_LENGTH:
            raise self._refusal(f"must hold from 1 to {MAX_TEXT_LENGTH:,} characters.")
        try:
            self._template = _JINJA.from_string(file.text)
            self.names = meta.find_undeclared_variables(_JINJA.parse(file.text))
        except TemplateSyntaxError as error:
            raise self._refusal(
                f"is not a Jinja template. Line {error.lineno}: {error.message} Put braces that "
                "are meant as they stand between {% raw %} and {% endraw %}."
            ) from None
        presentation, is_help_desk = environment.presentation, environment.data.takes_imports
        known = ["prompt", *(_OF_A_HELP_DESK if is_help_desk else ())]
        if not presentation.conversational:
            known += presentation.observation.__struct_encode_fields__
        if unknown := min(self.names.difference(known), default=None):
            likely = "".join(f" Did you mean {it}?" for it in get_close_matches(unknown, known, 1))
            raise self._refusal(f"names {unknown}.{likely} It may name: {', '.join(known)}.")
        shows = self.names & _SHOW_THE_TICKET if is_help_desk else self.names
        if not (shows or presentation.conversational):
            own = "{{ ticket }} for its text, or " if is_help_desk else ""
            raise self._refusal(
                f"never shows the ticket. Write {own}{{{{ prompt }}}} for the built-in prompt."
            )

    def render(self, values: Json) -> tuple[str | None, str]:
        """What the template set as `system`, if anything, and its text."""
        try:
            rendered = self._template.make_module(values)
        except Exception as error:
            raise AgentFailure(f"The prompt {self._name} could not be filled in: {error}") from None
        system = getattr(rendered, "system", None)
        return None if system is None else str(system).strip(), str(rendered).strip()

    def _refusal(self, cause: str) -> Invalid:
        return Invalid(f"The prompt {self._name} {cause}", field="prompt")


class Prompted:
    reads_prompts = True

    def __init__(
        self,
        agent: Agent,
        environment: Environment,
        prompt: Prompt | None,
        examples: Examples | None,
        settings: Json,
    ) -> None:
        self.name, self.calls_tools = agent.name, agent.calls_tools
        self.settings = agent.settings | settings
        self._agent, self._environment = agent, environment
        self._prompt, self._examples = prompt, examples

    async def act(self, turn: Turn) -> Move:
        return await self._agent.act(replace(turn, messages=self.messages(turn)))

    def messages(self, turn: Turn) -> list[Json]:
        system, *rest = turn.messages
        if self._prompt and self._environment.presentation.conversational:
            text = "\n\n".join(filter(None, self._prompt.render({"prompt": system["content"]})))
            return [system | {"content": text}, *rest]
        examples = self._examples.like(turn.observation) if self._examples else []
        question = rest[-1]
        if self._prompt:
            own_system, text = self._prompt.render(self._values(turn, examples))
            system = system if own_system is None else system | {"content": own_system}
            question = question | {"content": text}
            if "examples" in self._prompt.names:
                examples = []
        turns = [
            {"role": role, "content": content}
            for each in examples
            for role, content in (
                ("user", each["text"]),
                ("assistant", json.dumps(each["answer"], ensure_ascii=False)),
            )
        ]
        return [*([system] if system["content"] else ()), *turns, question]

    def _values(self, turn: Turn, examples: list[Json]) -> Json:
        seen = turn.observation
        values = seen | {"prompt": turn.messages[-1]["content"]}
        if self._environment.data.takes_imports:
            # The task's own sentence comes first.
            policy = seen["task_description"].partition("\n\n")[2]
            values |= {"ticket": text_shown(seen), "policy": policy, "labels": labels_asked(seen)}
        return values | {"examples": examples}
