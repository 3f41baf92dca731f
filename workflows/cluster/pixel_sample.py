"""The pixels that clusters are fitted to: a seeded sample spread over the image, or all of them."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import Callable, TypeVar

import numpy as np

from ...core.cluster.kmeans import Pixels
from ...core.numeric.arrays import splitmix64
from ...rasters.blocks.engine import Engine, require_pixels
from ...rasters.grid import Window
from ...rasters.image import Image

T = TypeVar("T")


def sample_pixels(image: Image, size: int, seed: int, engine: Engine) -> np.ndarray:
    """The values, (bands, n), of the pixels that `sample_with_positions` picks."""
    return sample_with_positions(image, size, seed, engine)[1]


def sample_with_positions(image: Image, size: int, seed: int, engine: Engine) -> tuple[np.ndarray, np.ndarray]:
    """A spatially stratified sample of about `size` valid pixels, or all of them if there are fewer.

    It gives their positions, row * columns + column, and their values, (bands, n).
    The image is divided into squares and each gives one random pixel. The file's block layout has no effect.
    """
    spacing = max(math.isqrt(image.grid.window.size // size), 1)
    positions, pixels, valid_count = _sample_squares(image, spacing, seed, engine)
    require_pixels(image, valid_count)
    while spacing > 1 and len(positions) < min(0.7 * size, valid_count):  # much of the image is nodata
        spacing = max(min(math.isqrt(valid_count // size), spacing - 1), 1)
        positions, pixels, _ = _sample_squares(image, spacing, seed, engine)
    chosen = np.arange(len(positions))
    if len(positions) > size:
        chosen = np.argsort(splitmix64(positions, seed + 1))[:size]
    chosen = chosen[np.argsort(positions[chosen])]
    return positions[chosen], pixels.take(chosen, axis=1)


def _sample_squares(image: Image, spacing: int, seed: int, engine: Engine) -> tuple[np.ndarray, np.ndarray, int]:
    """The position and values of one random pixel in each square, if it is valid, and the count of all valid pixels."""
    width = image.grid.columns

    def pick(window: Window) -> tuple[np.ndarray, np.ndarray, int]:
        tops = np.arange(window.top // spacing * spacing, window.bottom, spacing)[:, None]
        lefts = np.arange(window.left // spacing * spacing, window.right, spacing)
        offsets = splitmix64(tops * width + lefts, seed) % np.uint64(spacing**2)
        down, across = np.divmod(offsets.astype(np.int64), spacing)
        rows = (tops + down - window.top).ravel()
        columns = (lefts + across - window.left).ravel()
        inside = (rows >= 0) & (rows < window.rows) & (columns >= 0) & (columns < window.columns)
        block = image.read(window)
        cells = (rows * window.columns + columns)[inside]
        cells = cells[block.valid.take(cells)]
        positions = (cells // window.columns + window.top) * width + cells % window.columns + window.left
        pixels = block.values.reshape(len(block.values), -1).take(cells, axis=1)
        return positions, pixels, np.count_nonzero(block.valid)

    windows = engine.windows(image, 3 * image.dtype.itemsize * len(image.used))
    positions, pixels, valid_counts = zip(*engine.map(pick, windows))
    return np.hstack(positions), np.hstack(pixels), int(sum(valid_counts))


class WholeImage(Pixels):
    """All valid pixels of an image, which is read again in every iteration."""

    def __init__(self, image: Image, engine: Engine, sample: np.ndarray, scale: np.ndarray) -> None:
        super().__init__(sample, scale)
        self._image = image
        self._engine = engine

    def map(self, function: Callable[[np.ndarray], T]) -> Iterable[T]:
        """Apply `function` to the valid pixels, (bands, n), of each block that has any."""
        image = self._image

        def work(window: Window) -> list[T]:
            pixels = image.read(window).pixels()
            return [function(pixels)] if pixels.size else []

        return (result for results in self._engine.map(work, self._engine.windows(image, 32)) for result in results)
