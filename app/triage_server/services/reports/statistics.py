"""Means with 95% intervals, where the repeats of one ticket count as one cluster."""

import math
from collections.abc import Collection, Iterable, Sequence
from statistics import fmean, stdev

from msgspec import Struct

from triage_gym_sdk.episode import SHAPED

PASS_SCORE = 0.999
Z = 1.959964
Bounds = tuple[float, float]


def score_bounds(profile: str) -> Bounds:
    return -1.0 if profile == SHAPED else 0.0, 1.0


def difference_bounds(profiles: Iterable[str]) -> Bounds:
    span = 2.0 if SHAPED in profiles else 1.0
    return -span, span


class Estimate(Struct, frozen=True):
    mean: float
    low: float | None
    """None with fewer than two clusters."""
    high: float | None

    @property
    def as_json(self) -> dict[str, float | None]:
        return {"mean": round(self.mean, 6), "low": self.low, "high": self.high}

    def widened(
        self, margin: float | None, texts: int | None, bounds: Bounds = (0.0, 1.0)
    ) -> "Estimate":
        """To at least the margin that a coarser clustering gives. One text has no interval."""
        if texts == 1:
            return Estimate(self.mean, None, None)
        if margin is None or self.low is None or self.high is None:
            return self
        low, high = max(bounds[0], self.mean - margin), min(bounds[1], self.mean + margin)
        return Estimate(self.mean, min(self.low, low), max(self.high, high))


def t_critical(freedom: int) -> float:
    # A server that shows no report is spared SciPy's memory.
    from scipy.special import stdtrit

    return float(stdtrit(freedom, 0.975))


def interval(
    mean: float, deviation: float | None, clusters: int, bounds: Bounds = (0.0, 1.0)
) -> Estimate:
    """From the mean and the sample standard deviation of the clusters' means."""
    if clusters < 2 or deviation is None:
        return around(mean, None)
    return around(mean, t_critical(clusters - 1) * deviation / math.sqrt(clusters), bounds)


def around(mean: float, margin: float | None, bounds: Bounds = (0.0, 1.0)) -> Estimate:
    if margin is None:
        return Estimate(mean, None, None)
    return Estimate(mean, max(bounds[0], mean - margin), min(bounds[1], mean + margin))


def wilson(share: float, count: float) -> Estimate:
    """Unlike Student's, this interval has a width when all succeed, or none."""
    middle = (share * count + Z**2 / 2) / (count + Z**2)
    margin = Z * math.sqrt(max(count * share * (1 - share), 0) + Z**2 / 4) / (count + Z**2)
    return Estimate(share, max(middle - margin, 0), min(middle + margin, 1))


def clustered_mean(clusters: Sequence[Sequence[float]], bounds: Bounds = (0.0, 1.0)) -> Estimate:
    means = [fmean(cluster) for cluster in clusters]
    return interval(fmean(means), stdev(means) if len(means) > 1 else None, len(means), bounds)


def cluster_margin(clusters: Collection[Sequence[float]]) -> float | None:
    """Of the mean of all their values, as `analytics.clustered_margin` gives it."""
    if len(clusters) < 2:
        return None
    mean = fmean(value for cluster in clusters for value in cluster)
    deviation = stdev(sum(each) - len(each) * mean for each in clusters) / fmean(map(len, clusters))
    return t_critical(len(clusters) - 1) * deviation / math.sqrt(len(clusters))


def pass_power(clusters: Sequence[Sequence[float]], k: int) -> float | None:
    """pass^k: the chance that k tries at one ticket all earn the full score."""
    chances = [
        math.comb(sum(score >= PASS_SCORE for score in cluster), k) / math.comb(len(cluster), k)
        for cluster in clusters
        if len(cluster) >= k
    ]
    return fmean(chances) if chances else None
