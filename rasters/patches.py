"""A quick look over an image, for the settings that are picked from the data."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from ..core.moments import Moments, pooled
from ..core.monitor import Monitor
from ..core.numeric.arrays import splitmix64
from .blocks.engine import Engine, require_pixels
from .grid import Window
from .image import Block, Image

_SIDE = 64
_PIXELS = 1 << 17
_MAX_MISSES = 64  # each patch costs the decoding of whole tiles or strips, so after these one pass is cheaper


def sample_patches(image: Image, monitor: Monitor) -> Iterator[Block]:
    """Patches from all over the image: the same ones on every run, whatever the blocks, threads or area to map."""
    image = replace(image, area=None)
    seen = 0
    misses = 0
    promising = np.ones([math.ceil(length / _SIDE) for length in image.grid.window.shape], bool)
    for index in np.argsort(splitmix64(np.arange(promising.size), 0)).tolist():
        row, column = divmod(index, promising.shape[1])
        if not promising[row, column]:
            continue
        monitor.check()
        block = image.read(Window(row * _SIDE, column * _SIDE, _SIDE, _SIDE) & image.grid.window)
        if block.valid.any():
            yield block
            seen += np.count_nonzero(block.valid)
        elif (misses := misses + 1) == _MAX_MISSES:
            promising = _occupied(image, promising.shape, Engine(monitor.part(0, 0)))
        if seen >= _PIXELS:
            return
    require_pixels(image, seen)


def _occupied(image: Image, shape: tuple[int, ...], engine: Engine) -> np.ndarray:
    """Which patches have a valid pixel."""

    def find(window: Window) -> tuple[np.ndarray, np.ndarray]:
        valid = image.read(window).valid
        starts = []
        for axis, first in enumerate((window.top, window.left)):
            places, cuts = np.unique((first + np.arange(window.shape[axis])) // _SIDE, return_index=True)
            valid = np.logical_or.reduceat(valid, cuts, axis)
            starts.append(places[0])
        rows, columns = np.nonzero(valid)
        return rows + starts[0], columns + starts[1]

    occupied = np.zeros(shape, bool)
    for places in engine.map(find, engine.windows(image)):
        occupied[places] = True
    return occupied


def roughness(blocks: Iterable[Block]) -> np.ndarray:
    """Each band's mean absolute difference between valid pixels that share an edge."""
    total = np.zeros(1)
    pairs = 0
    for block in blocks:
        values = np.where(block.valid, block.values, 0).astype(np.float64)
        for planes, valid in ((values, block.valid), (values.transpose(0, 2, 1), block.valid.T)):
            both = valid[1:] & valid[:-1]
            total = total + np.einsum("brc,rc->b", np.abs(planes[:, 1:] - planes[:, :-1]), both.astype(np.float64))
            pairs += np.count_nonzero(both)
    return total / max(pairs, 1)


def patch_moments(image: Image, monitor: Monitor) -> Moments:
    """The bands' statistics over the valid pixels of `sample_patches`: a quick estimate of the whole image's."""
    return pooled(Moments.from_pixels(block.pixels()) for block in sample_patches(image, monitor))
