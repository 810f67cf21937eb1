"""What callers ask for, read from the JSON that they send over any transport."""

import re
from difflib import get_close_matches
from hashlib import blake2b
from typing import Annotated, Any, Literal, TypeVar

import msgspec
from msgspec import Meta, Struct
from msgspec.structs import replace

from triage_gym_sdk.data import Json
from triage_gym_sdk.environment import Environment
from triage_server.inputs.errors import Invalid
from triage_server.inputs.limits import MAX_EPISODE_LENGTH, MAX_NAME_LENGTH, MAX_SEED
from triage_server.model_replies.message import Message, is_message, read_message
from triage_server.playing.addressing import respelt
from triage_server.playing.spelling import refuse_near_misses

T = TypeVar("T")

# Keeps evaluations out of the default session, whose newest episode is somebody's own.
EVAL_SESSION = "eval"

Name = Annotated[str, Meta(min_length=1, max_length=MAX_NAME_LENGTH)]
Count = Annotated[int, Meta(ge=0, lt=2**31)]
Seed = Annotated[int, Meta(ge=0, le=MAX_SEED)]

_MOST_WARNINGS = 10
_TYPES = re.compile(r"`([a-z |]+)`")
_TYPE_WORDS = {"int": "a whole number", "float": "a number", "str": "text", "bool": "true or false"}
_TYPE_WORDS |= {"array": "a list", "object": "an object", "uuid": "an id"}
_STEP_CONTROLS = frozenset(("episode_id", "session_id", "request_id", "completion", "usage"))
_BESIDE_AN_ACTION = _STEP_CONTROLS | {"action", "message", "role"}


def decode(body: object, shape: type[T]) -> T:
    try:
        return msgspec.convert(body, shape, strict=False)
    except msgspec.ValidationError as error:
        cause, _, path = str(error).partition(" - at `$.")
        missing = re.search(r"required field `(\w+)`", cause)
        field = path.rstrip("`") or (missing[1] if missing else None)
        cause = _TYPES.sub(_in_words, cause) if cause.startswith("Expected") else cause
        raise Invalid(f"{field or 'The body'} is not valid: {cause}.", field=field) from None


def _in_words(types: re.Match[str]) -> str:
    names = types[1].removesuffix(" | null").split(" | ")
    return " or ".join(_TYPE_WORDS.get(name, name) for name in names)


def digest(*parts: object) -> str:
    return blake2b(msgspec.json.encode(parts, order="sorted"), digest_size=12).hexdigest()


def player_of(run_key: str | None) -> str | None:
    """Who claims a place in an evaluation."""
    return None if run_key is None else digest(run_key)


class ResetBody(Struct, frozen=True, kw_only=True, omit_defaults=True):
    task: Name | None = None
    task_id: Name | None = None
    task_type: Name | None = None
    seed: Seed | None = None
    ticket_id: Name | None = None
    dataset: Name | None = None
    dataset_version: Count | None = None
    """An imported dataset's version. The newest by default."""
    split: Name | None = None
    profile: Name | None = None
    episode_length: Annotated[int, Meta(ge=1, le=MAX_EPISODE_LENGTH)] | None = None
    run: Name | None = None
    run_key: Name | None = None
    """The key that the run was recorded with, if it has one."""
    prompt: bool | None = None
    tools: bool | None = None
    """Word the prompts for a model that is given `metadata.tools` as functions."""
    episode_id: Name | None = None
    """An alias for the new episode."""
    session_id: Name | None = None
    request_id: Name | int | None = None

    @property
    def task_name(self) -> str | None:
        return self.task or self.task_id or self.task_type


class Reset(ResetBody, frozen=True, kw_only=True, omit_defaults=True):
    others: Json = {}
    """The rest of the body: the environment's own options, and any that nobody knows."""

    def digest(self, options: Json) -> str:
        return digest(replace(self, request_id=None, session_id=None, run_key=None, others=options))

    def options(self, environment: Environment) -> Json:
        shape = environment.rules.options
        refuse_near_misses(self.others, _known_options(environment))
        if shape is None:
            return {}
        given = {name: self.others.get(name) for name in shape.__struct_fields__}
        chosen = decode({name: value for name, value in given.items() if value is not None}, shape)
        return dict(msgspec.to_builtins(chosen))

    def warnings(self, environment: Environment) -> list[str]:
        """An unknown option is accepted, as OpenEnv asks, but it is never ignored in silence."""
        known = _known_options(environment)
        unknown = [name[:80] for name in self.others if name not in known]
        found = []
        for name in unknown[:_MOST_WARNINGS]:
            likely = get_close_matches(name.strip().casefold(), known, n=1)
            hint = f" Did you mean {likely[0]!r}?" if likely else ""
            found.append(f"The reset option {name!r} is unknown, and was ignored.{hint}")
        if len(unknown) > _MOST_WARNINGS:
            found.append(f"{len(unknown) - _MOST_WARNINGS:,} more options were ignored.")
        return found


