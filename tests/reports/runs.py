"""Small runs whose figures can be worked out by hand."""


def play(http, run, *steps, **reset):
    """Returns the episode's id."""
    started = http.post("/reset", json={"task": "EASY", "run": run} | reset)
    episode = started.raise_for_status().json()["episode_id"]
    for step in steps:
        http.post("/step", json=step | {"episode_id": episode}).raise_for_status()
    return episode


def answer(http, run, ticket, priority, **reset):
    return play(http, run, {"priority": priority}, ticket_id=ticket, **reset)


def play_by_keywords(http, environment, run, **reset):
    """The hardest task, to its end."""
    base = f"/envs/{environment.name}"
    body = {"run": run, "task": environment.rules.tasks[-1].name, "prompt": True} | reset
    replies = [http.post(f"{base}/reset", json=body).raise_for_status().json()]
    agent = environment.agent("keyword")
    while not replies[-1]["done"]:
        action = agent(replies[-1]["observation"])
        replies.append(http.post(f"{base}/step", json={"action": action}).json())
    return replies


def get(admin, path, **params):
    reply = admin.get(f"/api/v1/{path}", params=params)
    assert reply.status_code == 200, reply.text
    return reply.json()
