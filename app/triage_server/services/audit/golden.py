"""Golden episodes: stored actions, and a digest of what each version makes of them."""

from collections.abc import Iterator
from hashlib import blake2b
from itertools import count
from pathlib import Path

import msgspec

from triage_gym_sdk import Dice, Environment, Json, Slot
from triage_server.installed.seed_files import files_digest, read_shipped
from triage_server.services.audit.samples import start_of
from triage_server.services.play.wordings import chat_messages, wording_of

_ITEMS = 400
_ACTIONS_A_TASK = 12


def check_golden(environment: Environment, file: Path) -> tuple[list[str], list[str]]:
    """What changed under a version that the file knows, and the versions that were new to it."""
    known: Json = msgspec.json.decode(file.read_bytes()) if file.exists() else {}
    kept: Json = {}
    faults = []
    for dataset in environment.data.names:
        data = f"{dataset} v{environment.data.version} ({files_digest(environment, dataset)[:8]})"
        key = f"{data}: episodes"
        kept[key] = episodes = known.get(key) or list(_new_episodes(environment, dataset))
        for part, digest, remedy in _digests(environment, dataset, episodes):
            key = f"{data}: {part}"
            kept[key] = known.get(key, digest)
            if kept[key] != digest:
                faults.append(f"{key} changed. If that is meant, raise {remedy}.")
    if faults:
        return faults, []
    if kept != known:
        lines = [b"%b: %b" % tuple(map(msgspec.json.encode, entry)) for entry in kept.items()]
        file.write_bytes(b"{\n" + b",\n".join(lines) + b"\n}\n")
    return [], [key for key in kept if key not in known]


def _digest(value: object) -> str:
    return blake2b(msgspec.json.encode(value), digest_size=12).hexdigest()


def _new_episodes(environment: Environment, dataset: str) -> Iterator[Json]:
    """Right, simple-minded and random actions, mixed."""
    rules, dice = environment.rules, Dice("golden")
    source = read_shipped(environment, dataset).dataset
    schema, splits = environment.presentation.action_schema(source), list(source.sizes)
    profile, version = next(iter(rules.profiles_without_a_judge.items()))
    for task in rules.tasks:
        played = 0
        for seed in count():
            options = dice.choice(environment.baselines.audited_options)
            reset = {
                "task": task.name,
                "seed": seed,
                "split": dice.choice(splits),
                "options": options,
            }
            state, keyword = (
                start_of(environment, dataset, profile, version, reset),
                environment.agent("keyword"),
            )
            while not state.done:
                seen, right = environment.observe(state), environment.baselines.oracle(state)
                random = environment.random_action(seen, schema, dice)
                state, _ = environment.step(
                    state, dice.choice([right, right, keyword(seen), random])
                )
            yield {"reset": reset, "actions": state.actions}
            played += state.step_count
            if played >= _ACTIONS_A_TASK:
                break


def _digests(
    environment: Environment, dataset: str, episodes: list[Json]
) -> Iterator[tuple[str, str, str]]:
    source, dice, rules = read_shipped(environment, dataset), Dice("golden"), environment.rules
    pools = [(s, *tier) for s, tiers in source.dataset.sizes.items() for tier in tiers.items()]
    items = [
        source.item(Slot(split, tier, position))
        for split, tier, size in pools
        for position in dice.positions(size, -(-_ITEMS // len(pools)))
    ]
    made = [(i.id, i.title, i.body, i.context, i.labels, i.answer, i.scene) for i in items]
    yield "items", _digest(made), "Data.version"
    wording = wording_of(environment, source.dataset, {})
    for profile, version in rules.profiles_without_a_judge.items():
        paid: list[object] = []
        shown: list[object] = [wording]
        for episode in episodes:
            state = start_of(environment, dataset, profile, version, episode["reset"])
            for action in (*episode["actions"], None):
                seen = environment.observe(state)
                shown.append((seen, chat_messages(wording, seen)))
                if state.done or action is None:
                    break
                state, grade = environment.step(state, action)
                paid.append((grade.reward, grade.components, state.score, state.done))
        rewards = f"{profile} v{version}"
        yield rewards, _digest(paid), f"the version of {profile} in Rules.profiles"
        prompts = f"{rewards}, presentation v{environment.presentation.version}"
        yield prompts, _digest(shown), "Presentation.version"
