"""An agent that a team runs as a service, with its own loop."""

import asyncio
import os

import httpx

from triage_gym_sdk import Json
from triage_server.agents.agent import Move, Turn
from triage_server.inputs.errors import AgentFailure, Invalid, TriageError
from triage_server.inputs.safe_json import read_json, storable
from triage_server.model_replies.message import read_message

_PASSING = (408, 429, 502, 503, 504)
_RETRIES = 3


class ServiceAway(AgentFailure):
    """It may be back in a moment."""


class ServiceAgent:
    reads_prompts = calls_tools = True

    def __init__(
        self, http: httpx.AsyncClient, url: str, timeout: float, retries: int | None
    ) -> None:
        try:
            self._url = httpx.URL(url)
        except httpx.InvalidURL:
            self._url = httpx.URL()
        if self._url.scheme not in ("http", "https") or not self._url.host:
            raise Invalid("--agent-url must be a URL such as http://localhost:8100.", field="agent")
        # Without a password or a query, either of which may hold a key.
        self._place = self._url.netloc.decode() + self._url.path.rstrip("/")
        self.name = f"service:{self._place}"[:255]
        self.settings: Json = {}
        self.timeout = timeout
        """How long it may go without a call or a reply."""
        self.retries = _RETRIES if retries is None else retries
        self._http, self._key = http, os.environ.get("AGENT_API_KEY", "").strip()

    def failure(self, cause: str, kind: type[AgentFailure] = AgentFailure) -> AgentFailure:
        cause = cause.replace(self._key, "<key>") if self._key else cause
        return kind(f"The agent's service at {self._place} {storable(cause[:500])}")

    async def act(self, turn: Turn) -> Move:
        """`turn.memory` holds the addresses. By the reply, the agent has made its calls."""
        body = turn.memory | {"messages": turn.messages, "tools": turn.tools}
        headers = {"Authorization": f"Bearer {self._key}"} if self._key else {}
        try:
            reply = await self._http.post(self._url, json=body, headers=headers, timeout=None)
        except httpx.HTTPError as error:
            raise self.failure(f"did not answer: {error!r}", ServiceAway) from None
        if not reply.is_success:
            kind = ServiceAway if reply.status_code in _PASSING else AgentFailure
            raise self.failure(f"answered HTTP {reply.status_code}: {reply.text}", kind)
        try:
            said = await asyncio.to_thread(read_json, reply.content)
        except TriageError as error:
            raise self.failure(f"gave a reply that can't be read: {error}") from None
        if not (isinstance(said, dict) and isinstance(said.get("content", 0), str | list | None)):
            raise self.failure('must reply with {"content": "what it says"}.')
        if said.get("tool_calls"):
            raise self.failure(
                "replied with tool_calls. It must make them, at mcp_url or rest_url."
            )
        return Move(message={"role": "assistant", "content": read_message(said).content})
