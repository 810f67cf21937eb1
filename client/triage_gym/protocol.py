"""The client's logic, with no I/O, so that the plain and the async client share all of it.

Each operation is a generator. It yields a `Request` to send or a number of seconds to wait, and is
sent the response, or the error that came in its place.
"""

import json
import os
import random
import re
import time
import uuid
from collections.abc import Generator, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar
from urllib.parse import quote, urlencode

import httpx

from triage_gym.errors import Conflict, TriageGymError, Unavailable, error_from
from triage_gym.results import Json, Result

T = TypeVar("T")

_BATCH_SIZE = 1_000
_BATCH_BYTES = 8 * 2**20
_LONGEST_WAIT = 5.0


@dataclass(frozen=True)
class Request:
    method: str
    url: str
    content: str | None = None


Answer = httpx.Response | httpx.TransportError | None
Operation = Generator[Request | float, Answer, T]
Resets = Iterable[Mapping[str, Any]]
Steps = Iterable[tuple[str, Mapping[str, Any]]]

NO_ANSWER = (httpx.NetworkError, httpx.TimeoutException, httpx.RemoteProtocolError)


def headers(api_key: str | None) -> dict[str, str]:
    key = api_key or os.environ.get("TRIAGE_API_KEY")
    return {"Content-Type": "application/json"} | (
        {"Authorization": f"Bearer {key}"} if key else {}
    )


def _keyed(body: Mapping[str, Any]) -> Json:
    return {"request_id": uuid.uuid4().hex, **body}


def _reply_or_error(answer: Answer) -> Any:
    if not isinstance(answer, httpx.Response):
        return Unavailable(f"The server did not answer: {answer!r}")
    if answer.is_success:
        return answer.json()
    if "problem+json" in answer.headers.get("content-type", ""):
        return error_from(answer.json())
    status = answer.status_code
    return error_from({"status": status, "detail": f"{answer.url} answered HTTP {status}."})


class Protocol:
    def __init__(self, url: str, env: str | None, retry_for: float, defaults: Json) -> None:
        url = url.rstrip("/")
        self._root = re.sub(r"/(envs/[^/]+|api/v1)$", "", url)
        self._base = f"{self._root}/envs/{quote(env, safe='')}" if env else url
        self._retry_for = retry_for
        # A session of its own keeps its episodes from becoming the default session's newest.
        self._defaults = {"session_id": f"client-{uuid.uuid4().hex[:12]}", **defaults}
        self.episode_id: str | None = None

    def reset(self, options: Json) -> Operation[Result]:
        body = _keyed(self._defaults | {k: v for k, v in options.items() if v is not None})
        result = Result.from_reply((yield from self._call(f"{self._base}/reset", body)))
        self.episode_id = result.episode_id
        return result

    def step(self, action: Json, episode_id: str | None) -> Operation[Result]:
        # In the envelope, where a field that is itself named `action` can't be mistaken for it.
        body = _keyed({"action": action, "episode_id": self._episode(episode_id)})
        if "request_id" in action:
            del body["request_id"]
        return Result.from_reply((yield from self._call(f"{self._base}/step", body)))

    def state(self, episode_id: str | None) -> Operation[Json]:
        query = urlencode({"episode_id": self._episode(episode_id)})
        return dict((yield from self._call(f"{self._base}/state?{query}")))

    def schema(self) -> Operation[Json]:
        query = urlencode({"dataset": self._defaults.get("dataset") or ""})
        return dict((yield from self._call(f"{self._base}/schema?{query}")))

    def tasks(self, query: Json, limit: int | None) -> Operation[list[Json]]:
        name = (yield from self._call(f"{self._base}/metadata"))["name"]
        given = {key: value for key, value in query.items() if value is not None}
        body = self._defaults | given | {"start": 0, "stop": limit}
        base = f"{self._root}/envs/{name}/{name}"
        return list((yield from self._call(f"{base}/task_range", body))["tasks"])

    def fork(self, step: int | None, episode_id: str | None) -> Operation[Result]:
        url = f"{self._root}/api/v1/episodes/{quote(self._episode(episode_id), safe='')}/fork"
        return Result.from_reply((yield from self._call(url, _keyed({"step": step}))))

    def reset_batch(self, resets: Resets, keep_errors: bool) -> Operation[Any]:
        bodies = [_keyed({**self._defaults, **reset}) for reset in resets]
        return self._batch("reset", bodies, keep_errors)

    def step_batch(self, steps: Steps, keep_errors: bool) -> Operation[Any]:
        bodies = [_keyed({"episode_id": id_, "action": dict(action)}) for id_, action in steps]
        return self._batch("step", bodies, keep_errors)

    def _episode(self, episode_id: str | None) -> str:
        chosen = episode_id or self.episode_id
        if chosen is None:
            raise Conflict("There is no episode yet. Call reset() first.")
        return chosen

    def _batch(self, route: str, bodies: list[Json], keep_errors: bool) -> Operation[Any]:
        results: list[Result | TriageGymError] = []
        for part in _parts(bodies):
            # Every call has its own key, so sending a part again applies none of them twice.
            reply = yield from self._call(f"{self._base}/batch/{route}", {"requests": part})
            results += [
                error_from(entry["error"]) if "error" in entry else Result.from_reply(entry)
                for entry in reply["results"]
            ]
        for result in results:
            if isinstance(result, TriageGymError) and not keep_errors:
                raise result
        return results

    def _call(self, url: str, body: Json | None = None) -> Operation[Any]:
        request = Request("GET", url) if body is None else Request("POST", url, json.dumps(body))
        deadline, wait = time.monotonic() + self._retry_for, 0.1
        while True:
            reply = _reply_or_error((yield request))
            is_error = isinstance(reply, TriageGymError)
            must_retry = isinstance(reply, Unavailable) if is_error else _is_partly_away(reply)
            if not must_retry or time.monotonic() + wait > deadline:
                if is_error:
                    raise reply
                return reply
            yield wait * random.uniform(0.5, 1)
            wait = min(2 * wait, _LONGEST_WAIT)


def _is_partly_away(reply: Json) -> bool:
    return any(entry.get("error", {}).get("status") == 503 for entry in reply.get("results", ()))


def _parts(bodies: list[Json]) -> Iterable[list[Json]]:
    """Batches that stay within the server's limits."""
    part: list[Json] = []
    size = 0
    for body in bodies:
        if len(part) == _BATCH_SIZE or size > _BATCH_BYTES:
            yield part
            part, size = [], 0
        part.append(body)
        size += len(json.dumps(body))
    if part:
        yield part
