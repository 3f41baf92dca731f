"""Applying a support vector machine with a Gaussian kernel, fitted one class against one."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..legend import Legend
from ..numeric.arrays import chunks, matmul
from .classifier import Classifier

_SHARPNESS = 1.5  # of two classes, a pixel on the margin then has a membership of 95 %
_PIXELS, _VECTORS = 1024, 128  # kernel values are made in pieces that stay in the processor's cache


@dataclass(frozen=True, eq=False)
class BinarySVM:
    """The machine for two classes. Its decision is above 0 for the first."""

    first: int
    second: int
    vectors: np.ndarray  # places among the training pixels
    weights: np.ndarray
    intercept: float


class SupportVectors(Classifier):
    """A class scores its worst decision against any other, so one that wins all its duels has the highest score."""

    def __init__(
        self,
        legend: Legend,
        centre: np.ndarray,
        factor: np.ndarray,
        gamma: float,
        rows: np.ndarray,
        classes: np.ndarray,
        duels: Sequence[BinarySVM],
    ) -> None:
        """`rows` are the training pixels as (pixel - centre) * factor."""
        self.legend, self._centre, self._factor = legend, centre[:, None], factor[:, None]
        used = np.unique(np.concatenate([duel.vectors for duel in duels]))
        vectors, owners = rows[used], classes[used]
        weights = np.zeros((len(legend), len(used)))  # in each vector's duel with each class, in its own class's favour
        self._intercepts = np.diag(np.full(len(legend), np.inf))
        for duel in duels:
            rivals = np.where(classes[duel.vectors] == duel.first, duel.second, duel.first)
            weights[rivals, np.searchsorted(used, duel.vectors)] = np.abs(duel.weights)
            self._intercepts[duel.first, duel.second] = duel.intercept
            self._intercepts[duel.second, duel.first] = -duel.intercept
        # The kernel's exponent, -gamma |z - v|², is one product with the terms z, 1 and |z|².
        exponents = gamma * np.column_stack([2 * vectors, -(vectors**2).sum(axis=1), -np.ones(len(used))])
        self._pieces = [
            (index, exponents[own[span]], np.ascontiguousarray(weights[:, own[span]]))
            for index, own in enumerate(np.flatnonzero(owners == index) for index in range(len(legend)))
            for span in chunks(len(own), _VECTORS)
        ]

    def decision_function(self, pixels: np.ndarray, dtype: type = np.float64) -> np.ndarray:
        scores: np.ndarray = np.empty((len(self.legend), pixels.shape[1]), dtype)
        for span in chunks(pixels.shape[1], _PIXELS):
            scores[:, span] = _SHARPNESS * self.decisions(pixels[:, span]).min(axis=1)
        return scores

    def decisions(self, pixels: np.ndarray) -> np.ndarray:
        """(classes, classes, n): above 0 where the first class beats the second, and infinite against itself."""
        z = (pixels - self._centre) * self._factor
        terms = np.vstack([z, np.ones(z.shape[1]), np.einsum("bn,bn->n", z, z)])
        support = np.zeros((len(self.legend), len(self.legend), z.shape[1]))
        buffer = np.empty((_VECTORS, z.shape[1]))
        for index, exponents, weights in self._pieces:
            kernel = matmul(exponents, terms, buffer[: len(exponents)])
            support[index] += matmul(weights, np.exp(kernel, out=kernel))
        return support - support.transpose(1, 0, 2) + self._intercepts[:, :, None]
