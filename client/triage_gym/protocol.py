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
import warnings
from collections import Counter, defaultdict
from collections.abc import Generator, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar
from urllib.parse import quote, urlencode

import httpx

from triage_gym.errors import (
    Conflict,
    InvalidRequest,
    TriageGymError,
    TriageGymWarning,
    Unavailable,
    error_from,
)
from triage_gym.results import Json, Result

T = TypeVar("T")

_BATCH_SIZE = 1_000
_BATCH_BYTES = 8 * 2**20
_LONGEST_WAIT = 5.0
_CONNECT_TIMEOUT = 5.0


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


def http_options(api_key: str | None, timeout: float) -> Json:
    headers = {"Content-Type": "application/json"}
    if key := (api_key or os.environ.get("TRIAGE_API_KEY", "")).strip():
        headers["Authorization"] = f"Bearer {key}"
    connect = min(timeout, _CONNECT_TIMEOUT)
    return {"headers": headers, "timeout": httpx.Timeout(timeout, connect=connect)}


def _plain(value: Any) -> Any:
    """Trainers hand over NumPy's and PyTorch's numbers, and APIs' libraries Pydantic models."""
    if hasattr(value, "model_dump"):
        return value.model_dump(mode="json", exclude_none=True)
    if hasattr(value, "tolist"):
        return value.tolist()
    raise InvalidRequest(f"A {type(value).__name__} can't be sent as JSON.")


encode = json.JSONEncoder(default=_plain).encode


def _checked(url: str) -> str:
    try:
        parsed = httpx.URL(url)
        if parsed.scheme in ("http", "https") and parsed.host and not parsed.query:
            return url.rstrip("/")
    except httpx.InvalidURL:
        pass
    raise InvalidRequest(f"{_shown(url)!r} is not a URL such as http://localhost:7860.")


def _shown(url: str) -> str:
    return re.sub(r"//[^/]*@", "//", url)


def _reply_or_error(url: str, answer: Answer) -> Json | TriageGymError:
    if not isinstance(answer, httpx.Response):
        return Unavailable(f"No server answers at {_shown(url)}: {answer!r}")
    status = answer.status_code
    try:
        body = answer.json()
    except ValueError:
        body = None
    if isinstance(body, dict) and answer.is_success:
        return body
    if isinstance(body, dict) and {"status", "detail"} <= body.keys():
        return error_from(body)
    detail = f"{_shown(url)} answered HTTP {status}, and not as a Triage Gym server does."
    return error_from({"status": status, "detail": detail})


