"""The OpenAPI paths of the admin's dataset routes."""

from app.controllers.api_docs.operations import operation, parameter
from app.controllers.context import API
from app.limits import MAX_TICKETS_LISTED
from app.services.datasets.importing.fields import FIELDS
from triage_gym_sdk.data import BUILTIN, SPLITS, Json
from triage_gym_sdk.schemas import BOOLEAN, INTEGER, STRING, array

TAG = "Datasets"

_EXAMPLE_EXPORT = """\
Number,Short description,Priority,Category,Assignment group
INC001,The VPN drops every hour,2 - High,Network,Network Ops
INC002,My mouse is slow,4 - Low,Hardware,Service Desk
"""


def _option(name: str, description: str, schema: Json = STRING, example: object = None) -> Json:
    return parameter(name, "query", description, example, schema)


def _one_of(*values: str) -> Json:
    return STRING | {"enum": list(values)}


def _upload() -> Json:
    described = operation(
        TAG,
        "Import a help desk's export: CSV, TSV, XLSX, JSON or JSON Lines",
        parameters=[
            _option("name", "The dataset.", example="my-desk") | {"required": True},
            _option("dry_run", "Report, and store nothing.", BOOLEAN, example=True),
            _option("map", f"FIELD=COLUMN, for any of: {', '.join(FIELDS)}.", array(STRING)),
            _option("split", "Put the whole file in this split.", _one_of(*SPLITS)),
            _option("split_by", "Without split. By hash unless told.", _one_of("hash", "date")),
            _option("test_from", "Test on tickets from this day on.", STRING | {"format": "date"}),
            _option("priority_order", "Comma-separated, lowest first."),
            _option("date_order", "For dates such as 01/02/2025.", _one_of("dmy", "mdy", "ymd")),
            _option("encoding", "UTF-8 unless told."),
            _option("sheet", "The workbook's sheet."),
            _option("redact", "Mask email addresses and phone numbers.", BOOLEAN),
            _option("filename", "Kept with the dataset. Its extension names the format."),
        ],
        admin=True,
    )
    content = {
        "text/csv": {"schema": STRING, "example": _EXAMPLE_EXPORT},
        "application/octet-stream": {"schema": STRING | {"format": "binary"}},
    }
    return described | {"requestBody": {"required": True, "content": content}}


def dataset_paths() -> Json:
    env = _option("env", "The environment.")
    version = _option("version", "The newest unless told.", INTEGER)
    chosen = [parameter("name", "path", "The dataset.", BUILTIN), env, version]
    page = [
        _option("split", "Every split unless told.", _one_of(*SPLITS)),
        _option("offset", "How many tickets to pass over.", INTEGER),
        _option("limit", f"20 unless told, and at most {MAX_TICKETS_LISTED}.", INTEGER),
    ]
    deletion = [
        parameter("name", "path", "The dataset.", "my-desk"),
        _option("version", "Every version unless told.", INTEGER),
        _option("with_episodes", "Needed if any episode was played on it.", BOOLEAN),
    ]
    return {
        f"{API}/datasets": {
            "get": operation(TAG, "Every dataset's newest version", parameters=[env], admin=True),
            "post": _upload(),
        },
        f"{API}/datasets/{{name}}": {
            "get": operation(
                TAG, "A dataset's splits, label counts and versions", parameters=chosen, admin=True
            ),
            "delete": operation(TAG, "Delete an imported dataset", parameters=deletion, admin=True),
        },
        f"{API}/datasets/{{name}}/tickets": {
            "get": operation(
                TAG, "A page of tickets, with their truth", parameters=chosen + page, admin=True
            )
        },
    }
