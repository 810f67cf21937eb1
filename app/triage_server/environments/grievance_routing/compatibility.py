"""The reply shapes of grievance routing's published original."""

from msgspec.structs import asdict

from triage_gym_sdk import Compatibility, Json, Progress, current
from triage_gym_sdk.values import only
from triage_server.environments.grievance_routing.rules import ACTION_FIELDS


def last_step(progress: Progress) -> Json:
    totals = {"total_reward": progress.total_reward, "step": progress.step_count}
    if not progress.grades or progress.was_ended:
        return totals
    scored, grade = progress.items[progress.step_count - 1], progress.grades[-1]
    upcoming = current(progress)
    return {
        "scored_complaint": scored.body,
        "submitted_action": only(progress.actions[-1], ACTION_FIELDS),
        "expected": scored.labels if progress.setup.truth_is_public else None,
        # Each part by its name, beside the breakdown that every environment gives.
        "reward_breakdown": grade.components | asdict(grade),
        "next_complaint": upcoming.body if upcoming else None,
        "scored_difficulty": scored.tier,
        **totals,
    }


class GrievanceCompatibility(Compatibility):
    def info(self, progress: Progress) -> Json:
        return last_step(progress)

    def state_fields(self, progress: Progress, observation: Json) -> Json:
        return {
            "task_id": progress.setup.task,
            "max_steps": len(progress.items),
            "total_reward": progress.total_reward,
        }
