"""Principal components: the eigenvectors of the bands' covariance or correlation matrix."""

from __future__ import annotations

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..band_identity import Identity
from ..bands import Bands
from ..documents import numbers
from ..errors import CovermapError
from ..moments import Moments
from ..numeric.arrays import chunk_length, chunks, matmul
from .options import Matrix

_ROUNDING = 1e-14  # of the first eigenvalue: anything smaller cannot be told from 0


@dataclass(frozen=True, eq=False)
class Components:
    """A principal component analysis. A pixel's scores are `loadings @ ((pixel - mean) / scale)`."""

    matrix: Matrix
    count: int  # of pixels
    mean: np.ndarray
    scale: np.ndarray
    variances: np.ndarray  # the eigenvalues, largest first
    loadings: np.ndarray  # a unit row a component, with its largest entry positive

    @classmethod
    def from_moments(cls, moments: Moments, matrix: Matrix) -> Components:
        """The eigendecomposition of the bands' covariance or correlation matrix."""
        if not moments.std.any():
            raise CovermapError(
                f"Every band is constant over the {moments.count:,} valid pixels, so there are no components. "
                "Choose other bands or a larger area."
            )
        covariance = moments.covariance
        scale = np.ones(len(moments.mean))
        if matrix is Matrix.CORRELATION:
            covariance = moments.scatter / moments.count  # divisor n, as is usual for standard scores
            scale = np.where(moments.std > 0, np.sqrt(np.diag(covariance)), 1)
        values, vectors = np.linalg.eigh(covariance / scale / scale[:, None])
        values, vectors = values[::-1], vectors.T[::-1]
        signs = np.sign(vectors[np.arange(len(vectors)), np.abs(vectors).argmax(axis=1)])
        variances = np.where(values > _ROUNDING * values[0], values, 0)
        return cls(matrix, moments.count, moments.mean, scale, variances, vectors * signs[:, None] + 0.0)

    @classmethod
    def from_record(cls, stored: Mapping[str, Any]) -> Components:
        """The analysis that `to_record` stored. The components that were not kept have no loadings."""
        bands = len(stored["mean"])
        kept = len(stored["loadings"])
        mean, scale, variances = (numbers(stored, key, bands) for key in ("mean", "scale", "variances"))
        loadings = np.vstack([numbers(stored, "loadings", kept, bands), np.zeros((bands - kept, bands))])
        return cls(Matrix[stored["matrix"]], int(stored["pixels"]), mean, scale, variances, loadings)

    def to_record(self, kept: int) -> dict[str, Any]:
        """What it takes to give another image the same first `kept` components."""
        return {
            "matrix": self.matrix.name,
            "pixels": self.count,
            "mean": self.mean,
            "scale": self.scale,
            "variances": self.variances,
            "loadings": self.loadings[:kept],
        }

    @property
    def identities(self) -> list[Identity]:
        """Each component's identity, which tells it from the same component of any other analysis."""
        # Six digits are the same however the sums were ordered.
        summary = " ".join(f"{number:.6g}" for number in (*self.mean.round(9), self.variances[0]))
        analysis = hashlib.sha256(summary.encode()).hexdigest()[:8]
        recipe = f"of the {self.matrix.name.lower()} analysis {analysis}"
        return [Identity(band=name, recipe=f"{name} {recipe}") for name in self.names]

    @property
    def shares(self) -> np.ndarray:
        """The share of the total variance that each component explains."""
        return self.variances / self.variances.sum()

    @property
    def names(self) -> list[str]:
        """PC1, PC2 and so on."""
        return [f"PC{number + 1}" for number in range(len(self.variances))]

    def enough_for(self, share: float) -> int:
        """The fewest components that explain this share of the variance."""
        return min(int(np.searchsorted(self.shares.cumsum(), share - 1e-12)) + 1, len(self.variances))

    def transform(self, pixels: np.ndarray, kept: int) -> np.ndarray:
        """The first `kept` scores of (bands, n) pixels: (kept, n) in float32.

        A component without variance is exactly 0, so that classifiers do not fit its rounding error.
        """
        weights = (self.loadings / self.scale * (self.variances > 0)[:, None])[:kept]
        # float32 errs by about 1e-7 of the largest component, which must stay far below the smallest.
        smallest = self.variances[:kept][self.variances[:kept] > 0][-1]
        dtype = np.result_type(pixels.dtype, np.float32 if smallest > 1e-6 * self.variances[0] else np.float64)
        centre = self.mean.astype(dtype)
        # The first column acts on a row of ones, and makes up for the rounding of the centre.
        weights = np.column_stack([weights @ (centre - self.mean), weights]).astype(dtype)
        scores = np.empty((kept, pixels.shape[1]), dtype)
        length = chunk_length(4 * len(pixels))
        buffer = np.ones((len(pixels) + 1, length), dtype)
        for span in chunks(pixels.shape[1], length):
            terms = buffer[:, : span.stop - span.start]
            terms[1:] = pixels[:, span]
            terms[1:] -= centre[:, None]
            matmul(weights, terms, scores[:, span])
        return scores.astype(np.float32, copy=False)

    def to_json(self, bands: Bands, kept: int) -> dict[str, Any]:
        """The analysis as the contents of the JSON output."""
        components = [
            {"name": name, "variance": variance, "share": share, "loadings": loadings}
            for name, variance, share, loadings in zip(self.names, self.variances, self.shares, self.loadings)
        ]
        return {
            "matrix": self.matrix.name.lower(),
            "pixels": self.count,
            "bands": bands.to_json(),
            "mean": self.mean,
            "scale": self.scale,
            "kept": kept,
            "components": components,
        }
