"""What an agent is told. Ground truth leaves the server through `state_reply` alone."""

from app.repositories.episode_reader import StoredEpisode
from app.services.play.commands import Reset, Step
from app.services.play.live_episodes import Episode
from app.services.play.wordings import chat_messages
from triage_gym_sdk import Progress
from triage_gym_sdk.data import Json

_NO_ACTION = "No JSON object was found in the completion, so it was graded as an empty action."
_SHOWN_WHEN_DONE = (
    "Ground truth is withheld until the episode is done. To see it now, send the admin token "
    "as 'Authorization: Bearer <token>'."
)
_ADMIN_ONLY = (
    "Ground truth is withheld on this dataset, split or profile. To see it, send the admin token "
    "as 'Authorization: Bearer <token>'."
)


def socket_reply(episode: Episode[Progress], cause: Reset | Step | None = None) -> Json:
    """OpenEnv's reply. Its client reads `metadata`, and the originals' callers read `info`."""
    environment, state = episode.environment, episode.state
    episode_id = episode.alias or episode.id
    grade = state.grades[-1] if state.grades else None
    info: Json = {"reward_breakdown": grade, "score": state.score}
    info |= environment.compatibility.info(state)
    if state.success is not None:
        info["success"] = state.success
    if isinstance(cause, Step):
        if cause.controls.completion is not None:
            info["parsed_action"] = state.actions[-1]
            if not state.actions[-1]:
                info["parse_error"] = _NO_ACTION
    elif cause is not None and (cause.others or episode.left_out_of):
        info |= _warnings(episode, cause)
    metadata = {**info, "episode_id": episode_id, "episode_uuid": episode.id}
    if episode.wording.conversational and not isinstance(cause, Step):
        metadata["tools"] = episode.wording.tools
    if episode.prompt:
        metadata["messages"] = chat_messages(episode.wording, episode.observation)
    return {
        "episode_id": episode_id,
        "observation": episode.observation,
        "reward": grade.reward if grade else 0.0,
        "done": state.done,
        "info": info,
        "metadata": metadata,
    }


def _warnings(episode: Episode[Progress], reset: Reset) -> Json:
    warnings = reset.warnings(episode.environment)
    if episode.left_out_of:
        warnings.append(
            f"Run {episode.left_out_of!r} is finished, or is an evaluation's own, so this episode "
            "is stored outside it."
        )
    return {"warnings": warnings} if warnings else {}


def http_reply(episode: Episode[Progress], cause: Reset | Step | None = None) -> Json:
    """The same, with the top-level fields that the environment's original adds."""
    reply = socket_reply(episode, cause)
    extra = episode.environment.compatibility.reply_fields(episode.state, episode.observation)
    return extra | reply if extra else reply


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
        "step_count": len(stored.steps),
        "done": state.done,
        "score": state.score,
        "total_reward": state.total_reward,
        "rewards": [step.breakdown.reward for step in stored.steps],
        "usage": {
            name: sum(getattr(step, name) or 0 for step in stored.steps)
            for name in ("prompt_tokens", "completion_tokens", "latency_ms")
        },
        "observation": observation,
        **environment.compatibility.state_fields(state, observation),
    }
    if state.success is not None:
        reply["success"] = state.success
    if episode.prompt:
        reply["messages"] = chat_messages(episode.wording, observation)
    if is_admin or (state.done and setup.truth_is_public):
        truths = [item.truth for item in state.items]
        reply["ground_truth"] = truths[0] if len(truths) == 1 else {"tickets": truths}
    else:
        reply["ground_truth"] = None
        reply["ground_truth_withheld"] = _SHOWN_WHEN_DONE if setup.truth_is_public else _ADMIN_ONLY
    return reply
