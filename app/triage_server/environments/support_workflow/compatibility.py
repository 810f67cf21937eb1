"""The reply shapes of the support workflow's published original."""

from triage_gym_sdk import Compatibility, Json, Progress
from triage_server.environments.support_workflow.rules import MAX_STEPS


class WorkflowCompatibility(Compatibility):
    def info(self, progress: Progress) -> Json:
        return {
            "task_id": progress.setup.task,
            "step": progress.step_count,
            "episode_reward": progress.total_reward,
        }

    def state_fields(self, progress: Progress, observation: Json) -> Json:
        return {
            "task_id": progress.setup.task,
            "max_steps": MAX_STEPS,
            "episode_reward": progress.total_reward,
        }
