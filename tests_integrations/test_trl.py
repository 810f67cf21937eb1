"""One real GRPO step for each adapter, with a tiny model of random weights."""

import json
from importlib.resources import files

import pytest
import torch
from transformers import AutoTokenizer, LlamaConfig, LlamaForCausalLM, TrainerState
from trl import GRPOConfig

from harness.snippets import snippet

ANSWER = '{"priority": "HIGH"}'


@pytest.fixture
def tokenizer():
    return AutoTokenizer.from_pretrained("HuggingFaceTB/SmolLM2-135M-Instruct")


def bias_towards(tokenizer, reply):
    """Random weights never write JSON, so sampling is steered through every token of a reply."""
    cue = tokenizer.encode("<|im_start|>assistant\n")
    tokens = [*tokenizer.encode(reply), tokenizer.eos_token_id]
    return [[cue + tokens[: at + 1], 100.0] for at in range(len(tokens))]


@pytest.fixture
def train(server, tokenizer, tmp_path):
    """Runs the docs' example, and gives the mean reward that TRL logged."""

    def run(adapter, reply, **options):
        torch.manual_seed(0)
        torch.set_num_threads(1)
        shape = {"hidden_size": 16, "intermediate_size": 16, "num_attention_heads": 2}
        model = LlamaForCausalLM(
            LlamaConfig(vocab_size=len(tokenizer), num_hidden_layers=1, **shape)
        )
        config = GRPOConfig(
            output_dir=str(tmp_path),
            max_steps=1,
            per_device_train_batch_size=4,
            num_generations=2,
            generation_kwargs={"sequence_bias": bias_towards(tokenizer, reply)},
            gradient_checkpointing=False,
            bf16=False,
            use_cpu=True,
            logging_steps=1,
            save_strategy="steps",
            report_to="none",
            **options,
        )
        code = snippet("integrations.md", f"import {adapter}", server.url)
        exec(code, {"model": model, "tokenizer": tokenizer, "config": config})
        state = TrainerState.load_from_json(tmp_path / "checkpoint-1" / "trainer_state.json")
        return state.log_history[0]["reward"]

    return run


def test_the_reward_function(train, server):
    reward = train("prompt_rows", ANSWER, max_completion_length=16)
    steps = server.sql("SELECT * FROM analytics.steps WHERE run = 'grpo-plain'")
    assert [step["completion"] for step in steps] == [ANSWER] * 4
    assert reward == pytest.approx(sum(step["reward"] for step in steps) / 4)
    assert reward > 0


def test_the_environment_factory(train, tokenizer, server):
    tokenizer.chat_template = (files("trl") / "chat_templates" / "qwen2_5.jinja").read_text()
    call = json.dumps({"name": "act", "arguments": {"answer": '{"urgency": "normal"}'}})
    reward = train(
        "TriageEnvironment",
        f"<tool_call>\n{call}\n</tool_call>",
        max_completion_length=4000,
        max_tool_calling_iterations=2,
    )
    episodes = server.sql("SELECT * FROM analytics.episodes WHERE run = 'grpo-tools'")
    assert [(each["status"], each["step_count"]) for each in episodes] == [("done", 2)] * 4
    assert reward == pytest.approx(sum(each["score"] for each in episodes) / 4)
    assert reward > 0
