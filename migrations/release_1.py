"""What release 1.0's steps changed, and what its agents saw, worked out from the stored grades.

It is a record of that release, for the migration that stores these. So it works on plain JSON, and
shares no code with today's environments. Never edit it.
"""

from dataclasses import dataclass, field
from typing import Any, ClassVar

Json = dict[str, Any]


def _tidy(number: float) -> float:
    return round(number * 1e6) / 1e6


def _text(value: object) -> str | None:
    return value.strip() if isinstance(value, str) else None


def _only(action: Json, fields: tuple[str, ...]) -> Json:
    return {name: action[name] for name in fields if name in action}


@dataclass
class Episode:
    """A ticket's state holds only what differs from an untouched ticket's."""

    description: ClassVar[str]
    prompt: ClassVar[str]

    task: str
    profile: str
    truth_is_public: bool
    labels: dict[str, list[str]]
    policy: str
    items: list[Json]
    final_scores: list[float | None]
    tickets: list[Json]
    actions: list[Json] = field(default_factory=list)
    grades: list[Json] = field(default_factory=list)
    total_reward: float = 0.0
    score: float = 0.0
    done: bool = False

    def outcome(self, action: Json, grade: Json) -> tuple[float, dict[int, Json]]:
        """The score after a step, and the tickets that it changed."""
        raise NotImplementedError

    def observe(self) -> Json:
        raise NotImplementedError

    def apply(self, action: Json, grade: Json, outcome: Json, done: bool) -> None:
        for at, ticket in outcome.get("tickets", {}).items():
            self.tickets[int(at)] = ticket
        self.actions.append(action)
        self.grades.append(grade)
        self.total_reward = _tidy(self.total_reward + grade["reward"])
        self.score, self.done = outcome["score"], done

    def _last(self, name: str, at_first: object) -> Any:
        return self.grades[-1][name] if self.grades else at_first

    def _label(self, name: str, value: object) -> str | None:
        known = {form: each for each in self.labels[name] for form in (each.casefold(), each)}
        if isinstance(value, str):
            if label := known.get(value) or known.get(value.strip().casefold()):
                return label
            try:
                value = float(value)
            except ValueError:
                return None
        if isinstance(value, float) and value.is_integer():
            value = int(value)
        return known.get(str(value)) if type(value) is int else None

    def _labels_in(self, action: Json, asked: Any) -> dict[str, str]:
        given = {name: self._label(name, action.get(name)) for name in self.labels if name in asked}
        return {name: label for name, label in given.items() if label}

    def _briefing(self, description: str, fields: tuple[str, ...]) -> Json:
        text = f"{description}\n\n{self.policy}".rstrip()
        return {"task_description": text, "required_fields": fields, "valid_labels": self.labels}


_IT_PROMPT = """\
{{ task_description }}

Ticket: {{ ticket_id }}
{% if user_name or user_department %}From: {{ user_name }}\
{{ ", " if user_name and user_department else "" }}{{ user_department }}
{% endif %}{% if submitted_at %}Submitted: {{ submitted_at }}
{% endif %}{% if ticket_title %}Title: {{ ticket_title }}
{% endif %}{{ ticket_description }}
{% if similar_tickets %}
Past tickets:
{% for past in similar_tickets %}- {{ past["ticket_id"] }}: {{ past["title"] }}. \
Fix: {{ past["resolution_summary"] }}\
{% if past["resolved_in_hours"] is not none %} ({{ past["resolved_in_hours"] }} h){% endif %}
{% endfor %}{% endif %}{% if previous_actions %}
Your last answer: {{ previous_actions[-1]|json }}
Feedback: {{ feedback }}
{% endif %}
Answer with one JSON object with these keys:{% for field in action_schema["required_fields"] %}
"{{ field }}": \
{% if field == "priority" %}one of {{ action_schema["valid_priorities"]|join(", ") }}
{%- elif field == "category" %}one of {{ action_schema["valid_categories"]|join(", ") }}
{%- elif field == "assigned_team" %}one of {{ action_schema["valid_teams"]|join(", ") }}
{%- elif field == "resolution_suggestion" %}the steps that resolve the ticket, as one string
{%- elif field == "similar_ticket_ids" %}\
a list of the ids of the past tickets that are really related
{%- else %}a whole number from 1 to 720{% endif %}{% endfor %}"""
_IT_LABELS = {
    "priority": "valid_priorities",
    "category": "valid_categories",
    "assigned_team": "valid_teams",
}
_IT_ANSWERS = {
    "resolution_suggestion": "keywords",
    "similar_ticket_ids": "similar_ticket_ids",
    "estimated_resolution_hours": "hours_range",
}
_IT_FIELDS = (*_IT_LABELS, *_IT_ANSWERS, "reasoning")
# Each task's description, and how many of the fields it asks for.
_IT_TASKS = {
    "EASY": ("Decide how urgent this support ticket is.", 1),
    "MEDIUM": ("Classify this support ticket, so that it reaches the right people.", 3),
    "HARD": ("Triage this support ticket in full, and say how to resolve it.", 6),
}


