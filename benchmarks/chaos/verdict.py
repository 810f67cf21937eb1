"""Compares what the clients were told with what the database holds."""

import json
from collections import Counter, defaultdict

from benchmarks.chaos.players import RUN, Ledger
from harness.stack import Server


def violations(ledger: Ledger, server: Server) -> dict[str, list]:
    episodes = server.sql("SELECT id::text, session, step_count FROM episodes")
    steps = server.sql(
        "SELECT episode_id::text, number, reward, action ->> 'marker' AS marker FROM steps"
    )
    started = {(episode["session"], episode["id"]) for episode in episodes}
    stored = {(s["marker"], (s["episode_id"], s["number"], s["reward"])) for s in steps}
    markers = Counter([s["marker"] for s in steps] + [e["session"] for e in episodes])
    numbers = defaultdict(list)
    for step in steps:
        numbers[step["episode_id"]].append(step["number"])
    replay = json.loads(server.cli("replay", RUN, "--json").stdout)
    return {
        "lost": [marker for marker, _ in ledger.steps.items() - stored]
        + [marker for marker, _ in ledger.resets.items() - started],
        "applied_twice": [marker for marker, times in markers.items() if times > 1],
        "gaps": [
            episode["id"]
            for episode in episodes
            if sorted(numbers[episode["id"]]) != list(range(1, episode["step_count"] + 1))
        ],
        # The judge approves every answer, whenever it works.
        "judge_failure_scored": server.sql(
            "SELECT episode_id::text FROM analytics.steps s JOIN episodes e ON e.id = episode_id "
            "WHERE profile = 'judged' AND reward = 0"
        ),
        "replay_differs": replay["mismatches"],
        "unexpected_replies": ledger.surprises,
    }
