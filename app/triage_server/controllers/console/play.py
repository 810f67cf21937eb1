"""Playing by hand. These pages need no token, so they show only what an agent is told."""

from collections.abc import Iterator, Mapping
from contextlib import suppress

from litestar import Controller, get, post
from litestar.params import FromPath

from triage_gym_sdk import Json, Progress
from triage_gym_sdk.data import SPLITS
from triage_server.controllers.console.action_form import Field, action_from, fields_of
from triage_server.controllers.console.pages import page, redirect
from triage_server.controllers.console.visitor import admitted_player, own_form, visitor_of
from triage_server.controllers.context import AnyRequest, Reply, services_of
from triage_server.controllers.dependencies import Injected
from triage_server.inputs.errors import Conflict, Invalid, NotFound, TriageError
from triage_server.installed.descriptions import describe
from triage_server.installed.registry import environment_named
from triage_server.playing.addressing import Address
from triage_server.playing.commands import Reset, Step, StepControls, read_reset
from triage_server.playing.history import History
from triage_server.playing.moment import Moment
from triage_server.playing.wording import chat_messages
from triage_server.services.play.environment_service import EnvironmentService
from triage_server.services.play.episode_loader import EpisodeLoader
from triage_server.web.rendering import as_fields, url


def _reset_from(form: Mapping[str, str]) -> Reset:
    given = {name: value.strip() for name, value in form.items() if name != "env"}
    return read_reset({name: value for name, value in given.items() if value})


async def _start_page(
    request: AnyRequest, form: Mapping[str, str], error: TriageError | None = None
) -> Reply:
    environment = environment_named(form.get("env") or services_of(request).settings.env)
    datasets = environment.data.names
    if visitor_of(request).is_admin:
        datasets += await services_of(request).datasets.names(environment.name)
    values = {"chosen": environment, "datasets": list(dict.fromkeys(datasets)), "splits": SPLITS}
    values["options"] = describe(environment)["options"]
    values["has_versions"] = (form.get("dataset") or datasets[0]) not in environment.data.names
    values["usual_task"] = environment.rules.task(None).name
    # Start says what is wrong with a form that no task suits.
    with suppress(Invalid, NotFound):
        if values["has_versions"] and not form.get("task"):
            catalog = services_of(request).catalog
            values["usual_task"] = await catalog.playable_task(environment, _reset_from(form))
    status = error.status if error else 200
    return page(request, "play_start", status, form=form, error=error, **values)


def _fields(episode: Moment[Progress]) -> list[Field]:
    environment, setup = environment_named(episode.environment), episode.progress.setup
    schema = environment.presentation.action_schema(setup.dataset)
    return fields_of(schema, environment.rules.task(setup.task).fields)


def _tools(history: History) -> list[Json]:
    """A form for each tool, where an episode is a conversation."""
    offered = history.wording.tools if history.wording.conversational else ()
    return [
        each["function"] | {"fields": fields_of(each["function"]["parameters"], ())}
        for each in offered
    ]


def _action(form: Mapping[str, str], episode: Moment[Progress], tools: list[Json]) -> Json:
    if not tools:
        return action_from(form, _fields(episode))
    name = form.get("tool", "")
    fields: list[Field] = next((tool["fields"] for tool in tools if tool["name"] == name), [])
    return environment_named(episode.environment).presentation.action_for(
        name, action_from(form, fields)
    )


def _ids_in(shown: object) -> Iterator[str]:
    for key, value in (
        shown.items()
        if isinstance(shown, dict)
        else enumerate(shown)
        if isinstance(shown, list)
        else ()
    ):
        if key in ("id", "requester", "device", "owner", "manager") and isinstance(value, str):
            yield value
        yield from _ids_in(value)


def _episode_page(
    request: AnyRequest, history: History, form: Mapping[str, str], error: TriageError | None = None
) -> Reply:
    episode = history.moments[-1]
    state, setup = episode.progress, episode.progress.setup
    # The history holds the answers, so the template is never given it.
    told = {
        "id": episode.id,
        "setup": {"env": episode.environment, "task": setup.task, "split": setup.split}
        | {"dataset": setup.dataset.name, "profile": setup.profile, **as_fields(setup.options)}
        | {"dataset_version": setup.dataset.version if setup.dataset.origin == "imported" else None}
        | {"run": history.stored.run or history.stored.asked_run},
        "seed": setup.seed,
        "done": state.done,
        "score": state.score,
        "steps": list(zip(state.actions, state.grades, strict=False)),
        "observation": episode.observation,
        "messages": chat_messages(episode.wording, episode.observation),
        "opening": history.moments[0].observation,
        "instructions": episode.wording.tool_system,
        "calls": [
            {"step": turn.step.number, "action": turn.step.action}
            | {"observation": turn.observation, "result": turn.outcome.result}
            for turn in history.turns
        ],
        "seen_ids": sorted(set(_ids_in([moment.observation for moment in history.moments]))),
    }
    forms = {"fields": _fields(episode), "tools": _tools(history), "form": form}
    return page(request, "play", error.status if error else 200, episode=told, error=error, **forms)


class PlayPages(Controller):
    path = "/play"
    guards = (admitted_player,)

    @get("/")
    async def choose(self, request: AnyRequest) -> Reply:
        return await _start_page(request, dict(request.query_params))

    @post("/")
    async def start(self, request: AnyRequest, play: Injected[EnvironmentService]) -> Reply:
        form = await own_form(request)
        address = Address(environment_named(form.get("env", "")))
        try:
            episode = (await play.reset(address, _reset_from(form))).moment
        except (Conflict, Invalid, NotFound) as error:
            return await _start_page(request, form, error)
        return redirect(url(f"/play/{episode.id}"))

    @get("/{episode_id:str}")
    async def show(
        self, request: AnyRequest, episode_id: FromPath[str], loader: Injected[EpisodeLoader]
    ) -> Reply:
        return _episode_page(request, await loader.history(await loader.stored(episode_id)), {})

    @post("/{episode_id:str}")
    async def step(
        self,
        request: AnyRequest,
        episode_id: FromPath[str],
        loader: Injected[EpisodeLoader],
        play: Injected[EnvironmentService],
    ) -> Reply:
        form, history = (
            await own_form(request),
            await loader.history(await loader.stored(episode_id)),
        )
        episode, tools = history.moments[-1], _tools(history)
        number = episode.progress.step_count + 1
        if form.get("step") != str(number):
            stale = Conflict("That step was already answered. This is where the episode stands.")
            return _episode_page(request, history, {}, stale)
        address = Address(environment_named(episode.environment), episode_id=episode.id)
        # The key makes a double click one step.
        controls = StepControls(request_id=f"console-{number}")
        try:
            step = Step(_action(form, episode, tools), controls)
            await play.step(address, step)
        except (Conflict, Invalid) as error:
            return _episode_page(request, history, form, error)
        return redirect(url(f"/play/{episode.id}") + (f"#step-{number}" if tools else ""))
