"""Builds the agent that a user chose."""

import logging
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from importlib.metadata import version

import httpx
from msgspec import Struct

from triage_gym_sdk import Json
from triage_server.agents.agent import Agent
from triage_server.agents.baseline import BaselineAgent, ScriptedAgent
from triage_server.agents.budget import Budgeted
from triage_server.agents.examples import Examples
from triage_server.agents.majority import MajorityAgent
from triage_server.agents.model_api import Endpoint, ModelOptions, choose_endpoint
from triage_server.agents.nearest import NearestAgent
from triage_server.agents.own_code import OwnAgent
from triage_server.agents.predictions import Predictions, PredictionsAgent
from triage_server.agents.prices import Prices
from triage_server.agents.prompting import Prompt, Prompted, PromptFile
from triage_server.agents.random_agent import RandomAgent
from triage_server.agents.service import ServiceAgent
from triage_server.agents.tickets import check_is_a_help_desk
from triage_server.inputs.errors import Invalid
from triage_server.inputs.limits import MAX_TICKETS_LEARNT
from triage_server.installed.seed_files import generator_of, read_shipped
from triage_server.services.datasets.dataset_service import DatasetQuery
from triage_server.services.evaluation.gyms import Gym
from triage_server.services.evaluation.training import SourceIds, training_tickets
from triage_server.services.sharing import in_a_thread

logger = logging.getLogger(__name__)

CLASSIFIERS = ("nearest", "linear", "embedding")
_SHIPPED = ("random", "majority", *CLASSIFIERS, "llm")


class AgentChoice(Struct, frozen=True, kw_only=True):
    name: str
    is_code: bool = False
    """Whether the name is a callable to import. Only the command line may say so."""
    service_url: str | None = None
    predictions: Predictions | None = None
    model: ModelOptions = ModelOptions()
    endpoint: Endpoint | None = None
    """With none, this process's variables choose the model's."""
    prompt: PromptFile | None = None
    examples: int = 0
    prices: Prices | None = None
    budget: float | None = None


@asynccontextmanager
async def open_agent(choice: AgentChoice, gym: Gym, dataset: str | None) -> AsyncIterator[Agent]:
    dataset = dataset or gym.environment.data.default
    async with AsyncExitStack() as resources:
        agent = await _plain_agent(choice, gym, dataset, resources)
        if choice.prices and choice.budget is not None:
            agent = Budgeted(agent, choice.prices, choice.budget)
        if choice.prompt or choice.examples:
            agent = await _prompted(agent, choice, gym, dataset)
        yield agent


async def _plain_agent(
    choice: AgentChoice, gym: Gym, dataset: str, resources: AsyncExitStack
) -> Agent:
    name, environment = choice.name, gym.environment
    own, scripts = environment.baselines.agents(), environment.baselines.scripts()
    if choice.predictions:
        return PredictionsAgent(choice.predictions, SourceIds(gym, dataset))
    if choice.service_url:
        http = httpx.AsyncClient(limits=httpx.Limits(max_connections=None))
        await resources.enter_async_context(http)
        return ServiceAgent(http, choice.service_url, choice.model.timeout, choice.model.retries)
    if choice.is_code:
        return OwnAgent(name, environment)
    if name in own:
        return BaselineAgent(environment, name)
    if name in scripts:
        is_shipped = dataset in environment.data.names
        query = DatasetQuery(name=dataset, env=environment.name)
        policy = "" if is_shipped else (await gym.dataset(query))["policy"]
        source = generator_of(environment, dataset, policy) or read_shipped(environment, dataset)
        return ScriptedAgent(environment, name, source)
    if name == "random":
        return RandomAgent(environment, (await gym.info(dataset))["action_schema"])
    if name == "llm":
        # The API's library takes half a second to import, which a server's start can't spare.
        from triage_server.agents.llm import open_llm_agent

        endpoint, options = choice.endpoint or choose_endpoint(choice.model), choice.model
        is_imported = dataset not in environment.data.names
        talks = environment.presentation.conversational
        labels = []
        if not talks and (is_imported if options.logprobs is None else options.logprobs):
            fields = (await gym.info(dataset))["action_schema"]["properties"]
            labels = [field for field, shape in fields.items() if "enum" in shape]
        opening = open_llm_agent(endpoint, options, conversational=talks, sure_of=labels)
        return await resources.enter_async_context(opening)
    if name in _SHIPPED:
        check_is_a_help_desk(environment, f"The {name} agent")
        return await _trained(choice, gym, dataset)
    known = ", ".join((*own, *scripts, *_SHIPPED))
    raise Invalid(f"There is no agent {name[:80]!r}. Choose from: {known}.", field="agent")


async def _trained(choice: AgentChoice, gym: Gym, dataset: str) -> Agent:
    if choice.name == "nearest":
        training = await training_tickets(gym, dataset, NearestAgent.most_learnt)
        return await in_a_thread(NearestAgent, training.items)
    if choice.name == "majority":
        training = await training_tickets(gym, dataset, MAX_TICKETS_LEARNT)
        return MajorityAgent(training.items, training.record)

    from triage_server.agents.embedding import DEFAULT_MODEL
    from triage_server.agents.learnt import Learnt, LearntAgent

    named = {"model": choice.model.model or DEFAULT_MODEL} if choice.name == "embedding" else {}
    model = Learnt(named.get("model"))
    training = await training_tickets(gym, dataset, model.most_learnt)
    logger.info("Training on %s tickets.", f"{len(training.items):,}")
    settings = training.record | {"scikit-learn": version("scikit-learn")} | named
    return LearntAgent(choice.name, training.items, model, settings)


async def _prompted(agent: Agent, choice: AgentChoice, gym: Gym, dataset: str) -> Agent:
    if not agent.reads_prompts:
        raise Invalid(
            f"{choice.name} reads no prompt. --prompt and --examples are for --agent llm, or a "
            "callable that takes `messages`.",
            field="agent",
        )
    prompt = Prompt(choice.prompt, gym.environment) if choice.prompt else None
    settings: Json = {"prompt": choice.prompt.record} if choice.prompt else {}
    examples = None
    if choice.examples:
        check_is_a_help_desk(gym.environment, "An agent with examples")
        training = await training_tickets(gym, dataset, NearestAgent.most_learnt)
        examples = await in_a_thread(Examples, training.items, choice.examples)
        settings |= {"examples": choice.examples, **training.record}
    return Prompted(agent, gym.environment, prompt, examples, settings)
