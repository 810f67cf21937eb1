"""An agent of the OpenAI Agents SDK as a service, for `triage-gym eval --agent-url`."""

import argparse
import os

import uvicorn
from agents import (
    Agent,
    MaxTurnsExceeded,
    ModelBehaviorError,
    OpenAIChatCompletionsModel,
    RunConfig,
    Runner,
)
from agents.mcp import MCPServerStreamableHttp
from openai import AsyncOpenAI
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.routing import Route

MOST_TURNS = 1_500


def as_items(messages: list[dict]) -> list[dict]:
    """The conversation so far, which after a resume or a customer's answer holds calls too."""
    items = []
    for message in messages:
        if message["role"] == "tool":
            result = {"call_id": message["tool_call_id"], "output": message["content"]}
            items.append({"type": "function_call_output"} | result)
        elif message["content"]:
            items.append({"role": message["role"], "content": message["content"]})
        for call in message.get("tool_calls", ()):
            items.append({"type": "function_call", "call_id": call["id"]} | call["function"])
    return items


async def answer(request: Request) -> JSONResponse:
    episode = await request.json()
    system, *messages = episode["messages"]
    tools = MCPServerStreamableHttp({"url": episode["mcp_url"]}, cache_tools_list=True)
    async with tools:
        model = request.app.state.model
        agent = Agent("support", instructions=system["content"], model=model, mcp_servers=[tools])
        # The SDK would upload each conversation to OpenAI as a trace.
        private = RunConfig(tracing_disabled=True)
        try:
            result = await Runner.run(
                agent, as_items(messages), max_turns=MOST_TURNS, run_config=private
            )
        except (MaxTurnsExceeded, ModelBehaviorError):
            # The agent's own failure counts against it. An error would fail the run.
            return JSONResponse({"content": ""})
    return JSONResponse({"content": result.final_output})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--base-url", required=True, help="the model's API; its key is API_KEY")
    parser.add_argument("--model", required=True)
    parser.add_argument("--port", type=int, default=8100)
    options = parser.parse_args()
    api = AsyncOpenAI(base_url=options.base_url, api_key=os.environ.get("API_KEY", "none"))
    app = Starlette(routes=[Route("/", answer, methods=["POST"])])
    app.state.model = OpenAIChatCompletionsModel(options.model, api)
    uvicorn.run(app, host="127.0.0.1", port=options.port, log_level="warning")


if __name__ == "__main__":
    main()
