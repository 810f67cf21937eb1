"""The OpenAPI paths of the server's own resources."""

from app.controllers.api_docs.dataset_paths import dataset_paths
from app.controllers.api_docs.operations import operation, parameter, schema_of
from app.controllers.api_docs.report_paths import report_paths, run_listing
from app.controllers.context import API
from app.services.evaluation.run_service import RunRecord
from app.services.play.commands import Fork
from triage_gym_sdk.data import Json

TAG = "Resources"


def resource_paths() -> Json:
    return {
        f"{API}/environments": {"get": operation(TAG, "Every environment, with its tasks")},
        f"{API}/episodes/{{episode_id}}/fork": {
            "post": operation(
                TAG,
                "Branch an episode at a step. On a test split it needs the admin token",
                parameters=[parameter("episode_id", "path", "The server's id of the parent.")],
                body=schema_of(Fork),
                example={"step": 0},
            )
        },
        f"{API}/runs": {
            "get": run_listing(),
            "post": operation(
                TAG,
                "Record who plays a run, and how it ended",
                body=schema_of(RunRecord),
                example={"name": "first-try", "agent": "my-agent"},
            ),
        },
        **report_paths(),
        **dataset_paths(),
        "/ready": {"get": operation(TAG, "Whether the database takes writes")},
    }
