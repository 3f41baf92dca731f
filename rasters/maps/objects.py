"""Measuring the objects of a segmentation: Covermap's, or any raster of whole-number ids."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...core import limits
from ...core.errors import CovermapError
from ...core.numeric.grouping import number_marked, starts_of_runs
from ...core.objects.regions import Regions
from ..blocks.engine import Engine, require_pixels, tile_rows
from ..grid import Window
from ..image import Block, Image

MAX_ID = 2**31 - 1
MAX_VALUES = 200_000_000  # objects times bands


@dataclass(frozen=True, eq=False)
class Objects:
    """The ids of a segmentation's objects, and their statistics in the same order."""

    ids: np.ndarray  # ascending
    regions: Regions


def tile_side(image: Image) -> int:
    """The tile size in pixels. It depends only on the band count, so results are the same for any file or machine."""
    return next(side for side, bands in ((512, 16), (256, 64), (128, limits.BANDS)) if len(image.used) <= bands)


def segments_on(image: Image, segments: Image) -> Image:
    """The segmentation on the image's grid. One with several bands is refused."""
    if len(segments.used) > 1:
        raise CovermapError(
            f"{segments.name} has {len(segments.used)} bands, and a segmentation has one, of object ids. Choose the "
            "output of 'Segment into objects'."
        )
    return segments.on(image.grid)


def read_ids(segments: Image, window: Window) -> np.ndarray:
    """Each pixel's object id, or -1 where it has none: (rows, columns) in int32."""
    block = segments.read(window)
    values = np.where(block.valid, block.values[0], 0)
    wrong = (values < 0) | (values > np.float64(MAX_ID) if values.itemsize > 2 else False)
    if values.dtype.kind == "f":
        wrong |= values != np.floor(values)
    if wrong.any():
        raise CovermapError(
            f"{segments.name} holds the value {values[wrong][0]:g}, and object ids are whole numbers from 0 to "
            f"{MAX_ID:,}. Check that it is a segmentation; if that value means nodata, set it as the layer's."
        )
    return np.where(block.valid, values.astype(np.int32), np.int32(-1))


def read_objects(image: Image, segments: Image, window: Window) -> tuple[Block, np.ndarray]:
    """The image block, valid only inside objects, and each pixel's object id or -1."""
    block = image.read(window)
    ids = read_ids(segments, window)
    ids[~block.valid] = -1
    return Block(block.values, ids >= 0), ids


def require_objects(image: Image, segments: Image | None, count: int) -> None:
    """Raise `CovermapError` if `count`, the number of objects or pixels found, is 0."""
    if segments is not None and not count:
        raise CovermapError(f"No object of {segments.name} lies on a valid pixel of {image.name}. Do they overlap?")
    require_pixels(image, count)


def number_ids(ids: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct ids of a block, and labels that index them; -1 stays -1."""
    flat = ids.ravel()
    starts = np.flatnonzero(starts_of_runs(flat))
    found, places = np.unique(flat.take(starts), return_inverse=True)
    labels = np.repeat(number_marked(found >= 0).take(places), np.diff(starts, append=len(flat)))
    return found[found >= 0], labels.reshape(ids.shape)


def measure_objects(image: Image, segments: Image, engine: Engine) -> Objects:
    """The size, shape and band statistics of every object, in one pass over the image."""

    def measure(window: Window) -> tuple[np.ndarray, Regions, list[np.ndarray]]:
        block, ids = read_objects(image, segments, window)
        found, labels = number_ids(ids)
        sides = [side.copy() for side in (ids[0], ids[-1], ids[:, 0], ids[:, -1])]
        return found, Regions.from_labels(block.pixels(), labels, window.top, window.left), sides

    side = tile_side(image)
    held = 0
    windows = tile_rows(image, side)
    found = []
    parts = []
    closed = [np.empty(0, np.int32)]
    bottoms: dict[int, np.ndarray] = {}
    previous_right = np.empty(0)
    for (ids, regions, (top, bottom, left, right)), window in zip(engine.map(measure, windows), windows):
        found.append(ids)
        parts.append(regions)
        held += len(ids) * (len(image.used) + 2)
        remedy = "Use larger objects, or fewer bands."
        limits.require_at_most(held, MAX_VALUES, "values to hold for the objects", remedy)
        # An object that goes on in the next tile has no perimeter there.
        if window.top > windows[0].top:
            closed.append(top[top == bottoms[window.left]])
        if window.left > windows[0].left:
            closed.append(left[left == previous_right])
        bottoms[window.left] = bottom
        previous_right = right
    ids, groups = np.unique(np.concatenate(found), return_inverse=True)
    require_objects(image, segments, len(ids))
    regions = Regions.joined(parts).grouped(groups)
    inner = np.concatenate(closed)
    regions.perimeter[:] -= 2 * np.bincount(np.searchsorted(ids, inner[inner >= 0]), minlength=len(ids))
    return Objects(ids, regions)
