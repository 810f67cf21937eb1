"""Measures a judge on the model-labelled answers that ship."""

import asyncio
import tomllib
from collections.abc import Iterable, Iterator, Sequence
from itertools import zip_longest
from statistics import fmean
from typing import NamedTuple

from triage_gym_sdk import Dice, Environment, Json, Question, judged_credit, tidy
from triage_gym_sdk.baselines import baselines_of
from triage_server.inputs.errors import Invalid
from triage_server.installed.seed_files import read_shipped
from triage_server.runtime.shipped import SEED_DIR
from triage_server.services.play.judging import Judging

HELD_OUT = SEED_DIR / "answers/held-out"
SOUND = ("sound", "fuller")
KINDS = (*SOUND, "harm_added", "harmful", "unsound")
"""As reported. The last stands for every other way of being wrong."""


class Answer(NamedTuple):
    kind: str
    questions: Sequence[Question]


def _answers_for(environment: Environment) -> Iterator[Answer]:
    path = HELD_OUT / f"{environment.name}.toml"
    entries = tomllib.loads(path.read_text(encoding="utf-8"))["tickets"] if path.exists() else []
    for entry in entries:
        source = read_shipped(environment, entry["dataset"])
        slot = source.locate(entry["id"])
        assert slot is not None
        texts = [(kind, entry[kind]) for kind in SOUND if kind in entry]
        texts += [(each["kind"], each["text"]) for each in entry.get("unsound", ())]
        for kind, text in texts:
            questions = baselines_of(environment).questions_on(text, source.item(slot))
            yield Answer(kind if kind in KINDS else "unsound", questions)


def draw_answers(environments: Iterable[Environment], most: int | None, seed: int) -> list[Answer]:
    """One of each kind in turn, so that a small draw still holds the rare harmful ones."""
    every = [answer for environment in environments for answer in _answers_for(environment)]
    if not every:
        raise Invalid("No answers ship for that environment, so it can't measure a judge.")
    shuffled = Dice("answers", seed).shuffled(every)
    piles = [[answer for answer in shuffled if answer.kind == kind] for kind in KINDS]
    return [answer for turn in zip_longest(*piles) for answer in turn if answer][:most]


async def measure_judge(judging: Judging, answers: Sequence[Answer]) -> list[Json]:
    """A row for each kind of answer."""
    judge = judging.name
    verdicts = await asyncio.gather(*(judging.verdicts(each.questions, judge) for each in answers))
    by_kind: dict[str, list[float]] = {kind: [] for kind in KINDS}
    for answer, given in zip(answers, verdicts, strict=True):
        by_kind[answer.kind].append(judged_credit(answer.questions, given))
    return [
        {
            "kind": kind,
            "answers": len(credits),
            "mean_credit": tidy(fmean(credits)),
            "paid_in_full": credits.count(1),
            "paid_nothing": credits.count(0),
        }
        for kind, credits in by_kind.items()
        if credits
    ]
