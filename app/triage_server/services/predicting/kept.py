"""What a run keeps of its agent. All of it is data: no pickle, and no name of code to import."""

from collections.abc import Mapping
from urllib.parse import parse_qsl, urlencode, urlsplit

from msgspec import Struct
from msgspec.structs import replace

from triage_gym_sdk import Json
from triage_server.agents.agent import Agent
from triage_server.agents.model_api import ModelOptions, choose_endpoint
from triage_server.agents.prices import Prices
from triage_server.agents.prompting import PromptFile
from triage_server.playing.commands import Name
from triage_server.playing.wording import Wording
from triage_server.services.evaluation.agents import AgentChoice
from triage_server.services.reports.deciding.targets import Targets
from triage_server.services.reports.queries import DecisionQuery

LEARNT = ("linear", "embedding")
OWN_CODE = "code"
_KEPT = ("majority", "nearest", *LEARNT, "llm")


class KeptAgent(Struct, frozen=True, kw_only=True):
    """Examples and neighbours are not copied. They are the training split that it was run on."""

    kind: Name
    model: ModelOptions = ModelOptions()
    prompt: PromptFile | None = None
    examples: int = 0
    prices: Prices | None = None
    code: Json | None = None
    """The hashes of a function, which the user must name again."""
    reads_prompts: bool = False


class Keeping(Struct, frozen=True, kw_only=True):
    """What an evaluation hands in."""

    run: Name
    agent: KeptAgent
    weights: bytes | None = None
    targets: DecisionQuery | None = None
    """None for those that the run was last kept with, or else the default."""


class Shown(Struct, frozen=True, kw_only=True):
    """How tickets were put to the agent, which a later release or import must not change."""

    task: str
    profile: str
    wording: Wording
    mapping: dict[str, str]
    vendor: str | None
    own_ids: bool


class Promise(Struct, frozen=True, kw_only=True):
    asked: DecisionQuery
    targets: Targets
    fields: list[str]
    threshold: float | None
    takes_all: bool
    """It gives no confidence, and met the target on all that it did not hand over."""
    share: float | None
    accuracy: float | None
    sentence: str

    def reason(self, labels: Mapping[str, str], confidence: float | None) -> str | None:
        """Why a ticket goes to a person, if it does."""
        if labels.keys() < set(self.fields):
            return "no valid label"
        if self.targets.holds_back(labels):
            return "always for this label"
        if self.threshold is None:
            return None if self.takes_all else "no threshold"
        return "unsure" if confidence is None or confidence < self.threshold else None


def without_secrets(base_url: str) -> str:
    """A URL's login or query may hold a key. Azure needs its version."""
    url = urlsplit(base_url)
    query = urlencode([pair for pair in parse_qsl(url.query) if pair[0] == "api-version"])
    return url._replace(netloc=url.netloc.rpartition("@")[2], query=query, fragment="").geturl()


def keeping_of(
    run: str, choice: AgentChoice, agent: Agent, targets: DecisionQuery | None
) -> Keeping | None:
    """None for an agent that has nothing to say of a new ticket."""
    if not (choice.is_code or choice.name in _KEPT):
        return None
    model = ModelOptions(model=agent.settings.get("model"))
    if choice.name == "llm":
        endpoint = choice.endpoint or choose_endpoint(choice.model)
        url = without_secrets(endpoint.base_url)
        model = replace(choice.model, base_url=url, model=endpoint.model)
    kept = KeptAgent(
        kind=OWN_CODE if choice.is_code else choice.name,
        model=model,
        prompt=choice.prompt,
        examples=choice.examples,
        prices=choice.prices,
        code=agent.settings.get("code"),
        reads_prompts=agent.reads_prompts,
    )
    weights = None
    if choice.name in LEARNT:
        from triage_server.agents.learnt import LearntAgent

        assert isinstance(agent, LearntAgent)
        weights = agent.model.to_bytes()
    return Keeping(run=run, agent=kept, weights=weights, targets=targets)
