"""A quick look over an image, for the settings that are picked from the data."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from ..core.arrays import scramble
from ..core.moments import Moments, pooled
from ..core.monitor import Monitor
from .engine import require_pixels
from .grid import Window
from .image import Block, Image

_SIDE = 64
_PIXELS = 1 << 17


def survey(image: Image, monitor: Monitor) -> Iterator[Block]:
    """Patches from all over the image: the same ones on every run, whatever the blocks, threads or area to map."""
    image, seen = replace(image, area=None), 0
    down, across = (math.ceil(length / _SIDE) for length in image.grid.window.shape)
    for index in np.argsort(scramble(np.arange(down * across), 0)):
        monitor.check()
        row, column = divmod(int(index), across)
        block = image.read(Window(row * _SIDE, column * _SIDE, _SIDE, _SIDE) & image.grid.window)
        if block.valid.any():
            yield block
            seen += np.count_nonzero(block.valid)
        if seen >= _PIXELS:
            return
    require_pixels(image, seen)


def roughness(blocks: Iterable[Block]) -> np.ndarray:
    """Each band's mean absolute difference between valid pixels that share an edge."""
    total, pairs = np.zeros(1), 0
    for block in blocks:
        values = np.where(block.valid, block.values, 0).astype(np.float64)
        for planes, valid in ((values, block.valid), (values.transpose(0, 2, 1), block.valid.T)):
            both = valid[1:] & valid[:-1]
            total = total + np.einsum("brc,rc->b", np.abs(planes[:, 1:] - planes[:, :-1]), both.astype(np.float64))
            pairs += np.count_nonzero(both)
    return total / max(pairs, 1)


def surveyed_moments(image: Image, monitor: Monitor) -> Moments:
    return pooled(Moments.of(block.pixels()) for block in survey(image, monitor))
