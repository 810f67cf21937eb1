"""Playing by hand. These pages need no token, so they show only what an agent is told."""

from collections.abc import Mapping
from contextlib import suppress

from litestar import Controller, get, post
from litestar.params import FromPath

from triage_gym_sdk import JUDGED, Json, Progress
from triage_gym_sdk.data import SPLITS
from triage_server.controllers.console.action_form import Field, action_from, fields_of
from triage_server.controllers.console.desk import desk_of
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
        each["function"] | {"fields": fields_of(shape, shape.get("required", ()))}
        for each in offered
        for shape in [each["function"]["parameters"]]
    ]


def _action(form: Mapping[str, str], episode: Moment[Progress], tools: list[Json]) -> Json:
    if not tools:
        return action_from(form, _fields(episode))
    if speech := form.get("say") and _speech(episode, form["say"].strip()):
        return speech
    name = form.get("tool", "")
    fields: list[Field] = next((tool["fields"] for tool in tools if tool["name"] == name), [])
    arguments = action_from(form, fields)
    if missing := [
        field.name for field in fields if field.is_asked and field.name not in arguments
    ]:
        raise Invalid(f"{name} needs {' and '.join(missing)}. No call was spent.", field=missing[0])
    return environment_named(episode.environment).presentation.action_for(name, arguments)


def _groups(episode: Moment[Progress], tools: list[Json]) -> dict[str, list[Json]]:
    headings = environment_named(episode.environment).presentation.tool_groups()
    groups: dict[str, list[Json]] = {}
    for tool in tools:
        groups.setdefault(headings.get(tool["name"], "Tools"), []).append(tool)
    return groups


def _speech(episode: Moment[Progress], text: str) -> Json | None:
    presentation = environment_named(episode.environment).presentation
    is_judged = episode.progress.setup.profile == JUDGED
    return presentation.action_for_speech(text) if is_judged else None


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
        "last_grade": state.grades[-1] if state.grades else None,
        "marks": (state.info or {}).get("tickets", ()),
        "may_speak": _speech(episode, "") is not None,
    }
    tools, chosen = _tools(history), form.get("ticket") or request.query_params.get("ticket")
    forms: Json = {"fields": _fields(episode), "tools": tools, "form": form}
    forms |= {
        "groups": _groups(episode, tools),
        "desk": desk_of(history, chosen) if tools else None,
    }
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
            # A page that answers a POST can't be gone back to.
            return redirect(url(f"/play/{episode.id}", stale=1))
        address = Address(environment_named(episode.environment), episode_id=episode.id)
        # The key makes a double click one step.
        controls = StepControls(request_id=f"console-{number}")
        try:
            step = Step(_action(form, episode, tools), controls)
            played = await play.step(address, step)
        except (Conflict, Invalid) as error:
            return _episode_page(request, history, form, error)
        place = f"#step-{number}" if tools and not played.moment.progress.done else ""
        return redirect(url(f"/play/{episode.id}", ticket=form.get("ticket")) + place)
