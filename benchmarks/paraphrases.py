"""What sound and unsound answers earn on the text part of the strict reward.

    python benchmarks/paraphrases.py [SET ...] [--worst N] [--speed]

A set is a folder in the format of seed/answers/README.md, or a TOML or JSON file that maps
`<environment>/<built-in id or generated problem>` to a sound answer. "imported" grades the IT
answers as if their tickets had come with the model answer as their resolution, and no rubric.
"""

import argparse
import json
import time
import tomllib
from collections import defaultdict
from functools import cache
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from msgspec.structs import replace

from triage_gym_sdk.data import Item, Slot
from triage_server.environments.common.prose.replies import reply_credit
from triage_server.environments.it_triage.strict.grader import resolution_credit
from triage_server.installed.registry import ENVIRONMENTS
from triage_server.installed.seed_files import read_shipped
from triage_server.runtime.shipped import SEED_DIR
from triage_server.services.audit.answers import HELD_OUT, answers_for

DEVELOPMENT = SEED_DIR / "answers/development"
PARAPHRASES = Path(__file__).parent.parent / "tests/environments/paraphrases.toml"
ITEMS_SEARCHED = 600
IMPORTED = "imported"
VERSIONS = (1, 2)

FIVE_SENTENCES = (
    "Block the attacking IP address at the firewall. Enable rate limiting and account lockout on "
    "the portal. Require MFA for all remote users. Review the logs to confirm that no attempt "
    "succeeded. Tell the affected staff when the page is usable again."
)
REPEATED = ("do not ", "block, ", "turn ", "block it or ", "we will be ", "\ufdfa", FIVE_SENTENCES)


class Answer(NamedTuple):
    grader: str
    item: Item
    kind: str
    """ "sound", "fuller", or how it is unsound."""
    text: str

    def credit(self, version: int = 2) -> float:
        grade = resolution_credit if self.grader in ("it-triage", IMPORTED) else reply_credit
        return grade(self.text, self.item, version)


class Figures(NamedTuple):
    sound: float
    fuller: float | None
    unsound: float | None


@cache
def items_by_name(environment: str) -> dict[str, Item]:
    """The built-in items by id, and the first generated item of each problem."""
    items = {}
    for dataset in ("builtin", "generated"):
        source = read_shipped(ENVIRONMENTS[environment], dataset)
        for split, tiers in source.dataset.sizes.items():
            for tier, size in tiers.items():
                for position in range(min(size, ITEMS_SEARCHED)):
                    item = source.item(Slot(split, tier, position))
                    items.setdefault(item.answer.get("problem", item.id), item)
    return items


def as_imported(item: Item) -> Item:
    return replace(item, context={}, answer={"resolution": item.answer["resolution"]})


def read_set(path: Path) -> dict[str, list[Answer]]:
    """The answers, by grader."""
    answers = defaultdict(list)
    for answer in _read_folder(path) if path.is_dir() else _read_file(path):
        answers[answer.grader].append(answer)
    for answer in answers.get("it-triage", ()):
        answers[IMPORTED].append(answer._replace(grader=IMPORTED, item=as_imported(answer.item)))
    return answers


def _read_folder(folder: Path):
    for name, environment in ENVIRONMENTS.items():
        yield from (Answer(name, *answer) for answer in answers_for(environment, folder))


def _read_file(path: Path):
    read = json.loads if path.suffix == ".json" else tomllib.loads
    for key, text in read(path.read_text(encoding="utf-8")).items():
        environment, name = key.split("/")
        yield Answer(environment, items_by_name(environment)[name], "sound", text)


def figures(answers: list[Answer], version: int = 2) -> Figures:
    credits = defaultdict(list)
    for answer in answers:
        kind = answer.kind if answer.kind in Figures._fields else "unsound"
        credits[kind].append(answer.credit(version))
    return Figures(*(fmean(credits[kind]) if credits[kind] else None for kind in Figures._fields))


def print_set(path: Path, worst: int) -> None:
    print(f"\n{path.stem[:17]:18}answers  version  sound  fuller  unsound")
    by_grader = read_set(path)
    for grader, answers in by_grader.items():
        for version in VERSIONS:
            shown = ("" if each is None else f"{each:.3f}" for each in figures(answers, version))
            print(f"{grader:18}{len(answers):7}{version:9}" + "{:>7}{:>8}{:>9}".format(*shown))
    every = [answer for answers in by_grader.values() for answer in answers]
    for answer in sorted(every, key=_error, reverse=True)[:worst]:
        print(f"{answer.credit():.2f} {answer.grader} {answer.item.id} {answer.kind}")
        print(f"     {answer.text!r}")


def _error(answer: Answer) -> float:
    return abs(answer.credit() - (answer.kind in ("sound", "fuller")))


def print_speed() -> None:
    item = items_by_name("it-triage")["password_guessing"]
    long_texts = [
        " ".join(f"Block the IP. {each * 4_900}"[:4_900].split()[:words])
        for each in REPEATED
        for words in (245, 320, 490, 640, 4_900)  # either side of each version's length limit
    ]
    print(f"\n{'CPU time':18}version  five sentences  slowest of {len(long_texts)} long texts")
    for name, graded in (("it-triage", item), (IMPORTED, as_imported(item))):
        for version in VERSIONS:
            usual = _seconds(FIVE_SENTENCES, graded, version, calls=30, rounds=60)
            slowest = max(_seconds(text, graded, version, calls=1, rounds=5) for text in long_texts)
            print(f"{name:18}{version:7}{usual * 1e6:13.0f} µs{slowest * 1e3:22.1f} ms")


def _seconds(text: str, item: Item, version: int, *, calls: int, rounds: int) -> float:
    """The quickest round. No two calls get the same string, since version 1 caches by it."""
    times = []
    for turn in range(rounds):
        texts = [text + " " * ((turn * calls + call) % 90) for call in range(calls)]
        start = time.process_time()
        for each in texts:
            resolution_credit(each, item, version)
        times.append((time.process_time() - start) / calls)
    return min(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", type=Path, nargs="*", default=[DEVELOPMENT, HELD_OUT, PARAPHRASES])
    parser.add_argument("--worst", type=int, default=0, help="list the N answers graded worst")
    parser.add_argument("--speed", action="store_true", help="time the graders instead")
    arguments = parser.parse_args()
    if arguments.speed:
        print_speed()
        return
    for path in arguments.sets:
        print_set(path, arguments.worst)


if __name__ == "__main__":
    main()
