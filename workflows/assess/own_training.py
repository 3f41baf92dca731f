"""Telling whether a map is being assessed with the data that trained it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from ...core.numeric.beta import binomial_cdf
from ...rasters.blocks.engine import Engine
from ...rasters.grid import TILE, Grid, Window
from ...rasters.maps.class_map import ClassCounts
from ...rasters.maps.footprints import Footprint
from .reference import ReferencePoints

# A reference that overlaps the training pixels by this much more than the map does is called training data. Less
# cannot raise the accuracy by more than as many points, which is about the margin of a usual sample.
_EXCESS = 0.05
_MOSTLY = 0.5
_FALSE_ALARM = 0.001
_PROBES = 50_000  # training pixels at which a raster is looked up, to estimate an overlap


def is_trained(footprints: Sequence[Footprint], grid: Grid, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Whether each of these pixels of a grid trained the map."""
    found = np.zeros(len(rows), bool)
    for footprint in footprints:
        found |= footprint.holds(grid, rows, columns)
    return found


def trained_share_of_points(footprints: Sequence[Footprint], placed: ReferencePoints, engine: Engine) -> float:
    """The share of the labelled points that lie on training pixels, if that is beyond chance; else 0.

    A probability sample falls on training pixels as often as they occur in each class, which biases nothing.
    """
    class_counts = placed.surveyed.class_counts
    used = ((placed.found.rows >= 0) & (placed.columns >= 0))[placed.on_grid]
    count = int(used.sum())
    trained = int(is_trained(footprints, class_counts.map.grid, *placed.pixels[:, used]).sum())
    if trained <= _EXCESS * count:
        return 0.0
    shares = trained_pixels(footprints, class_counts, engine) / np.maximum(class_counts.counts, 1)
    expected = float(np.minimum(shares, 1)[placed.surveyed.sampled_indices[used]].mean())
    is_chance = 1 - binomial_cdf(trained - 1, count, expected) > _FALSE_ALARM and (
        trained < count or expected > _MOSTLY
    )
    return 0.0 if is_chance or trained / count - expected < _EXCESS else trained / count


def trained_share_of_pixels(
    footprints: Sequence[Footprint], share: float, class_counts: ClassCounts, engine: Engine
) -> float:
    """`share` of a reference's pixels trained the map. Returns it if that is most, or more than of the map; else 0."""
    if share <= _EXCESS or share > _MOSTLY:
        return share if share > _MOSTLY else 0.0
    nodata = class_counts.legend.nodata_index
    of_map = trained_pixels(footprints, class_counts, engine)[:nodata].sum() / class_counts.counts[:nodata].sum()
    return share if share - of_map > _EXCESS else 0.0


def trained_pixels(footprints: Sequence[Footprint], class_counts: ClassCounts, engine: Engine) -> np.ndarray:
    """About how many training pixels lie on each legend index of a class map. Only their tiles are read."""
    grid = class_counts.map.grid
    size = class_counts.legend.index_count

    def count(pixels: np.ndarray) -> np.ndarray:
        window = Window.between(*pixels.min(axis=1), *(pixels.max(axis=1) + 1))
        return np.bincount(class_counts.read(window)[pixels[0] - window.top, pixels[1] - window.left], minlength=size)

    totals = np.zeros(size)
    for index, footprint in enumerate(footprints):
        pixels, weight = footprint.sample(grid, _PROBES)
        new = pixels[:, ~is_trained(footprints[:index], grid, *pixels)]
        totals += weight * sum(engine.map(count, list(_by_tile(new, grid))))
    return totals


def _by_tile(pixels: np.ndarray, grid: Grid) -> Iterator[np.ndarray]:
    tiles = pixels[0] // TILE * grid.columns + pixels[1] // TILE
    order = np.argsort(tiles, kind="stable")
    if len(order):
        yield from np.split(pixels[:, order], np.flatnonzero(np.diff(tiles[order])) + 1, axis=1)
