"""The environment's tools, which verifiers serves to the model's harness from another process."""

import math
from typing import Any

import verifiers.v1 as vf
from mcp.types import CallToolResult, TextContent, Tool
from pydantic import Field
from verifiers.v1.mcp import SharedToolsetConfig, Toolset

from triage_gym import AsyncClient, AsyncLocalClient, InvalidRequest, TriageGymError
from triage_gym.integrations.episodes import LOCAL
from triage_gym.integrations.tool_calls import OVER, message_for, told_after


class EpisodeState(vf.State):
    """Shared by a rollout's task and the tools. verifiers leaves it out of its traces."""

    connection: dict[str, Any] = Field(default_factory=dict)
    reset: dict[str, Any] = Field(default_factory=dict)
    said: list[dict[str, Any]] = Field(default_factory=list)
    """With no server, each process plays these again to reach the episode."""
    episode_id: str = ""
    tools: list[dict[str, Any]] = Field(default_factory=list)
    done: bool = False
    failure: str = ""

    @property
    def is_local(self) -> bool:
        return bool(self.connection["url"] == LOCAL)

    def client(self) -> AsyncClient:
        if self.is_local:
            return AsyncLocalClient(self.connection["env"] or "it-triage")
        # The server answered when the tasks were loaded, so silence now is a restart.
        return AsyncClient(connect_for=math.inf, **self.connection)

    async def reach(self, client: AsyncClient) -> str:
        """The id by which this client knows the episode."""
        if not self.is_local:
            return self.episode_id
        started = await client.reset(**self.reset)
        for message in self.said:
            await client.step(message=message)
        return started.episode_id


class TriageGymToolset(Toolset[SharedToolsetConfig, EpisodeState]):
    TOOL_PREFIX = None

    def register(self, mcp: Any) -> None:
        # Decorated methods would fix the tools before any episode has named them.
        for handler in (self.list_tools, self.call_tool):
            setattr(mcp, handler.__name__, self._with_state(handler))

    async def list_tools(self) -> list[Tool]:
        return [
            Tool(name=it["name"], description=it["description"], input_schema=it["parameters"])
            for it in (each["function"] for each in self.state.tools)
        ]

    async def call_tool(
        self, name: str, arguments: dict[str, Any], context: object = None
    ) -> CallToolResult:
        try:
            told, is_error = await self._step(name, arguments), False
        except TriageGymError as error:
            told, is_error = error.message, True
            if not isinstance(error, InvalidRequest):
                self.state.failure = error.message
        return CallToolResult(content=[TextContent(type="text", text=told)], is_error=is_error)

    async def _step(self, name: str, arguments: dict[str, Any]) -> str:
        state = self.state
        if state.done:
            return OVER
        async with state.client() as client:
            message = message_for(name, arguments)
            result = await client.step(message=message, episode_id=await state.reach(client))
        if state.is_local:
            state.said = [*state.said, message]
        state.done = result.done
        return told_after(result)


if __name__ == "__main__":
    TriageGymToolset.run()
