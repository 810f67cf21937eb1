"""GRPO with TRL on generated IT tickets under the strict rewards, sized for two CPU cores."""

import argparse
import statistics
import tempfile

import torch
from datasets import Dataset
from shared_prefix import share_prefix
from transformers import AutoModelForCausalLM, AutoTokenizer
from trl import GRPOConfig, GRPOTrainer

from triage_gym import Client
from triage_gym.integrations.trl import prompt_rows, reward_function

GROUP = 16
REPLY_TOKENS = 14
# The backward pass stops below these, which halves the time of a step on a CPU.
TRAINED_LAYERS = 6


def report(name: str, scores: list[float]) -> None:
    margin = 1.96 * statistics.stdev(scores) / len(scores) ** 0.5
    print(f"{name:<28}{statistics.fmean(scores):.3f} +/- {margin:.3f}", flush=True)


def evaluate(client: Client, model, tokenizer, resets: list[dict], run: str) -> None:
    """Greedy replies to held-out tickets."""
    model.eval()
    results = []
    for reset in resets:
        episode = client.reset(**reset, prompt=True, run=run)
        inputs = tokenizer.apply_chat_template(
            episode.messages, add_generation_prompt=True, return_tensors="pt", return_dict=True
        )
        output = model.generate(
            **inputs, max_new_tokens=REPLY_TOKENS, do_sample=False, use_cache=True
        )
        reply = tokenizer.decode(
            output[0, inputs["input_ids"].shape[1] :], skip_special_tokens=True
        )
        results.append(client.step(completion=reply))
    report(run, [result.score for result in results])
    feedback = [result.info["reward_breakdown"]["feedback"] for result in results]
    well_formed = sum("missing" not in text and "not valid" not in text for text in feedback)
    print(f"  {well_formed} of {len(results)} replies named a valid priority", flush=True)


def best_blind(client: Client, resets: list[dict]) -> None:
    """The best that any policy can do without reading the ticket: the luckiest constant."""
    scores = {}
    for priority in client.schema()["action"]["properties"]["priority"]["enum"]:
        steps = [(each.episode_id, {"priority": priority}) for each in client.reset_batch(resets)]
        scores[priority] = [result.score for result in client.step_batch(steps)]
    best = max(scores, key=lambda priority: sum(scores[priority]))
    report(f"always {best}", scores[best])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--url", default="http://localhost:7860")
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--steps", type=int, default=80)
    parser.add_argument("--held-out", type=int, default=150)
    parser.add_argument("--run", default="grpo-smollm")
    options = parser.parse_args()

    tokenizer = AutoTokenizer.from_pretrained(options.model)
    model = AutoModelForCausalLM.from_pretrained(options.model, dtype=torch.float32)
    model.requires_grad_(False)
    model.model.layers[-TRAINED_LAYERS:].requires_grad_(True)
    model.register_forward_pre_hook(share_prefix, with_kwargs=True)
    gym = {"url": options.url, "dataset": "generated", "profile": "strict", "task": "EASY"}
    with (
        Client(env="it-triage", **gym) as client,
        Client(env="it-triage", run=options.run, **gym) as training,
        tempfile.TemporaryDirectory() as output_dir,
    ):
        held_out = client.tasks(split="test", limit=options.held_out)
        best_blind(client, held_out)
        evaluate(client, model, tokenizer, held_out, f"{options.run}-before")
        rows = prompt_rows(client, client.tasks(split="train", limit=options.steps))
        config = GRPOConfig(
            output_dir=output_dir,
            max_steps=options.steps,
            per_device_train_batch_size=GROUP,
            num_generations=GROUP,
            max_completion_length=REPLY_TOKENS,
            learning_rate=1e-4,
            gradient_checkpointing=False,
            bf16=False,
            use_cpu=not torch.cuda.is_available(),
            save_strategy="no",
            report_to="none",
            seed=0,
        )
        GRPOTrainer(
            model,
            reward_funcs=reward_function(training),
            args=config,
            train_dataset=Dataset.from_list(rows),
            processing_class=tokenizer,
        ).train()
        evaluate(client, model.cpu(), tokenizer, held_out, f"{options.run}-after")


if __name__ == "__main__":
    main()
