"""Version 1 of the free-text rules pays exactly what it paid when it was released."""

from hashlib import sha256

import pytest

from benchmarks.paraphrases import DEVELOPMENT, read_set
from triage_server.environments.common.prose.v1.negation import Polarity, polarities

# Computed by the code of commit d054ccd.
RELEASED = {
    "email-triage": "a1bad1c6b405aac2",
    "it-triage": "0fde2d0d700818e2",
    "imported": "ed41f1a8e6a4c011",
    "support-workflow": "a6cd825ab0e03e4d",
}


@pytest.mark.parametrize("grader", RELEASED)
def test_every_development_answer_earns_what_the_release_paid(grader):
    credits = [float(answer.credit(version=1)) for answer in read_set(DEVELOPMENT)[grader]]
    assert sha256(repr(credits).encode()).hexdigest()[:16] == RELEASED[grader]


@pytest.mark.parametrize(
    ("sentence", "marks"),
    [
        ("do not a , b or c but d", "..FFFFF.."),
        ("do not a , b", "..F.."),
        ("if we do not a , b", "....D.."),
        ("a b is unnecessary", "FF.."),
        ("a without b and c", "..F.."),
    ],
)
def test_a_negation_reaches_as_far_as_it_did(sentence, marks):
    letters = {Polarity.PLAIN: ".", Polarity.DENIED: "D", Polarity.FORBIDDEN: "F"}
    assert "".join(letters[each] for each in polarities(sentence.split())[0]) == marks
