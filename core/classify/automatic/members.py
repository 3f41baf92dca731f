"""The learners of the automatic classifier, and their weighted mean.

Trees and networks make different mistakes, and so do learners that see a pixel alone and with its surroundings. Those
that see it alone keep boundaries sharp, which training areas, drawn well inside a cover, cannot teach.
"""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import Enum
from typing import Any

import numpy as np

from ... import documents
from ...bands import Bands
from ...legend import Legend
from ...moments import Moments
from ...monitor import SILENT
from ..classifier import Classifier, memberships
from ..models.kinds import classifier_from_json, classifier_to_json
from ..network_training import train_network
from ..options import NetworkOptions
from ..trees.forest import FittedForest, Forest, ForestOptions, fit_forest
from .neighbourhood import principal_axes, project

# These trade accuracy on the design sets (docs/automatic.md) against the time to fit and apply.
TREES = 50
FOLD_TREES = 20  # in the forests that only predict held-out areas
_MIN_SPLIT = 4
_MAX_TREE_FEATURES = 60  # extra trees take every second feature, or third, until there are no more than this
_TREE_COMPONENTS = 8
_RIDGE = 0.05  # the share of each variance that is added to it, so that the covariance can be inverted
_HIDDEN = (64,)
_PRESENTED = 50_000  # pixels shown to a network in all its epochs
_MAX_EPOCHS = 12
_LEARNING_RATE = 0.01
_SURE = 0.95  # a membership that extra trees of the default weight could not overturn


class Learner(Enum):
    """The kinds of member."""

    PIXEL_FOREST = "Random forest on the pixel"
    PIXEL_NETWORK = "Neural network on the pixel"
    NEIGHBOURHOOD_TREES = "Extra trees on the pixel and its surroundings"
    NEIGHBOURHOOD_NETWORK = "Neural network on the pixel and its surroundings"

    @property
    def sees_neighbours(self) -> bool:
        """Whether it uses all the features, or only the bands."""
        return self in (Learner.NEIGHBOURHOOD_TREES, Learner.NEIGHBOURHOOD_NETWORK)


@dataclass(frozen=True, eq=False)
class Inputs:
    """What a member is shown: every `stride`-th of the first `count` features, then some weighted sums of them."""

    count: int
    stride: int = 1
    projection: np.ndarray | None = None  # (sums, count)

    def __len__(self) -> int:
        return math.ceil(self.count / self.stride) + (0 if self.projection is None else len(self.projection))

    def select(self, features: np.ndarray) -> np.ndarray:
        """The member's inputs, (inputs, n), from (features, n)."""
        plain = features[: self.count : self.stride]
        if self.projection is None:
            return plain
        return np.vstack([plain, project(self.projection, features[: self.count])])


@dataclass(frozen=True, eq=False)
class Member:
    """A fitted learner."""

    learner: Learner
    inputs: Inputs
    classifier: Classifier
    fitted: FittedForest | None = None  # what the fitting of a forest showed; it is not saved

    def shares(self, features: np.ndarray) -> np.ndarray:
        """Each class's membership, (classes, n) of float32. A forest stops counting votes where the winner is clear."""
        inputs = self.inputs.select(features)
        if isinstance(self.classifier, Forest):
            return self.classifier.shares(inputs, early=True)
        return memberships(self.classifier.decision_function(inputs), np.float32)  # float64 for the reason in `project`

    def to_json(self) -> dict[str, Any]:
        """The member as JSON values and arrays."""
        return {
            "learner": self.learner.name.lower(),
            "stride": self.inputs.stride,
            "projection": self.inputs.projection,
            "classifier": classifier_to_json(self.classifier),
        }

    @classmethod
    def from_json(cls, stored: Mapping[str, Any], legend: Legend, bands: int, features: int) -> Member:
        """Read and check what `to_json` gave, for this many bands and features."""
        learner = Learner[str(stored["learner"]).upper()]
        count = features if learner.sees_neighbours else bands
        if stored["stride"] not in range(1, count + 1):
            raise ValueError(f"'stride' should be a whole number from 1 to {count}")
        if stored["classifier"]["kind"] not in ("forest", "network"):
            raise ValueError("a member should be a forest or a network")
        projection = None
        if stored["projection"] is not None:
            projection = documents.numbers(stored, "projection", len(stored["projection"]), count).astype(np.float32)
        inputs = Inputs(count, int(stored["stride"]), projection)
        return cls(learner, inputs, classifier_from_json(stored["classifier"], legend, len(inputs)))


