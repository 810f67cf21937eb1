"""What an agent is told. Ground truth leaves the server through `state_reply` alone."""

from collections.abc import Callable, Sequence

from triage_gym_sdk import STRICT, Environment, Json, Progress, Setup, tidy
from triage_server.model_replies.text import READINGS
from triage_server.playing.commands import Command, End, Fork, Reset, Step
from triage_server.playing.history import History
from triage_server.playing.moment import Answered, Moment
from triage_server.playing.moves import CUT_OFF, NO_ACTION
from triage_server.playing.records import StoredEpisode
from triage_server.playing.transcript import answers_to, transcript
from triage_server.playing.wording import chat_messages

Form = Callable[[Environment, Moment[Progress], Command], Json]

_SHOWN_WHEN_DONE = (
    "Ground truth is withheld until the episode is done. To see it now, send the admin token "
    "as 'Authorization: Bearer <token>'."
)
_ADMIN_ONLY = (
    "Ground truth is withheld on this dataset, split or profile. To see it, send the admin token "
    "as 'Authorization: Bearer <token>'."
)


def socket_reply(
    environment: Environment, moment: Moment[Progress], cause: Command | None = None
) -> Json:
    """OpenEnv's reply. Its client reads `metadata`, and the originals' callers read `info`."""
    state, wording = moment.progress, moment.wording
    episode_id = moment.alias or moment.id
    grade = state.grades[-1] if state.grades else None
    info: Json = {"reward_breakdown": grade, "score": state.score}
    info |= environment.compatibility.info(state)
    if state.success is not None:
        info["success"] = state.success
    if state.end_reason:
        info["end_reason"] = state.end_reason
    if state.info:
        info |= {name: value for name, value in state.info.items() if name not in info}
    reward, answers = grade.reward if grade else 0.0, None
    if isinstance(cause, Step):
        if cause.is_a_models:
            info |= _how_it_was_read(moment.answered)
            reward = tidy(sum([each.grade.reward for each in moment.answered]))
        if cause.message is not None:
            answers = answers_to(cause.message, moment.answered, wording, with_tools=moment.tools)
    elif isinstance(cause, Reset | Fork) and (warnings := _warnings(environment, moment, cause)):
        info["warnings"] = warnings
    metadata = {**info, "episode_id": episode_id, "episode_uuid": moment.id}
    if (moment.tools or wording.conversational) and not isinstance(cause, Step):
        metadata["tools"] = wording.tools
    if answers is not None:
        metadata["messages"] = answers
    elif moment.conversation:
        metadata["messages"] = moment.conversation
    elif moment.prompt or moment.tools:
        messages = chat_messages(wording, moment.observation, with_tools=moment.tools)
        is_a_further_turn = wording.conversational and isinstance(cause, Step | End)
        metadata["messages"] = messages[-1:] if is_a_further_turn else messages
    return {
        "episode_id": episode_id,
        "observation": moment.observation,
        "reward": reward,
        "done": state.done,
        "info": info,
        "metadata": metadata,
    }


def _how_it_was_read(steps: Sequence[Answered]) -> Json:
    last = steps[-1]
    info: Json = {"parsed_action": last.action}
    if len(steps) > 1:
        info["steps"] = [{"action": each.action, "reward": each.grade.reward} for each in steps]
    info |= {each.reading: True for each in steps if each.reading}
    if not last.action:
        info["parse_error"] = CUT_OFF if last.reading == "cut_off" else NO_ACTION
    return info


def _warnings(environment: Environment, moment: Moment[Progress], cause: Reset | Fork) -> list[str]:
    warnings = []
    if isinstance(cause, Reset):
        warnings = cause.warnings(environment) if cause.others else []
        warnings += _unpaid_prose(environment, moment.progress.setup)
    if moment.left_out_of:
        warnings.append(
            f"Run {moment.left_out_of!r} is finished, or is an evaluation's own, so this episode "
            "is stored outside it."
        )
    return warnings


def _unpaid_prose(environment: Environment, setup: Setup) -> list[str]:
    rules = environment.rules
    # The retry of a reset under a retired version gets the reply that it got then.
    if setup.profile == STRICT and rules.pays(STRICT, setup.reward_version):
        task = rules.task(setup.task)
        is_asked = task.prose not in task.fields or task.prose in setup.dataset.answers
        if is_asked and (unpaid := rules.unpaid_prose(task, STRICT)):
            return [unpaid]
    return []


def http_reply(
    environment: Environment, moment: Moment[Progress], cause: Command | None = None
) -> Json:
    """The same, with the top-level fields that the environment's original adds."""
    reply = socket_reply(environment, moment, cause)
    extra = environment.compatibility.reply_fields(moment.progress, moment.observation)
    return extra | reply if extra else reply


def replies_in(stored: StoredEpisode) -> dict[str, int]:
    """How many of its steps' replies were read in each faulty way."""
    return {kind: sum(step.reading == kind for step in stored.steps) for kind in READINGS}


def state_reply(
    environment: Environment, history: History, *, is_admin: bool, with_transcript: bool = False
) -> Json:
    stored, moment = history.stored, history.moments[-1]
    state, setup, observation = moment.progress, moment.progress.setup, moment.observation
    reply = {
        "episode_id": moment.alias or moment.id,
        "episode_uuid": moment.id,
        "environment": environment.name,
        "task": setup.task,
        "seed": setup.seed,
        "dataset": setup.dataset.name,
        "dataset_version": setup.dataset.version,
        "split": setup.split,
        "profile": setup.profile,
        "reward_version": stored.reward_version,
        "options": setup.options,
        "run": stored.run,
        "forked_from": stored.forked_from,
        "forked_at_step": stored.forked_at_step,
        "step_count": state.step_count,
        "done": state.done,
        "end_reason": state.end_reason,
        "score": state.score,
        "total_reward": state.total_reward,
        "rewards": [step.breakdown.reward for step in stored.steps],
        "usage": {
            name: sum(getattr(step, name) or 0 for step in stored.steps)
            for name in ("prompt_tokens", "completion_tokens", "latency_ms")
        },
        "replies": replies_in(stored),
        "observation": observation,
        **environment.compatibility.state_fields(state, observation),
    }
    if cached := sum(step.cached_tokens or 0 for step in stored.steps):
        reply["usage"]["cached_tokens"] = cached
    if state.success is not None:
        reply["success"] = state.success
    if moment.prompt or moment.tools:
        reply["messages"] = chat_messages(moment.wording, observation, with_tools=moment.tools)
    if is_admin or (state.done and setup.truth_is_public):
        truths = [item.truth for item in state.items]
        reply["ground_truth"] = truths[0] if len(truths) == 1 else {"tickets": truths}
    else:
        reply["ground_truth"] = None
        reply["ground_truth_withheld"] = _SHOWN_WHEN_DONE if setup.truth_is_public else _ADMIN_ONLY
    if with_transcript:
        reply["transcript"] = transcript(history, with_tools=moment.tools, encoded=True)
    return reply
