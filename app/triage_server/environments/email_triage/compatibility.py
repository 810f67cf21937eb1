"""The reply shapes of email triage's published original."""

from triage_gym_sdk import Compatibility, Json, Progress
from triage_server.environments.email_triage.graders import DEPARTMENT, RESPONSE, URGENCY


class EmailCompatibility(Compatibility):
    def reply_fields(self, progress: Progress, observation: Json) -> Json:
        return {} if progress.actions else observation

    def info(self, progress: Progress) -> Json:
        if not progress.grades:
            return {}
        grade = progress.grades[-1]
        parts = (URGENCY, DEPARTMENT, RESPONSE)
        scores = {f"{part}_score": grade.components.get(part, 0.0) for part in parts}
        return {"total": grade.reward, **scores, "details": grade.feedback}

    def state_fields(self, progress: Progress, observation: Json) -> Json:
        return {
            "task_id": progress.setup.task,
            "email_id": observation["email_id"],
            "max_steps": len(progress.items),
        }
