"""Applying a support vector machine with a Gaussian kernel, fitted one class against one."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any

import numpy as np

from .. import documents
from ..legend import Legend
from ..numeric.arrays import chunks, matmul
from .classifier import Classifier

_SHARPNESS = 1.5  # of two classes, a pixel on the margin then has a membership of 95 %
_PIXELS = 1024  # kernel values are made in pieces of this many pixels and vectors, to stay in the processor's cache
_VECTORS = 128
_FLOAT32_EXPONENT = 300  # the largest gamma |v|² at which float32 keeps the kernel within about 1e-4
_MIN_EXPONENT = -60  # below about -87 the kernel is denormal in float32, which is very slow
_FAR = 1e6  # standard deviations; a pixel is taken as no further out, so that its square cannot overflow


@dataclass(frozen=True, eq=False)
class BinarySVM:
    """The machine for two classes. Its decision is above 0 for the first."""

    first: int
    second: int
    vectors: np.ndarray  # indices into the training pixels
    weights: np.ndarray
    intercept: float


class SupportVectorMachine(Classifier):
    """A one-against-one support vector machine. A class that beats every other has the highest score."""

    def __init__(
        self,
        legend: Legend,
        centre: np.ndarray,
        factor: np.ndarray,
        gamma: float,
        rows: np.ndarray,
        classes: np.ndarray,
        machines: Sequence[BinarySVM],
    ) -> None:
        """`rows` (n, bands) are the training pixels as (pixel - centre) * factor, and `classes` their indices."""
        self.legend = legend
        self._centre = centre[:, None]
        self._factor = factor[:, None]
        used = np.unique(np.concatenate([machine.vectors for machine in machines]))
        vectors = rows[used]
        owners = classes[used]
        self._gamma = gamma
        self._vectors = vectors
        self._owners = owners
        self._machines = [replace(own, vectors=np.searchsorted(used, own.vectors)) for own in machines]
        weights = np.zeros((len(legend), len(used)))  # of each vector, for its own class against each other class
        self._intercepts = np.diag(np.full(len(legend), np.inf))
        for machine in machines:
            other_classes = np.where(classes[machine.vectors] == machine.first, machine.second, machine.first)
            weights[other_classes, np.searchsorted(used, machine.vectors)] = np.abs(machine.weights)
            self._intercepts[machine.first, machine.second] = machine.intercept
            self._intercepts[machine.second, machine.first] = -machine.intercept
        # The kernel's exponent, -gamma |z - v|², is one product with the terms z, 1 and |z|².
        exponents = gamma * np.column_stack([2 * vectors, -(vectors**2).sum(axis=1), -np.ones(len(used))])
        self._dtype = np.float32 if np.abs(exponents).max() <= _FLOAT32_EXPONENT else np.float64
        exponents = exponents.astype(self._dtype)
        self._pieces = [
            (index, exponents[own[span]], np.ascontiguousarray(weights[:, own[span]], self._dtype))
            for index, own in enumerate(np.flatnonzero(owners == index) for index in range(len(legend)))
            for span in chunks(len(own), _VECTORS)
        ]

    @property
    def vector_count(self) -> int:
        """The number of support vectors, to which the time for a pixel is proportional."""
        return len(self._vectors)

    def decision_function(self, pixels: np.ndarray, dtype: type = np.float64) -> np.ndarray:
        """Each class's lowest decision value against any other, scaled: (classes, n)."""
        scores: np.ndarray = np.empty((len(self.legend), pixels.shape[1]), dtype)
        for span in chunks(pixels.shape[1], _PIXELS):
            scores[:, span] = _SHARPNESS * self.decisions(pixels[:, span]).min(axis=1)
        return scores

    def decisions(self, pixels: np.ndarray) -> np.ndarray:
        """(classes, classes, n): above 0 where the first class beats the second, and infinite against itself."""
        z = np.clip((pixels - self._centre) * self._factor, -_FAR, _FAR)
        terms = np.vstack([z, np.ones(z.shape[1]), np.einsum("bn,bn->n", z, z)]).astype(self._dtype)
        support: np.ndarray = np.zeros((len(self.legend), len(self.legend), z.shape[1]), self._dtype)
        buffer = np.empty((_VECTORS, z.shape[1]), self._dtype)
        floor = np.full(z.shape[1], _MIN_EXPONENT, self._dtype)
        for index, exponents, weights in self._pieces:
            kernel = matmul(exponents, terms, buffer[: len(exponents)])
            np.maximum(kernel, floor, out=kernel)
            support[index] += matmul(weights, np.exp(kernel, out=kernel))
        return support - support.transpose(1, 0, 2) + self._intercepts[:, :, None]

    def to_json(self) -> dict[str, Any]:
        """The machine as JSON values and arrays, without its legend."""
        return {
            "centre": self._centre.ravel(),
            "factor": self._factor.ravel(),
            "gamma": self._gamma,
            "vectors": self._vectors,
            "vector_classes": self._owners,
            "machines": [vars(machine) for machine in self._machines],
        }

    @classmethod
    def from_json(cls, stored: Mapping[str, Any], legend: Legend, bands: int) -> SupportVectorMachine:
        """Read and check what `to_json` gave."""
        centre, factor = (documents.numbers(stored, key, bands) for key in ("centre", "factor"))
        gamma = float(documents.numbers(stored, "gamma"))
        if gamma <= 0:
            raise ValueError("'gamma' should be above 0")
        vectors = documents.numbers(stored, "vectors", len(stored["vectors"]), bands)
        owners = documents.indices(stored, "vector_classes", len(vectors), range(len(legend)))
        pairs = list(combinations(range(len(legend)), 2))
        if not pairs or [(own["first"], own["second"]) for own in stored["machines"]] != pairs:
            raise ValueError("'machines' should hold one machine for each pair of classes, in order")
        machines = []
        for pair, own in zip(pairs, stored["machines"]):
            used = documents.indices(own, "vectors", len(own["vectors"]), range(len(vectors)))
            if not np.isin(owners[used], pair).all():
                raise ValueError("a machine has a support vector of a third class")
            weights = documents.numbers(own, "weights", len(used))
            machines.append(BinarySVM(*pair, used, weights, float(documents.numbers(own, "intercept"))))
        return cls(legend, centre, factor, gamma, vectors, owners, machines)
