"""Which episodes a tool plays."""

from typing import Any

from triage_gym.client import Client
from triage_gym.errors import InvalidRequest
from triage_gym.local import LocalClient
from triage_gym.results import Json

LOCAL = "local"
"""In place of a URL: play in this process."""


def client_for(url: str, env: str | None, **defaults: Any) -> Client:
    if url == LOCAL:
        return LocalClient(env or "it-triage", **defaults)
    return Client(url, env, **defaults)


def of_each_task(client: Client, limit: int, options: Json) -> list[Json]:
    """The first `limit` resets of the named task, or else of each that the dataset can grade."""
    named = options.get("task")
    resets, refusals = [], []
    for task in [named] if named else [each["name"] for each in client.metadata()["tasks"]]:
        try:
            resets += client.tasks(**options | {"task": task}, limit=limit)
        except InvalidRequest as refusal:
            refusals.append(refusal)
    if refusals and not resets:
        raise refusals[0]
    return resets


def for_training(client: Client, reset: Json) -> Json:
    """Under `shaped`, where it is offered and no profile is named: it tells bad from worse."""
    is_named = reset.get("profile") or client.defaults.get("profile")
    if is_named or "shaped" not in client.metadata()["profiles"]:
        return reset
    return reset | {"profile": "shaped"}
