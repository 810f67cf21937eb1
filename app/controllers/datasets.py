"""The admin's routes for datasets: import, list, show, browse and delete."""

from typing import TypeVar

from litestar import Controller, delete, get, post

from app.controllers.context import API, AnyRequest, Reply, admin_only, name_from, reply, services
from app.services.datasets.dataset_service import DatasetQuery, Deletion, TicketQuery
from app.services.datasets.importing.options import ImportOptions
from app.services.datasets.importing.report import ImportReport
from app.services.datasets.importing.service import check_size
from app.services.play.commands import decode

T = TypeVar("T")


def _query(request: AnyRequest, shape: type[T]) -> T:
    return decode({**request.query_params, **request.path_params}, shape)


async def import_upload(request: AnyRequest) -> ImportReport:
    media_type, parameters = request.content_type
    boundary = parameters.get("boundary", "") if media_type == "multipart/form-data" else None
    check_size(request.content_length or 0)
    given = {key: value for key, value in request.query_params.items() if key != "filename"}
    repeated = {key: request.query_params.getall(key, []) for key in ("map", "keep")}
    options = decode(given | repeated, ImportOptions)
    filename = name_from(request, "filename") or "upload"
    imports = services(request).imports
    return await imports.import_stream(request.stream(), filename, options, boundary=boundary)


class DatasetController(Controller):
    path = f"{API}/datasets"
    guards = (admin_only,)

    # The service holds the upload to its own limit, as it arrives.
    @post("/", request_max_body_size=None)
    async def upload(self, request: AnyRequest) -> Reply:
        return reply(await import_upload(request))

    @get("/")
    async def listing(self, request: AnyRequest) -> Reply:
        found = await services(request).datasets.listing(name_from(request, "env"))
        return reply({"datasets": found})

    @get("/{name:str}")
    async def show(self, request: AnyRequest) -> Reply:
        return reply(await services(request).datasets.show(_query(request, DatasetQuery)))

    @get("/{name:str}/tickets")
    async def tickets(self, request: AnyRequest) -> Reply:
        return reply(await services(request).datasets.tickets(_query(request, TicketQuery)))

    @post("/{name:str}/check", status_code=200)
    async def check(self, request: AnyRequest) -> Reply:
        return reply(await services(request).quality.check(_query(request, DatasetQuery)))

    @delete("/{name:str}", status_code=200)
    async def remove(self, request: AnyRequest) -> Reply:
        return reply(await services(request).datasets.delete(_query(request, Deletion)))
