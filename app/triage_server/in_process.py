"""Answers the client's routes in its own process: the server's rules, with memory for Postgres."""

from collections import OrderedDict
from collections.abc import Callable
from functools import cache
from threading import Lock
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.json import encode
from msgspec.structs import asdict, replace

from triage_gym_sdk import JUDGED, Dataset, Environment, Generator, Json, Setup, Slot
from triage_server.inputs.errors import Invalid, NotFound, TooLarge, Unauthorized
from triage_server.inputs.errors import TriageError as TriageError
from triage_server.inputs.limits import MAX_BODY_BYTES
from triage_server.inputs.safe_json import read_json
from triage_server.installed.descriptions import describe, schemas_of
from triage_server.installed.registry import environment_named
from triage_server.installed.seed_files import read_shipped
from triage_server.playing import commands
from triage_server.playing.addressing import new_episode_id
from triage_server.playing.commands import End, Fork, Reset, Step, decode
from triage_server.playing.history import History, history_of, resumed
from triage_server.playing.moment import Moment, Playable
from triage_server.playing.observations import as_json
from triage_server.playing.records import StoredEpisode, StoredStep
from triage_server.playing.replies import http_reply, state_reply
from triage_server.playing.setups import setup_for
from triage_server.playing.stepping import advance
from triage_server.playing.task_lists import TaskQuery, counts_of, resets_in
from triage_server.playing.transcript import with_its_past
from triage_server.playing.wording import Wording, wording_of

MOST_FINISHED, MOST_UNFINISHED = 10_000, 100_000
# The world of any other is made again from its steps.
_MOST_READY = 2_000
_NOT_INHERITED = dict.fromkeys((*commands.Usage.__struct_fields__, "request_key", "request_digest"))
_NO_STEP = dict.fromkeys(StoredStep.__struct_fields__)


class _Episode(Struct):
    id: str
    reset: Reset
    """With its seed and its split, if those were left to chance or to a ticket."""
    rows: list[bytes] = []
    """As JSON, which the garbage collector need not walk."""
    forked_from: str | None = None
    forked_at_step: int | None = None


def problem_of(error: TriageError) -> Json:
    return {"status": error.status, "detail": str(error), "field": error.field}


@cache
def _shipped(environment: Environment, name: str) -> tuple[Generator, Dataset, Wording]:
    if name not in environment.data.names:
        raise NotFound(
            f"{environment.name} ships no dataset {name!r}. An imported one needs a server.",
            field="dataset",
        )
    source = read_shipped(environment, name)
    dataset = replace(source.dataset, version=1)
    return source, dataset, wording_of(environment, dataset, {})


