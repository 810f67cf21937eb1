"""Each stage of the example that trains on the service desk, on a tiny model of random weights."""

import subprocess
import sys
from pathlib import Path

import gguf
import pytest
import torch
from transformers import AutoTokenizer, LlamaConfig, LlamaForCausalLM

from tests_integrations.desk import ends_of

SCRIPT = Path(__file__).parents[1] / "examples" / "service_desk" / "train.py"


@pytest.fixture
def tiny(tmp_path):
    torch.manual_seed(0)
    tokenizer = AutoTokenizer.from_pretrained("HuggingFaceTB/SmolLM2-135M-Instruct")
    shape = {"hidden_size": 16, "intermediate_size": 16, "num_attention_heads": 2}
    shape |= {"num_hidden_layers": 1, "max_position_embeddings": 8192}
    LlamaForCausalLM(LlamaConfig(vocab_size=len(tokenizer), **shape)).save_pretrained(tmp_path)
    tokenizer.save_pretrained(tmp_path)
    return tmp_path


def train(stage, model, *arguments):
    output = model / stage
    command = [sys.executable, SCRIPT, stage, *arguments, "--model", model, "--output", output]
    subprocess.run(command, check=True)
    return output


def weights_in(folder):
    return {each.name: each.data for each in gguf.GGUFReader(folder / "model.gguf").tensors}


def test_sft_learns_from_an_export_as_it_is(server, unique, tiny):
    demos = tiny / "demos.jsonl"
    play = "--env service-desk --agent runbook --task fix --difficulty 1 --split train --tools"
    server.cli("eval", *play.split(), "--episodes", "3", "--run", unique).check_returncode()
    server.cli("export", unique, "--format", "conversation", "-o", demos).check_returncode()
    before = weights_in(train("untrained", tiny))
    after = weights_in(train("sft", tiny, demos, "--minutes", "0.1"))
    changed = {name for name in before if (before[name] != after[name]).any()}
    assert "blk.0.attn_v.weight" in changed
    assert "token_embd.weight" not in changed


def test_grpo_plays_its_groups_on_the_server(server, unique, tiny):
    options = f"--url {server.url} --run {unique} --steps 2 --group 2 --max-tokens 16"
    assert weights_in(train("grpo", tiny, *options.split()))
    assert len(ends_of(server, unique)) == 4
