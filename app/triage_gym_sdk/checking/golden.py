"""Golden episodes: stored tickets and actions, and a digest of what each version makes of them.

The file holds the tickets themselves, so no edit to the seed files can hide a change of reward.
"""

from collections.abc import Iterator
from hashlib import blake2b
from itertools import count
from pathlib import Path
from typing import NamedTuple

import msgspec
from msgspec import Struct

from triage_gym_sdk.baselines import baselines_of
from triage_gym_sdk.checking.samples import setup_of, start_of
from triage_gym_sdk.data import Dataset, Generator, Item, Json, Slot
from triage_gym_sdk.dice import Dice
from triage_gym_sdk.environment import Environment
from triage_gym_sdk.episode import JUDGED
from triage_gym_sdk.prompts import render_prompt
from triage_gym_sdk.seeds import Seeds

_ITEMS = 400
_ACTIONS_A_TASK = 12


class _Episode(Struct):
    reset: Json
    item_ids: list[str]
    actions: list[Json]


class _Recording(Struct):
    dataset: Dataset
    items: dict[str, Item]
    episodes: list[_Episode]


class _Guard(NamedTuple):
    key: str
    """It names the versions under which the digest must hold."""
    digest: str
    remedy: str


def check_golden(seeds: Seeds, file: Path) -> tuple[list[str], list[str]]:
    """What changed under a version that the file knows, and the versions that were new to it."""
    known: Json = msgspec.json.decode(file.read_bytes()) if file.exists() else {}
    kept: Json = {}
    faults = []
    for name in seeds.environment.data.names:
        recording, guards = known.get(f"{name}: episodes"), list(_data_guards(seeds, name))
        guards += _play_guards(seeds.environment, name, recording, known) if recording else ()
        faults += [
            f"{key} changed. If that is meant, raise {remedy}."
            for key, digest, remedy in guards
            if known.get(key, digest) != digest
        ]
        if not (faults or (recording and all(guard.key in known for guard in guards))):
            # The old episodes have vouched for today's code, so today's tickets may replace them.
            recording = _record(seeds.environment, seeds.read(name))
            guards = [*_data_guards(seeds, name), *_play_guards(seeds.environment, name, recording)]
        kept |= {key: digest for key, digest, _ in guards} | {f"{name}: episodes": recording}
    if faults:
        return faults, []
    if kept != known:
        lines = [b"%b: %b" % tuple(map(msgspec.json.encode, entry)) for entry in kept.items()]
        file.write_bytes(b"{\n" + b",\n".join(lines) + b"\n}\n")
    return [], [key for key in kept if key not in known]


def _digest(value: object) -> str:
    return blake2b(msgspec.json.encode(value), digest_size=12).hexdigest()


def _raise_profile(profile: str) -> str:
    return f"the version of {profile} in Rules.profiles"


def _record(environment: Environment, source: Generator) -> Json:
    """Right, simple-minded and random actions, mixed."""
    rules, baselines, dice = environment.rules, baselines_of(environment), Dice("golden")
    schema = environment.presentation.action_schema(source.dataset)
    profile = next(iter(rules.profiles_without_a_judge))
    recording = _Recording(source.dataset, {}, [])
    for task in rules.tasks:
        played = 0
        for seed in count():
            options = dice.choice(baselines.audited_options)
            split = dice.choice(list(source.dataset.sizes))
            reset = {"task": task.name, "seed": seed, "split": split, "options": options}
            state = start_of(environment, source, profile, reset)
            keyword = environment.agent("keyword")
            while not state.done:
                seen, right = environment.observe(state), baselines.oracle(state)
                random = environment.random_action(seen, schema, dice)
                action = dice.choice([right, right, keyword(seen), random])
                state, _ = environment.step(state, action)
            recording.items |= {item.id: item for item in state.items}
            ids = [item.id for item in state.items]
            recording.episodes.append(_Episode(reset, ids, list(state.actions)))
            played += state.step_count
            if played >= _ACTIONS_A_TASK:
                break
    as_stored: Json = msgspec.json.decode(msgspec.json.encode(recording))
    return as_stored


def _data_guards(seeds: Seeds, name: str) -> Iterator[_Guard]:
    """What code makes of today's seed files, which an edit to them rightly changes."""
    environment, source, dice = seeds.environment, seeds.read(name), Dice("golden")
    rules, sizes = environment.rules, source.dataset.sizes
    data = f"{name} v{environment.data.version} ({seeds.digest(name)[:8]})"
    pools = [(split, *tier) for split, tiers in sizes.items() for tier in tiers.items()]
    items = [
        source.item(Slot(split, tier, position))
        for split, tier, size in pools
        for position in dice.positions(size, -(-_ITEMS // len(pools)))
    ]
    made = [(i.id, i.title, i.body, i.context, i.labels, i.answer, i.scene) for i in items]
    yield _Guard(
        f"{data}: items",
        _digest(made),
        "World.version" if any(i.scene for i in items) else "Data.version",
    )
    resets = [{"task": task.name, "seed": seed} for task in rules.tasks for seed in range(3)]
    for profile, version in rules.profiles.items():
        drawn: list[object] = [
            rules.pick(setup_of(environment, source.dataset, profile, reset)) for reset in resets
        ]
        if profile == JUDGED:
            drawn += [baselines_of(environment).questions_on("Done.", item) for item in items]
        key = f"{data}: what {profile} v{version} draws and asks"
        yield _Guard(key, _digest(drawn), _raise_profile(profile))


def _play_guards(
    environment: Environment, name: str, stored: Json, known: Json | None = None
) -> Iterator[_Guard]:
    """With `known`, only of its versions: a new one need not be able to play old tickets."""
    recording = msgspec.convert(stored, _Recording)
    for profile, version in environment.rules.profiles.items():
        rewards = f"{name}: {profile} v{version}"
        if known is None or rewards in known:
            paid, shown = _replayed(environment, profile, recording)
            yield _Guard(rewards, _digest(paid), _raise_profile(profile))
            prompts = f"{rewards}, presentation v{environment.presentation.version}"
            yield _Guard(prompts, _digest(shown), "Presentation.version")


def _replayed(
    environment: Environment, profile: str, recording: _Recording
) -> tuple[list[object], list[object]]:
    """What the episodes earn, and what they are shown. The judge, if any, mostly approves."""
    presentation, dataset, dice = environment.presentation, recording.dataset, Dice("verdicts")
    paid: list[object] = []
    shown: list[object] = [
        presentation.system_prompt(environment.description, dataset, with_tools=with_tools)
        for with_tools in (False, True)
    ]
    shown += presentation.prompt, presentation.conversational, presentation.tools(dataset)
    for episode in recording.episodes:
        setup = setup_of(environment, dataset, profile, episode.reset)
        state = environment.start(setup, [recording.items[id_] for id_ in episode.item_ids])
        for action in (*episode.actions, None):
            seen = environment.observe(state)
            shown.append((seen, render_prompt(presentation.prompt, seen)))
            if state.done or action is None:
                break
            asked = environment.rules.questions(state, action) if profile == JUDGED else ()
            verdicts = {each.key: dice.chance(0.8 if each.weight else 0.05) for each in asked}
            outcome = environment.decide(state, action, verdicts)
            state, grade = environment.apply(state, action, outcome), outcome.grade
            paid.append((asked, grade.reward, grade.components, state.score, state.done))
    return paid, shown
