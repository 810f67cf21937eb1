"""The admin's pages for datasets: browse, upload and delete."""

from litestar import Controller, get, post

from triage_gym_sdk.data import SPLITS
from triage_server.controllers.console.pages import known_to, page, redirect
from triage_server.controllers.console.visitor import check_form_token, own_form, signed_in_admin
from triage_server.controllers.context import AnyRequest, Reply
from triage_server.controllers.datasets import Filename, import_upload
from triage_server.controllers.dependencies import Injected
from triage_server.inputs.errors import Conflict, Invalid, Malformed, TooLarge
from triage_server.services.datasets.dataset_service import (
    DatasetQuery,
    DatasetService,
    TicketQuery,
    read_deletion,
)
from triage_server.services.datasets.importing.fields import FIELDS, HIDDEN
from triage_server.services.datasets.importing.service import ImportService
from triage_server.services.datasets.policy.service import PolicyService
from triage_server.services.datasets.quality.service import QualityService
from triage_server.services.reports.queries import read_query
from triage_server.web.rendering import url


class DatasetPages(Controller):
    guards = (signed_in_admin,)

    @get("/datasets")
    async def listing(self, request: AnyRequest, datasets: Injected[DatasetService]) -> Reply:
        return page(request, "datasets", datasets=await datasets.listing())

    @get("/dataset")
    async def show(self, request: AnyRequest, datasets: Injected[DatasetService]) -> Reply:
        asked = read_query(known_to(TicketQuery, request), TicketQuery)
        dataset, tickets = await datasets.show(asked), await datasets.tickets(asked)
        return page(request, "dataset", dataset=dataset, found=tickets, limit=asked.limit)

    @post("/dataset/check")
    async def check(self, request: AnyRequest, quality: Injected[QualityService]) -> Reply:
        asked = read_query(await own_form(request), DatasetQuery)
        await quality.check(asked)
        return redirect(url("/dataset", env=asked.env, name=asked.name, version=asked.version))

    @get("/dataset/policy")
    async def policy(self, request: AnyRequest, policies: Injected[PolicyService]) -> Reply:
        asked = read_query(known_to(DatasetQuery, request), DatasetQuery)
        return page(request, "policy", dataset=asked, text=await policies.file(asked))

    @post("/dataset/policy")
    async def set_policy(self, request: AnyRequest, policies: Injected[PolicyService]) -> Reply:
        form = dict(await own_form(request))
        text = str(form.pop("text", ""))
        asked = read_query(form, DatasetQuery)
        try:
            await policies.carry(asked, text)
        except (Invalid, TooLarge) as error:
            return page(request, "policy", error.status, dataset=asked, text=text, error=error)
        return redirect(url("/dataset", env=asked.env, name=asked.name))

    @post("/dataset/delete")
    async def remove(self, request: AnyRequest, datasets: Injected[DatasetService]) -> Reply:
        await datasets.delete(read_deletion(await own_form(request, keep_blank=True)))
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
        shown = {"fields": FIELDS, "hidden": HIDDEN}
        try:
            report = await import_upload(request, imports, filename)
        except (Conflict, Invalid, Malformed, TooLarge) as error:
            return page(request, "upload_report", error.status, report=None, error=error, **shown)
        return page(request, "upload_report", report=report, **shown)
