"""Measures a grader of free text on the model-labelled answers that ship."""

import asyncio
import tomllib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from triage_gym_sdk import Environment, Item, Json, judged_credit, tidy
from triage_server.installed.seed_files import read_shipped
from triage_server.runtime.shipped import SEED_DIR
from triage_server.services.play.judging import Judging

HELD_OUT = SEED_DIR / "answers/held-out"
SOUND = ("sound", "fuller")


class Answer(NamedTuple):
    item: Item
    kind: str
    """One of `SOUND`, or how it is unsound."""
    text: str


def answers_for(
    environment: Environment, folder: Path = HELD_OUT, most_tickets: int | None = None
) -> Iterator[Answer]:
    path = folder / f"{environment.name}.toml"
    entries = tomllib.loads(path.read_text(encoding="utf-8"))["tickets"] if path.exists() else []
    for entry in entries[:most_tickets]:
        source = read_shipped(environment, entry["dataset"])
        slot = source.locate(entry["id"])
        assert slot is not None
        item = source.item(slot)
        yield from (Answer(item, kind, entry[kind]) for kind in SOUND if kind in entry)
        yield from (Answer(item, each["kind"], each["text"]) for each in entry.get("unsound", ()))


def mean_credits(answers: Sequence[Answer], credits: Sequence[float]) -> Json:
    by_kind = defaultdict(list)
    for answer, credit in zip(answers, credits, strict=True):
        by_kind[answer.kind if answer.kind in SOUND else "unsound"].append(credit)
    return {kind: tidy(fmean(by_kind[kind])) for kind in (*SOUND, "unsound") if kind in by_kind}


async def measure_judge(
    judging: Judging, environments: Sequence[Environment], most_tickets: int | None
) -> list[Json]:
    """For each environment, a row for the judge and one for the word rules."""
    judge, rows = judging.name, []
    for environment in environments:
        text = environment.baselines.free_text
        answers = list(answers_for(environment, most_tickets=most_tickets))
        if not (text and text.questions and answers):
            continue
        asked = [text.questions(each.text, each.item) for each in answers]
        verdicts = await asyncio.gather(*(judging.verdicts(each, judge) for each in asked))
        graders = {
            judge: list(map(judged_credit, asked, verdicts)),
            "word rules": [text.credit(each.text, each.item) for each in answers],
        }
        about = {"environment": environment.name, "answers": len(answers)}
        rows += [
            about | {"grader": name} | mean_credits(answers, graders[name]) for name in graders
        ]
    return rows
