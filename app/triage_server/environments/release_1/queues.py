"""Email triage, grievance routing and the smart inbox, as release 1.0 showed them."""

from collections.abc import Sequence
from typing import ClassVar

from msgspec.structs import asdict

from triage_gym_sdk import Grade, Item, Json, Outcome, Progress, TicketState, current, tidy
from triage_gym_sdk.compatibility import FirstRelease
from triage_gym_sdk.values import only, read_label, read_text
from triage_server.environments.release_1.briefing import briefing

_NO_ITEM = Item(id="", body="")


def _prompt(is_over: str, items: str, shown: str) -> str:
    return (
        f"{{% if {is_over} %}}No {items} are left.{{% else %}}{{{{ task_description }}}}\n\n{shown}"
        "\n\nAnswer with one JSON object with these keys:{% for field in required_fields %}\n"
        '"{{ field }}": {% if field == "reasoning" %}one sentence that says why'
        '{% elif field == "response" %}your whole reply to the customer, signed and ready to send'
        '{% else %}one of {{ valid_labels[field]|join(", ") }}{% endif %}{% endfor %}{% endif %}'
    )


class _Queue(FirstRelease):
    tasks: ClassVar[dict[str, tuple[str, tuple[str, ...]]]]
    """Each one's description and fields."""

    def fields(self, progress: Progress, item: Item) -> tuple[str, ...]:
        return self.tasks[progress.setup.task][1]

    def bounds(self, progress: Progress, item: Item) -> tuple[float, float]:
        return 0.0, 1.0

    def briefing(self, progress: Progress) -> Json:
        fields = self.fields(progress, current(progress) or progress.items[-1])
        return briefing(self.tasks[progress.setup.task][0], fields, progress.setup.dataset)

    def outcome(
        self, before: Progress, action: Json, grade: Grade, final: Sequence[float | None]
    ) -> Outcome[None]:
        at, score = before.step_count, before.score + grade.reward
        if before.setup.profile == "published":
            earned = possible = 0.0
            for item, each in zip(before.items, (*before.grades, grade), strict=False):
                least, most = self.bounds(before, item)
                earned += min(max(each.reward, least), most) - least
                possible += most - least
            score = earned / possible
        labels = {
            field: given
            for field, values in before.setup.dataset.labels.items()
            if field in self.fields(before, before.items[at])
            and (given := read_label(action.get(field), values))
        }
        replies = isinstance(self, EmailTriageAsReleased)
        ticket = TicketState(
            status="closed",
            labels=labels,
            response=(read_text(action.get("response")) or None) if replies else None,
            escalated=labels.get("action") == "escalate",
            score=final[at],
        )
        done = at + 1 == len(before.items)
        return Outcome(grade=grade, score=tidy(score), done=done, tickets={at: ticket})


class EmailTriageAsReleased(_Queue):
    system_prompt = (
        "Triage a shop's customer emails: urgency, department and a reply. Answer in JSON."
    )
    prompt = _prompt(
        "done",
        "emails",
        "From: {{ sender }}\nDate: {{ timestamp }}\nSubject: {{ subject }}\n{{ body }}",
    )
    tasks: ClassVar = {
        "task_classify": ("Decide how urgent this customer email is.", ("urgency",)),
        "task_route": (
            "Decide how urgent this customer email is, and who should handle it.",
            ("urgency", "department"),
        ),
        "task_respond": (
            "Classify and route this customer email, and write the reply.",
            ("urgency", "department", "response"),
        ),
    }

    def observe(self, progress: Progress) -> Json:
        email = current(progress) or _NO_ITEM
        return {
            "email_id": email.id,
            "subject": email.title,
            "body": email.body,
            **{key: email.context.get(key, "") for key in ("sender", "timestamp")},
            "task_id": progress.setup.task,
            "step_feedback": progress.feedback,
            "reward": progress.reward,
            "done": progress.done,
            "score": progress.score,
            **self.briefing(progress),
        }


_ROUTE = "Route this complaint to a city department, and say what to do."
_ROUTING = ("department", "priority", "action", "reasoning")


class GrievanceRoutingAsReleased(_Queue):
    system_prompt = (
        "Route citizens' complaints to a city's departments, with a priority and action. "
        "Answer in JSON."
    )
    prompt = _prompt("done", "complaints", "Complaint:\n{{ complaint_text }}")
    tasks: ClassVar = {
        "easy-routing": (f"{_ROUTE} Each complaint has one clear signal.", _ROUTING),
        "medium-routing": (f"{_ROUTE} Urgency follows from the facts, not the tone.", _ROUTING),
        "hard-routing": (f"{_ROUTE} Some complaints must be escalated.", _ROUTING),
        "mixed-routing": (f"{_ROUTE} Complaints of every difficulty come up.", _ROUTING),
    }

    def fields(self, progress: Progress, item: Item) -> tuple[str, ...]:
        earns_bonus = (item.tier, progress.setup.profile) == ("hard", "published")
        return _ROUTING if earns_bonus else _ROUTING[:3]

    def observe(self, progress: Progress) -> Json:
        complaint, step = current(progress), progress.step_count
        metadata: Json = {}
        if step:
            scored, grade = progress.items[step - 1], progress.grades[-1]
            metadata = {
                "scored_complaint": scored.body,
                "submitted_action": only(progress.actions[-1], _ROUTING),
                "expected": scored.labels if progress.setup.truth_is_public else None,
                "reward_breakdown": grade.components | asdict(grade),
                "next_complaint": complaint and complaint.body,
                "scored_difficulty": scored.tier,
            }
        return {
            "complaint_id": int(complaint.id) if complaint else 0,
            "complaint_text": (complaint or _NO_ITEM).body,
            "difficulty": (complaint or _NO_ITEM).tier,
            "reward": progress.reward,
            "done": progress.done,
            "metadata": metadata | {"total_reward": progress.total_reward, "step": step},
            **self.briefing(progress),
        }


class SmartInboxAsReleased(_Queue):
    system_prompt = (
        "Clear a support inbox: each email's category, urgency and action. Answer in JSON."
    )
    prompt = _prompt("done", "emails", 'Subject: {{ email["subject"] }}\n{{ email["body"] }}')
    tasks: ClassVar = {
        "easy": ("Sort this support email into a category.", ("category",)),
        "medium": ("Sort this support email, and say how urgent it is.", ("category", "urgency")),
        "hard": (
            "Sort this support email, rank it and act on it.",
            ("category", "urgency", "action"),
        ),
    }

    def bounds(self, progress: Progress, item: Item) -> tuple[float, float]:
        urgency = 3 if item.labels["urgency"] == "high" else 1
        pays = [(-2, 2), (-urgency, urgency), (-1, 2)][: len(self.fields(progress, item))]
        return sum(least for least, _ in pays), sum(most for _, most in pays)

    def observe(self, progress: Progress) -> Json:
        item = current(progress)
        return {
            "done": progress.done,
            "email": item and {"id": item.id, "subject": item.title, "body": item.body},
            "left_in_inbox": len(progress.items) - progress.step_count,
            **self.briefing(progress),
        }
