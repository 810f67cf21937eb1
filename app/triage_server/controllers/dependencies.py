"""What Litestar injects into a handler, by the name of its parameter."""

from collections.abc import Callable
from typing import Annotated, Any, TypeAlias, TypeVar

from litestar.datastructures import State
from litestar.di import NamedDependency, Provide
from litestar.params import QueryParameter, SkipValidation
from msgspec import Struct

from triage_gym_sdk import Environment
from triage_server.controllers.context import (
    AnyRequest,
    address_of,
    checked_name,
    environment_at,
    options_in,
    parse_body,
    raw_body,
    services_of,
    token_in,
    with_options,
)
from triage_server.playing.addressing import Address
from triage_server.playing.commands import decode
from triage_server.playing.spelling import refuse_near_misses
from triage_server.services.container import Services
from triage_server.services.reports.queries import each_once, read_query

T = TypeVar("T")
Injected: TypeAlias = NamedDependency[SkipValidation[T]]

_SERVICES = (
    *("settings", "access", "maintenance", "console_sessions", "play", "loader", "tasks"),
    *("datasets", "imports", "quality", "policies", "runs", "baselines", "promises", "predictions"),
    *("run_reports", "episode_reports", "comparisons", "decisions", "exports"),
)


def _service(name: str) -> Callable[[State], Any]:
    def provide(state: State) -> Any:
        return getattr(state["services"], name)

    return provide


def _all_services(state: State) -> Services:
    services: Services = state["services"]
    return services


def _environment(request: AnyRequest) -> Environment:
    return environment_at(request.scope["path"], services_of(request))


def _address(request: AnyRequest) -> Address:
    return address_of(request.scope, services_of(request))


def _is_admin(request: AnyRequest) -> bool:
    return services_of(request).access.is_admin(token_in(request.scope))


def _private_dataset(
    request: AnyRequest,
    dataset: Annotated[str | None, QueryParameter(description="Whose labels to use.")] = None,
) -> str | None:
    """A dataset's labels are as private as its tickets."""
    if dataset:
        services_of(request).access.require_player(token_in(request.scope))
    return checked_name(dataset, "dataset")


async def _payload(request: AnyRequest) -> Any:
    """Litestar's own `data` goes by the content type, and refuses JSON as models write it."""
    return await parse_body(await raw_body(request))


def dependencies() -> dict[str, Provide]:
    plain: dict[str, Callable[..., Any]] = {name: _service(name) for name in _SERVICES} | {
        "services": _all_services,
        "environment": _environment,
        "address": _address,
        "is_admin": _is_admin,
        "dataset_name": _private_dataset,
    }
    provided = {name: Provide(each, sync_to_thread=False) for name, each in plain.items()}
    return provided | {"payload": Provide(_payload)}


def reads_query(shape: type) -> dict[str, Any]:
    """A handler's options, to be given its query and path as `asked`, and documented so."""

    def provide(request: AnyRequest) -> Any:
        given = each_once([*request.query_params.multi_items(), *request.path_params.items()])
        return read_query(given, shape)

    asked = Provide(provide, sync_to_thread=False)
    return {"dependencies": {"asked": asked}, "opt": {"query": shape}}


def reads_body(shape: type[Struct], example: object) -> dict[str, Any]:
    """The same for a JSON body. None is as good as `{}`."""

    def provide(request: AnyRequest, payload: Injected[Any]) -> Any:
        given = with_options(options_in(request.scope), payload)
        if isinstance(given, dict):
            refuse_near_misses(given, shape.__struct_fields__)
        return decode({} if given is None else given, shape)

    asked = Provide(provide, sync_to_thread=False)
    opt = {"body": shape, "example": example}
    return {"dependencies": {"asked": asked}, "opt": opt, "status_code": 200}
