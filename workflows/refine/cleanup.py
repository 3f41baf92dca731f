"""Clearing speckle from a class map."""

from __future__ import annotations

import math
from pathlib import Path

import numpy as np

from ...core.errors import CovermapError
from ...core.numeric.arrays import look_up
from ...core.objects.regions import RegionAdjacencyGraph, patches
from ...core.refine.cleanup import LONE_PIXEL_MARGIN, Sieve, absorb_lone_pixels, majority_filter, whole_pixels
from ...core.refine.options import MAX_MAJORITY_WINDOW
from ...rasters.blocks.engine import Engine
from ...rasters.blocks.merging import merge_regions, scratch_file
from ...rasters.grid import Window
from ...rasters.maps.class_map import ClassMap
from ...rasters.pixel_area import PixelArea
from ...rasters.writer import Target
from ..definitions.refine.cleanup import Unit
from ..definitions.shared.regions import Neighbours
from ..running.job import Job

_TILE = 512


def cleanup(job: Job) -> None:
    """Apply the majority filter, and then the minimum mapping unit."""
    output = job.raster_output()
    class_map = job.class_map()
    min_size = job.number("MIN_SIZE")
    if min_size and job.choice("UNIT", Unit) is Unit.HECTARES:
        pixel_area = PixelArea.from_grid(class_map.grid)
        if pixel_area.unit != "ha":
            raise CovermapError(f"{class_map.image.name} has no CRS, and so no hectares. Give the unit in pixels.")
        min_size = whole_pixels(min_size / pixel_area.nominal)
        job.monitor.info(f"The minimum mapping unit is {min_size:,} pixels.")
    size = job.integer("WINDOW")
    diagonal = job.choice("NEIGHBOURS", Neighbours) is Neighbours.EIGHT
    clean_map(class_map, output, job.engine, size, math.ceil(min_size), diagonal, job.flag("FILL"))


def clean_map(
    class_map: ClassMap,
    output: Path,
    engine: Engine,
    size: int = 3,
    min_size: int = 0,
    diagonal: bool = False,
    fill: bool = False,
) -> None:
    """A majority filter `size` pixels wide, and then no patch of fewer than `min_size` pixels."""
    if size % 2 == 0 or not 1 <= size <= MAX_MAJORITY_WINDOW:
        raise CovermapError(
            f"The window is {size} pixels wide. Make it odd, from 3 to {MAX_MAJORITY_WINDOW}, or 1 for none."
        )
    class_counts = class_map.count_classes(engine.part(0, 0.1))
    classes = len(class_counts.legend)
    unclassified = class_counts.legend.unclassified_index
    values = class_counts.legend.values
    image = class_map.image
    target = Target.class_map(output, class_counts.legend)

    def filtered(window: Window) -> np.ndarray:
        outer = window.grown(size // 2)
        indices = class_counts.read(outer)
        if size == 1:
            return indices
        return majority_filter(indices, classes, size, fill)[window.within(outer)]

    if min_size <= 1:
        windows = engine.windows(image, 24, square=True)
        engine = engine.part(0.1, 1)
        engine.write(lambda window: ([look_up(values, filtered(window))], 0), windows, image.grid, [target])
        return

    def start(window: Window) -> tuple[np.ndarray, RegionAdjacencyGraph]:
        outer = window.grown(LONE_PIXEL_MARGIN)
        indices = absorb_lone_pixels(filtered(outer), classes, diagonal)[window.within(outer)].astype(np.int16)
        return patches(np.where(indices < classes, indices, np.int16(-1)), diagonal)

    has_unclassified = bool(class_counts.counts[unclassified])

    def restore(window: Window, codes: np.ndarray) -> np.ndarray:
        if not has_unclassified:
            return codes
        return np.where(filtered(window) == unclassified, values[unclassified], codes)

    with scratch_file(target) as scratch:
        merged = merge_regions(image, _TILE, diagonal, start, Sieve(min_size).merge, scratch, engine.part(0.1, 0.9))
        merged.write(values[merged.kinds[merged.regions]], image, target, engine.part(0.9, 1), restore)
