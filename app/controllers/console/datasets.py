"""The admin's pages for datasets: browse, upload and delete."""

from litestar import Controller, get, post

from app.controllers.console.pages import page, redirect
from app.controllers.console.visitor import check_form_token, own_form, signed_in_admin
from app.controllers.context import AnyRequest, Reply
from app.controllers.datasets import Filename, import_upload
from app.controllers.dependencies import Injected, reads_query
from app.errors import Conflict, Invalid, Malformed, TooLarge
from app.services.datasets.dataset_service import DatasetService, Deletion, TicketQuery
from app.services.datasets.importing.fields import FIELDS, HIDDEN
from app.services.datasets.importing.service import ImportService
from app.services.reports.queries import read_query
from app.web.rendering import url
from triage_gym_sdk.data import SPLITS


class DatasetPages(Controller):
    guards = (signed_in_admin,)

    @get("/datasets")
    async def listing(self, request: AnyRequest, datasets: Injected[DatasetService]) -> Reply:
        return page(request, "datasets", datasets=await datasets.listing())

    @get("/dataset", **reads_query(TicketQuery))
    async def show(
        self, request: AnyRequest, asked: Injected[TicketQuery], datasets: Injected[DatasetService]
    ) -> Reply:
        dataset, tickets = await datasets.show(asked), await datasets.tickets(asked)
        return page(request, "dataset", dataset=dataset, found=tickets, limit=asked.limit)

    @post("/dataset/delete")
    async def remove(self, request: AnyRequest, datasets: Injected[DatasetService]) -> Reply:
        await datasets.delete(read_query(await own_form(request), Deletion))
        return redirect(url("/datasets"))

    @get("/upload")
    async def form(self, request: AnyRequest) -> Reply:
        return page(request, "upload", splits=SPLITS)

    # The file stays in the browser between a preview and the import, so any replica can take each.
    @post("/upload", request_max_body_size=None)
    async def upload(
        self, request: AnyRequest, imports: Injected[ImportService], filename: Filename = None
    ) -> Reply:
        check_form_token(request, request.headers.get("X-Form-Token", ""))
        try:
            report = await import_upload(request, imports, filename)
        except (Conflict, Invalid, Malformed, TooLarge) as error:
            return page(request, "upload_report", error.status, report=None, error=error)
        return page(request, "upload_report", report=report, fields=FIELDS, hidden=HIDDEN)
