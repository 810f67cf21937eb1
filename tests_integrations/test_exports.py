"""Hugging Face's `datasets` opens what `triage-gym export` writes."""

import datasets
import pytest


@pytest.fixture
def load(server, admin, unique, tmp_path):
    """Exports a run of three replies to one ticket, and opens the file."""
    for said in ('{"priority": "CRITICAL"}', "Keine Ahnung 🤷", '{"priority": "HIGH"}'):
        admin.post("/reset", json={"run": unique, "ticket_id": "TKT-010"}).raise_for_status()
        admin.post("/step", json={"completion": said}).raise_for_status()

    def exported(format_, builder="json"):
        file = tmp_path / f"export.{builder}"
        server.cli("export", unique, "--format", format_, "-o", file).check_returncode()
        cache = str(tmp_path / "cache")
        return datasets.load_dataset(builder, data_files=str(file), split="train", cache_dir=cache)

    return exported


def test_chat_examples_are_conversations(load):
    examples = load("chat")
    assert list(examples["reward"]) == [1.0, 0.0, 0.5]
    assert [turn["role"] for turn in examples[1]["messages"]] == ["system", "user", "assistant"]
    assert examples[1]["messages"][-1]["content"] == "Keine Ahnung 🤷"


def test_a_preference_pair_has_a_prompt_and_two_replies(load):
    (pair,) = load("preference")
    assert [turn["role"] for turn in pair["prompt"]] == ["system", "user"]
    assert pair["chosen"] == [{"role": "assistant", "content": '{"priority": "CRITICAL"}'}]
    assert pair["rejected"] == [{"role": "assistant", "content": "Keine Ahnung 🤷"}]


@pytest.mark.parametrize(
    ("format_", "builder"), [("jsonl", "json"), ("csv",) * 2, ("parquet",) * 2]
)
def test_a_table_of_steps_opens(load, format_, builder):
    assert list(load(format_, builder)["reward"]) == [1.0, 0.0, 0.5]