class Protocol:
    def __init__(
        self, url: str, env: str | None, connect_for: float, retry_for: float, defaults: Json
    ) -> None:
        url = _checked(url)
        self._root = re.sub(r"/(envs/[^/]+|api/v1)$", "", url)
        self._base = f"{self._root}/envs/{quote(env, safe='')}" if env else url
        self._retry_for = retry_for
        # Until a server has answered, silence more likely means a wrong URL than a restart.
        self._patience = min(connect_for, retry_for)
        # A session of its own keeps its episodes from becoming the default session's newest.
        self.defaults = {"session_id": f"client-{uuid.uuid4().hex[:12]}", **defaults}
        self._metadata: Json | None = None
        self._run: Json | None = None
        self.episode_id: str | None = None

    def reset(self, options: Json) -> Operation[Result]:
        body = self._keyed(self.defaults | {k: v for k, v in options.items() if v is not None})
        result = Result.from_reply((yield from self._call(f"{self._base}/reset", body)))
        self.episode_id = result.episode_id
        _pass_on_warnings([result])
        return result

    def step(self, action: Json, episode_id: str | None) -> Operation[Result]:
        # In the envelope, where a field that is itself named `action` can't be mistaken for it.
        body = self._keyed({"action": action, "episode_id": self._episode(episode_id)})
        if "request_id" in action:
            body.pop("request_id", None)
        return Result.from_reply((yield from self._call(f"{self._base}/step", body)))

    def end(self, reason: str, episode_id: str | None) -> Operation[Result]:
        body = self._keyed({"reason": reason, "episode_id": self._episode(episode_id)})
        return Result.from_reply((yield from self._call(f"{self._base}/end", body)))

    def state(self, episode_id: str | None) -> Operation[Json]:
        query = urlencode({"episode_id": self._episode(episode_id)})
        return (yield from self._call(f"{self._base}/state?{query}"))

    def transcript(self, episode_id: str | None) -> Operation[list[Json]]:
        query = urlencode({"episode_id": self._episode(episode_id), "transcript": "true"})
        return list((yield from self._call(f"{self._base}/state?{query}"))["transcript"])

    def schema(self) -> Operation[Json]:
        query = urlencode({"dataset": self.defaults.get("dataset") or ""})
        return (yield from self._call(f"{self._base}/schema?{query}"))

    def metadata(self) -> Operation[Json]:
        if self._metadata is None:
            self._metadata = yield from self._call(f"{self._base}/metadata")
        return self._metadata

    def tasks(self, query: Json, limit: int | None, options: Json) -> Operation[list[Json]]:
        name = (yield from self.metadata())["name"]
        given = {key: value for key, value in (query | options).items() if value is not None}
        body = self.defaults | given | {"start": 0, "stop": limit}
        listed = yield from self._call(f"{self._root}/envs/{name}/{name}/task_range", body)
        return [given | reset for reset in listed["tasks"]]

    def start_run(self, name: str, agent: str, plan: Mapping[str, Any] | None) -> Operation[Json]:
        run = {"name": name, "agent": agent, "plan": dict(plan or {})}
        recorded = yield from self._call(f"{self._root}/api/v1/runs", run)
        self._run, self.defaults["run"] = run, name
        return recorded

    def finish_run(self, error: str | None) -> Operation[Json]:
        if self._run is None:
            raise Conflict("There is no run yet. Call start_run() first.")
        ending = {"status": "failed", "error": error[:4000]} if error else {"status": "finished"}
        return (yield from self._call(f"{self._root}/api/v1/runs", self._run | ending))

    def fork(self, step: int | None, episode_id: str | None) -> Operation[Result]:
        url = f"{self._root}/api/v1/episodes/{quote(self._episode(episode_id), safe='')}/fork"
        return Result.from_reply((yield from self._call(url, self._keyed({"step": step}))))

    def reset_batch(self, resets: Resets, keep_errors: bool) -> Operation[Any]:
        bodies = [self._keyed({**self.defaults, **reset}) for reset in resets]
        return self._batch("reset", bodies, keep_errors)

    def step_batch(self, steps: Steps, keep_errors: bool) -> Operation[Any]:
        bodies = [self._keyed({"episode_id": id_, "action": dict(action)}) for id_, action in steps]
        return self._batch("step", bodies, keep_errors)

    def _keyed(self, body: Json) -> Json:
        return {"request_id": uuid.uuid4().hex, **body}

    def _episode(self, episode_id: str | None) -> str:
        chosen = episode_id or self.episode_id
        if chosen is None:
            raise Conflict("There is no episode yet. Call reset() first.")
        return chosen

    def _batch(self, route: str, bodies: list[Json], keep_errors: bool) -> Operation[Any]:
        found: dict[int, Result | TriageGymError] = {}
        for part in _parts(bodies):
            # Every call has its own key, so sending a part again applies none of them twice.
            requests = {"requests": [bodies[at] for at in part]}
            reply = yield from self._call(f"{self._base}/batch/{route}", requests)
            for at, entry in zip(part, reply["results"], strict=True):
                is_error = "error" in entry
                found[at] = error_from(entry["error"]) if is_error else Result.from_reply(entry)
        results = [found[at] for at in range(len(bodies))]
        _pass_on_warnings([result for result in results if isinstance(result, Result)])
        for result in results:
            if isinstance(result, TriageGymError) and not keep_errors:
                raise result
        return results

    def _call(self, url: str, body: Json | None = None) -> Operation[Json]:
        request = Request("GET", url) if body is None else Request("POST", url, encode(body))
        first_failure, wait = None, 0.1
        while True:
            answer = yield request
            if isinstance(answer, httpx.Response):
                self._patience = self._retry_for
            reply = _reply_or_error(url, answer)
            if isinstance(reply, dict):
                reply = _outage_in(reply) or reply
            if isinstance(reply, dict):
                return reply
            first_failure = first_failure or time.monotonic()
            left = first_failure + self._patience - time.monotonic()
            if not isinstance(reply, Unavailable) or left <= 0:
                raise reply
            yield min(wait * random.uniform(0.5, 1), left)
            wait = min(2 * wait, _LONGEST_WAIT)


def _pass_on_warnings(results: list[Result]) -> None:
    for message in dict.fromkeys(text for each in results for text in each.warnings):
        # Past this function, its operation, `_run` and the client's method.
        warnings.warn(message, TriageGymWarning, stacklevel=5)


def _outage_in(batch_reply: Json) -> TriageGymError | None:
    problems = (entry["error"] for entry in batch_reply.get("results", ()) if "error" in entry)
    return next((error_from(each) for each in problems if each["status"] == 503), None)


def _parts(bodies: list[Json]) -> Iterable[list[int]]:
    """The bodies' positions, in batches that stay within the server's limits.

    No batch names an episode twice: if its first step had to be sent again, its second would
    have overtaken it.
    """
    rounds: defaultdict[int, list[int]] = defaultdict(list)
    turns: Counter[object] = Counter()
    for at, body in enumerate(bodies):
        episode = body.get("episode_id", at)
        rounds[turns[episode]].append(at)
        turns[episode] += 1
    for positions in rounds.values():
        part: list[int] = []
        size = 0
        for at in positions:
            if len(part) == _BATCH_SIZE or size > _BATCH_BYTES:
                yield part
                part, size = [], 0
            part.append(at)
            size += len(encode(bodies[at]))
        yield part
