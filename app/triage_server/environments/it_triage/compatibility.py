"""The routes and reply shapes of IT triage's published original."""

from triage_gym_sdk import Compatibility, Json, Progress

_STATE_FIELDS = ("ticket_id", "task_type", "max_steps", "cumulative_reward", "previous_actions")


class TriageCompatibility(Compatibility):
    base_path = "/api/v1"

    def reply_fields(self, progress: Progress, observation: Json) -> Json:
        return {} if progress.actions else observation

    def state_fields(self, progress: Progress, observation: Json) -> Json:
        return {key: observation[key] for key in _STATE_FIELDS}