class InProcessGym:
    def __init__(self, name: str) -> None:
        self._environment = environment_named(name)
        self._unfinished: OrderedDict[str, _Episode] = OrderedDict()
        self._finished: OrderedDict[str, _Episode] = OrderedDict()
        self._ready: OrderedDict[str, Playable] = OrderedDict()
        self._lock = Lock()

    def __getstate__(self) -> tuple[str, bytes]:
        with self._lock:
            return self._environment.name, encode((self._unfinished, self._finished), enc_hook=dict)

    def __setstate__(self, state: tuple[str, bytes]) -> None:
        InProcessGym.__init__(self, state[0])
        kept = msgspec.json.decode(state[1], type=list[dict[str, _Episode]])
        self._unfinished, self._finished = map(OrderedDict, kept)

    def answer(self, route: str, body: str) -> Any:
        """A refusal comes as it would in a batch. No reply shares anything with an episode."""
        try:
            if len(body) > MAX_BODY_BYTES:
                raise TooLarge(f"The body is over the limit of {MAX_BODY_BYTES:,} bytes.")
            with self._lock:
                reply = _ROUTES[route](self, read_json(body.encode()))
        except TriageError as error:
            return {"error": problem_of(error)}
        return msgspec.json.decode(encode(reply))

    def _dataset(
        self, name: str | None, version: int | None = None
    ) -> tuple[Generator, Dataset, Wording]:
        if version not in (None, 1):
            raise NotFound("With no server, a dataset has only version 1.", field="dataset_version")
        return _shipped(self._environment, name or self._environment.data.default)

    def _slots(self, source: Generator, setup: Setup, reset: Reset) -> list[Slot]:
        if reset.ticket_id is None:
            return self._environment.rules.pick(setup)
        if (slot := source.locate(reset.ticket_id)) is None:
            cause = f"Dataset {setup.dataset.name!r} has no ticket {reset.ticket_id!r}."
        elif reset.split and setup.split != slot.split:
            cause = f"Ticket {reset.ticket_id!r} is not in the {setup.split} split."
        else:
            return [slot]
        raise NotFound(cause, field="ticket_id")

    def _start(self, episode_id: str, reset: Reset) -> Playable:
        environment = self._environment
        source, dataset, wording = self._dataset(reset.dataset, reset.dataset_version)
        setup = setup_for(environment, dataset, reset)
        if setup.profile == JUDGED:
            raise Invalid("The judged profile needs a server, with a judge.", field="profile")
        slots = self._slots(source, setup, reset)
        if reset.ticket_id is not None:
            setup = replace(setup, split=slots[0].split)
        state = environment.start(setup, [source.item(slot) for slot in slots])
        typed = environment.presentation.observe(state)
        return Moment(
            id=episode_id,
            environment=environment.name,
            progress=state,
            observation=as_json(typed),
            typed=typed,
            wording=wording,
            alias=reset.episode_id,
            prompt=bool(reset.prompt),
            tools=bool(reset.tools),
        )

    def _keep(self, episode: _Episode, moment: Playable) -> None:
        """Whatever has gone unused the longest makes room."""
        self._unfinished.pop(episode.id, None)
        self._ready.pop(episode.id, None)
        if moment.progress.done:
            _add(self._finished, episode.id, episode, MOST_FINISHED)
        else:
            _add(self._unfinished, episode.id, episode, MOST_UNFINISHED)
            _add(self._ready, episode.id, moment, _MOST_READY)

    def _episode(self, name: str | None) -> _Episode:
        found = self._unfinished.get(name or "") or self._finished.get(name or "")
        if found is None:
            every = (*self._unfinished.values(), *self._finished.values())
            aliased = [each for each in every if name and each.reset.episode_id == name]
            found = max(aliased, key=lambda each: each.id, default=None)
        if found is None:
            raise NotFound(f"There is no episode {str(name)[:80]!r}.", field="episode_id")
        return found

    def _history(self, episode: _Episode) -> History:
        start, reset = self._start(episode.id, episode.reset), episode.reset
        setup, rows = start.progress.setup, map(msgspec.json.decode, episode.rows)
        steps = msgspec.convert([_NO_STEP | row for row in rows], list[StoredStep], str_keys=True)
        known = asdict(setup) | asdict(episode) | {"environment": start.environment}
        known |= {"run": reset.run, "alias": start.alias, "prompt": start.prompt}
        known |= {"tools": start.tools, "items": list(start.progress.items), "steps": steps}
        known |= {"shown": [start.observation]}
        known["step_count"] = sum(step.action is not None for step in steps)
        # The rest are the database's own.
        columns: Json = {name: known.get(name) for name in StoredEpisode.__struct_fields__}
        return history_of(StoredEpisode(**columns), setup, start.wording)

    def _reset(self, body: Json) -> Json:
        reset = commands.read_reset(body)
        moment = self._start(new_episode_id(), reset)
        setup = moment.progress.setup
        self._keep(_Episode(moment.id, replace(reset, seed=setup.seed, split=setup.split)), moment)
        return http_reply(self._environment, moment, reset)

    def _advance(self, step: Step | End) -> Json:
        environment, episode = self._environment, self._episode(step.controls.episode_id)
        key = None if step.controls.request_id is None else str(step.controls.request_id)
        moment = self._ready.get(episode.id)
        if moment is None or key in moment.requests:
            history = self._history(episode)
            if first := history.first_applied(step, key):
                return http_reply(environment, history.after_request(first), step)
            moment = resumed(environment, history)
        moment, row, _ = advance(environment, moment, step, key, {})
        earlier, row.earlier = row.earlier or (), None
        episode.rows += map(encode, (*earlier, row))
        self._keep(episode, moment)
        return http_reply(environment, moment, step)

    def _state(self, query: Json) -> Json:
        history = self._history(self._episode(query["episode_id"]))
        whole = "transcript" in query
        return state_reply(self._environment, history, is_admin=False, with_transcript=whole)

    def _fork(self, body: Json) -> Json:
        parent = self._episode(body.pop("episode_id"))
        fork = decode(body, Fork)
        if parent.reset.split == "test":
            raise Unauthorized("Forking an episode of a test split needs the admin token.")
        if (fork.step or 0) > len(parent.rows):
            raise Invalid(
                f"The episode has {len(parent.rows)} steps, so it can't fork at step {fork.step}.",
                field="step",
            )
        rows = [
            encode(msgspec.json.decode(row) | _NOT_INHERITED) for row in parent.rows[: fork.step]
        ]
        reset = replace(parent.reset, episode_id=None, run=None)
        episode = _Episode(new_episode_id(), reset, rows, parent.id, len(rows))
        history = self._history(episode)
        self._keep(episode, moment := resumed(self._environment, history))
        return http_reply(self._environment, with_its_past(moment, history), fork)

    def _task_range(self, body: Json) -> Json:
        query = decode(body, TaskQuery)
        dataset = self._dataset(query.dataset, query.dataset_version)[1]
        return {"tasks": resets_in(counts_of(self._environment, dataset, query), query)}


def _add(held: OrderedDict[str, Any], key: str, value: object, most: int) -> None:
    held[key] = value
    if len(held) > most:
        held.popitem(last=False)


_ROUTES: dict[str, Callable[[InProcessGym, Json], Json]] = {
    "reset": InProcessGym._reset,
    "step": lambda gym, body: gym._advance(commands.read_step(body)),
    "end": lambda gym, body: gym._advance(commands.read_end(body)),
    "state": InProcessGym._state,
    "fork": InProcessGym._fork,
    "task_range": InProcessGym._task_range,
    "metadata": lambda gym, _: describe(gym._environment),
    "schema": lambda gym, query: schemas_of(
        gym._environment, gym._dataset(query.get("dataset"))[1]
    ),
    "runs": lambda _, run: {"status": "open", "error": None} | run,
}
