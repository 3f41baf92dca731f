"""The beta distribution, which gives exact limits and tail probabilities for counts, without SciPy."""

from __future__ import annotations

import math
from functools import lru_cache

_MAX_TERMS = 20_000  # the continued fraction needs about the root of the larger shape
_MAX_STEPS = 200
_TINY = 1e-300


def beta_cdf(x: float, a: float, b: float) -> float:
    """The probability that a Beta(a, b) variable is at most x: the regularised incomplete beta function."""
    if x <= 0 or x >= 1:
        return float(x >= 1)
    scale = _density(x, a, b) * x * (1 - x)
    if x < (a + 1) / (a + b + 2):  # the side on which the continued fraction converges quickly
        return scale / (a * _continued_fraction(x, a, b))
    return 1 - scale / (b * _continued_fraction(1 - x, b, a))


@lru_cache(maxsize=1 << 14)
def beta_quantile(probability: float, a: float, b: float) -> float:
    """The x at which `beta_cdf` reaches a probability. Newton's method, with bisection where it would overshoot."""
    if a > b:  # floats are densest near 0, so work at that end
        return 1 - beta_quantile(1 - probability, b, a)
    low = 0.0
    high = 1.0
    x = a / (a + b)
    for _ in range(_MAX_STEPS):
        excess = beta_cdf(x, a, b) - probability
        if abs(excess) < 1e-9 * min(probability, 1 - probability) or high - low < 1e-10 * high:
            break
        if excess > 0:
            high = x
        else:
            low = x
        x -= excess / max(_density(x, a, b), _TINY)
        if not low < x < high:
            x = (low + high) / 2
    return x


def binomial_cdf(successes: float, trials: float, probability: float) -> float:
    """The probability of at most that many successes."""
    return 1.0 if successes >= trials else beta_cdf(1 - probability, trials - successes, successes + 1)


def _density(x: float, a: float, b: float) -> float:
    log_beta = math.lgamma(a) + math.lgamma(b) - math.lgamma(a + b)
    return math.exp((a - 1) * math.log(x) + (b - 1) * math.log1p(-x) - log_beta)


def _continued_fraction(x: float, a: float, b: float) -> float:
    """1 + d1 / (1 + d2 / (1 + ...)) of Abramowitz and Stegun's formula 26.5.8, by Lentz's method."""
    value = 1.0
    numerators = 1.0  # the ratio of successive numerators
    denominators = 0.0  # the inverse ratio of successive denominators
    for index in range(1, _MAX_TERMS):
        m = index // 2
        top = -(a + m) * (a + b + m) if index % 2 else m * (b - m)
        term = top * x / ((a + index - 1) * (a + index))
        numerators = 1 + term / numerators or _TINY
        denominators = 1 / (1 + term * denominators or _TINY)
        value *= numerators * denominators
        if abs(numerators * denominators - 1) < 1e-14:
            break
    return value
