"""What the runbook does in an episode of the service desk, for scripted models to repeat."""

from harness.model_server import calling
from tests.service_desk.desk import runbook
from triage_gym import Client, LocalClient

TOOLS = LocalClient("service-desk").schema()["tools"]


def runbook_calls(server, **reset):
    reset = {"task": "fix", "difficulty": 1, "split": "train"} | reset
    calls = runbook(reset["task"], reset["difficulty"], reset["seed"], reset["split"])
    with Client(server.url, "service-desk") as client:
        result = client.reset(**reset, tools=True)
        opening = result.messages[-1]["content"]
        for call in calls:
            result = client.step(call)
    assert result.score == 1
    return opening, calls


def as_the_runbook(server, episodes, split):
    """A model's replies in the first episodes of a split."""
    with Client(server.url, "service-desk") as client:
        resets = client.tasks("fix", split=split, limit=episodes)
    known = dict(runbook_calls(server, **reset) for reset in resets)

    def reply(request):
        _, opening, *later = request["messages"]
        return calling(known[opening["content"]][len(later) // 2])

    return reply


def ends_of(server, run):
    rows = server.sql("SELECT status, score FROM analytics.episodes WHERE run = $1", run)
    return [(row["status"], row["score"]) for row in rows]
