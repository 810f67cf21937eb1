"""A linear policy learns Banking77 from rewards alone, through the batch API.

It never sees a label: it tries one of the 77 categories, and is told 1 or 0.
docs/training.md says where to get the data, and how to import it.
"""

import argparse
import time

import numpy as np
from sklearn.feature_extraction.text import HashingVectorizer

from triage_gym import Client

FEATURES = 2**16
BATCH = 500
LEARNING_RATE = 0.6


class Policy:
    """For each category, a logistic estimate of its reward. It tries each in proportion to that."""

    def __init__(self, categories: list[str]) -> None:
        self.categories = categories
        self.featurize = HashingVectorizer(
            n_features=FEATURES, analyzer="char_wb", ngram_range=(2, 5), alternate_sign=False
        ).transform
        self.weights = np.zeros((FEATURES, len(categories)), dtype=np.float32)
        self.squared_gradients = np.full_like(self.weights, 1e-3)
        self.random = np.random.default_rng(0)

    def expected_rewards(self, features) -> np.ndarray:
        prior = -np.log(len(self.categories) - 1)
        return 1 / (1 + np.exp(-(features @ self.weights + prior)))

    def explore(self, expected: np.ndarray) -> np.ndarray:
        return (np.log(expected + 1e-3) + self.random.gumbel(size=expected.shape)).argmax(axis=1)

    def learn(self, features, tried: np.ndarray, surprises: np.ndarray) -> None:
        """An AdaGrad step for the category that was tried."""
        for row, category, surprise in zip(features, tried, surprises, strict=True):
            gradient = surprise * row.data
            self.squared_gradients[row.indices, category] += gradient**2
            scale = np.sqrt(self.squared_gradients[row.indices, category])
            self.weights[row.indices, category] += LEARNING_RATE * gradient / scale


def play(client: Client, policy: Policy, resets: list[dict], *, learn: bool) -> np.ndarray:
    episodes = client.reset_batch(resets)
    texts = [episode.observation["ticket_description"] for episode in episodes]
    features = policy.featurize(texts).astype(np.float32)
    expected = policy.expected_rewards(features)
    tried = policy.explore(expected) if learn else expected.argmax(axis=1)
    steps = [
        (episode.episode_id, {"category": policy.categories[choice]})
        for episode, choice in zip(episodes, tried, strict=True)
    ]
    rewards = np.array([result.reward for result in client.step_batch(steps)])
    if learn:
        policy.learn(features, tried, rewards - expected[np.arange(len(tried)), tried])
    return rewards


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--url", default="http://localhost:7860")
    parser.add_argument("--dataset", default="banking77")
    parser.add_argument("--episodes", type=int, default=200_000)
    parser.add_argument("--run", default="banking77-bandit")
    options = parser.parse_args()
    began = time.monotonic()
    with Client(options.url, "it-triage", dataset=options.dataset, task="MEDIUM") as client:
        policy = Policy(client.schema()["action"]["properties"]["category"]["enum"])
        for first in range(0, options.episodes, BATCH):
            resets = [
                {"seed": first + n, "split": "train", "run": options.run} for n in range(BATCH)
            ]
            rewards = play(client, policy, resets, learn=True)
            if first % (40 * BATCH) == 0:
                print(f"{first:>8,} episodes  reward {rewards.mean():.3f}")
        held_out = [reset | {"run": f"{options.run}-test"} for reset in client.tasks(split="test")]
        rewards = play(client, policy, held_out, learn=False)
    margin = 1.96 * rewards.std(ddof=1) / len(rewards) ** 0.5
    print(f"test score {rewards.mean():.3f} +/- {margin:.3f} on {len(rewards):,} tickets")
    print(f"took {time.monotonic() - began:.0f} s")


if __name__ == "__main__":
    main()
