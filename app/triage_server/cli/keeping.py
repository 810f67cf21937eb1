"""Has an evaluation's agent kept with its run, here or on the server that it played on."""

from collections.abc import Awaitable, Callable

import click
import httpx
import msgspec

from triage_gym_sdk import LabelSet
from triage_server.inputs.errors import TriageError, Unavailable
from triage_server.services.evaluation.gyms import Gym, Replicas
from triage_server.services.predicting.kept import Keeping, Promise
from triage_server.services.reports.deciding.targets import read_targets
from triage_server.services.reports.queries import DecisionQuery

Keep = Callable[[Keeping], Awaitable[Promise]]


async def check_targets(targets: DecisionQuery | None, gym: Gym, dataset: str) -> None:
    """Before the run, so that a misspelt label costs nothing."""
    if targets and (targets.label_targets or targets.hand_over):
        shapes = (await gym.info(dataset))["action_schema"].get("properties", {})
        labels = {name: LabelSet(tuple(it["enum"])) for name, it in shapes.items() if "enum" in it}
        read_targets(targets, labels)


async def keep_on(replicas: Replicas, keeping: Keeping) -> Promise:
    headers = {"Authorization": f"Bearer {replicas.key}"} if replicas.key else {}
    url, body = f"{replicas.roots[0]}/api/v1/runs/agent", msgspec.msgpack.encode(keeping)
    try:
        async with httpx.AsyncClient(headers=headers, timeout=300) as http:
            reply = await http.put(url, content=body)
    except httpx.TransportError as error:
        raise Unavailable(f"The server did not take it: {error!r}.") from None
    if not reply.is_success:
        is_problem = "problem+json" in reply.headers.get("content-type", "")
        raise TriageError(reply.json()["detail"] if is_problem else f"HTTP {reply.status_code}.")
    return msgspec.json.decode(reply.content, type=Promise)


async def kept_promise(keep: Keep, keeping: Keeping) -> Promise | None:
    """The scores stand whether or not the agent is kept."""
    try:
        return await keep(keeping)
    except TriageError as error:
        click.echo(f"The agent was not kept for `predict`: {error}", err=True)
        return None
