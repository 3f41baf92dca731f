"""The interface of all classifiers, and the memberships and confidence that follow from their scores."""

from __future__ import annotations

from abc import ABC, abstractmethod

import numpy as np

from ..legend import Legend
from ..numeric.arrays import argmax, chunk_length, chunks


class Classifier(ABC):
    """Gives pixels, always (bands, n), a score for each class of `legend`.

    A classifier does not change once it is built, so threads can share it.
    """

    legend: Legend

    @property
    def rejects(self) -> bool:
        """Whether `predict` may leave pixels unclassified."""
        return False

    @abstractmethod
    def decision_function(self, pixels: np.ndarray, dtype: type = np.float64) -> np.ndarray:
        """The scores, (classes, n): the logarithm of each class's membership, plus any constant for each pixel."""

    def predict(self, pixels: np.ndarray) -> np.ndarray:
        """Each pixel's legend index, (n,): the class with the highest score, and the first on a tie.

        A subclass overrides this to leave pixels unclassified, or to find the same answer faster.
        """
        labels: np.ndarray = np.empty(pixels.shape[1], self.legend.index_type)
        for span in chunks(len(labels), chunk_length(len(self.legend))):
            labels[span] = argmax(self.decision_function(pixels[:, span]))
        return labels


class SpatialClassifier(Classifier):
    """A classifier that also looks at each pixel's neighbours, and so maps whole blocks."""

    @property
    @abstractmethod
    def reach(self) -> int:
        """No pixel further off than this has any effect on a score."""

    @abstractmethod
    def score_block(self, values: np.ndarray, valid: np.ndarray) -> np.ndarray:
        """The scores, (classes, rows, columns), of `values` (bands, rows, columns).

        Pixels that are not `valid` (rows, columns) may hold anything, and their scores mean nothing.
        """


def memberships(scores: np.ndarray, dtype: type | None = None) -> np.ndarray:
    """The softmax of `scores` (classes, n), which sums to 1 at each pixel.

    For a probabilistic classifier, these are the posterior probabilities.
    """
    shares = np.subtract(scores, scores.max(axis=0), out=np.empty(scores.shape, dtype or scores.dtype))
    np.maximum(shares, -80, out=shares)  # smaller shares are denormal in float32, which is very slow
    np.exp(shares, out=shares)
    shares /= shares.sum(axis=0)
    return shares


def confidence(shares: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Each pixel's membership in its own class, or 0 if it has none. `shares` is (classes, n), `labels` (n,)."""
    own = np.take_along_axis(shares, np.minimum(labels, len(shares) - 1)[None].astype(np.intp), axis=0)[0]
    return np.where(labels < len(shares), own, 0)


def runner_up(scores: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """The best class other than `labels` (n,) by `scores` (classes, n); unclassified where no other is possible."""
    others = np.where(np.arange(len(scores))[:, None] == labels, -np.inf, scores)
    return np.where(np.isneginf(others.max(axis=0)), len(scores), argmax(others))
