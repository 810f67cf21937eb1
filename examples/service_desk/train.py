"""Teaches a small model the service desk: SFT on exported conversations, and then GRPO.

Each stage writes a model's folder, with a model.gguf in it for llama.cpp.
"""

import argparse
import time
from pathlib import Path

import torch
from cpu_trainer import CpuTrainer
from datasets import Dataset, load_dataset
from gguf_file import write_gguf
from transformers import AutoModelForCausalLM, AutoTokenizer, TrainerCallback
from trl import GRPOConfig, GRPOTrainer, SFTConfig
from trl.chat_template_utils import qwen3_template

from triage_gym import Client
from triage_gym.integrations.trl import environment_factory, environment_rows

# The backward pass stops below these.
TRAINED_LAYERS = 16
WARM_UP_STEPS = 8
ON_ANY_MACHINE = {
    "gradient_checkpointing": False,
    "use_cpu": not torch.cuda.is_available(),
    "save_strategy": "no",
    "report_to": "none",
    "disable_tqdm": True,
    "seed": 0,
}


class TimeBudget(TrainerCallback):
    """Lets the learning rate fall to nothing as the time runs out, and then stops."""

    def __init__(self, minutes: float) -> None:
        self._seconds, self._began = minutes * 60, time.monotonic()

    def _left(self) -> float:
        return max(0.0, 1 - (time.monotonic() - self._began) / self._seconds)

    def rate(self, step: int) -> float:
        return min(1, (step + 1) / WARM_UP_STEPS, self._left() / 0.7)

    def on_train_begin(self, args, state, control, **_) -> None:
        self._began = time.monotonic()

    def on_step_end(self, args, state, control, **_) -> None:
        control.should_training_stop |= not self._left()


def sft(model, tokenizer, options) -> None:
    demos = load_dataset("json", data_files=str(options.conversations), split="train")
    budget = TimeBudget(options.minutes)
    trained = [each for each in model.parameters() if each.requires_grad]
    optimizer = torch.optim.AdamW(trained, 5e-4, betas=(0.8, 0.98), weight_decay=0, fused=True)
    trainer = CpuTrainer(
        model,
        SFTConfig(
            str(options.output),
            per_device_train_batch_size=1,
            num_train_epochs=100,
            assistant_only_loss=True,
            max_length=None,
            bf16=options.bf16,
            logging_steps=20,
            **ON_ANY_MACHINE,
        ),
        train_dataset=demos,
        processing_class=tokenizer,
        optimizers=(optimizer, torch.optim.lr_scheduler.LambdaLR(optimizer, budget.rate)),
        callbacks=[budget],
    )
    steps = trainer.train().global_step
    print(f"{steps} conversations, in {time.process_time() / 60:.1f} minutes of CPU time")


def grpo(model, tokenizer, options) -> None:
    # How TRL reads a call out of a reply. The template writes calls as Qwen does.
    tokenizer.response_template = qwen3_template
    with Client(options.url, "service-desk") as client:
        client.start_run(options.run, agent=f"grpo:{options.model}")
        resets = client.tasks("fix", split="train", limit=options.steps, difficulty=1)
        GRPOTrainer(
            model,
            args=GRPOConfig(
                str(options.output),
                max_steps=options.steps,
                per_device_train_batch_size=1,
                gradient_accumulation_steps=options.group,
                num_generations=options.group,
                max_completion_length=options.max_tokens,
                learning_rate=1e-5,
                bf16=options.bf16,
                logging_steps=1,
                **ON_ANY_MACHINE,
            ),
            train_dataset=Dataset.from_list(environment_rows(client, resets)),
            environment_factory=environment_factory(client),
            processing_class=tokenizer,
        ).train()
        client.finish_run()


def read_options() -> argparse.Namespace:
    common = argparse.ArgumentParser(add_help=False)
    common.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    common.add_argument("--output", type=Path, required=True)
    common.add_argument("--bf16", action="store_true", help="faster, if the processor has it")
    parser = argparse.ArgumentParser(description=__doc__)
    stages = parser.add_subparsers(required=True)
    stage = stages.add_parser("untrained", parents=[common], help="only add the chat template")
    stage.set_defaults(train=None)
    stage = stages.add_parser("sft", parents=[common], help="imitate exported conversations")
    stage.add_argument("conversations", type=Path)
    stage.add_argument("--minutes", type=float, default=35)
    stage.set_defaults(train=sft)
    stage = stages.add_parser("grpo", parents=[common], help="learn from a server's rewards")
    stage.add_argument("--url", default="http://localhost:7860")
    stage.add_argument("--run", default="desk-grpo")
    stage.add_argument("--steps", type=int, default=3)
    stage.add_argument("--group", type=int, default=4, help="plays of each episode")
    stage.add_argument("--max-tokens", type=int, default=700, help="of an episode, with results")
    stage.set_defaults(train=grpo)
    return parser.parse_args()


def main() -> None:
    options = read_options()
    tokenizer = AutoTokenizer.from_pretrained(options.model)
    tokenizer.chat_template = Path(__file__).with_name("chat_template.jinja").read_text()
    model = AutoModelForCausalLM.from_pretrained(options.model, dtype=torch.float32)
    model.requires_grad_(False)
    model.model.layers[-TRAINED_LAYERS:].requires_grad_(True)
    if options.train:
        options.train(model, tokenizer, options)
    model.save_pretrained(options.output)
    tokenizer.save_pretrained(options.output)
    write_gguf(model, tokenizer, options.output / "model.gguf")


if __name__ == "__main__":
    main()
