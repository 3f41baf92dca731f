"""Growing points into training areas."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from ...core.errors import CovermapError, listed
from ...core.objects.growing import nearest_connected, similar_pixels
from ...rasters.grid import Window
from ...rasters.image import Image
from ...rasters.maps.polygonize import POLYGON, outline_of
from ...rasters.vectors.shapes import pixels_at
from ..definitions.train.grow import MAX_PIXELS
from ..running.job import Job

_MIN_RADIUS = 24  # pixels round the point; enough to measure how much the image varies there


class Region(NamedTuple):
    """A grown area."""

    wkb: bytes  # a polygon in the image's CRS
    pixels: np.ndarray  # their values, (bands, n)
    rows: np.ndarray  # (n,), in the image
    columns: np.ndarray


def grow(job: Job) -> None:
    """Write the region round each point, with the point's attributes."""
    output = job.feature_output("OUTPUT")
    image = job.image()
    source = job.features("SEEDS")
    kept = [
        index for index, name in enumerate(source.columns) if name.casefold() != "fid"
    ]  # a multipoint would repeat it
    seeds = []
    missed = []
    for feature in source.placed(image.grid, job.monitor):
        points = source.points_of(feature)
        cells = pixels_at(image.grid, *np.reshape(points, (-1, 2)).T)[0].T.tolist()
        seeds += [(feature, cell) for cell in cells]
        if not cells:
            missed.append(feature.id)
    function = partial(_grow_at, image, job.optional_number("TOLERANCE"), job.integer("MAX_PIXELS"))
    rows = []
    for wkb, (feature, _) in zip(job.engine.map(function, [cell for _, cell in seeds]), seeds):
        if wkb:
            rows.append((wkb, [feature.values[index] for index in kept]))
        else:
            missed.append(feature.id)
    if not rows:
        raise CovermapError(f"No point of '{source.name}' lies on a valid pixel of {image.name}. Check their CRSs.")
    if missed:
        job.monitor.warn(f"Points that are off the image or on nodata are left out: {listed(missed)}.")
    columns = list(source.columns.items())
    output.write(dict(columns[index] for index in kept), rows, POLYGON, image.grid.crs)


def grow_region(
    image: Image, row: int, column: int, tolerance: float | None = None, max_pixels: int = MAX_PIXELS
) -> Region | None:
    """The uniform area round a pixel; None if that is nodata or off the image. It takes a few milliseconds.

    `tolerance` is in the image's units. If it is None, it follows how much the image varies nearby.
    """
    centre = Window(row, column, 1, 1)
    if not (centre & image.grid.window).size:
        return None
    window = centre.grown(max(_MIN_RADIUS, math.isqrt(max_pixels))) & image.grid.window
    block = image.read(window)
    seed = (row - window.top, column - window.left)
    if not block.valid[seed]:
        return None
    mask = nearest_connected(similar_pixels(block.values, block.valid, seed, tolerance), seed, max_pixels)
    rows, columns = np.nonzero(mask)
    wkb = outline_of(mask, image.grid.part(window))
    return Region(wkb, block.values[:, mask], rows + window.top, columns + window.left)


def _grow_at(image: Image, tolerance: float | None, max_pixels: int, cell: Sequence[int]) -> bytes:
    region = grow_region(image, cell[0], cell[1], tolerance, max_pixels)
    return b"" if region is None else region.wkb
