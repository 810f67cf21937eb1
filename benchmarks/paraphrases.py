"""What right answers in other words earn on the text part of the strict reward.

    python benchmarks/paraphrases.py [FILE] [--worst N]

FILE is TOML or JSON that maps `<environment>/<built-in id or generated problem>` to an answer.
"""

import argparse
import json
import tomllib
from collections import defaultdict
from functools import cache
from pathlib import Path
from statistics import fmean

from app.environments.common.prose.replies import reply_credit
from app.environments.it_triage.strict.grader import resolution_credit
from app.registry import ENVIRONMENTS
from app.seed_files import read_shipped
from triage_gym_sdk.data import Item, Slot

HELD_OUT = Path(__file__).parent.parent / "tests/environments/paraphrases.toml"
ITEMS_SEARCHED = 600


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


def score_file(path: Path) -> dict[str, float]:
    read = json.loads if path.suffix == ".json" else tomllib.loads
    scores = {}
    for key, answer in read(path.read_text(encoding="utf-8")).items():
        environment, name = key.split("/")
        credit = resolution_credit if environment == "it-triage" else reply_credit
        scores[key] = credit(answer, items_by_name(environment)[name])
    return scores


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path, nargs="?", default=HELD_OUT)
    parser.add_argument("--worst", type=int, default=0, help="also list the N lowest scores")
    arguments = parser.parse_args()
    scores = score_file(arguments.file)
    groups = defaultdict(list)
    for key, score in scores.items():
        groups[key.split("/")[0]].append(score)
    for name, group in (*groups.items(), ("all", list(scores.values()))):
        print(f"{name:18}{fmean(group):.3f} over {len(group)} answers")
    for key in sorted(scores, key=scores.__getitem__)[: arguments.worst]:
        print(f"{scores[key]:.2f}  {key}")


if __name__ == "__main__":
    main()
