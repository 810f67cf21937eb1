"""What an agent is told. Ground truth leaves the server through `state_reply` alone."""

from collections.abc import Sequence

from triage_gym_sdk import STRICT, Progress, tidy
from triage_gym_sdk.data import Json
from triage_server.model_replies.text import READINGS
from triage_server.repositories.episode_reader import StoredEpisode
from triage_server.services.play.commands import End, Reset, Step
from triage_server.services.play.live_episodes import Answered, Episode
from triage_server.services.play.moves import CUT_OFF, NO_ACTION
from triage_server.services.play.transcript import answers_to
from triage_server.services.play.wordings import chat_messages

_SHOWN_WHEN_DONE = (
    "Ground truth is withheld until the episode is done. To see it now, send the admin token "
    "as 'Authorization: Bearer <token>'."
)
_ADMIN_ONLY = (
    "Ground truth is withheld on this dataset, split or profile. To see it, send the admin token "
    "as 'Authorization: Bearer <token>'."
)


def socket_reply(episode: Episode[Progress], cause: Reset | Step | End | None = None) -> Json:
    """OpenEnv's reply. Its client reads `metadata`, and the originals' callers read `info`."""
    environment, state, wording = episode.environment, episode.state, episode.wording
    episode_id = episode.alias or episode.id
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
            info |= _how_it_was_read(episode.answered)
            reward = tidy(sum([each.grade.reward for each in episode.answered]))
        if cause.message is not None:
            answers = answers_to(cause.message, episode.answered, wording, with_tools=episode.tools)
    elif isinstance(cause, Reset):
        info |= _warnings(episode, cause)
    metadata = {**info, "episode_id": episode_id, "episode_uuid": episode.id}
    if (episode.tools or wording.conversational) and not isinstance(cause, Step):
        metadata["tools"] = wording.tools
    if answers is not None:
        metadata["messages"] = answers
    elif episode.prompt or episode.tools:
        metadata["messages"] = chat_messages(wording, episode.observation, with_tools=episode.tools)
    return {
        "episode_id": episode_id,
        "observation": episode.observation,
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


def _warnings(episode: Episode[Progress], reset: Reset) -> Json:
    rules, setup = episode.environment.rules, episode.state.setup
    warnings = reset.warnings(episode.environment) if reset.others else []
    # The retry of a reset under a retired version gets the reply that it got then.
    if setup.profile == STRICT and rules.pays(STRICT, setup.reward_version):
        task = rules.task(setup.task)
        is_asked = task.prose not in task.fields or task.prose in setup.dataset.answers
        if is_asked and (unpaid := rules.unpaid_prose(task, STRICT)):
            warnings.append(unpaid)
    if episode.left_out_of:
        warnings.append(
            f"Run {episode.left_out_of!r} is finished, or is an evaluation's own, so this episode "
            "is stored outside it."
        )
    return {"warnings": warnings} if warnings else {}


def http_reply(episode: Episode[Progress], cause: Reset | Step | End | None = None) -> Json:
    """The same, with the top-level fields that the environment's original adds."""
    reply = socket_reply(episode, cause)
    extra = episode.environment.compatibility.reply_fields(episode.state, episode.observation)
    return extra | reply if extra else reply


def replies_in(stored: StoredEpisode) -> dict[str, int]:
    """How many of its steps' replies were read in each faulty way."""
    return {kind: sum(step.reading == kind for step in stored.steps) for kind in READINGS}


def state_reply(stored: StoredEpisode, episode: Episode[Progress], *, is_admin: bool) -> Json:
    environment, state, setup = episode.environment, episode.state, episode.state.setup
    observation = episode.observation
    reply = {
        "episode_id": episode.alias or episode.id,
        "episode_uuid": episode.id,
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
    if state.success is not None:
        reply["success"] = state.success
    if episode.prompt or episode.tools:
        reply["messages"] = chat_messages(episode.wording, observation, with_tools=episode.tools)
    if is_admin or (state.done and setup.truth_is_public):
        truths = [item.truth for item in state.items]
        reply["ground_truth"] = truths[0] if len(truths) == 1 else {"tickets": truths}
    else:
        reply["ground_truth"] = None
        reply["ground_truth_withheld"] = _SHOWN_WHEN_DONE if setup.truth_is_public else _ADMIN_ONLY
    return reply
