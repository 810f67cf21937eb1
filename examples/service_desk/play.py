"""Plays the test split with a model that train.py wrote, greedily, and stores it as a run."""

import argparse
import json

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer, DynamicCache

from triage_gym import Client

# A play at level 1 needs at most 10 calls. A small model that is lost repeats itself.
MOST_CALLS = 12
# A call is mostly copied from the prompt, so looking ahead there gives the same text sooner.
GREEDY = {
    "do_sample": False,
    "max_new_tokens": 80,
    "use_cache": True,
    "prompt_lookup_num_tokens": 10,
}


def as_message(text: str) -> dict:
    try:
        call = json.loads(text.removeprefix("<tool_call>").partition("</tool_call>")[0])
        function = {"name": call["name"], "arguments": call["arguments"]}
    except (ValueError, LookupError, TypeError):
        return {"role": "assistant", "content": text}
    return {"role": "assistant", "tool_calls": [{"type": "function", "function": function}]}


def play(model, tokenizer, client: Client, seed: int) -> float:
    result = client.reset("fix", seed, split="test", difficulty=1, tools=True)
    messages, tools = result.messages, result.tools
    cache, read = DynamicCache(), []
    for _ in range(MOST_CALLS):
        prompt = tokenizer.apply_chat_template(
            messages, tools=tools, add_generation_prompt=True, return_tensors="pt"
        )
        ids = prompt["input_ids"][0].tolist()
        if ids[: len(read)] != read:
            cache = DynamicCache()
        written = model.generate(**prompt, past_key_values=cache, **GREEDY)[0].tolist()
        read = written[: cache.get_seq_length()]
        message = as_message(tokenizer.decode(written[len(ids) :], skip_special_tokens=True))
        if message == messages[-2]:
            break
        result = client.step(message=message)
        if result.done:
            return result.score
        messages = [*messages, message, *result.messages]
    return client.end("truncated").score


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("--url", default="http://localhost:7860")
    parser.add_argument("--run", default="desk-sft")
    parser.add_argument("--episodes", type=int, default=40)
    parser.add_argument("--bf16", action="store_true", help="faster, if the processor has it")
    options = parser.parse_args()
    dtype = torch.bfloat16 if options.bf16 else torch.float32
    model = AutoModelForCausalLM.from_pretrained(options.model, dtype=dtype)
    tokenizer = AutoTokenizer.from_pretrained(options.model)
    with Client(options.url, "service-desk", run=options.run) as client:
        for seed in range(options.episodes):
            print(seed, play(model, tokenizer, client, seed), flush=True)
