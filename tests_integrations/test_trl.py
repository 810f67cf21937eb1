"""One real GRPO step for each adapter, with a tiny model of random weights."""

import json
import pickle
from importlib.resources import files

import pytest
import torch
from transformers import AutoTokenizer, LlamaConfig, LlamaForCausalLM, TrainerState
from transformers.utils import get_json_schema
from trl import GRPOConfig

from harness.snippets import snippet
from tests_integrations.desk import ends_of, runbook_calls
from triage_gym import Client, TriageGymWarning
from triage_gym.integrations.trl import environment_factory

ANSWER = '{"priority": "MEDIUM"}'


@pytest.fixture
def tokenizer():
    return AutoTokenizer.from_pretrained("HuggingFaceTB/SmolLM2-135M-Instruct")


def scripted(model, tokenizer, turns, prompts):
    """Random weights never write JSON, so each turn's text is given."""

    def generate(input_ids, **_):
        prompts.append(tokenizer.decode(input_ids[0]))
        said = [*turns, "Done."][prompts[-1].count("<|im_start|>assistant") - 1]
        reply = torch.tensor([*tokenizer.encode(said), tokenizer.eos_token_id])
        return torch.cat([input_ids, reply.expand(len(input_ids), -1)], dim=1)

    model.generate = generate


@pytest.fixture
def train(server, tokenizer, tmp_path):
    """Runs the docs' example, and gives the mean reward that TRL logged."""

    def run(adapter, turns, prompts=None, edit=str, **options):
        torch.manual_seed(0)
        torch.set_num_threads(1)
        shape = {"hidden_size": 16, "intermediate_size": 16, "num_attention_heads": 2}
        shape["max_position_embeddings"] = 16384
        model = LlamaForCausalLM(
            LlamaConfig(vocab_size=len(tokenizer), num_hidden_layers=1, **shape)
        )
        scripted(model, tokenizer, turns, [] if prompts is None else prompts)
        config = GRPOConfig(
            output_dir=str(tmp_path),
            max_steps=1,
            shuffle_dataset=False,
            per_device_train_batch_size=2,
            num_generations=2,
            gradient_checkpointing=False,
            bf16=False,
            use_cpu=True,
            logging_steps=1,
            save_strategy="steps",
            report_to="none",
            **options,
        )
        code = snippet("integrations.md", adapter, server.url)
        exec(edit(code), {"model": model, "tokenizer": tokenizer, "config": config})
        state = TrainerState.load_from_json(tmp_path / "checkpoint-1" / "trainer_state.json")
        return state.log_history[0]["reward"]

    return run


def test_the_reward_function(train, server):
    reward = train("import prompt_rows", [ANSWER], max_completion_length=16)
    steps = server.sql("SELECT * FROM analytics.steps WHERE run = 'grpo-plain'")
    assert [step["completion"] for step in steps] == [ANSWER] * 2
    assert reward == pytest.approx(sum(step["reward"] for step in steps) / 2)
    assert reward > 0


def as_text(name, arguments):
    return f"<tool_call>\n{json.dumps({'name': name, 'arguments': arguments})}\n</tool_call>"


@pytest.fixture
def with_tools(tokenizer):
    tokenizer.chat_template = (files("trl") / "chat_templates" / "qwen2_5.jinja").read_text()


def test_a_whole_episode_of_the_service_desk(train, with_tools, server):
    with Client(server.url, "service-desk") as client:
        (reset,) = client.tasks("fix", split="train", limit=1, difficulty=1)
    _, calls = runbook_calls(server, **reset)
    turns = [as_text(call["tool"], call["arguments"]) for call in calls]
    prompts = []
    reward = train("environment_rows", turns, prompts=prompts, max_completion_length=4000)
    assert (reward, ends_of(server, "grpo-desk")) == (1, [("done", 1)] * 2)
    assert all(f'"name": "{call["tool"]}"' in prompts[0] for call in calls)
    assert "first-line technician" in prompts[0]
    recorded = server.sql("SELECT agent FROM analytics.runs WHERE run = 'grpo-desk'")
    assert recorded == [{"agent": "my-model"}]


def test_with_no_server_a_rollout_that_runs_out_of_tokens_keeps_what_it_earned(
    train, with_tools, server
):
    def locally(code):
        code = code.replace("import Client", "import LocalClient")
        return code.replace(f'Client("{server.url}", ', "LocalClient(")

    with Client(server.url, "service-desk") as client:
        (reset,) = client.tasks("fix", split="train", limit=1, difficulty=1)
    *work, close = runbook_calls(server, **reset)[1]
    turns = [as_text(call["tool"], call["arguments"]) for call in work]
    turns.append("Let me think. " * 1000 + as_text(close["tool"], close["arguments"]))
    with pytest.warns(TriageGymWarning, match="max_completion_length"):
        reward = train("environment_rows", turns, edit=locally, max_completion_length=3000)
    assert 0 < reward < 1


def test_trl_reads_the_servers_own_schemas_from_a_pickled_factory(server):
    with Client(server.url, "service-desk") as client:
        environment = pickle.loads(pickle.dumps(environment_factory(client)))()
        for tool in (each["function"] for each in client.schema()["tools"]):
            read = get_json_schema(getattr(environment, tool["name"]))["function"]
            ours, theirs = tool["parameters"], read["parameters"]
            assert theirs.get("required", []) == ours["required"]
            assert theirs["properties"].keys() == ours["properties"].keys()
            for name, shape in ours["properties"].items():
                assert theirs["properties"][name].get("enum") == shape.get("enum")
                assert theirs["properties"][name]["type"] == shape.get("type", "string")


def test_the_environment_with_one_tool(train, with_tools, server):
    call = as_text("act", {"answer": '{"urgency": "normal"}'})
    reward = train("TriageEnvironment", [call, call], max_completion_length=4000)
    episodes = server.sql("SELECT * FROM analytics.episodes WHERE run = 'grpo-act'")
    assert [(each["status"], each["step_count"]) for each in episodes] == [("done", 2)] * 2
    assert 0 < reward == pytest.approx(sum(each["score"] for each in episodes) / 2)
