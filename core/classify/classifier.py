"""The one classifier shape: pixels in, a score a class out. Everything else is computed from the scores."""

from __future__ import annotations

from abc import ABC, abstractmethod

import numpy as np

from ..legend import Legend
from ..numeric.arrays import argmax, chunk_length, chunks


class Classifier(ABC):
    """Immutable once built, so that threads can share it."""

    legend: Legend

    @property
    def rejects(self) -> bool:
        """Whether `labels` may leave pixels unclassified."""
        return False

    @abstractmethod
    def decision_function(self, pixels: np.ndarray, dtype: type = np.float64) -> np.ndarray:
        """(classes, n): the logarithm of each class's membership, give or take a constant for each pixel."""

    def predict(self, pixels: np.ndarray) -> np.ndarray:
        """Each pixel's legend index: the class with the highest score, the first on a tie, or else unclassified.

        A classifier overrides this to reject pixels, or to find the same answer sooner.
        """
        labels: np.ndarray = np.empty(pixels.shape[1], self.index_type)
        for span in chunks(len(labels), chunk_length(len(self.legend))):
            labels[span] = argmax(self.decision_function(pixels[:, span]))
        return labels

    @property
    def index_type(self) -> type:
        return np.uint8 if len(self.legend) < 254 else np.uint16


def memberships(scores: np.ndarray, dtype: type | None = None) -> np.ndarray:
    """Shares that sum to 1 over the classes: posterior probabilities, for a probabilistic classifier."""
    shares = np.subtract(scores, scores.max(axis=0), out=np.empty(scores.shape, dtype or scores.dtype))
    np.maximum(shares, -80, out=shares)  # smaller shares are denormal in float32, which is very slow
    np.exp(shares, out=shares)
    shares /= shares.sum(axis=0)
    return shares


def confidence(shares: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """The membership of each pixel in the class that it was given; 0 where it was given none."""
    own = np.take_along_axis(shares, np.minimum(labels, len(shares) - 1)[None].astype(np.intp), axis=0)[0]
    return np.where(labels < len(shares), own, 0)


def runner_up(scores: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """The best class other than the one given; unclassified where no other is possible."""
    others = np.where(np.arange(len(scores))[:, None] == labels, -np.inf, scores)
    return np.where(np.isneginf(others.max(axis=0)), len(scores), argmax(others))
