"""The options of `eval` that say who plays."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import click

from triage_gym_sdk import Json, LabelSet
from triage_server.agents.model_api import DEFAULT_TEMPERATURE, ModelOptions
from triage_server.agents.predictions import Predictions
from triage_server.agents.prices import Prices
from triage_server.agents.prompting import PromptFile
from triage_server.agents.tickets import check_is_a_help_desk
from triage_server.cli.options import a_number
from triage_server.cli.text_files import INPUT_FILE, read_text_file
from triage_server.inputs.errors import TriageError
from triage_server.inputs.safe_json import read_json
from triage_server.services.evaluation.agents import AgentChoice
from triage_server.services.evaluation.gyms import Gym

Command = TypeVar("Command", bound=Callable[..., Any])

_MODEL = ModelOptions()
_positive = click.IntRange(1)
_amount = click.FloatRange(0, 1e9)
_NOT_PARAMETERS = ("model", "messages", "input", "tools", "stream")
_MOST_EXAMPLES = 200


def _read_params(_context: click.Context, _option: click.Parameter, given: Sequence[str]) -> Json:
    params: Json = {}
    for each in given:
        key, equals, value = each.partition("=")
        if not (key and equals):
            raise click.BadParameter(f"{each!r} is not KEY=VALUE.")
        if key in _NOT_PARAMETERS:
            raise click.BadParameter(f"{key} is for eval itself to set.")
        try:
            params[key] = read_json(value)
        except TriageError as error:
            if value.lstrip().startswith(("{", "[")):
                raise click.BadParameter(f"{key}: {error}") from None
            params[key] = value
    return params


_OPTIONS = (
    click.option(
        "--agent",
        help="keyword, random, majority, nearest, linear, embedding, llm, MODULE:CALLABLE, or one "
        "of the environment's own.  [default: keyword]",
    ),
    click.option("--agent-url", help="Post each episode to your agent's own service."),
    click.option(
        "--agent-listen",
        metavar="HOST[:PORT]",
        default="127.0.0.1",
        help="Where to take that service's tool calls.",
    ),
    click.option(
        "--agent-callback", metavar="URL", help="How it reaches that, if by another name."
    ),
    click.option(
        "--predictions",
        type=INPUT_FILE,
        multiple=True,
        help="Score this file of a classifier's answers. Repeatable.",
    ),
    click.option("--map", "maps", multiple=True, metavar="FIELD=COLUMN", help="For --predictions."),
    click.option("--encoding", help="Of --predictions.  [default: utf-8]"),
    click.option("--sheet", help="Of --predictions, in a workbook."),
    click.option(
        "--prompt", type=INPUT_FILE, help="A Jinja template, in place of the built-in prompt."
    ),
    click.option(
        "--examples",
        type=click.IntRange(0, _MOST_EXAMPLES),
        default=0,
        help="Show the model this many of the most alike training tickets, with their answers.",
    ),
    click.option("--model", help="For the llm agent [or MODEL_NAME], or embedding."),
    click.option("--base-url", help="The model's OpenAI-compatible API.  [or API_BASE_URL]"),
    click.option(
        "--api",
        type=click.Choice(("chat", "responses"), case_sensitive=False),
        help="Chat completions, or the Responses API.  [default: responses at OpenAI, else chat]",
    ),
    click.option(
        "--temperature",
        type=click.FloatRange(0),
        help=f"[default: {DEFAULT_TEMPERATURE}, if the API takes it]",
    ),
    click.option(
        "--max-tokens", type=_positive, help="The most that the model may write in a step."
    ),
    click.option(
        "--tools/--no-tools",
        default=None,
        help="Give the model functions to call.  [default: where an episode is a conversation]",
    ),
    click.option(
        "--param",
        "params",
        metavar="KEY=VALUE",
        multiple=True,
        callback=_read_params,
        help="One of the API's own parameters, as JSON or text. null leaves one out. Repeatable.",
    ),
    click.option("--timeout", type=click.FloatRange(0, min_open=True), default=_MODEL.timeout),
    click.option(
        "--retries",
        type=click.IntRange(0),
        help="[default: 5, and for five minutes while a quota blocks]",
    ),
    click.option(
        "--logprobs/--no-logprobs",
        default=None,
        help="Ask for log-probabilities, as its confidence.  [default: on an imported dataset]",
    ),
    click.option("--input-price", type=_amount, callback=a_number, help="Of a million tokens in."),
    click.option(
        "--output-price", type=_amount, callback=a_number, help="Of a million tokens out."
    ),
    click.option(
        "--cached-price",
        type=_amount,
        callback=a_number,
        help="Of a million cached tokens in.  [default: a tenth of --input-price]",
    ),
    click.option(
        "--budget", type=_amount, callback=a_number, help="Stop before this command spends more."
    ),
)


def agent_options(command: Command) -> Command:
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


def chosen_agent(options: Json) -> AgentChoice:
    """Without its predictions, which are read against the dataset's labels."""
    name, path = options["agent"], options["prompt"]
    if options["predictions"] and name:
        raise click.UsageError("--predictions takes the place of --agent: choose one.")
    if not options["predictions"] and any(options[key] for key in ("maps", "encoding", "sheet")):
        raise click.UsageError("--map, --encoding and --sheet are for --predictions.")
    if options["agent_url"]:
        others = (
            "agent",
            "predictions",
            "prompt",
            "examples",
            "ray_address",
            "input_price",
            "budget",
        )
        if clash := next((key for key in others if options[key]), None):
            flag = clash.removesuffix("_address").replace("_", "-")
            raise click.UsageError(f"--agent-url can't go with --{flag}.")
        name = "service"
    name = name or ("predictions" if options["predictions"] else "keyword")
    given = [options[key] for key in ("input_price", "output_price") if options[key] is not None]
    needs_them = options["budget"] is not None or options["cached_price"] is not None
    if len(given) == 1 or (needs_them and not given):
        raise click.UsageError("A cost or a --budget needs both --input-price and --output-price.")
    if given and name != "llm" and ":" not in name:
        raise click.UsageError(f"{name} uses no tokens, so it takes no prices.")
    return AgentChoice(
        name=name,
        is_code=":" in name,
        service_url=options["agent_url"],
        model=ModelOptions(**{key: options[key] for key in ModelOptions.__struct_fields__}),
        prompt=path and PromptFile(path.name, read_text_file(path)),
        examples=options["examples"],
        prices=Prices(given[0], given[1], options["cached_price"]) if given else None,
        budget=options["budget"],
    )


async def given_predictions(options: Json, gym: Gym, dataset: str | None) -> Predictions | None:
    if not options["predictions"]:
        return None
    from triage_server.services.evaluation.predictions.reading import (
        PredictionFiles,
        read_predictions,
    )

    check_is_a_help_desk(gym.environment, "A file of predictions")
    info = await gym.info(dataset or gym.environment.data.default)
    shapes = info["action_schema"]["properties"]
    labels = {field: LabelSet(tuple(it["enum"])) for field, it in shapes.items() if "enum" in it}
    files = PredictionFiles(
        paths=options["predictions"], **{key: options[key] for key in ("maps", "encoding", "sheet")}
    )
    return read_predictions(files, labels)
