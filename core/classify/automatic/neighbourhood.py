"""The features of a pixel: its own bands, and the mean and texture of its surroundings."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ... import documents
from ...moments import Moments
from ...numeric.arrays import chunk_length, chunks, matmul
from ...numeric.diffusion import STEPS, Contrast, Diffusion
from .scaling import BandScaling

_MAX_COMPONENTS = 10
_TEXTURED = 2  # how many components have their variance measured
_MIN_VARIANCE = 1e-4  # in standard scores: far above float32's rounding, and below any sensor's noise
# The means stop only at edges twice as strong as those that stop the context. Of 1, 2 and no limit, that scored best
# on the design sets (docs/automatic.md).
_EDGE_TOLERANCE = 2.0


def principal_axes(scores: np.ndarray, count: int = _MAX_COMPONENTS) -> np.ndarray:
    """The loadings, (components, bands), of up to `count` principal components of `scores` (bands, n)."""
    variances, axes = np.linalg.eigh(Moments.from_pixels(scores).covariance)
    kept = np.clip(np.count_nonzero(variances > 1e-8 * variances.max()), 1, count)
    return np.ascontiguousarray(axes.T[::-1][:kept], np.float32)


def project(axes: np.ndarray, values: np.ndarray) -> np.ndarray:
    """`axes @ values` as float32.

    It is computed in float64, as BLAS rounds a column by its position, and results must not depend on the blocks.
    """
    projected = np.empty((len(axes), values.shape[1]), np.float32)
    for span in chunks(values.shape[1], chunk_length(4 * len(values))):
        projected[:, span] = matmul(axes.astype(np.float64), values[:, span].astype(np.float64))
    return projected


@dataclass(frozen=True, eq=False)
class Neighbourhood:
    """Computes features, in this order:

    - the scaled bands;
    - the 3 x 3 and then the 9 x 9 mean of each principal component, which do not cross strong edges;
    - the logarithm of the 3 x 3 and then of the 9 x 9 variance of the first two components.

    Pixels that are not valid count for nothing, so nodata is like the border of the image.
    """

    scaling: BandScaling
    loadings: np.ndarray  # (components, bands), of the scaled bands
    roughness: np.ndarray  # (bands,): the usual difference between adjacent pixels, in the scaled bands

    @property
    def bands(self) -> int:
        """The number of bands, which are the first features."""
        return len(self.roughness)

    def __len__(self) -> int:
        components = len(self.loadings)
        return self.bands + len(STEPS) * (components + min(components, _TEXTURED))

    def features(self, values: np.ndarray, valid: np.ndarray) -> tuple[np.ndarray, Contrast]:
        """The features, (features, rows * columns) of float32, of `values` (bands, rows, columns), and their contrast.

        A pixel's features depend on those within `diffusion.HALO` of it.
        """
        features = np.empty((len(self), valid.size), np.float32)
        scaled = self.scaling.transform(values.reshape(self.bands, -1), features[: self.bands], valid.ravel())
        contrast = Contrast.from_block(scaled, valid, self.roughness)
        components = project(self.loadings, scaled)
        first_variance = self.bands + len(STEPS) * len(components)
        means = features[self.bands : first_variance].reshape(len(STEPS), -1, valid.size)
        variances = features[first_variance:].reshape(len(STEPS), -1, valid.size)
        _log_variances(components[:_TEXTURED], Diffusion(contrast, np.inf), variances)
        within_edges = Diffusion(contrast, _EDGE_TOLERANCE)
        for index, plane in enumerate(components):
            for size, step in enumerate(STEPS):
                within_edges.smooth(plane, [step])
                means[size, index] = plane
        return features, contrast

    def to_json(self) -> dict[str, Any]:
        """The settings as arrays by name."""
        return {**self.scaling.to_json(), "loadings": self.loadings, "roughness": self.roughness}

    @classmethod
    def from_json(cls, stored: Mapping[str, Any], bands: int) -> Neighbourhood:
        """Read and check what `to_json` gave."""
        components = int(np.clip(len(stored["loadings"]), 1, _MAX_COMPONENTS))
        loadings = documents.numbers(stored, "loadings", components, bands).astype(np.float32)
        return cls(BandScaling.from_json(stored, bands), loadings, documents.numbers(stored, "roughness", bands))


def _log_variances(planes: np.ndarray, diffusion: Diffusion, out: np.ndarray) -> None:
    """Fill `out`, (window sizes, planes, n), with the logarithm of each plane's local variance."""
    for index, plane in enumerate(planes):
        mean = plane.copy()
        mean_square = np.square(plane)
        for size, step in enumerate(STEPS):
            diffusion.smooth(mean, [step])
            diffusion.smooth(mean_square, [step])
            variance = np.maximum(mean_square - np.square(mean), 0)
            np.log(variance + np.float32(_MIN_VARIANCE), out=out[size, index])
