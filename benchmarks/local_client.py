"""How soon `LocalClient` starts, and how fast it steps, in CPU time on one core."""

import resource
import subprocess
import sys
import time
from statistics import median

from benchmarks.service_desk import DESK, start
from triage_gym import LocalClient

_START = "import triage_gym; triage_gym.LocalClient('service-desk').reset()"


def seconds_to_start() -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([sys.executable, "-c", _START], check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def steps_a_second(task: str, level: int, episodes: int) -> tuple[float, float]:
    """Of the reference play: without its resets, and with them."""
    plays = [DESK.baselines.reference(start(task, level, seed)) for seed in range(episodes)]
    client, stepping, began = LocalClient("service-desk"), 0.0, time.process_time()
    for seed, actions in enumerate(plays):
        client.reset(task, seed, split="test", difficulty=level)
        ready = time.process_time()
        for action in actions:
            result = client.step(action)
        stepping += time.process_time() - ready
        assert result.success
    steps = sum(map(len, plays))
    return steps / stepping, steps / (time.process_time() - began)


if __name__ == "__main__":
    print(f"To the first reset: {median(seconds_to_start() for _ in range(5)):.2f} s")
    for task, level, episodes in (("fix", 1, 200), ("request", 5, 200), ("shift", 5, 20)):
        alone, whole = steps_a_second(task, level, episodes)
        print(f"{task}, level {level}: {alone:,.0f} steps a second, and {whole:,.0f} with resets")