class ItTriage(Episode):
    description = "Triage IT help desk tickets: priority, category, team and resolution."
    prompt = _IT_PROMPT

    @property
    def _max_steps(self) -> int:
        return 3 if (self.task, self.profile) == ("HARD", "published") else 1

    def outcome(self, action: Json, grade: Json) -> tuple[float, dict[int, Json]]:
        number = len(self.actions) + 1
        ticket = {
            "status": "closed" if number == self._max_steps else "in_progress",
            "labels": self._labels_in(action, grade["components"]),
            "response": _text(action.get("resolution_suggestion")),
            "score": grade["reward"],
        }
        return _tidy((self.total_reward + grade["reward"]) / number), {0: ticket}

    def observe(self) -> Json:
        item, (description, count) = self.items[0], _IT_TASKS[self.task]
        context = item["context"]
        required = [
            name
            for name in _IT_FIELDS[:count]
            if name in item["labels"] or _IT_ANSWERS.get(name) in item["answer"]
        ]
        return {
            "ticket_id": item["id"],
            "ticket_title": item["title"],
            "ticket_description": item["body"],
            **{
                key: context.get(key, "")
                for key in ("user_name", "user_department", "submitted_at")
            },
            "task_type": self.task,
            "task_description": f"{description}\n\n{self.policy}".rstrip(),
            "step_count": len(self.actions),
            "max_steps": self._max_steps,
            "done": self.done,
            "previous_actions": [_only(action, _IT_FIELDS) for action in self.actions],
            "cumulative_reward": self.total_reward,
            "action_schema": {
                "required_fields": required,
                "optional_fields": [name for name in _IT_FIELDS if name not in required],
                **{key: self.labels.get(name, []) for name, key in _IT_LABELS.items()},
            },
            "similar_tickets": context.get("similar_tickets", []) if self.task == "HARD" else [],
            "feedback": self._last("feedback", ""),
        }


def _queue_prompt(items: str, shown: str) -> str:
    return (
        f"{{% if done %}}No {items} are left.{{% else %}}{{{{ task_description }}}}\n\n{shown}"
        "\n\nAnswer with one JSON object with these keys:{% for field in required_fields %}\n"
        '"{{ field }}": {% if field == "reasoning" %}one sentence that says why'
        '{% elif field == "response" %}your whole reply to the customer, signed and ready to send'
        '{% else %}one of {{ valid_labels[field]|join(", ") }}{% endif %}{% endfor %}{% endif %}'
    )


_NO_ITEM: Json = {"id": "", "title": "", "body": "", "tier": "", "context": {}}


class _Queue(Episode):
    tasks: ClassVar[dict[str, tuple[str, tuple[str, ...]]]]
    """Each one's description and fields."""

    @property
    def _current(self) -> Json:
        return _NO_ITEM if self.done else self.items[len(self.actions)]

    def _fields(self, item: Json) -> tuple[str, ...]:
        return self.tasks[self.task][1]

    def _bounds(self, item: Json) -> tuple[float, float]:
        return 0.0, 1.0

    def _asked(self) -> Json:
        fields = self._fields(self.items[-1] if self.done else self._current)
        return self._briefing(self.tasks[self.task][0], fields)

    def outcome(self, action: Json, grade: Json) -> tuple[float, dict[int, Json]]:
        at, score = len(self.actions), self.score + grade["reward"]
        if self.profile == "published":
            earned = possible = 0.0
            for item, each in zip(self.items, (*self.grades, grade), strict=False):
                least, most = self._bounds(item)
                earned += min(max(each["reward"], least), most) - least
                possible += most - least
            score = earned / possible
        labels = self._labels_in(action, self._fields(self.items[at]))
        replies = isinstance(self, EmailTriage)
        ticket = {
            "status": "closed",
            "labels": labels,
            "response": (_text(action.get("response")) or None) if replies else None,
            "escalated": labels.get("action") == "escalate",
            "score": self.final_scores[at],
        }
        return _tidy(score), {at: ticket}


