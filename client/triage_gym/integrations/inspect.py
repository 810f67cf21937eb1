"""A task for Inspect: `inspect eval triage_gym/triage -T env=service-desk --model ...`."""

import math
from functools import cache
from itertools import takewhile
from typing import Any

import inspect_ai
from inspect_ai.dataset import Sample
from inspect_ai.event import ModelEvent
from inspect_ai.log import transcript
from inspect_ai.model import (
    ChatMessage,
    ChatMessageSystem,
    ChatMessageTool,
    ChatMessageUser,
    ContentReasoning,
    ModelOutput,
    get_model,
)
from inspect_ai.scorer import Score, Scorer, Target, mean, scorer, stderr
from inspect_ai.solver import Generate, Solver, TaskState, solver
from inspect_ai.tool import ToolInfo
from inspect_ai.util import LimitExceededError

from triage_gym.async_client import AsyncClient
from triage_gym.errors import InvalidRequest
from triage_gym.integrations.episodes import LOCAL, client_for, of_each_task
from triage_gym.integrations.strict_tools import strictly, without_nulls
from triage_gym.local import AsyncLocalClient
from triage_gym.results import Json, Result

# With these, Inspect may put the provider's error where the model's reply would be.
_END_REASONS = {"model_length": "truncated", "content_filter": "refused"}
_CUT_OFF = {"message": {"role": "assistant"}, "finish_reason": "length"}
_IDLE, _MOST_IDLE_TURNS = {"cut_off", "unparsed", "refused"}, 3


def _for_inspect(message: Json, called: dict[str, str]) -> ChatMessage:
    if message["role"] == "tool":
        id_ = message["tool_call_id"]
        return ChatMessageTool(
            content=message["content"], tool_call_id=id_, function=called.get(id_)
        )
    kind = ChatMessageSystem if message["role"] == "system" else ChatMessageUser
    return kind(content=message["content"])


def _as_step(output: ModelOutput) -> Json:
    said = output.message
    calls = [
        # Inspect keeps nothing of arguments that it could not parse.
        {
            "id": it.id,
            "name": it.function,
            "arguments": "?" if it.parse_error else without_nulls(it.arguments),
        }
        for it in said.tool_calls or ()
    ]
    thoughts = (it for it in said.content if isinstance(it, ContentReasoning) and not it.redacted)
    message = {
        "role": "assistant",
        "content": said.text,
        "tool_calls": calls,
        "reasoning": "".join(it.reasoning for it in thoughts),
    }
    ending = "length" if output.stop_reason == "max_tokens" else output.stop_reason
    return {"message": message, "finish_reason": ending}


async def _send(client: AsyncClient, state: TaskState) -> Result:
    episode_id = state.metadata["episode_id"]
    try:
        return await client.step(_as_step(state.output), episode_id=episode_id)
    except InvalidRequest:
        # Past the server's limits, which is the model's own doing.
        state.output.message.content, state.output.message.tool_calls = "", None
        return await client.step(_CUT_OFF, episode_id=episode_id)


_local_client = cache(AsyncLocalClient)


def _client(url: str, env: str) -> AsyncClient:
    if url == LOCAL:
        return _local_client(env)
    # The server answered when the task was built, so silence now is a restart.
    return AsyncClient(url, env, connect_for=math.inf)


async def _play(
    client: AsyncClient, state: TaskState, *, tools: bool, conversational: bool
) -> None:
    result = await client.reset(**state.metadata["reset"], prompt=True, tools=tools)
    state.metadata["episode_id"] = episode_id = result.episode_id
    functions, idle_turns = [each["function"] for each in result.tools if tools], 0
    if getattr(get_model().api, "strict_tools", False):
        functions = [each | {"parameters": strictly(each["parameters"])} for each in functions]
    offered = [ToolInfo(**each) for each in functions]
    state.messages = [_for_inspect(each, {}) for each in result.messages]
    while True:
        state.output = await get_model().generate(state.messages, offered)
        if reason := _END_REASONS.get(state.output.stop_reason):
            await client.end(reason, episode_id=episode_id)
            return
        result, said = await _send(client, state), state.output.message
        if result.done:
            state.messages.append(said)
            return
        is_idle = conversational and "steps" not in result.info and _IDLE & result.info.keys()
        idle_turns = idle_turns + 1 if is_idle else 0
        if idle_turns == _MOST_IDLE_TURNS:
            state.messages.append(said)
            await client.end("stalled", episode_id=episode_id)
            return
        called = {call.id: call.function for call in said.tool_calls or ()}
        if conversational:
            state.messages += [said, *(_for_inspect(it, called) for it in result.messages)]
        else:
            # Each prompt stands alone, as it does in `triage-gym eval`.
            prompt = (await client.state(episode_id))["messages"]
            state.messages = [_for_inspect(each, {}) for each in prompt]


@solver
def play_episode(url: str, env: str, *, tools: bool, conversational: bool) -> Solver:
    async def solve(state: TaskState, generate: Generate) -> TaskState:
        try:
            async with _client(url, env) as client:
                await _play(client, state, tools=tools, conversational=conversational)
        except Exception as error:
            state.metadata["failed"] = not isinstance(error, LimitExceededError)
            raise
        return state

    return solve


def _api_was_failing() -> bool:
    """Inspect retries an API that is down until a time limit stops the sample."""
    calls = [event for event in transcript().events if isinstance(event, ModelEvent)]
    unanswered = takewhile(lambda call: call.pending or call.error, reversed(calls))
    return any(
        call.retries or (call.error and "cancel" not in call.error.lower()) for call in unanswered
    )


@scorer(metrics=[mean(), stderr()])
def episode_score(url: str, env: str) -> Scorer:
    async def score(state: TaskState, target: Target) -> Score:
        episode_id = state.metadata.get("episode_id")
        outage = Score.unscored(explanation="The model's API or the server failed.")
        if episode_id is None or state.metadata.get("failed"):
            return outage
        async with _client(url, env) as client:
            if not (await client.state(episode_id))["done"]:
                if _api_was_failing():
                    return outage
                # One of Inspect's limits stopped it.
                await client.end("truncated", episode_id=episode_id)
            episode = await client.state(episode_id)
        return Score(
            value=episode["score"],
            answer=state.output.completion,
            metadata=episode["replies"] | {"end_reason": episode["end_reason"]},
        )

    return score


@inspect_ai.task
def triage(
    url: str = "http://localhost:7860",
    env: str = "it-triage",
    task: str | None = None,
    dataset: str | None = None,
    split: str | None = None,
    profile: str | None = None,
    run: str | None = None,
    episodes: int = 1000,
    tools: bool | None = None,
    **options: Any,
) -> inspect_ai.Task:
    # Inspect reads -T as YAML, so a name may arrive as a number or a date.
    task, dataset, run = (None if name is None else str(name) for name in (task, dataset, run))
    with client_for(url, env, dataset=dataset) as client:
        conversational = client.metadata()["conversational"]
        options |= {"task": task, "profile": profile, "run": run}
        try:
            resets = of_each_task(client, episodes, options | {"split": split or "test"})
        except InvalidRequest:
            # The dataset may have no test split. Any other refusal comes again.
            resets = of_each_task(client, episodes, options | {"split": split})
    names = [f"{reset['task']}-{reset['seed']}" for reset in resets]
    with_tools = conversational if tools is None else tools
    return inspect_ai.Task(
        dataset=[
            Sample(id=name, input=name, metadata={"reset": reset})
            for name, reset in zip(names, resets, strict=True)
        ],
        solver=play_episode(url, env, tools=with_tools, conversational=conversational),
        scorer=episode_score(url, env),
    )
