"""Decides a request's steps, and makes the rows that record them."""

from typing import Any

import msgspec
from msgspec.json import encode
from msgspec.structs import replace

from triage_gym_sdk import JUDGED, Json, Outcome, Question, State
from triage_server.inputs.errors import Conflict
from triage_server.repositories.episode_reader import StoredOutcome, StoredReply
from triage_server.repositories.episode_writer import NewStep
from triage_server.services.play.commands import End, Step
from triage_server.services.play.live_episodes import STEP_WEIGHT, Answered, Episode
from triage_server.services.play.moves import moves_in
from triage_server.services.play.observations import observed

Live = Episode[State[Any]]
Judged = dict[tuple[Question, ...], dict[str, bool]]


class NeedsVerdicts(Exception):
    """Get these, and advance again."""

    def __init__(self, questions: tuple[Question, ...]) -> None:
        self.questions = questions


def advance(
    episode: Live, step: Step | End, key: str | None, judged: Judged
) -> tuple[Live, NewStep, int]:
    """The episode after the request, the row of its last step, and the size of all its rows."""
    if episode.state.done:
        raise Conflict(
            f"Episode {episode.alias or episode.id} ended at step {episode.state.step_count}. "
            "Send a reset to start another."
        )
    weight = episode.weight
    if isinstance(step, End):
        episode, row = _record(episode, None, episode.environment.end(episode.state, step.reason))
        rows = [row]
    elif step.is_a_models:
        episode, rows = _take_reply(episode, step, judged)
    else:
        episode, row = _take(episode, step.action, judged)
        rows = [row]
    first, last = rows[0], rows[-1]
    if usage := step.controls.usage:
        first.prompt_tokens, first.completion_tokens = usage.prompt_tokens, usage.completion_tokens
        first.latency_ms = usage.latency_ms
    if key is not None:
        first.request_key, first.request_digest = key, step.digest()
        episode = replace(episode, requests=episode.requests | {key})
    last.earlier = rows[:-1] or None
    said = len(first.completion or "") + (len(encode(first.reply)) if first.reply else 0)
    return episode, last, episode.weight - weight + said


def _take(episode: Live, action: Json, judged: Judged) -> tuple[Live, NewStep]:
    environment, verdicts = episode.environment, None
    if episode.state.setup.profile == JUDGED:
        questions = tuple(environment.rules.questions(episode.state, action))
        if questions and (verdicts := judged.get(questions)) is None:
            raise NeedsVerdicts(questions)
    outcome = environment.decide(episode.state, action, verdicts or {})
    return _record(episode, action, outcome, verdicts)


def _record(
    episode: Live,
    action: Json | None,
    outcome: Outcome[Any],
    verdicts: dict[str, bool] | None = None,
) -> tuple[Live, NewStep]:
    environment = episode.environment
    state = environment.apply(episode.state, action, outcome)
    typed = environment.presentation.observe(state)
    observation, shown = observed(typed, episode.typed, episode.observation, state)
    encoded = encode(action)
    row = NewStep(
        episode_id=episode.id,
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
    weight = episode.weight + STEP_WEIGHT + 3 * len(encoded)
    return replace(
        episode, state=state, observation=observation, typed=typed, weight=weight, answered=()
    ), row


def _take_reply(episode: Live, step: Step, judged: Judged) -> tuple[Live, list[NewStep]]:
    """A step for each of its calls, until the episode ends."""
    rows: list[NewStep] = []
    answered = []
    confidence = step.controls.confidence
    for move in moves_in(step, episode.environment.presentation, episode.wording):
        if confidence is not None and move.action and not episode.wording.conversational:
            move = replace(move, action=move.action | {"confidence": confidence})
        episode, row = _take(episode, move.action, judged)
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
                episode.observation,
                row.done,
                move.reading,
                move.note,
            )
        )
        if row.done:
            break
    rows[0].completion = step.message.content or None if step.message else step.controls.completion
    return replace(episode, answered=answered), rows
