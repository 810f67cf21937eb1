"""The admin's pages for datasets: browse, upload and delete."""

from litestar import Controller, get, post

from app.controllers.console.pages import page, redirect
from app.controllers.console.visitor import check_form_token, own_form, signed_in_admin
from app.controllers.context import AnyRequest, Reply, services
from app.controllers.datasets import import_upload
from app.errors import Conflict, Invalid, Malformed, TooLarge
from app.services.datasets.dataset_service import DatasetQuery, Deletion, TicketQuery
from app.services.datasets.importing.fields import FIELDS, HIDDEN
from app.services.reports.queries import read_query
from app.web.rendering import url
from triage_gym_sdk.data import SPLITS


class DatasetPages(Controller):
    guards = (signed_in_admin,)

    @get("/datasets")
    async def listing(self, request: AnyRequest) -> Reply:
        return page(request, "datasets", datasets=await services(request).datasets.listing())

    @get("/dataset")
    async def show(self, request: AnyRequest) -> Reply:
        datasets, query = services(request).datasets, read_query(request.query_params, TicketQuery)
        dataset, tickets = await datasets.show(query), await datasets.tickets(query)
        return page(request, "dataset", dataset=dataset, found=tickets, limit=query.limit)

    @post("/dataset/check")
    async def check(self, request: AnyRequest) -> Reply:
        query = read_query(await own_form(request), DatasetQuery)
        await services(request).quality.check(query)
        return redirect(url("/dataset", env=query.env, name=query.name, version=query.version))

    @post("/dataset/delete")
    async def remove(self, request: AnyRequest) -> Reply:
        await services(request).datasets.delete(read_query(await own_form(request), Deletion))
        return redirect(url("/datasets"))

    @get("/upload")
    async def form(self, request: AnyRequest) -> Reply:
        return page(request, "upload", splits=SPLITS)

    # The file stays in the browser between a preview and the import, so any replica can take each.
    @post("/upload", request_max_body_size=None)
    async def upload(self, request: AnyRequest) -> Reply:
        check_form_token(request, request.headers.get("X-Form-Token", ""))
        shown = {"fields": FIELDS, "hidden": HIDDEN}
        try:
            report = await import_upload(request)
        except (Conflict, Invalid, Malformed, TooLarge) as error:
            return page(request, "upload_report", error.status, report=None, error=error, **shown)
        return page(request, "upload_report", report=report, **shown)
