"""What is under the cursor, and what a click there would add."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...rasters.grid import Window
from ...rasters.image import Image
from ...rasters.vectors.shapes import Shape, point_wkb
from ..train.grow import grow_region


class Spot(NamedTuple):
    """A valid pixel."""

    spectrum: np.ndarray  # (bands,)
    wkb: bytes  # the region grown from it, or its centre, in the image's CRS


def inspect(image: Image, point: bytes, max_pixels: int | None = None) -> Spot | None:
    """The pixel under a point, which is WKB in the image's CRS; None on nodata or off the image.

    With `max_pixels`, a region of up to that size is grown from it.
    """
    cells = Shape.from_wkb(point, image.grid).points.T.tolist()
    if not cells:
        return None
    row, column = cells[0]
    block = image.read(Window(row, column, 1, 1))
    if not block.valid.all():
        return None
    region = grow_region(image, row, column, max_pixels=max_pixels) if max_pixels else None
    x, y = image.grid.to_map(row + 0.5, column + 0.5)
    return Spot(block.values[:, 0, 0], point_wkb(float(x), float(y)) if region is None else region.wkb)
