"""Runs docs/deciding.md as it is written, on a small stand-in for Banking77."""

import csv
import json
import os
import random
import re
import subprocess
import sys
from pathlib import Path

import pytest

from harness.model_server import completion
from tests.importing.exports import as_csv

PAGE = (Path(__file__).parents[2] / "docs" / "deciding.md").read_text()
TOPICS = {
    "card_arrival": "card has still not arrived post waiting",
    "declined_card_payment": "card payment was declined shop refused",
    "compromised_card": "somebody stole used details fraud stranger",
    "terminate_account": "close delete account leave forever goodbye",
}
# The real library needs PyTorch and a download.
SENTENCE_MODEL = """
from sklearn.feature_extraction.text import HashingVectorizer

class SentenceTransformer:
    def __init__(self, name):
        pass

    def encode(self, texts, **options):
        return HashingVectorizer(n_features=64).transform(texts).toarray().astype("float32")
"""
ANSWERS = """
SELECT ticket_id, answer, confidence FROM analytics.run_answers WHERE run = $1
EXCEPT SELECT ticket_id, labels ->> 'category', confidence FROM analytics.predictions WHERE run = $1
"""


@pytest.mark.slow
def test_the_guide_goes_from_an_export_to_a_broken_promise(start_server, model, tmp_path):
    server, dice = start_server(), random.Random(0)
    for split, numbers in (("train", range(400)), ("test", range(400, 460))):
        labels = [(n, dice.choice(list(TOPICS))) for n in numbers]
        rows = [[" ".join([*dice.sample(TOPICS[it].split(), 4), f"x{n}"]), it] for n, it in labels]
        (tmp_path / f"{split}.csv").write_text(as_csv([["text", "category"], *rows]))
    (tmp_path / "sentence_transformers.py").write_text(SENTENCE_MODEL)
    (tmp_path / "prompt.j2").write_text(re.findall(r"```jinja\n(.*?)```", PAGE, re.DOTALL)[0])
    model.usual = completion('{"category": "card_arrival"}')
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    env = server.env | {"PATH": path, "PYTHONPATH": str(tmp_path)}

    def run(script):
        return subprocess.run(
            ["bash", "-ec", script], cwd=tmp_path, env=env, capture_output=True, text=True
        )

    said = {}
    for block in re.findall(r"```sh\n(.*?)```", PAGE, re.DOTALL):
        # The scripted model stands in for the one that this block serves.
        if "llama-server" not in block:
            aimed = block.replace("http://localhost:8080/v1", model.url)
            done = run(aimed.replace("http://localhost:7860", server.url))
            assert done.returncode == ("triage-gym check" in block), done.stderr
            said[block.split()[0] if "curl" in block else block.splitlines()[-1].split()[1]] = (
                done.stdout
            )

    assert "a file to a split" in (tmp_path / "report.html").read_text()
    with (tmp_path / "predictions.csv").open() as file:
        assert [line["category"] for line in csv.DictReader(file)] == [row[1] for row in rows]
    assert json.loads(said["curl"])["predictions"][0]["labels"] == {"category": "card_arrival"}
    for words in ("pay_later", "Training again would help", "The promise is broken"):
        assert words in said["check"]
    assert "always hands over category 'terminate_account'" in said["promise"]
    assert run("triage-gym predict embedding test.csv").returncode == 0
    assert server.sql(ANSWERS, "linear") == server.sql(ANSWERS, "embedding") == []
