"""The admin's routes for datasets: import, list, show, check, browse and delete."""

from typing import Annotated

from litestar import Controller, delete, get, post, put
from litestar.params import FromPath, FromQuery, QueryParameter

from triage_gym_sdk import Json
from triage_server.controllers.context import API, AnyRequest, checked_name, raw_body
from triage_server.controllers.dependencies import Injected, reads_query
from triage_server.controllers.guards import admin_only
from triage_server.inputs.errors import Invalid
from triage_server.playing.commands import decode
from triage_server.services.datasets.dataset_service import (
    DatasetQuery,
    DatasetService,
    Deletion,
    TicketQuery,
    read_deletion,
)
from triage_server.services.datasets.importing.options import ImportOptions
from triage_server.services.datasets.importing.report import ImportReport
from triage_server.services.datasets.importing.service import ImportService
from triage_server.services.datasets.importing.sources import check_size
from triage_server.services.datasets.policy.service import PolicyReport, PolicyService
from triage_server.services.datasets.quality.report import Quality
from triage_server.services.datasets.quality.service import QualityService
from triage_server.services.reports.queries import each_once

_EXAMPLE_EXPORT = """\
Number,Short description,Priority,Category,Assignment group
INC001,The VPN drops every hour,2 - High,Network,Network Ops
INC002,My mouse is slow,4 - Low,Hardware,Service Desk
"""
_FILE = {"type": "string", "format": "binary"}
_FORM = {part: {"type": "array", "items": _FILE} for part in ("file", "names")}
_UPLOAD = {
    "query": ImportOptions,
    "content": {
        "text/csv": {"schema": {"type": "string"}, "example": _EXAMPLE_EXPORT},
        "application/octet-stream": {"schema": _FILE},
        "multipart/form-data": {"schema": {"type": "object", "properties": _FORM}},
    },
}
_POLICY = reads_query(DatasetQuery)
_POLICY_FILE = {"schema": {"type": "string"}, "example": 'policy = "Payroll is urgent."'}
_POLICY["opt"]["content"] = {"text/plain": _POLICY_FILE}
Filename = Annotated[str | None, QueryParameter(description="Its extension names the format.")]


async def import_upload(
    request: AnyRequest, imports: ImportService, filename: str | None
) -> ImportReport:
    media_type, parameters = request.content_type
    boundary = parameters.get("boundary", "") if media_type == "multipart/form-data" else None
    check_size(request.content_length or 0)
    query = request.query_params
    repeated = {key: query.getall(key) for key in ("map", "keep", "leave_out") if key in query}
    given = each_once(
        pair for pair in query.multi_items() if pair[0] not in (*repeated, "filename")
    )
    options = decode({**given, **repeated}, ImportOptions)
    filename = checked_name(filename, "filename") or "upload"
    return await imports.import_stream(request.stream(), filename, options, boundary=boundary)


class DatasetController(Controller):
    path = f"{API}/datasets"
    guards = (admin_only,)
    tags = ("Datasets",)

    # The service holds the upload to its own limit, as it arrives.
    @post("/", status_code=200, request_max_body_size=None, opt=_UPLOAD)
    async def upload(
        self, request: AnyRequest, imports: Injected[ImportService], filename: Filename = None
    ) -> ImportReport:
        """Import a help desk's export: CSV, TSV, XLSX, JSON or JSON Lines"""
        return await import_upload(request, imports, filename)

    @get("/")
    async def listing(
        self, datasets: Injected[DatasetService], env: FromQuery[str | None] = None
    ) -> Json:
        """Every dataset's newest version"""
        return {"datasets": await datasets.listing(checked_name(env, "env"))}

    @get("/{name:str}", **reads_query(DatasetQuery))
    async def show(self, asked: Injected[DatasetQuery], datasets: Injected[DatasetService]) -> Json:
        """A dataset's splits, label counts, quality and versions"""
        return await datasets.show(asked)

    @get("/{name:str}/tickets", **reads_query(TicketQuery))
    async def tickets(
        self, asked: Injected[TicketQuery], datasets: Injected[DatasetService]
    ) -> Json:
        """A page of tickets, with their truth"""
        return await datasets.tickets(asked)

    @post("/{name:str}/check", status_code=200, **reads_query(DatasetQuery))
    async def check(
        self, asked: Injected[DatasetQuery], quality: Injected[QualityService]
    ) -> Quality:
        """Check whether an imported dataset can be trusted, and store the report"""
        return await quality.check(asked)

    @get("/{name:str}/policy", media_type="text/plain", **reads_query(DatasetQuery))
    async def policy(self, asked: Injected[DatasetQuery], policies: Injected[PolicyService]) -> str:
        """An imported dataset's policy file, or a draft of one from its training split"""
        return await policies.file(asked)

    @put("/{name:str}/policy", **_POLICY)
    async def set_policy(
        self, request: AnyRequest, asked: Injected[DatasetQuery], policies: Injected[PolicyService]
    ) -> PolicyReport:
        """Make a version that carries this policy file"""
        try:
            text = (await raw_body(request)).decode()
        except UnicodeDecodeError:
            raise Invalid("The file is not UTF-8 text.") from None
        return await policies.carry(asked, text)

    @delete("/{name:str}", status_code=200, opt={"query": Deletion})
    async def remove(
        self, request: AnyRequest, name: FromPath[str], datasets: Injected[DatasetService]
    ) -> Json:
        """Delete an imported dataset"""
        if (await raw_body(request)).strip():
            raise Invalid("A deletion takes no body. Put version and with_episodes in the query.")
        given = each_once([("name", name), *request.query_params.multi_items()])
        return await datasets.delete(read_deletion(given))
