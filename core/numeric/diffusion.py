"""Local means that stop at edges and at nodata, by anisotropic diffusion (Perona and Malik, 1990).

A block is taken as one long row, in which the pixel below is `columns` further on, so every step is one pass over
contiguous memory. Each result is the same, to the last bit, wherever the block's borders lie beyond its reach.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

STEPS = (1, 3)  # a mean of three pixels, then of three such means, is a mean of nine
HALO = sum(STEPS)  # of a 9 x 9 mean
_EDGE = 7.5  # the contrast at which the conductance is 1/2


@dataclass(frozen=True, eq=False)
class Contrast:
    """How much each pixel of a flattened block differs from the next one down, and from the next one across.

    It is the mean over the bands of (difference / roughness)², and infinite where either pixel is not active.
    """

    down: np.ndarray
    across: np.ndarray
    columns: int

    @classmethod
    def from_block(cls, values: np.ndarray, active: np.ndarray, roughness: np.ndarray) -> Contrast:
        """From `values` (bands, rows, columns), `active` (rows, columns) and each band's usual difference (bands,)."""
        columns = active.shape[1]
        varying = np.flatnonzero(roughness > 0)
        totals = [(stride, np.zeros(active.size - stride, np.float32)) for stride in (columns, 1)]
        with np.errstate(over="ignore", invalid="ignore"):  # inactive pixels may hold anything
            for band in varying:
                plane = values[band].astype(np.result_type(values.dtype, np.float32), copy=False).ravel()
                for stride, total in totals:
                    difference = plane[stride:] - plane[:-stride]
                    difference *= float(1 / (roughness[band] * np.sqrt(len(varying))))
                    total += np.square(difference, out=difference)
        flat = active.ravel()
        for stride, total in totals:
            total[~(flat[stride:] & flat[:-stride])] = np.inf
        down, across = (total for _, total in totals)
        across[columns - 1 :: columns] = np.inf  # the end of one row does not touch the start of the next
        return cls(down, across, columns)

    def exceeds(self, threshold: float) -> np.ndarray:
        """Whether each pixel, (rows * columns,), differs by more than this from any of its four active neighbours."""
        found = np.zeros(len(self.across) + 1, bool)
        for stride, differences in ((self.columns, self.down), (1, self.across)):
            is_edge = (differences > threshold) & np.isfinite(differences)
            found[stride:] |= is_edge
            found[:-stride] |= is_edge
        return found


class Diffusion:
    """Replaces planes by their local means. In a block without edges, these are plain 3 x 3 and 9 x 9 means."""

    def __init__(self, contrast: Contrast, tolerance: float = 1) -> None:
        """With a `tolerance` of 2 an edge must be twice as strong to count. With infinity only inactive pixels do."""
        size = len(contrast.across) + 1
        self._flow = np.empty(size, np.float32)
        # For each step: how far apart two pixels are in the flattened block, and the share that they exchange.
        self._passes: dict[int, list[tuple[int, np.ndarray]]] = {step: [] for step in STEPS}
        for stride, differences in ((contrast.columns, contrast.down), (1, contrast.across)):
            conductance = _conductance(differences, tolerance) / np.float32(3)
            for step in STEPS:
                length = size - step * stride
                if length > 0:  # the strongest edge on the way decides
                    along = [conductance[start : start + length] for start in range(0, step * stride, stride)]
                    self._passes[step].append((step * stride, np.minimum.reduce(along)))

    def smooth(self, plane: np.ndarray, steps: Iterable[int] = STEPS) -> None:
        """Smooth a flat float32 plane in place. Step 1 gives the 3 x 3 mean, and step 3 widens that to 9 x 9."""
        for step in steps:
            for distance, share in self._passes[step]:
                flow = self._flow[: len(share)]
                np.subtract(plane[distance:], plane[:-distance], out=flow)
                flow *= share
                plane[:-distance] += flow
                plane[distance:] -= flow


def _conductance(contrast: np.ndarray, tolerance: float) -> np.ndarray:
    """1 between equal pixels, and 0 across a strong edge."""
    if np.isinf(tolerance):
        return np.isfinite(contrast).astype(np.float32)
    with np.errstate(over="ignore", under="ignore"):
        relative = contrast * np.float32(1 / (_EDGE * tolerance**2))
        conductance = 1 / (1 + np.square(np.square(relative)))
    return np.where(conductance > 1e-4, conductance, np.float32(0))  # smaller shares would give slow denormals
