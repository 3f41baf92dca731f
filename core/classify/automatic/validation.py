"""Holding out whole training areas, and what the predictions of them show."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...signatures import Signatures
from ...training.survey import TrainingAreas, group_folds
from ..trees.forest import FittedForest
from .classifier import AutomaticClassifier
from .sampling import AreaSample
from .tuning import membership_errors

_FOLDS = 5
_FOLDS_IF_LARGE = 3  # each fold fits all the members again
_LARGE = 3000  # pixels
NEVER = -1  # the fold of an area that is never held out
_MAX_SHARE = 0.9  # of its class's pixels, for an area to be held out
_RELIABILITY_EDGES = np.array([0.5, 0.7, 0.8, 0.9, 0.97])
_SUSPECT_AGREEMENT = 0.25  # an area is suspect if less than this share of it is given its own class


def assign_folds(sample: AreaSample, seed: int) -> np.ndarray:
    """Each pixel's fold, (n,), which is that of its area.

    An area that is all or nearly all of its class is `NEVER` held out, as that would only test how little is left.
    """
    areas, places = np.unique(sample.areas, return_inverse=True)
    classes = sample.area_classes[areas]
    sizes = sample.area_sizes[areas]
    testable = sizes <= _MAX_SHARE * np.bincount(classes, sizes)[classes]
    folds = np.full(len(areas), NEVER)
    folds[testable] = group_folds(classes[testable], _FOLDS_IF_LARGE if len(sample) > _LARGE else _FOLDS, seed)
    return folds[places]


@dataclass(frozen=True)
class SuspectArea:
    """A training area that is mostly given other classes when it is held out."""

    area: int
    agreement: float  # the share of its pixels that are given its own class
    rival: int  # the legend index of the other class that it resembles most
    rival_membership: float  # the mean over its pixels


@dataclass(frozen=True)
class ConfidenceBand:
    """Held-out pixels of similar confidence."""

    low: float
    high: float
    share: float  # of all the held-out pixels
    confidence: float  # their mean
    accuracy: float


@dataclass(frozen=True, eq=False)
class HeldOut:
    """Memberships of training pixels, from classifiers that saw nothing of their areas.

    In every figure, a sampled pixel stands for its share of its area.
    """

    sample: AreaSample
    shares: np.ndarray  # (classes, n)

    @property
    def matrix(self) -> np.ndarray:
        """The confusion matrix in pixels, (classes, classes). Rows are predicted classes, and columns true ones."""
        count = len(self.shares)
        cells = self.shares.argmax(axis=0) * count + self.sample.classes
        pixels = self.sample.area_sizes[np.unique(self.sample.areas)].sum()
        return np.bincount(cells, pixels * self.sample.weights(), count * count).reshape(count, count)

    @property
    def is_correct(self) -> np.ndarray:
        """Whether each pixel is given its own class, (n,)."""
        return self.shares.argmax(axis=0) == self.sample.classes

    @property
    def overall(self) -> float:
        """Overall accuracy."""
        return float(self.is_correct @ self.sample.weights())

    @property
    def brier(self) -> float:
        """The Brier score (1950): the mean squared error of the memberships, from 0 for perfect to 2."""
        return float(np.square(membership_errors(self.shares, self.sample.classes)).sum(axis=0) @ self.sample.weights())

    @property
    def area_count(self) -> int:
        """The number of areas that were tested."""
        return len(np.unique(self.sample.areas))

    @property
    def producers(self) -> np.ndarray:
        """Each class's producer's accuracy; NaN for a class that was not tested."""
        return self._per_class(self.matrix.sum(axis=0))

    @property
    def users(self) -> np.ndarray:
        """Each class's user's accuracy; NaN for a class that was not tested or never predicted."""
        return self._per_class(self.matrix.sum(axis=1))

    @property
    def f1(self) -> np.ndarray:
        """Each class's F1 score; NaN for a class that was not tested."""
        return self._per_class((self.matrix.sum(axis=0) + self.matrix.sum(axis=1)) / 2)

    def _per_class(self, totals: np.ndarray) -> np.ndarray:
        matrix = self.matrix
        return np.diag(matrix) / np.where((totals > 0) & matrix.any(axis=0), totals, np.nan)

    def reliability(self) -> list[ConfidenceBand]:
        """How often pixels of each level of confidence are right. Levels without pixels are left out."""
        confidence = self.shares.max(axis=0)
        levels = np.searchsorted(_RELIABILITY_EDGES, confidence, "right")
        edges = [0.0, *_RELIABILITY_EDGES.tolist(), 1.0]
        bands = []
        for level in np.unique(levels):
            weights = self.sample.weights() * (levels == level)
            means = (float(np.average(values, weights=weights)) for values in (confidence, self.is_correct))
            bands.append(ConfidenceBand(edges[level], edges[level + 1], float(weights.sum()), *means))
        return bands

    def suspects(self) -> list[SuspectArea]:
        """The areas that look like another class, with the clearest cases first."""
        areas, places, counts = np.unique(self.sample.areas, return_inverse=True, return_counts=True)
        agreement = np.bincount(places, self.is_correct) / counts
        means = np.array([np.bincount(places, shares) for shares in self.shares]) / counts
        means[self.sample.area_classes[areas], np.arange(len(areas))] = 0
        found = [
            SuspectArea(int(areas[i]), float(agreement[i]), int(means[:, i].argmax()), float(means[:, i].max()))
            for i in np.flatnonzero(agreement < _SUSPECT_AGREEMENT)
        ]
        return sorted(found, key=lambda suspect: -suspect.rival_membership)


@dataclass(frozen=True, eq=False)
class Validation:
    """What each step of the automatic classifier makes of the held-out areas."""

    folds: int
    members: list[HeldOut]
    blend: HeldOut
    final: HeldOut  # with context and calibration; of some of the pixels, where they are many and scattered


@dataclass(frozen=True, eq=False)
class AutomaticFit:
    """A fitted classifier, and what its fitting showed."""

    classifier: AutomaticClassifier
    training: Signatures  # of the pixels that it learned from
    forest: FittedForest  # the member that sees only the bands
    areas: TrainingAreas
    feature_ids: tuple[int, ...]  # of the training layer; none for a training raster
    validation: Validation | None  # None if no class has two areas

    @property
    def band_importance(self) -> np.ndarray:
        """Each band's share of the decrease in impurity in the forest that sees only the bands, (bands,)."""
        return self.forest.importance

    def feature_id(self, area: int) -> int | None:
        """The id of the feature that a training area belongs to; None for a patch of a training raster."""
        return self.feature_ids[self.areas.features[area]] if self.feature_ids else None
