"""The first step of segmentation: pixels join into small groups, which the merging then starts from.

Most of the work of region merging is in its first rounds. This step does it on the pixel grid, where it is cheap.
"""

from __future__ import annotations

import numpy as np

from ..numeric.arrays import splitmix64
from ..numeric.grouping import number_marked

_CHAIN = 3  # the most steps from a pixel to the pair at the heart of its group, which keeps groups small on a ramp


def seed_regions(values: np.ndarray, valid: np.ndarray, limit: float, diagonal: bool) -> np.ndarray:
    """Labels (rows, columns) from 0, with -1 where not `valid`, for the weighted `values` (bands, rows, columns).

    Each pixel points to its most similar neighbour, by the sum of the differences over the bands, if that is below
    `limit`. Two pixels that point to each other start a group, and those that lead to them join it. Pixels at the
    block's edge stay alone, as not all their neighbours are known.
    """
    places = np.arange(valid.size)
    inner = np.zeros(valid.shape, bool)
    inner[1:-1, 1:-1] = True
    nearest = _nearest_neighbours(values, valid, limit, diagonal)
    nearest = np.where(inner.ravel() & inner.take(nearest), nearest, places)
    is_paired = (nearest.take(nearest) == places) & (nearest != places)
    leaders = np.where(is_paired, np.minimum(nearest, places), -1)
    for _ in range(_CHAIN):
        leaders = leaders.take(nearest)
    leaders = np.where(leaders < 0, places, leaders)
    return number_marked(valid.ravel() & (leaders == places)).take(leaders).reshape(valid.shape)


def _nearest_neighbours(values: np.ndarray, valid: np.ndarray, limit: float, diagonal: bool) -> np.ndarray:
    """For each pixel of the flattened block, its most similar neighbour, or itself. The edge's are meaningless."""
    columns = valid.shape[1]
    valid = valid.ravel()
    places = np.arange(len(valid))
    nearest = places.copy()
    # Floats of 0 or more are in the order of their bits. Noise in the last 8 bits breaks the ties of a flat area.
    best = np.full(len(valid), np.float32(max(limit, 0)).view(np.int32))
    noise = splitmix64(places, 0).view(np.uint8).reshape(-1, 8)
    steps = [1, columns, columns - 1, columns + 1] if diagonal else [1, columns]
    for direction, step in enumerate(steps if 2 < columns < len(valid) - 1 else ()):
        distances = np.where(valid[step:] & valid[:-step], np.float32(0), np.float32(np.inf))
        for band in values.reshape(len(values), -1):
            distances += np.abs(band[step:] - band[:-step])
        keys = distances.view(np.int32) ^ noise[:-step, direction]
        for own, other in ((np.s_[:-step], np.s_[step:]), (np.s_[step:], np.s_[:-step])):
            nearest[own] += (places[other] - nearest[own]) * (keys < best[own])
            np.minimum(best[own], keys, out=best[own])
    return nearest
