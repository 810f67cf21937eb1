"""What the runbook does in an episode of the service desk, for scripted models to repeat."""

from harness.model_server import calling
from triage_gym import Client
from triage_server.installed.registry import ENVIRONMENTS


def runbook_calls(server, **reset):
    act, calls = ENVIRONMENTS["service-desk"].agent("runbook"), []
    with Client(server.url, "service-desk") as client:
        result = client.reset(**{"task": "fix", "difficulty": 1} | reset, tools=True)
        opening = result.messages[-1]["content"]
        while not result.done:
            calls.append(act(result.observation))
            result = client.step(calls[-1])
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
