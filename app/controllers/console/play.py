"""Playing by hand. These pages need no token, so they show only what an agent is told."""

from collections.abc import Mapping

from litestar import Controller, get, post
from litestar.params import FromPath

from app.controllers.console.action_form import Field, action_from, fields_of
from app.controllers.console.pages import page, redirect
from app.controllers.console.visitor import admitted_player, own_form, visitor_of
from app.controllers.context import AnyRequest, Reply, services_of
from app.controllers.dependencies import Injected
from app.errors import Conflict, Invalid, NotFound, TriageError
from app.registry import environment_named
from app.services.play.commands import Address, Step, StepControls, read_reset
from app.services.play.environment_service import EnvironmentService
from app.services.play.episode_loader import EpisodeLoader
from app.services.play.live_episodes import Episode
from app.services.play.wordings import chat_messages
from app.web.rendering import url
from triage_gym_sdk import Progress
from triage_gym_sdk.data import SPLITS


async def _start_page(
    request: AnyRequest, form: Mapping[str, str], error: TriageError | None = None
) -> Reply:
    environment = environment_named(form.get("env") or services_of(request).settings.env)
    datasets = environment.data.names
    if visitor_of(request).is_admin:
        datasets += await services_of(request).datasets.names(environment.name)
    values = {"chosen": environment, "datasets": list(dict.fromkeys(datasets)), "splits": SPLITS}
    status = error.status if error else 200
    return page(request, "play_start", status, form=form, error=error, **values)


def _fields(episode: Episode[Progress]) -> list[Field]:
    environment, setup = episode.environment, episode.state.setup
    schema = environment.presentation.action_schema(setup.dataset)
    return fields_of(schema, environment.rules.task(setup.task).fields)


def _episode_page(
    request: AnyRequest,
    episode: Episode[Progress],
    form: Mapping[str, str],
    error: TriageError | None = None,
) -> Reply:
    state, setup = episode.state, episode.state.setup
    observation = episode.observation
    # The state itself holds the answers, so the template is never given it.
    told = {
        "id": episode.id,
        "setup": {"env": episode.environment.name, "task": setup.task, "split": setup.split}
        | {"dataset": setup.dataset.name, "profile": setup.profile},
        "seed": setup.seed,
        "done": state.done,
        "score": state.score,
        "steps": list(zip(state.actions, state.grades, strict=True)),
        "observation": observation,
        "messages": chat_messages(episode.wording, observation),
    }
    status, fields = error.status if error else 200, _fields(episode)
    return page(request, "play", status, episode=told, fields=fields, form=form, error=error)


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
            episode = await play.reset(
                address,
                read_reset(
                    {name: value for name, value in form.items() if value and name != "env"}
                ),
            )
        except (Conflict, Invalid, NotFound) as error:
            return await _start_page(request, form, error)
        return redirect(url(f"/play/{episode.id}"))

    @get("/{episode_id:str}")
    async def show(
        self, request: AnyRequest, episode_id: FromPath[str], loader: Injected[EpisodeLoader]
    ) -> Reply:
        return _episode_page(request, await loader.read(await loader.stored(episode_id)), {})

    @post("/{episode_id:str}")
    async def step(
        self,
        request: AnyRequest,
        episode_id: FromPath[str],
        loader: Injected[EpisodeLoader],
        play: Injected[EnvironmentService],
    ) -> Reply:
        form, episode = await own_form(request), await loader.read(await loader.stored(episode_id))
        number = episode.state.step_count + 1
        if form.get("step") != str(number):
            stale = Conflict("That step was already answered. This is where the episode stands.")
            return _episode_page(request, episode, {}, stale)
        address = Address(episode.environment, episode_id=episode.id)
        # The key makes a double click one step.
        controls = StepControls(request_id=f"console-{number}")
        try:
            step = Step(action_from(form, _fields(episode)), controls)
            await play.step(address, step)
        except (Conflict, Invalid) as error:
            return _episode_page(request, episode, form, error)
        return redirect(url(f"/play/{episode.id}"))
