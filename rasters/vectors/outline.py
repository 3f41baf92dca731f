"""Polygons with very many vertices, cut down to what matters in one window.

Rasterising costs rows times vertices, in every window. So the rings are divided once into short runs of edges. A run
whose bounding box misses a window is replaced by the straight line between its ends. That changes the polygon only
inside the box, and so no pixel of the window. A ring that misses the window is left out.
"""

from __future__ import annotations

import struct
from collections.abc import Iterator, Sequence
from itertools import groupby

import numpy as np
from osgeo import ogr

_RUN = 256  # edges; with 500,000 vertices, the lines and the whole runs in a tile then cost about the same
_POLYGON_HEADER = struct.Struct("<BII")  # byte order, geometry type, number of rings
_RING_HEADER = struct.Struct("<I")  # number of vertices
Bounds = tuple[float, float, float, float]  # west, south, east, north


class Outline:
    """The rings of polygons, which are given as two-dimensional, little-endian WKB."""

    def __init__(self, polygons: Sequence[bytes]) -> None:
        numbered = [(number, ring) for number, wkb in enumerate(polygons) for ring in _rings(wkb) if len(ring)]
        self._polygon_of_ring = [number for number, _ in numbered]
        self._rings = [ring for _, ring in numbered]
        self._ring_boxes = _boxes(np.concatenate(self._rings), np.cumsum([0, *map(len, self._rings[:-1])]))
        self._run_boxes = {index: _run_boxes(ring) for index, ring in enumerate(self._rings) if len(ring) > 4 * _RUN}

    def polygons_for(self, bounds: Bounds) -> list[bytes]:
        """Polygons, as WKB, that cover the same points within `bounds`. They may not be valid outside."""
        polygons = []
        near = np.flatnonzero(_meet(self._ring_boxes, bounds)).tolist()
        for _, indices in groupby(near, self._polygon_of_ring.__getitem__):
            rings = [self._simplified(index, bounds) for index in indices]
            header = _POLYGON_HEADER.pack(ogr.wkbNDR, ogr.wkbPolygon, len(rings))
            polygons.append(header + b"".join(_RING_HEADER.pack(len(ring)) + ring.tobytes() for ring in rings))
        return polygons

    def _simplified(self, index: int, bounds: Bounds) -> np.ndarray:
        ring = self._rings[index]
        if index not in self._run_boxes:
            return ring
        is_near = _meet(self._run_boxes[index], bounds)
        whole_runs = np.flatnonzero(is_near)[:, None] * _RUN + np.arange(1, _RUN)
        ends = np.arange(len(is_near) + 1) * _RUN
        return ring[np.unique(np.append(whole_runs, ends).clip(max=len(ring) - 1))]


def _rings(wkb: bytes) -> Iterator[np.ndarray]:
    """The vertices, (n, 2), of each ring of a polygon."""
    _, _, count = _POLYGON_HEADER.unpack_from(wkb)
    offset = _POLYGON_HEADER.size
    for _ in range(count):
        (vertices,) = _RING_HEADER.unpack_from(wkb, offset)
        ring = np.frombuffer(wkb, "<f8", 2 * vertices, offset + _RING_HEADER.size).reshape(-1, 2)
        offset += _RING_HEADER.size + ring.nbytes
        yield ring


def _boxes(vertices: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """The bounds, (4, groups), of the groups of vertices that begin at `starts`."""
    return np.vstack([np.minimum.reduceat(vertices, starts).T, np.maximum.reduceat(vertices, starts).T])


def _run_boxes(ring: np.ndarray) -> np.ndarray:
    """The bounds, (4, runs), of a ring's runs. Each ends on the first vertex of the next."""
    edges = np.stack([ring[:-1], ring[1:]], axis=1).reshape(-1, 2)
    return _boxes(edges, np.arange(0, len(edges), 2 * _RUN))


def _meet(boxes: np.ndarray, bounds: Bounds) -> np.ndarray:
    """Which boxes touch the bounds."""
    west, south, east, north = bounds
    wests, souths, easts, norths = boxes
    return (wests <= east) & (easts >= west) & (souths <= north) & (norths >= south)
