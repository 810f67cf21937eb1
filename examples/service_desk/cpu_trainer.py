"""TRL's `SFTTrainer`, less the work that a CPU can't afford. It takes one conversation a step."""

import torch
from transformers import AttentionInterface, DynamicCache
from trl import SFTTrainer

REFRESH_EVERY = 8
UNLABELLED = -100


def _causal_attention(module, query, key, value, attention_mask, scaling, **_):
    """Two plain products, as PyTorch's fused kernel is slow in bfloat16 on a CPU."""
    new, seen = query.shape[2], key.shape[2]
    grouped = (query * scaling).reshape(1, key.shape[1], -1, query.shape[3])
    scores = (grouped @ key.mT).view(1, -1, new, seen)
    scores += scores.new_full((new, seen), -torch.inf).triu_(seen - new + 1)
    mixed = scores.softmax(-1).view(1, key.shape[1], -1, seen) @ value
    return mixed.view(query.shape).transpose(1, 2), None


AttentionInterface.register("plain_causal", _causal_attention)


class CpuTrainer(SFTTrainer):
    """Predicts only the assistant's tokens, and reads the system prompt only now and then.

    That prompt is 40% of a conversation. No gradient flows through its keys and values, and they
    lag a few steps behind the weights, which matters less and less as the learning rate falls.
    """

    def compute_loss(self, model, inputs, **_):
        (tokens,), (labels,) = inputs["input_ids"], inputs["labels"]
        shared = tokens.tolist().index(self.processing_class.eos_token_id)
        model.set_attn_implementation("plain_causal")
        with self.accelerator.autocast():
            cache = self._cache_of(model, tokens[:shared])
            states = model.model(input_ids=tokens[None, shared:], cache=cache).last_hidden_state
            targets = labels[shared + 1 :]
            logits = model.lm_head(states[0, :-1][targets != UNLABELLED])
        return torch.nn.functional.cross_entropy(logits.float(), targets[targets != UNLABELLED])

    def _cache_of(self, model, prompt: torch.Tensor) -> DynamicCache:
        if self.state.global_step == 0:
            self._prompt = prompt
        if not torch.equal(prompt, self._prompt):
            raise ValueError("The conversations must all have one system prompt and one tool list.")
        if self.state.global_step % REFRESH_EVERY == 0:
            # Under no_grad, autocast would keep casts of the weights that pass no gradient.
            self._layers = model.model(input_ids=prompt[None], use_cache=True).cache.layers
            for layer in self._layers:
                layer.keys, layer.values = layer.keys.detach(), layer.values.detach()
        cache = DynamicCache(config=model.config)
        for at, layer in enumerate(self._layers):
            cache.update(layer.keys, layer.values, at)
        return cache
