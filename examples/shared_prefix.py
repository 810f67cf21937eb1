"""Reads the prompt that a group of completions shares once, in place of once for each.

On a CPU the prompt is nearly all of a GRPO step's work. Outputs then start at the prompt's end,
which is all that generation and the loss read. They and the gradients stay the same.
"""

from transformers import DynamicCache

UNSCORED = -100


def share_prefix(model, arguments: tuple, inputs: dict) -> tuple[tuple, dict]:
    """For `model.register_forward_pre_hook(share_prefix, with_kwargs=True)`."""
    tokens, cache = inputs["input_ids"], inputs.get("cache")
    if cache is None:
        cache = DynamicCache(config=model.config)
    if cache.get_seq_length():
        return arguments, inputs
    shared = tokens == tokens[0]
    if inputs.get("attention_mask") is not None:
        shared &= inputs["attention_mask"] == 1
    if inputs.get("labels") is not None:
        shared &= inputs["labels"] == UNSCORED
    # The last shared token stays, since its output predicts the first of the completion.
    length = int(shared.all(dim=0).cumprod(dim=0).sum()) - 1
    if length < 1:
        return arguments, inputs
    model.model(input_ids=tokens[:1, :length], cache=cache)
    cache.batch_repeat_interleave(len(tokens))
    rest = {
        name: inputs[name][:, length:]
        for name in ("input_ids", "position_ids", "labels")
        if inputs.get(name) is not None
    }
    return arguments, inputs | rest | {"cache": cache}
