"""The reply shapes of the smart inbox's published original."""

from triage_gym_sdk import Compatibility, Json, Progress


class InboxCompatibility(Compatibility):
    def reply_fields(self, progress: Progress, observation: Json) -> Json:
        return self.state_fields(progress, observation)

    def info(self, progress: Progress) -> Json:
        info: Json = {"details": progress.grades[-1].feedback} if progress.grades else {}
        if progress.done:
            info |= {"final_score": progress.score, "total_reward": progress.total_reward}
        return info

    def state_fields(self, progress: Progress, observation: Json) -> Json:
        return {"state": {key: observation[key] for key in ("done", "email", "left_in_inbox")}}
