"""Means with 95% intervals, where the repeats of one ticket count as one cluster."""

import math
from collections.abc import Sequence
from statistics import NormalDist, fmean

from msgspec import Struct

PASS_SCORE = 0.999

# Student's t at 97.5% where the expansion below is too rough.
_T_SMALL = {1: 12.706, 2: 4.303, 3: 3.182, 4: 2.776}


class Estimate(Struct, frozen=True):
    mean: float
    low: float | None
    """None with fewer than two clusters."""
    high: float | None

    def widened(self, margin: float | None, bounds: tuple[float, float] = (0.0, 1.0)) -> "Estimate":
        """To at least the margin that a coarser clustering gives."""
        if margin is None or self.low is None or self.high is None:
            return self
        low, high = max(bounds[0], self.mean - margin), min(bounds[1], self.mean + margin)
        return Estimate(self.mean, min(self.low, low), max(self.high, high))


def t_critical(freedom: int) -> float:
    z = NormalDist().inv_cdf(0.975)
    terms = (
        (z**3 + z) / 4,
        (5 * z**5 + 16 * z**3 + 3 * z) / 96,
        (3 * z**7 + 19 * z**5 + 17 * z**3 - 15 * z) / 384,
        (79 * z**9 + 776 * z**7 + 1482 * z**5 - 1920 * z**3 - 945 * z) / 92160,
    )
    expansion = z + sum(term / freedom**power for power, term in enumerate(terms, start=1))
    return _T_SMALL.get(freedom, expansion)


def interval(
    mean: float, deviation: float | None, clusters: int, bounds: tuple[float, float] = (0.0, 1.0)
) -> Estimate:
    """From the mean and the sample standard deviation of the clusters' means."""
    if clusters < 2 or deviation is None:
        return Estimate(mean, None, None)
    margin = t_critical(clusters - 1) * deviation / math.sqrt(clusters)
    return Estimate(mean, max(bounds[0], mean - margin), min(bounds[1], mean + margin))


def clustered_mean(clusters: Sequence[Sequence[float]]) -> Estimate:
    means = [fmean(cluster) for cluster in clusters]
    mean = fmean(means)
    variance = sum((each - mean) ** 2 for each in means) / max(len(means) - 1, 1)
    return interval(mean, math.sqrt(variance), len(means))


def pass_power(clusters: Sequence[Sequence[float]], k: int) -> float | None:
    """pass^k: the chance that k tries at one ticket all earn the full score."""
    chances = [
        math.comb(sum(score >= PASS_SCORE for score in cluster), k) / math.comb(len(cluster), k)
        for cluster in clusters
        if len(cluster) >= k
    ]
    return fmean(chances) if chances else None
