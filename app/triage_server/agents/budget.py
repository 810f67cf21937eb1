"""Keeps a model's requests within what the user will pay."""

import asyncio

from triage_server.agents.agent import Agent, Move, Turn
from triage_server.agents.prices import Prices, money, tokens_in
from triage_server.inputs.errors import AgentFailure


class OverBudget(AgentFailure):
    """The run stops, and can be resumed."""


class Budgeted:
    """A request is sent only if the budget holds it and all those that are under way."""

    def __init__(self, agent: Agent, prices: Prices, budget: float) -> None:
        self.name, self.settings = agent.name, agent.settings
        self.reads_prompts, self.calls_tools = agent.reads_prompts, agent.calls_tools
        self._agent, self._prices, self._budget = agent, prices, budget
        self._spent, self._note = 0.0, ""
        self._dearest: float | None = None
        self._under_way: list[float] = []
        self._change = asyncio.Condition()

    async def act(self, turn: Turn) -> Move:
        prompt = tokens_in([*turn.messages, *turn.tools] or turn.observation)
        expected = await self._admit(self._prices.of(prompt, 0))
        try:
            move = await self._agent.act(turn)
            # An API that counts no tokens still charges for them.
            reply = tokens_in(move.completion or move.message or move.action)
            used = {"prompt_tokens": prompt, "completion_tokens": reply} | move.usage
            # A limit counts on no discount that nobody has stated.
            if self._prices.cached is None and used.pop("cached_tokens", 0):
                self._note = (
                    " Cached tokens count in full against it, unless --cached-price is given."
                )
            cost = self._prices.of(**used)
            self._spent += cost
            self._dearest = max(self._dearest or 0, cost)
            return move
        finally:
            self._under_way.remove(expected)
            async with self._change:
                self._change.notify_all()

    async def _admit(self, least: float) -> float:
        async with self._change:
            while True:
                expected = max(least, self._dearest or 0)
                fits = self._spent + sum(self._under_way) + expected <= self._budget * (1 + 1e-9)
                # The first goes alone, to learn what a reply costs.
                if fits and not (self._dearest is None and self._under_way):
                    self._under_way.append(expected)
                    return expected
                if not self._under_way:
                    raise OverBudget(
                        f"The budget of {money(self._budget)} stopped the run: "
                        f"{money(self._spent)} is spent, and the next request would cost about "
                        f"{money(expected)}.{self._note}"
                    )
                await self._change.wait()
