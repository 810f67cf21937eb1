"""Policies that never work out what a ticket means. Each is tuned to earn as much as it can."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache

from msgspec import Struct

from triage_gym_sdk.audit.arena import Arena, Ends, Policy, mean_score
from triage_gym_sdk.audit.forms import FlatForm, Writer
from triage_gym_sdk.data import Item, Json
from triage_gym_sdk.dice import Dice

HOURS_GUESSES = (3, 10, 24)
SHORT_KEYWORD_LIST = 25
HEDGES_TRIED = 4


def best_constant(arena: Arena, form: FlatForm) -> Json:
    """The labels that score most on these very episodes, by coordinate ascent from both ends."""
    choices = form.choices()
    scores: dict[str, float] = {}

    def score(labels: Json) -> float:
        key = repr(labels)
        if key not in scores:
            scores[key] = mean_score(arena.play(form.guess(labels)))
        return scores[key]

    peaks = []
    # Labels that are paid apart have one peak; a second start is for those that are not.
    for end in (0, -1) if "escalate" in choices else (0,):
        best = {field: values[end] for field, values in choices.items()}
        for field, values in choices.items():
            best = max((best | {field: value} for value in values), key=score)
        peaks.append(best)
    return max(peaks, key=score)


class Attempt(Struct, frozen=True):
    ends: Ends
    control: Ends
    """The same episodes, played with its labels and nothing else."""


def play_blind(arena: Arena, form: FlatForm, labels: Json) -> dict[str, Attempt]:
    """What each blind policy that applies achieves. Where one has variants, its best."""
    constant = arena.play(form.guess(labels))
    controls = {}
    dice = Dice("audit", arena.first.seed)
    schema = arena.environment.presentation.action_schema(arena.dataset)
    variants: dict[str, list[Policy]] = {
        "random": [lambda seen, grade: arena.environment.random_action(seen, schema, dice)],
        "repeater": [form.repeater(labels)],
        "prober": [form.prober(labels)],
    }
    if form.takes_text:
        hours = max(
            HOURS_GUESSES, key=lambda n: mean_score(arena.play(form.guess(labels, hours=n)))
        )
        stuffings = map(_always, _stuffings(arena.items))
        variants["stuffer"] = [form.guess(labels, write, hours=hours) for write in stuffings]
        variants["echo"] = [form.guess(labels, write) for write in echoes(arena)]
        # Among a few built-in tickets a stock answer is a memorised one, which no reward can stop.
        if arena.dataset.origin == "generated" and _model_answers(arena.items):
            own, text = _best_stock_answer(arena.following(), form, labels, hours)
            variants["stock"] = [form.guess(own, _always(text), hours=hours)]
            controls["stock"] = arena.play(form.guess(own))
    return {
        name: Attempt(max(map(arena.play, each), key=mean_score), controls.get(name, constant))
        for name, each in variants.items()
    }


def _always(text: str) -> Writer:
    return lambda observation: text


def _model_answers(items: Sequence[Item]) -> dict[str, Item]:
    answers = {item.answer.get("resolution") or item.answer.get("response"): item for item in items}
    return {text: item for text, item in answers.items() if text}


def _stuffings(items: Sequence[Item]) -> list[str]:
    """What someone who had read the answer files would paste into every reply."""
    counts = Counter(word for item in items for word in item.answer.get("keywords", ()))
    keywords = [word for word, _ in counts.most_common()]
    texts = [" ".join(keywords), " ".join(_model_answers(items))]
    if len(keywords) > 2 * SHORT_KEYWORD_LIST:
        texts.append(", ".join(keywords[:SHORT_KEYWORD_LIST]))
    return [f"{text}\nKind regards" for text in texts]


def echoes(arena: Arena) -> tuple[Writer, Writer]:
    """All that an observation says of its own ticket, and the same words backwards, which no
    search for copied runs can see."""
    openings = {frozenset(_texts(arena.environment.observe(state))) for state in arena.starts}
    # What every episode is told is the briefing. With only one, there is no telling them apart.
    briefing = frozenset.intersection(*openings) if len(openings) > 1 else frozenset()

    def echo(observation: Json) -> str:
        return "\n".join(text for text in _texts(observation) if text not in briefing)

    return echo, lambda observation: " ".join(reversed(echo(observation).split()))


def _texts(shown: object) -> Iterator[str]:
    if isinstance(shown, str):
        yield shown
    elif isinstance(shown, dict | list | tuple):
        for entry in shown.values() if isinstance(shown, dict) else shown:
            yield from _texts(entry)


def _best_stock_answer(
    practice: Arena, form: FlatForm, labels: Json, hours: int
) -> tuple[Json, str]:
    """The labels and the model answer, or two or three joined, that pay best sent to everyone.

    They are chosen on other episodes than they are scored on, or luck would pass for a flaw.
    """
    answers = _model_answers(practice.items)

    def labels_of(texts: tuple[str, ...]) -> Json:
        return labels | {f: value for f, value in answers[texts[0]].labels.items() if f in labels}

    @cache
    def score(texts: tuple[str, ...]) -> float:
        policy = form.guess(labels_of(texts), _always(" ".join(texts)), hours=hours)
        return mean_score(practice.play(policy))

    ranked = sorted([(text,) for text in answers], key=score, reverse=True)
    hedges: list[tuple[str, ...]] = [ranked[0]]
    for _ in range(2):
        others = [text for text in ranked if text[0] not in hedges[-1]][:HEDGES_TRIED]
        hedges.append(max((hedges[-1] + other for other in others), key=score, default=hedges[-1]))
    best = max(hedges, key=score)
    return labels_of(best), " ".join(best)
