"""Texture in a moving window: local statistics, and grey-level co-occurrence (GLCM) measures.

No co-occurrence matrix is ever built. Each measure is a sum over the window's pairs of pixels, so its cost hardly
depends on the number of grey levels. Pixels that are not valid, and pairs that hold one, are left out.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace

import numpy as np

from ..band_identity import SPECTRAL_ROLES, Identity
from ..errors import CovermapError
from ..numeric.windows import centres, over_windows
from .cell_sums import cell_sums
from .options import MAX_LEVELS, MAX_WINDOW, TextureMeasure

DIRECTIONS = {  # steps in rows and columns
    "Mean of all four": ((0, 1), (1, -1), (1, 0), (1, 1)),
    "Along rows": ((0, 1),),
    "Rising diagonal": ((1, -1),),
    "Along columns": ((1, 0),),
    "Falling diagonal": ((1, 1),),
}
_LOCAL = (TextureMeasure.MEAN, TextureMeasure.VARIANCE, TextureMeasure.RANGE)
_ONE_IF_FLAT = (TextureMeasure.HOMOGENEITY, TextureMeasure.ENERGY, TextureMeasure.CORRELATION)


@dataclass(frozen=True)
class Texture:
    """The settings of a texture analysis (Haralick, Shanmugam and Dinstein, 1973). Sizes are in pixels."""

    measures: tuple[TextureMeasure, ...] = tuple(TextureMeasure)
    window: int = 5
    levels: int = 32
    distance: int = 1
    directions: tuple[tuple[int, int], ...] = DIRECTIONS["Mean of all four"]

    def __post_init__(self) -> None:
        if not self.measures:
            raise CovermapError("Choose at least one texture measure.")
        if self.window not in range(3, MAX_WINDOW + 1, 2):
            raise CovermapError(f"The window is {self.window} pixels wide. Make it odd, from 3 to {MAX_WINDOW}.")
        if self.levels not in range(2, MAX_LEVELS + 1):
            raise CovermapError(f"There are {self.levels} grey levels. Choose a whole number from 2 to {MAX_LEVELS}.")
        if not self.directions or not set(self.directions) <= set(DIRECTIONS["Mean of all four"]):
            raise CovermapError(f"Choose one or more of the directions {DIRECTIONS['Mean of all four']}.")
        if not 1 <= self.distance < self.window:
            raise CovermapError(
                f"Pixels {self.distance} apart do not fit in a window of {self.window}. Widen it, or bring them closer."
            )

    @property
    def glcm_measures(self) -> list[TextureMeasure]:
        """The chosen co-occurrence measures, which are the ones that need grey levels."""
        return [measure for measure in self.measures if measure not in _LOCAL]

    def identities(self, source: Identity, low: float, high: float) -> list[Identity]:
        """What each measure of the band `source` is, with the settings that its values depend on."""
        of_band = source.role if source.role in SPECTRAL_ROLES else source.band
        steps = " ".join(f"({rows}, {columns})" for rows, columns in self.directions)
        found = []
        for measure in self.measures:
            name = measure.value.lower()
            recipe = f"{name} in a window of {self.window}"
            identity = Identity(date=source.date, band=f"{of_band} {name}" if of_band else "", recipe=recipe)
            if measure in self.glcm_measures:
                recipe += f", at a distance of {self.distance} along {steps}, with {self.levels} grey levels"
                identity = replace(identity, recipe=recipe, grey_range=(low, high))
            found.append(identity)
        return found

    def compute(self, plane: np.ndarray, valid: np.ndarray, low: float, high: float, out: np.ndarray) -> None:
        """Write the measures of a (rows, columns) plane to `out`, which is (measures, rows, columns).

        The grey levels span `low` to `high`. A margin of half a window is not valid in the result.
        """
        columns = plane.shape[1]
        valid = valid.ravel()
        values = np.where(valid, plane.ravel(), np.float64(low)).astype(np.float64)
        found = dict(self._local(values, valid, columns, low))
        if self.glcm_measures:
            grey = np.floor((values - low) * self.levels / (high - low)).clip(0, self.levels - 1).astype(np.uint8)
            found.update(self._co_occurrence(grey, valid, columns))
        for measure, target in zip(self.measures, out):
            centres(target, self.window)[:] = found[measure]

    def _local(
        self, values: np.ndarray, valid: np.ndarray, columns: int, low: float
    ) -> Iterator[tuple[TextureMeasure, np.ndarray]]:
        def over(operation: np.ufunc, flat: np.ndarray) -> np.ndarray:
            return over_windows(operation, flat, columns, self.window, self.window)

        if TextureMeasure.MEAN in self.measures or TextureMeasure.VARIANCE in self.measures:
            count = np.maximum(over(np.add, valid.astype(np.uint16)), 1)
            offsets = values - low  # 0 where not valid
            mean = over(np.add, offsets) / count
            yield TextureMeasure.MEAN, mean + low
            yield TextureMeasure.VARIANCE, np.maximum(over(np.add, offsets * offsets) / count - mean * mean, 0)
        if TextureMeasure.RANGE in self.measures:
            highest = over(np.maximum, np.where(valid, values, -np.inf))
            yield TextureMeasure.RANGE, highest - over(np.minimum, np.where(valid, values, np.inf))

    def _co_occurrence(self, grey: np.ndarray, valid: np.ndarray, columns: int) -> dict[TextureMeasure, np.ndarray]:
        """The mean over the directions in which the window has a pair. With none it counts as flat."""
        length = len(grey) - (self.window - 1) * (columns + 1)
        totals = {measure: np.zeros(length, np.float32) for measure in self.glcm_measures}
        used = np.zeros(length, np.float32)
        for rows, across in self.directions:
            pairs = _Pairs(grey, valid, columns, rows * self.distance, across * self.distance, self)
            present = (pairs.count > 0).astype(np.float32)
            used += present
            for measure, values in pairs.measures(totals):
                totals[measure] += values * present
        empty = used == 0
        used[empty] = 1
        for measure, total in totals.items():
            total /= used
            total[empty] = measure in _ONE_IF_FLAT
        return totals


class _Pairs:
    """The pairs of pixels in one direction, each at the top left of its bounding box. Both orders of a pair count."""

    def __init__(self, grey: np.ndarray, valid: np.ndarray, columns: int, down: int, across: int, texture: Texture):
        length = len(grey) - down * columns - abs(across)
        one, other = (slice(start, start + length) for start in (max(-across, 0), down * columns + max(across, 0)))
        self._columns = columns
        self._levels = texture.levels
        self._valid = valid[one] & valid[other]
        self._low = np.minimum(grey[one], grey[other]) * self._valid
        self._high = np.maximum(grey[one], grey[other]) * self._valid
        self._rows = texture.window - down
        self._width = texture.window - abs(across)
        self.count = self._sum(self._valid, 1)

    def _sum(self, values: np.ndarray, maximum: int | None = None) -> np.ndarray:
        """Over each window. Whole numbers up to `maximum` are summed in the narrowest type that serves."""
        if maximum is not None:
            values = values.astype(np.min_scalar_type(maximum * self._rows * self._width))
        return over_windows(np.add, values, self._columns, self._rows, self._width)

    def measures(self, wanted: Collection[TextureMeasure]) -> Iterator[tuple[TextureMeasure, np.ndarray]]:
        """Each wanted measure, with its value for every window."""
        gap = self._high - self._low
        count = (self.count + (self.count == 0)).astype(np.float32)
        squared = np.square(gap.astype(np.uint16))
        squares = self._sum(squared, (self._levels - 1) ** 2)
        if TextureMeasure.CONTRAST in wanted:
            yield TextureMeasure.CONTRAST, squares.astype(np.float32) / count
        if TextureMeasure.DISSIMILARITY in wanted:
            yield TextureMeasure.DISSIMILARITY, self._sum(gap, self._levels - 1).astype(np.float32) / count
        if TextureMeasure.HOMOGENEITY in wanted:
            yield TextureMeasure.HOMOGENEITY, self._sum(self._valid / (1 + squared.astype(np.float32))) / count
        if TextureMeasure.CORRELATION in wanted:
            yield TextureMeasure.CORRELATION, self._correlation(squares)
        if TextureMeasure.ENERGY in wanted or TextureMeasure.ENTROPY in wanted:
            # The matrix sums to 2 n, and a cell that holds c is met by c of the 2 n ordered pairs.
            cells, logs = self._cell_sums()
            if TextureMeasure.ENERGY in wanted:
                yield TextureMeasure.ENERGY, np.sqrt(cells / 2) / count
            if TextureMeasure.ENTROPY in wanted:
                yield TextureMeasure.ENTROPY, (np.log(2 * count) - logs / count) * (cells < 2 * count * count)

    def _correlation(self, squares: np.ndarray) -> np.ndarray:
        """1 - contrast / (2 variance), and 1 in a flat window. The variance is found in integers, so exactly."""
        max_sum = 2 * self._rows * self._width * self._levels
        int_type: np.dtype = np.dtype(np.int32 if max_sum < 46_000 else np.int64)  # its square must fit
        low, high = self._low.astype(int_type), self._high.astype(int_type)
        entries = 2 * self.count.astype(int_type)
        spread = entries * self._sum(low * low + high * high) - np.square(self._sum(low + high))
        return 1 - (entries * squares.astype(int_type)).astype(np.float32) / (spread + (spread == 0)).astype(np.float32)

    def _cell_sums(self) -> tuple[np.ndarray, np.ndarray]:
        """Over each window's pairs: the sum of the count in the pair's cell of the matrix, and of its logarithm."""
        invalid_code = self._levels * (self._levels + 1) // 2
        codes = self._high.astype(np.uint16)
        codes = codes * (codes + 1) // 2 + self._low
        codes = np.where(self._valid, codes, np.uint16(invalid_code)).astype(np.min_scalar_type(invalid_code))
        weights = self._valid.astype(np.uint8) + (self._valid & (self._low == self._high))
        return cell_sums(codes, weights, self._columns, self._rows, self._width)
