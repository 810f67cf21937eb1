"""Builds an agent from its name."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from app.agents.agent import Agent
from app.agents.baseline import BaselineAgent
from app.agents.model_api import Endpoint, ModelOptions, choose_endpoint
from app.agents.nearest import NearestAgent
from app.agents.random_agent import RandomAgent
from app.errors import Invalid
from app.services.evaluation.gyms import Gym
from app.services.evaluation.training import training_tickets

_IN_EVERY_ENVIRONMENT = ("random", "nearest", "llm")


@asynccontextmanager
async def open_agent(
    name: str, gym: Gym, dataset: str | None, model: ModelOptions, endpoint: Endpoint | None = None
) -> AsyncIterator[Agent]:
    """With no `endpoint`, this process's variables choose the model's."""
    dataset = dataset or gym.environment.data.default
    own = gym.environment.baselines.agents()
    if name in own:
        yield BaselineAgent(gym.environment, name)
    elif name == "random":
        yield RandomAgent(gym.environment, await gym.action_schema(dataset))
    elif name == "nearest":
        NearestAgent.check_can_play(gym.environment)
        yield NearestAgent(await training_tickets(gym, dataset))
    elif name == "llm":
        # The API's library takes half a second to import, which a server's start can't spare.
        from app.agents.llm import open_llm_agent

        endpoint = endpoint or choose_endpoint(model)
        talks = gym.environment.presentation.conversational
        async with open_llm_agent(endpoint, model, conversational=talks) as agent:
            yield agent
    else:
        known = ", ".join((*own, *_IN_EVERY_ENVIRONMENT))
        raise Invalid(f"There is no agent {name[:80]!r}. Choose from: {known}.", field="agent")
