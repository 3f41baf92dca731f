"""Tidying a class map, file to file."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from ..core.arrays import look_up
from ..core.cleanup import MOST_WINDOW, Sieve, majority
from ..core.errors import CovermapError
from ..core.regions import Graph, patches
from .class_map import ClassMap
from .engine import Engine
from .grid import Window
from .merging import merge_regions, scratch_file
from .writer import Target

_TILE = 512


def clean_map(
    class_map: ClassMap,
    output: Path,
    engine: Engine,
    size: int = 3,
    least: int = 0,
    diagonal: bool = False,
    fill: bool = False,
) -> None:
    """A majority filter `size` pixels wide, and then no patch of fewer than `least` pixels."""
    if size % 2 == 0 or not 1 <= size <= MOST_WINDOW:
        raise CovermapError(f"The window is {size} pixels wide. Make it odd, from 3 to {MOST_WINDOW}, or 1 for none.")
    census = class_map.census(engine.part(0, 0.1))
    classes, values, image = len(census.legend), census.legend.values, class_map.image
    target = Target.class_map(output, census.legend)

    def filtered(window: Window) -> np.ndarray:
        outer = window.grown(size // 2)
        indices = census.read(outer)
        return majority(indices, classes, size, fill)[window.within(outer)] if size > 1 else indices

    if least <= 1:
        windows = engine.windows(image, 24, square=True)
        engine.part(0.1, 1).write(lambda w: ([look_up(values, filtered(w))], 0), windows, image.grid, [target])
        return

    def start(window: Window) -> tuple[np.ndarray, Graph]:
        indices = filtered(window).astype(np.int16)
        return patches(np.where(indices < classes, indices, np.int16(-1)), diagonal)

    has_unclassified = bool(census.counts[classes])

    def restore(window: Window, codes: np.ndarray) -> np.ndarray:
        return np.where(filtered(window) == classes, values[classes], codes) if has_unclassified else codes

    with scratch_file(target) as scratch:
        merged = merge_regions(image, _TILE, diagonal, start, Sieve(least).settle, scratch, engine.part(0.1, 0.9))
        merged.write(values[merged.kinds[merged.regions]], image, target, engine.part(0.9, 1), restore)
