"""Our own parsers, on input made of the pieces that they care about."""

import json
from contextlib import suppress

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.growth import SYNTAX
from tests.importing.exports import HEADER, desk_csv, desk_rows, read
from triage_server.inputs.errors import Invalid, Malformed, TriageError
from triage_server.inputs.limits import MAX_NESTING
from triage_server.inputs.safe_json import read_json
from triage_server.model_replies.message import read_message
from triage_server.model_replies.objects import spans
from triage_server.services.datasets.importing.dates import read_hours
from triage_server.services.datasets.importing.light_markup import without_light_markup
from triage_server.services.datasets.importing.plain_text import without_markup
from triage_server.services.datasets.importing.redaction import redact

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=200)
texts = st.lists(st.sampled_from([*SYNTAX, "}", "]", ">", ":", "\\u0000", "1e999", "é"])).map(
    "".join
)
KEYS = ("role", "content", "tool_calls", "function", "name", "arguments", "id", "type", "text")
values = st.recursive(
    st.none() | st.booleans() | st.integers(-(2**53), 2**53) | texts,
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS), inner, max_size=4)
    ),
    max_leaves=12,
)


@seeded
@given(values)
def test_plain_json_is_read_as_the_standard_library_reads_it(value):
    assert read_json(json.dumps(value)) == value


@seeded
@given(texts.map(str.encode) | st.binary())
def test_any_bytes_are_refused_or_can_be_stored(raw):
    try:
        value = read_json(raw)
    except TriageError as error:
        assert str(error)
    else:
        assert json.loads(msgspec.json.encode(value)) == value


def outcome_of(raw):
    try:
        return repr(read_json(raw))
    except TriageError as error:
        return type(error), str(error)


EDGES = [str(2**63 - 1), str(2**63), str(-(2**63)), "9" * 19, "1e999", "NaN", "0." + "1" * 30]
EDGES += [r'"\u0000"', r'"\ud800"', r'"\\u0000"', '"é"', '"[[["', "{}", "tru"]


@pytest.mark.parametrize("edge", EDGES)
@pytest.mark.parametrize("depth", [0, MAX_NESTING - 1, MAX_NESTING, MAX_NESTING + 1])
@pytest.mark.parametrize(("opening", "closing"), [("[", "]"), ('{"a":', "}")])
def test_bytes_are_held_to_the_same_limits_as_text(edge, depth, opening, closing):
    text = opening * depth + edge + closing * depth
    assert outcome_of(text.encode()) == outcome_of(text)


@pytest.mark.parametrize("raw", [b'"\xff"', b'{"\xc3": 1}', b'"\xed\xa0\x80"'])
def test_bytes_that_are_not_utf8_are_refused(raw):
    with pytest.raises(Malformed, match="utf-8"):
        read_json(raw)


@seeded
@given(st.dictionaries(st.sampled_from(KEYS), values))
def test_an_object_is_found_whole_among_words(value):
    text = json.dumps(value)
    found, _ = spans(f"I say {text}, then.")
    assert (6, 6 + len(text)) in [tuple(span)[:2] for span in found]


@seeded
@given(st.dictionaries(st.sampled_from(KEYS), values))
def test_any_message_is_read_or_refused(value):
    with suppress(Invalid):
        assert isinstance(read_message(value | {"role": "assistant"}).content, str)


@seeded
@given(texts)
def test_cleaning_a_ticket_keeps_the_words_before_its_markup(text):
    marked = f"Printer jams. {text}"
    for is_wiki in (True, False):
        cleaned = redact(without_light_markup(without_markup(marked), is_wiki=is_wiki))
        assert cleaned.startswith("Printer jams.")
    assert (read_hours(text) or 0) >= 0


FILES = {
    "export.csv": desk_csv(6),
    "export.json": json.dumps([dict(zip(HEADER, r, strict=True)) for r in desk_rows(6)]),
}


@pytest.mark.parametrize("name", FILES)
@settings(seeded, max_examples=60)
@given(st.lists(st.tuples(st.integers(0, 1_500), st.integers(0, 40), texts), max_size=3))
def test_a_damaged_export_is_read_or_refused_with_a_cause(tmp_path_factory, name, damage):
    content = FILES[name]
    content = content.decode() if isinstance(content, bytes) else content
    for at, lost, put in damage:
        content = content[:at] + put + content[at + lost :]
    try:
        _, tickets = read(tmp_path_factory.mktemp("damaged"), content, name)
    except TriageError as error:
        assert str(error)
    else:
        assert all(ticket.body.strip() for ticket in tickets)
