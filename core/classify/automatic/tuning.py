"""Settings that are fitted to predictions of held-out training areas.

Each starts from a default and moves away from it as far as the evidence goes. The evidence is counted in areas, since
the pixels of one area mostly stand or fall together.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from ..classifier import memberships
from .classifier import Calibration, Evidence
from .sampling import AreaSample

# These were chosen on the design sets (docs/automatic.md).
DEFAULT_WEIGHTS = (0.15, 0.15, 0.45, 0.25)  # in the order of `Learner`; alone, the extra trees are most often best
_PULL_TO_WEIGHTS = 0.5  # the weight, in areas, of the default weights
_PRIOR_POWER = 0.8  # 1 trusts the classes' shares of the training pixels, and 0 makes all classes equally likely
DEFAULT_CONTEXT = 0.75
_CONTEXTS = (0.0, 0.25, 0.5, DEFAULT_CONTEXT, 0.9)
_PULL_TO_CONTEXT = 0.5  # over the number of areas: the fall in the Brier score that pays for a change of 1
_DEFAULT_SHARPNESS = 1.3  # a mean of several members is less sure than it should be
_MAX_CONFUSION = 0.01  # between classes that count as distinct
_PULL_TO_SHARPNESS = 20  # the weight, in areas, of the default sharpness

_MAX_CLASS_SIZE = 5000  # for the priors, as in the plain forest: a huge polygon is easy to draw, and says little
_AREA_POWER = 0.5  # an area weighs as the square root of its size
_MIN_WEIGHT = 0.05  # of a member: areas show no boundaries, so they cannot prove a member useless
_SHARPNESSES = np.geomspace(0.25, 4, 33)
_ITERATIONS = 300


def blend_weights(shares: np.ndarray, sample: AreaSample, default: Sequence[float] = DEFAULT_WEIGHTS) -> np.ndarray:
    """A weight for each member, from its held-out memberships (members, classes, n): stacking (Wolpert, 1992).

    The weights minimise the blend's Brier score plus their Kullback-Leibler divergence from the `default`, by
    exponentiated gradient descent. The more areas there are, the less the divergence counts.
    """
    weights = np.array(default)
    if not len(sample):
        return weights
    pixel_weights = sample.weights(_AREA_POWER)
    errors = membership_errors(shares, sample.classes)
    products = np.einsum("mkn,lkn,n->ml", errors, errors, pixel_weights)
    penalty = _PULL_TO_WEIGHTS / _effective_areas(sample)
    for _ in range(_ITERATIONS):
        gradient = 2 * products @ weights + penalty * np.log(np.maximum(weights, 1e-12) / default)
        weights = weights * np.exp(-gradient / (2 + penalty))
        weights /= weights.sum()
    return _MIN_WEIGHT + (1 - len(weights) * _MIN_WEIGHT) * weights


def distinct_classes(trials: Iterable[tuple[np.ndarray, np.ndarray]], count: int) -> np.ndarray:
    """(classes, classes): true where pixels of the row's class are all but never taken for the column's.

    Each trial is some pixels' true classes, (n,), and those predicted from their own bands, (n,).
    """
    distinct = ~np.eye(count, dtype=bool)
    for truth, predicted in trials:
        matrix = np.bincount(truth * count + predicted, minlength=count * count).reshape(count, count)
        distinct &= matrix <= _MAX_CONFUSION * matrix.sum(axis=1, keepdims=True)
    return distinct


def default_calibration(sample: AreaSample) -> Calibration:
    """The calibration without held-out areas, for members that learned from this sample.

    Its offsets replace the priors that the members learned, the classes' shares of the sample, by tempered shares of
    all the training pixels.
    """
    class_sizes = np.minimum(np.bincount(sample.area_classes, sample.area_sizes), _MAX_CLASS_SIZE)
    offsets = _PRIOR_POWER * np.log(class_sizes) - np.log(np.bincount(sample.classes))
    return Calibration(DEFAULT_CONTEXT, _DEFAULT_SHARPNESS, offsets - offsets.mean())


def calibrate(default: Calibration, evidence: Evidence, sample: AreaSample) -> Calibration:
    """The weight of the context and the sharpness that suit the held-out `evidence` at the pixels of `sample`.

    With few areas, a classifier that lacks some is much worse than the final one, so both stay near their defaults.
    """
    weights = sample.weights(_AREA_POWER)
    areas = _effective_areas(sample)

    def cost(candidate: Calibration) -> float:
        errors = membership_errors(memberships(candidate.scores(evidence)), sample.classes)
        brier = float(np.square(errors).sum(axis=0) @ weights)
        return brier + _PULL_TO_CONTEXT / areas * abs(candidate.context - default.context)

    candidates = (_with_best_sharpness(replace(default, context=context), evidence, sample) for context in _CONTEXTS)
    best = min(candidates, key=cost)
    trust = 1 / (1 + _PULL_TO_SHARPNESS / areas)
    return replace(best, sharpness=best.sharpness**trust * default.sharpness ** (1 - trust))


def _with_best_sharpness(calibration: Calibration, evidence: Evidence, sample: AreaSample) -> Calibration:
    """Temperature scaling (Guo and others, 2017), by the Brier score, which a mislabelled area cannot dominate.

    As in Platt (1999), the targets stop short of 0 and 1: a few areas that are all right do not prove certainty.
    """
    weights = sample.weights(_AREA_POWER)
    scores = replace(calibration, sharpness=1.0).scores(evidence)
    doubt = 1 / (_effective_areas(sample) + 2)
    is_true = np.arange(len(scores))[:, None] == sample.classes
    targets = np.where(is_true, 1 - doubt, doubt / (len(scores) - 1))
    losses = [np.square(memberships(scores * float(each)) - targets).sum(axis=0) @ weights for each in _SHARPNESSES]
    return replace(calibration, sharpness=float(_SHARPNESSES[np.argmin(losses)]))


def membership_errors(shares: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """Memberships (..., classes, n) minus the truth, which is 1 for the pixel's class and 0 for the others."""
    return shares - (np.arange(shares.shape[-2])[:, None] == classes)


def _effective_areas(sample: AreaSample) -> float:
    """Kish's effective sample size: the number of equal areas that would tell as much."""
    return float(1 / np.square(np.bincount(sample.areas, sample.weights(_AREA_POWER))).sum())
