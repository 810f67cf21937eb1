"""Reads the system prompt, which every conversation shares, only now and then.

It is nearly half of a conversation's tokens. No gradient flows through its keys and values, and
they lag a few steps behind the weights, which matters less and less as the learning rate falls.
"""

from contextlib import contextmanager
from itertools import count

import torch
from transformers import DynamicCache

REFRESH_EVERY = 8


@contextmanager
def shared_prefix(backbone, prefix: list[int]):
    """For training on one unpadded sequence at a time, each of which starts with `prefix`."""
    forward, calls, layers = backbone.forward, count(), []
    shared = torch.tensor([prefix], device=backbone.device)

    def after_the_prefix(input_ids, **_):
        if not torch.equal(input_ids[:, : len(prefix)], shared):
            raise ValueError("The conversations must all have one system prompt and one tool list.")
        if next(calls) % REFRESH_EVERY == 0:
            with torch.no_grad():
                layers[:] = forward(input_ids=shared, use_cache=True).cache.layers
        cache = DynamicCache(config=backbone.config)
        for at, layer in enumerate(layers):
            cache.update(layer.keys, layer.values, at)
        output = forward(input_ids=input_ids[:, len(prefix) :], cache=cache)
        # The loss reads nothing at the prefix's positions.
        padding = (0, 0, len(prefix), 0)
        output.last_hidden_state = torch.nn.functional.pad(output.last_hidden_state, padding)
        return output

    backbone.forward = after_the_prefix
    try:
        yield
    finally:
        del backbone.forward