class EmailTriage(_Queue):
    description = "Triage a shop's customer emails: urgency, department and a reply."
    prompt = _queue_prompt(
        "emails", "From: {{ sender }}\nDate: {{ timestamp }}\nSubject: {{ subject }}\n{{ body }}"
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

    def observe(self) -> Json:
        email = self._current
        return {
            "email_id": email["id"],
            "subject": email["title"],
            "body": email["body"],
            **{key: email["context"].get(key, "") for key in ("sender", "timestamp")},
            "task_id": self.task,
            "step_feedback": self._last("feedback", ""),
            "reward": self._last("reward", 0.0),
            "done": self.done,
            "score": self.score,
            **self._asked(),
        }


_ROUTE = "Route this complaint to a city department, and say what to do."
_ROUTING = ("department", "priority", "action", "reasoning")


class GrievanceRouting(_Queue):
    description = "Route citizens' complaints to a city's departments, with a priority and action."
    prompt = _queue_prompt("complaints", "Complaint:\n{{ complaint_text }}")
    tasks: ClassVar = {
        "easy-routing": (f"{_ROUTE} Each complaint has one clear signal.", _ROUTING),
        "medium-routing": (f"{_ROUTE} Urgency follows from the facts, not the tone.", _ROUTING),
        "hard-routing": (f"{_ROUTE} Some complaints must be escalated.", _ROUTING),
        "mixed-routing": (f"{_ROUTE} Complaints of every difficulty come up.", _ROUTING),
    }

    def _fields(self, item: Json) -> tuple[str, ...]:
        earns_bonus = (item["tier"], self.profile) == ("hard", "published")
        return _ROUTING if earns_bonus else _ROUTING[:3]

    def observe(self) -> Json:
        complaint, step = self._current, len(self.actions)
        metadata: Json = {}
        if step:
            scored, grade = self.items[step - 1], self.grades[-1]
            metadata = {
                "scored_complaint": scored["body"],
                "submitted_action": _only(self.actions[-1], _ROUTING),
                "expected": scored["labels"] if self.truth_is_public else None,
                "reward_breakdown": grade["components"] | grade,
                "next_complaint": None if self.done else complaint["body"],
                "scored_difficulty": scored["tier"],
            }
        return {
            "complaint_id": int(complaint["id"] or 0),
            "complaint_text": complaint["body"],
            "difficulty": complaint["tier"],
            "reward": self._last("reward", 0.0),
            "done": self.done,
            "metadata": metadata | {"total_reward": self.total_reward, "step": step},
            **self._asked(),
        }


class SmartInbox(_Queue):
    description = "Clear a support inbox: each email's category, urgency and action."
    prompt = _queue_prompt("emails", 'Subject: {{ email["subject"] }}\n{{ email["body"] }}')
    tasks: ClassVar = {
        "easy": ("Sort this support email into a category.", ("category",)),
        "medium": ("Sort this support email, and say how urgent it is.", ("category", "urgency")),
        "hard": (
            "Sort this support email, rank it and act on it.",
            ("category", "urgency", "action"),
        ),
    }

    def _bounds(self, item: Json) -> tuple[float, float]:
        urgency = 3 if item["labels"]["urgency"] == "high" else 1
        pays = [(-2, 2), (-urgency, urgency), (-1, 2)][: len(self._fields(item))]
        return sum(least for least, _ in pays), sum(most for _, most in pays)

    def observe(self) -> Json:
        item = self._current
        email = {"id": item["id"], "subject": item["title"], "body": item["body"]}
        return {
            "done": self.done,
            "email": None if self.done else email,
            "left_in_inbox": len(self.items) - len(self.actions),
            **self._asked(),
        }


_WORKFLOW_PROMPT = """\
{{ task_description }}
{% for ticket in tickets %}
{% if ticket["status"] == "closed" %}Ticket {{ ticket["id"] }} is closed.
{% else %}Ticket {{ ticket["id"] }} (category: {{ ticket["category"] or "not set" }}, \
priority: {{ ticket["priority"] or "not set" }}, \
replied: {{ "yes" if ticket["has_response"] else "no" }}, \
escalated: {{ "yes" if ticket["escalated"] else "no" }})
From: {{ ticket["sender"] }} (sentiment: {{ ticket["sentiment"] }})
Subject: {{ ticket["subject"] }}
{{ ticket["body"] }}
{% for note in ticket["notes"] %}Note: {{ note }}
{% endfor %}{% endif %}{% endfor %}
Steps used: {{ step_number }} of {{ max_steps }}.\
{% if last_feedback %} Feedback on the last one: {{ last_feedback }}{% endif %}

Take one action. Answer with one JSON object, \
{"action_type": ..., "ticket_id": ..., "payload": ...}, where "action_type" is one of:
- categorize: Set a ticket's category. Payload: one of {{ valid_labels["category"]|join(", ") }}.
- set_priority: Set a ticket's priority. Payload: one of {{ valid_labels["priority"]|join(", ") }}.
- respond: Send the customer a reply. Payload: the reply, 10 characters or more.
- escalate: Hand a ticket to a specialist. It must still be closed. Payload: null.
- add_note: Add an internal note to a ticket. Payload: the note, 5 characters or more.
- close: Close a ticket for good. Payload: null.
- noop: Do nothing. Payload: null."""
_LABEL_SET_BY = {"categorize": "category", "set_priority": "priority"}
_COUNTS = {"task_easy": 2, "task_medium": 3, "task_hard": 4}
_UNTOUCHED: Json = {
    "status": "open",
    "labels": {},
    "response": None,
    "notes": [],
    "escalated": False,
}


class SupportWorkflow(Episode):
    description = "Work a desk of customer tickets: categorise, prioritise, reply, escalate, close."
    prompt = _WORKFLOW_PROMPT

    def _handled(self, ticket: Json, action: Json) -> Json:
        kind, payload = str(action["action_type"]).strip().casefold(), action.get("payload")
        text = _text(payload) or ""
        started = ticket | {"status": "in_progress"} if ticket["status"] == "open" else ticket
        if name := _LABEL_SET_BY.get(kind):
            given = self._label(name, payload)
            return started | {"labels": ticket["labels"] | {name: given}} if given else ticket
        if kind == "respond":
            return started | {"response": text} if len(text) >= 10 else ticket
        if kind == "add_note":
            return started | {"notes": [*ticket["notes"], text]} if len(text) >= 5 else ticket
        if kind == "escalate":
            return ticket | {"status": "escalated", "escalated": True}
        return ticket | {"status": "closed"}

    def _running_score(self, ticket: Json, item: Json) -> float:
        """Under `published`, the agent was shown this after each step. Only the last was kept."""
        given, truth, answer = ticket["labels"], item["labels"], item["answer"]
        priority, level = 0.0, self.labels["priority"].index
        if "priority" in given:
            priority = max(0, 1 - abs(level(given["priority"]) - level(truth["priority"])) / 2)
        response = float(ticket["response"] is None)
        if answer["respond"]:
            text, keywords = (ticket["response"] or "").casefold(), answer["keywords"]
            response = sum(word.casefold() in text for word in keywords) / (len(keywords) or 1)
        return _tidy(
            0.25 * (given.get("category") == truth["category"])
            + 0.20 * priority
            + 0.25 * response
            + 0.20 * (ticket["escalated"] == answer["escalate"])
            + 0.10 * (ticket["status"] == "closed")
        )

    def outcome(self, action: Json, grade: Json) -> tuple[float, dict[int, Json]]:
        tickets, score = [_UNTOUCHED | each for each in self.tickets], self.score + grade["reward"]
        for at, item in enumerate(self.items):
            if item["id"] == grade["ticket_id"] and tickets[at]["status"] != "closed":
                tickets[at] = self._handled(tickets[at], action)
            if self.profile == "published":
                tickets[at]["score"] = self._running_score(tickets[at], item)
            elif tickets[at]["status"] == "closed":
                tickets[at]["score"] = self.final_scores[at]
        if self.profile == "published":
            score = sum([ticket["score"] for ticket in tickets]) / len(tickets)
        return _tidy(score), {at: now for at, now in enumerate(tickets) if now != self.tickets[at]}

    def observe(self) -> Json:
        tickets = [_UNTOUCHED | each for each in self.tickets]
        description = (
            f"Work through {_COUNTS[self.task]} customer tickets. Give each a category and a "
            "priority, reply and escalate where that is called for, then close it."
        ) + " A ticket earns nothing until it is closed." * (self.profile == "strict")
        closed = sum(ticket["status"] == "closed" for ticket in tickets)
        return {
            "tickets": [
                {
                    "id": item["id"],
                    "subject": item["title"],
                    "body": item["body"],
                    "sender": item["context"].get("sender", ""),
                    "sentiment": item["context"].get("sentiment", "neutral"),
                    "status": ticket["status"],
                    **{name: ticket["labels"].get(name) for name in _LABEL_SET_BY.values()},
                    "has_response": ticket["response"] is not None,
                    "escalated": ticket["escalated"],
                    "notes": ticket["notes"],
                }
                for item, ticket in zip(self.items, tickets, strict=True)
            ],
            "last_feedback": self._last("feedback", ""),
            "current_score": self.score,
            "pending_count": len(tickets) - closed,
            "resolved_count": closed,
            "escalated_count": sum(ticket["escalated"] for ticket in tickets),
            "step_number": len(self.actions),
            "max_steps": 20,
            **self._briefing(description, ("action_type", "ticket_id", "payload")),
        }


ENVIRONMENTS: dict[str, type[Episode]] = {
    "it-triage": ItTriage,
    "email-triage": EmailTriage,
    "grievance-routing": GrievanceRouting,
    "smart-inbox": SmartInbox,
    "support-workflow": SupportWorkflow,
}