_RESET_FIELDS = frozenset(ResetBody.__struct_fields__)


def _known_options(environment: Environment) -> tuple[str, ...]:
    shape = environment.rules.options
    return (*ResetBody.__struct_fields__, *(shape.__struct_fields__ if shape else ()))


class Usage(Struct, frozen=True):
    """What the model spent on a step, as its caller reports it."""

    prompt_tokens: Count | None = None
    completion_tokens: Count | None = None
    cached_tokens: Count | None = None
    """Those of the prompt that the provider had in its cache."""
    latency_ms: Annotated[float, Meta(ge=0, le=1e12)] | None = None


class StepControls(Struct, frozen=True):
    episode_id: Name | None = None
    session_id: Name | None = None
    request_id: Name | int | None = None
    completion: str | None = None
    usage: Usage | None = None
    finish_reason: Name | None = None
    confidence: Any = None
    """Beside a model's reply: it is stored in the action that the reply holds."""


NO_CONTROLS = StepControls()


class Step(Struct, frozen=True, gc=False):
    action: Json
    """Empty if a model's completion or message holds the action."""
    controls: StepControls = NO_CONTROLS
    message: Message | None = None

    @property
    def is_a_models(self) -> bool:
        return self.message is not None or self.controls.completion is not None

    def digest(self) -> str:
        return digest(self.message or self.action, self.controls.completion)


class End(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    reason: Literal["truncated", "stalled", "refused", "stopped"] = "stopped"
    """A limit was reached, the agent made no headway, its model declined, or you chose to stop."""
    episode_id: Name | None = None
    session_id: Name | None = None
    request_id: Name | int | None = None

    @property
    def controls(self) -> StepControls:
        return StepControls(self.episode_id, self.session_id, self.request_id)

    def digest(self) -> str:
        return digest("end", self.reason, None)


def read_end(body: object) -> End:
    given = {} if body is None else body
    return decode(respelt(given) if isinstance(given, dict) else given, End)


def read_reset(body: object) -> Reset:
    if not isinstance(body, dict) or body.keys() <= _RESET_FIELDS:
        return Reset() if body is None else decode(body, Reset)
    if isinstance(body.get("session"), str) and "session_id" not in body:
        raise Invalid("'session' is unknown. Did you mean 'session_id'?", field="session")
    others = {name: value for name, value in body.items() if name not in _RESET_FIELDS}
    return decode(body | {"others": others}, Reset)


def read_step(body: object) -> Step:
    """A flat action, OpenEnv's `{"action": {...}}`, or a model's `completion` or `message`."""
    if not isinstance(body, dict):
        raise Invalid("A step must be a JSON object: the action.", field="action")
    body = respelt(body)
    if _BESIDE_AN_ACTION.isdisjoint(body):
        return Step(body)
    inner = body.get("action")
    if isinstance(inner, dict) and body.get("episode_id") is None:
        inner = respelt(inner)
    action, given = inner if isinstance(inner, dict) else body, body
    if "role" in action or "message" in action or "message" in body:
        given = action | body
        if message := next(filter(is_message, (given.get("message"), action)), None):
            controls = decode(given | {"completion": None}, StepControls)
            said = {
                key: it for key, it in message.items() if key not in StepControls.__struct_fields__
            }
            return Step({}, controls, read_message(said))
    if not _STEP_CONTROLS.isdisjoint(action):
        given = action | body
        action = {key: action[key] for key in action if key not in _STEP_CONTROLS}
    elif _STEP_CONTROLS.isdisjoint(body):
        return Step(action)
    if given.get("completion") is None:
        # Only beside a completion is `finish_reason` a control, and not a field of the action.
        return Step(action, decode(given | {"finish_reason": None}, StepControls))
    return Step({}, decode(given, StepControls))


class Fork(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    step: Count | None = None
    """How many of the parent's steps to keep. All of them by default."""
    run: Name | None = None
    run_key: Name | None = None
    session_id: Name | None = None
    request_id: Name | int | None = None

    def digest(self) -> str:
        named = {"step": self.step, "run": self.run, "session_id": self.session_id}
        return digest(named | {"request_id": None})


Command = Reset | Step | End | Fork
