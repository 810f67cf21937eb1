"""Labels a desk's new tickets, and takes in the agent that a remote evaluation measured."""

from typing import Any

import msgspec
from litestar import Controller, post, put

from triage_server.controllers.context import API, AnyRequest, body_too_large
from triage_server.controllers.dependencies import Injected, reads_query
from triage_server.controllers.guards import admin_only, webhooks_only
from triage_server.inputs.errors import Malformed
from triage_server.inputs.limits import MAX_KEPT_AGENT_BYTES
from triage_server.services.predicting.kept import Keeping, Promise
from triage_server.services.predicting.promises import Promises
from triage_server.services.predicting.service import Predicted, PredictionService, PredictQuery

_PREDICT = reads_query(PredictQuery)
_TICKET = {"id": "INC042", "title": "The VPN drops every hour"}
_PREDICT["opt"]["content"] = {"application/json": {"schema": {}, "example": _TICKET}}


class PredictionController(Controller):
    path = API
    tags = ("Predictions",)

    @post("/predict", status_code=200, guards=[webhooks_only], **_PREDICT)
    async def predict(
        self,
        asked: Injected[PredictQuery],
        payload: Injected[Any],
        predictions: Injected[PredictionService],
    ) -> Predicted:
        """Label a ticket, or a list of them, with the agent that a run kept"""
        return await predictions.predict(asked, payload)

    @put("/runs/agent", guards=[admin_only], request_max_body_size=None, include_in_schema=False)
    async def keep(self, request: AnyRequest, promises: Injected[Promises]) -> Promise:
        """For `eval --url` alone."""
        body = bytearray()
        async for chunk in request.stream():
            body += chunk
            if len(body) > MAX_KEPT_AGENT_BYTES:
                raise body_too_large(MAX_KEPT_AGENT_BYTES)
        try:
            keeping = msgspec.msgpack.decode(body, type=Keeping)
        except msgspec.DecodeError as error:
            raise Malformed(f"The body is not an agent to keep: {error}.") from None
        return await promises.keep(keeping)
