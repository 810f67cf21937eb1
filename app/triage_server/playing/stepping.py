"""Decides a request's steps, and makes the rows that record them."""

from typing import Any

import msgspec
from msgspec.json import encode
from msgspec.structs import replace

from triage_gym_sdk import JUDGED, Environment, Json, Outcome, Question
from triage_server.inputs.errors import Conflict
from triage_server.playing.checking import check_outcome
from triage_server.playing.commands import End, Step
from triage_server.playing.moment import STEP_WEIGHT, Answered, Playable
from triage_server.playing.moves import moves_in
from triage_server.playing.observations import observed
from triage_server.playing.records import NewStep, StoredOutcome, StoredReply

Judged = dict[tuple[Question, ...], dict[str, bool]]


class NeedsVerdicts(Exception):
    """Get these, and advance again."""

    def __init__(self, questions: tuple[Question, ...]) -> None:
        self.questions = questions


def advance(
    environment: Environment, moment: Playable, step: Step | End, key: str | None, judged: Judged
) -> tuple[Playable, NewStep, int]:
    """The moment after the request, the row of its last step, and the size of all its rows."""
    if moment.progress.done:
        raise Conflict(
            f"Episode {moment.alias or moment.id} ended at step {moment.progress.step_count}. "
            "Send a reset to start another."
        )
    weight = moment.weight
    if isinstance(step, End):
        moment, row = _record(
            environment, moment, None, environment.end(moment.progress, step.reason)
        )
        rows = [row]
    elif step.is_a_models:
        moment, rows = _take_reply(environment, moment, step, judged)
    else:
        moment, row = _take(environment, moment, step.action, judged)
        rows = [row]
    first, last = rows[0], rows[-1]
    if usage := step.controls.usage:
        first.prompt_tokens, first.completion_tokens = usage.prompt_tokens, usage.completion_tokens
        first.cached_tokens, first.latency_ms = usage.cached_tokens, usage.latency_ms
    if key is not None:
        first.request_key, first.request_digest = key, step.digest()
        moment = replace(moment, requests=moment.requests | {key})
    last.earlier = rows[:-1] or None
    said = len(first.completion or "") + (len(encode(first.reply)) if first.reply else 0)
    return moment, last, moment.weight - weight + said


def _take(
    environment: Environment, moment: Playable, action: Json, judged: Judged
) -> tuple[Playable, NewStep]:
    verdicts = None
    if moment.progress.setup.profile == JUDGED:
        questions = tuple(environment.rules.questions(moment.progress, action))
        if questions and (verdicts := judged.get(questions)) is None:
            raise NeedsVerdicts(questions)
    outcome = environment.decide(moment.progress, action, verdicts or {})
    return _record(environment, moment, action, outcome, verdicts)


def _record(
    environment: Environment,
    moment: Playable,
    action: Json | None,
    outcome: Outcome[Any],
    verdicts: dict[str, bool] | None = None,
) -> tuple[Playable, NewStep]:
    check_outcome(environment, moment.progress, outcome)
    state = environment.apply(moment.progress, action, outcome)
    typed = environment.presentation.observe(state)
    observation, shown = observed(typed, moment.typed, moment.observation, state)
    encoded = encode(action)
    row = NewStep(
        episode_id=moment.id,
        number=len(state.grades),
        action=msgspec.Raw(encoded),
        reward=outcome.grade.reward,
        breakdown=outcome.grade,
        done=state.done,
        score=state.score,
        total_reward=state.total_reward,
        outcome=StoredOutcome(
            outcome.score,
            outcome.tickets,
            outcome.result,
            outcome.change,
            outcome.success,
            outcome.trace,
            verdicts,
            outcome.end_reason,
            outcome.info,
        ),
        shown=shown,
    )
    weight = moment.weight + STEP_WEIGHT + 3 * len(encoded)
    return replace(
        moment, progress=state, observation=observation, typed=typed, weight=weight, answered=()
    ), row


def _take_reply(
    environment: Environment, moment: Playable, step: Step, judged: Judged
) -> tuple[Playable, list[NewStep]]:
    """A step for each of its calls, until the episode ends."""
    rows: list[NewStep] = []
    answered = []
    confidence = step.controls.confidence
    may_speak = moment.progress.setup.profile == JUDGED
    for move in moves_in(step, environment.presentation, moment.wording, may_speak=may_speak):
        if confidence is not None and move.action and not moment.wording.conversational:
            move = replace(move, action=move.action | {"confidence": confidence})
        moment, row = _take(environment, moment, move.action, judged)
        row.reading = move.reading
        if rows:
            row.reply = StoredReply(is_further_call=True, note=move.note)
        elif step.message or step.controls.finish_reason or move.note:
            # Its text has a column of its own.
            message = step.message and replace(step.message, content="")
            row.reply = StoredReply(message, step.controls.finish_reason, note=move.note)
        rows.append(row)
        answered.append(
            Answered(
                row.number,
                move.action,
                row.breakdown,
                moment.observation,
                row.done,
                move.reading,
                move.note,
            )
        )
        if row.done:
            break
    rows[0].completion = step.message.content or None if step.message else step.controls.completion
    return replace(moment, answered=answered), rows
