"""Fills a server with every kind of episode, and reads back all that a user can see of them."""

import json
from dataclasses import dataclass, field

import httpx

from harness.stack import ADMIN

RUN = "kept"
EXPORT = "Number,Short description,Priority,Category,Resolution notes\n" + "".join(
    f"INC{n},The {thing} fails in room {n},{priority},{category},Replaced the {thing} cable\n"
    for n in range(12)
    for thing, priority, category in [
        (("printer", "2 - High", "Hardware"), ("router", "4 - Low", "Network"))[n % 2]
    ]
)
REPLY = "Sorry about that. We will refund the charge and reset your password. Kind regards"
IT_ANSWER = {
    "category": "hardware",
    "priority": "HIGH",
    "assigned_team": "HELPDESK",
    "resolution_suggestion": "Replace the cable, reset the password and restart the laptop.",
    "similar_ticket_ids": ["TKT-002"],
    "estimated_resolution_hours": 4,
    "mood": "unknown fields are stored too",
}
WORKFLOW_MOVES = (
    ("categorize", "billing"),
    ("set_priority", "high"),
    ("respond", REPLY),
    ("respond", "short"),
    ("add_note", "Looked into it."),
    ("escalate", None),
    ("dance", None),
    ("close", None),
)
# Each environment's hardest task, and an answer given the observation and the step's number.
PLAYERS = {
    "it-triage": ("HARD", lambda seen, n: IT_ANSWER | {"priority": ("HIGH", "LOW", 7)[n]}),
    "support-workflow": (
        "task_medium",
        lambda seen, n: {
            "action_type": WORKFLOW_MOVES[n % 8][0],
            "ticket_id": seen["tickets"][n // 8]["id"],
            "payload": WORKFLOW_MOVES[n % 8][1],
        },
    ),
    "email-triage": (
        "task_respond",
        lambda seen, n: {"urgency": "normal", "department": "billing", "response": REPLY},
    ),
    "grievance-routing": (
        "mixed-routing",
        lambda seen, n: {"department": "water", "priority": "high", "action": "send_team"},
    ),
    "smart-inbox": (
        "hard",
        lambda seen, n: {"category": "billing", "urgency": "high", "action": "refund"},
    ),
}


@dataclass
class Played:
    calls: list = field(default_factory=list)
    """Each keyed call, as (path, body, its first reply)."""
    episodes: list = field(default_factory=list)
    """Each as (environment, id)."""
    unfinished: list = field(default_factory=list)
    """Each as (path, the body of its next step)."""


def _admin(server):
    return httpx.Client(base_url=server.url, headers=ADMIN, timeout=60)


def fill(server, played=None, imported=True):
    played = played or Played()
    with _admin(server) as http:
        if imported:
            query = {"name": "desk", "filename": "desk.csv", "split": "train"}
            http.post("/api/v1/datasets", params=query, content=EXPORT).raise_for_status()
        for name, (task, answer) in PLAYERS.items():
            datasets = ["builtin", "generated", *["desk"] * (imported and name == "it-triage")]
            for dataset in datasets:
                for profile in ("published", "strict"):
                    reset = {"task": task, "dataset": dataset, "profile": profile, "seed": 7}
                    if name not in ("it-triage", "support-workflow"):
                        reset["episode_length"] = 4
                    _play(http, played, name, reset | {"prompt": True}, answer, steps=99)
                    _play(http, played, name, reset, answer, steps=int(profile == "published"))
    return played


def fill_with_calls(server, played):
    """What only the last release could play: the service desk, and messages with tool calls."""

    def message(name, arguments):
        call = {"id": "1", "type": "function", "function": {"name": name, "arguments": arguments}}
        return {"role": "assistant", "content": "Next.", "tool_calls": [call]}

    plays = {
        "service-desk": message("reproduce_problem", {"ticket_id": "INC0"}),
        "email-triage": message("triage", '{"urgency": "normal"}'),
    }
    with _admin(server) as http:
        for name, answer in plays.items():
            for steps in (2, 99):
                reset = {"seed": 7, "tools": True}
                _play(http, played, name, reset, lambda *_, same=answer: same, steps)


def _play(http, played, name, reset, answer, steps):
    def call(path, body):
        body = body | {"request_id": f"call-{len(played.calls)}"}
        reply = http.post(path, json=body).raise_for_status().json()
        played.calls.append((path, body, reply))
        return reply

    def step_from(reply, number):
        action = answer(reply["observation"], number)
        sent = {"action": action}
        if "role" in action:
            sent = {"message": action}
        elif number % 2:
            said = (
                "No idea." if number == 3 and reset["profile"] == "strict" else json.dumps(action)
            )
            sent = {"completion": f"So: {said}"}
        return sent | {"episode_id": reply["episode_id"]}

    replies = [call(f"/envs/{name}/reset", reset | {"run": RUN})]
    while not replies[-1]["done"] and len(replies) <= steps:
        replies.append(call(f"/envs/{name}/step", step_from(replies[-1], len(replies) - 1)))
    episode_id, kept = replies[0]["episode_id"], (len(replies) - 1) // 2
    fork = call(f"/api/v1/episodes/{episode_id}/fork", {"step": kept, "run": RUN})
    call(f"/envs/{name}/step", step_from(fork, kept))
    played.episodes += [(name, episode_id), (name, fork["episode_id"])]
    if not replies[-1]["done"]:
        played.unfinished.append((f"/envs/{name}/step", step_from(replies[-1], len(replies) - 1)))


def retries(server, played):
    with _admin(server) as http:
        return [http.post(path, json=body).json() for path, body, _ in played.calls]


def next_steps(server, played):
    with _admin(server) as http:
        return [http.post(path, json=body).json() for path, body in played.unfinished]


def states(server, played):
    with _admin(server) as http:
        return [
            http.get(f"/envs/{name}/state", params={"episode_id": id_}).raise_for_status().json()
            for name, id_ in played.episodes
        ]


def pages(server, played):
    with _admin(server) as http:
        return [
            http.get(f"/api/v1/episodes/{id_}").raise_for_status().json()
            for _, id_ in played.episodes
        ]


def export(server, form):
    with _admin(server) as http:
        reply = http.get("/api/v1/runs/export", params={"run": RUN, "format": form})
    return [json.loads(line) for line in reply.raise_for_status().text.split("\n") if line]


def within(now, then):
    """`now`, less the fields that `then` did not have: a later release may add some."""
    if isinstance(now, dict) and isinstance(then, dict):
        return {key: within(value, then[key]) for key, value in now.items() if key in then}
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return list(map(within, now, then))
    return now