@dataclass(frozen=True, eq=False)
class Blend:
    """The weighted mean of some members' memberships."""

    members: Sequence[Member]
    weights: np.ndarray  # (members,), summing to 1
    distinct: np.ndarray  # (classes, classes): whether the row's class is all but never taken for the column's

    def shares(self, features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The blend's memberships from (features, n), and those of `pixel_shares`. Both are (classes, n) of float32.

        This is a cascade: the extra trees cost as much as the rest together, and are asked only where those doubt.
        """
        costly = list(Learner).index(Learner.NEIGHBOURHOOD_TREES)
        each = [member.shares(features) for index, member in enumerate(self.members) if index != costly]
        weights = np.delete(self.weights, costly)
        total = np.zeros_like(each[0])
        for shares, weight in zip(each, weights / weights.sum()):
            total += shares * np.float32(weight)
        doubtful = np.flatnonzero(total.max(axis=0) < _SURE)
        if len(doubtful):
            first = total.take(doubtful, axis=1)
            second = self.members[costly].shares(features.take(doubtful, axis=1))
            total[:, doubtful] = first + (second - first) * np.float32(self.weights[costly])
        return total, from_pixel_alone(each)

    def pixel_shares(self, bands: np.ndarray) -> np.ndarray:
        """The mean memberships, (classes, n), of the members that need only the scaled bands, (bands, n)."""
        return from_pixel_alone([m.shares(bands) for m in self.members if not m.learner.sees_neighbours])


def from_pixel_alone(shares: Sequence[np.ndarray] | np.ndarray) -> np.ndarray:
    """From the members' memberships in the order of `Learner`, the mean of the two that see only the pixel."""
    forest, network, *_ = shares
    return (forest + network) / 2


def fit_member(
    learner: Learner, features: np.ndarray, bands: int, classes: np.ndarray, legend: Legend, trees: int, seed: int
) -> Member:
    """Fit a learner to `features` (features, n), of which the first are the `bands`. Every class needs a pixel."""
    inputs = Inputs(len(features) if learner.sees_neighbours else bands)
    if learner in (Learner.PIXEL_NETWORK, Learner.NEIGHBOURHOOD_NETWORK):
        epochs = min(math.ceil(_PRESENTED / len(classes)), _MAX_EPOCHS)
        settings = NetworkOptions(_HIDDEN, epochs, epochs, held_out=0, learning_rate=_LEARNING_RATE, seed=seed)
        history = train_network(inputs.select(features), classes, legend, Bands.unnamed(len(inputs)), settings, SILENT)
        return Member(learner, inputs, history.network)
    is_extra = learner is Learner.NEIGHBOURHOOD_TREES
    if is_extra:
        inputs = Inputs(len(features), math.ceil(len(features) / _MAX_TREE_FEATURES), _oblique_axes(features, classes))
    options = ForestOptions(trees, extra=is_extra, min_split=_MIN_SPLIT if is_extra else 2, seed=seed)
    fitted = fit_forest(inputs.select(features), classes, legend, options)
    return Member(learner, inputs, fitted.forest, fitted)


def _oblique_axes(features: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """Fisher's linear discriminants and the first principal components, as (axes, features).

    A tree splits on one input at a time. These let it follow a class boundary that runs across correlated bands.
    """
    spread = features.std(axis=1, dtype=np.float64)
    factor = np.divide(1, spread, out=np.zeros_like(spread), where=spread > 1e-6)
    scores = features * factor[:, None].astype(np.float32)
    means = np.array([scores[:, classes == index].mean(axis=1) for index in range(classes.max() + 1)])
    within = Moments.from_pixels(scores - means.T[:, classes]).covariance
    within += np.diag(_RIDGE * np.diag(within) + 1e-3)
    centred = means - means.mean(axis=0)
    directions = np.linalg.solve(within, centred.T).T
    _, rotation = np.linalg.eigh(directions @ centred.T)
    discriminants = (rotation.T[::-1] @ directions)[: min(len(means) - 1, len(features), _MAX_TREE_FEATURES)]
    return (np.vstack([discriminants, principal_axes(scores, _TREE_COMPONENTS)]) * factor).astype(np.float32)
