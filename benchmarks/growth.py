"""Each grader's and parser's CPU time on repetitive input, at the usual size and ten times it."""

import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from triage_gym_sdk import JUDGED
from triage_gym_sdk.checking.samples import start_of
from triage_server.cli.output import print_table
from triage_server.inputs.errors import TriageError
from triage_server.inputs.safe_json import read_json
from triage_server.installed.registry import ENVIRONMENTS
from triage_server.installed.seed_files import read_shipped
from triage_server.model_replies.text import read_arguments, read_text
from triage_server.services.datasets.importing.light_markup import without_light_markup
from triage_server.services.datasets.importing.plain_text import without_markup
from triage_server.services.datasets.importing.redaction import redact

ANSWER, DOCUMENT = 300, 20_000
PROSE = ("do not ", "block, ", "turn it or ", "we will be ", "Reset the password. ", "a", "1,", " ")
SYNTAX = (
    *('{"a":', "{", "[", "[1,", '"', "\\", "{a} ", '{"a": x} ', "<think>", "<tool_call>", "```"),
    *("<b>", "<", "&#", "*a", "_", "[a](", "{code}", "a@", "a.", "1 ", "1-", "\n", " ", "a"),
)
MOST_GROWTH = 20
_TEXTS = ("resolution_suggestion", "response", "payload", "reasoning")


def graders() -> dict[str, Callable[[str], object]]:
    found = {}
    for name, environment in ENVIRONMENTS.items():
        for profile in environment.rules.profiles:
            if profile != JUDGED:
                reset = {"task": environment.rules.tasks[-1].name, "seed": 0, "split": "train"}
                state = start_of(
                    environment, read_shipped(environment, "generated"), profile, reset
                )
                found[f"{name}, {profile}"] = partial(_grade, environment, state)
    return found


def _grade(environment, state, text: str) -> None:
    """With the right labels, which some graders want before they read."""
    item, action = state.items[0], dict.fromkeys(_TEXTS, text)
    action |= {"tool": "search_handbook", "arguments": {"query": text}, **item.labels}
    if environment.name == "support-workflow":
        action |= {"action_type": "respond", "ticket_id": item.id}
        label = {"action_type": "categorize", "payload": item.labels["category"]}
        environment.play(
            state.setup, state.items, [action | label, action, action | {"action_type": "close"}]
        )
    else:
        environment.step(state, action)


PARSERS = {
    "a model's text": lambda text: read_text(text, {}),
    "a call's arguments": read_arguments,
    "a request's JSON": lambda text: read_json(f"[{text}1]"),
    "an import's HTML": without_markup,
    "an import's Markdown": partial(without_light_markup, is_wiki=False),
    "an import's wiki markup": partial(without_light_markup, is_wiki=True),
    "masking": redact,
}


def microseconds(read: Callable[[str], object], piece: str, size: int) -> float:
    """The least of five. No two texts are alike, so that no cache answers."""
    times = []
    for turn in range(5):
        text = (piece * size)[: size - turn]
        began = time.process_time()
        with suppress(TriageError):
            read(text)
        times.append(time.process_time() - began)
    return min(times) * 1e6


def main() -> None:
    rows = []
    for readers, pieces, size in ((graders(), PROSE, ANSWER), (PARSERS, SYNTAX, DOCUMENT)):
        for name, read in readers.items():
            times = {p: [microseconds(read, p, size * n) for n in (1, 10)] for p in pieces}
            slowest = max(times, key=lambda piece: times[piece][1])
            # Below a millisecond the clock's own noise would pass for growth.
            growth = max(long / max(usual, 100) for usual, long in times.values())
            rows.append((name, size, repr(slowest), *map(round, times[slowest]), round(growth, 1)))
    print_table(("reader", "characters", "slowest", "µs", "µs at 10 times", "most growth"), rows)
    raise SystemExit(any(row[-1] > MOST_GROWTH for row in rows))


if __name__ == "__main__":
    main()
