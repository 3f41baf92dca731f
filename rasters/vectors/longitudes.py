"""Geometries in degrees, where -170 and 190 are the same meridian, and a projection holds only part of the globe."""

from __future__ import annotations

import math
import struct

import numpy as np
from osgeo import ogr, osr

from ...core.errors import CovermapError
from ..gdal_calls import checked
from ..grid import Grid, spatial_reference

_POINT_HEADER = struct.pack("<BI", 1, ogr.wkbPoint)
_MARGIN = 20  # degrees round a grid. Transverse Mercator, the least tolerant projection, folds over at 90
_MAX_REGIONAL_METRES = 3e6  # a wider grid has a projection made for continents, and its corners may be off the globe


class Surroundings:
    """The part of the globe round a projected grid, to which a world layer's polygons are cut before being projected.

    Seen from a European UTM zone, a polygon of the Americas turns inside out and may cover the whole grid.
    """

    def __init__(self, bounds: tuple[float, float, float, float], turn: float) -> None:
        """`bounds` are the grid's west, south, east and north, and `turn` is 360 degrees, in the polygons' units."""
        self._degree = turn / 360
        margin = _MARGIN * self._degree
        self._bounds = west, south, east, north = np.add(bounds, [-margin, -margin, margin, margin]).tolist()
        self._boxes = ogr.Geometry(ogr.wkbMultiPolygon)
        for shift in (-turn, 0, turn):
            self._boxes.AddGeometry(_box(west + shift, south, east + shift, north))

    @classmethod
    def from_grid(cls, grid: Grid, crs: str) -> Surroundings | None:
        """For polygons in `crs`. None unless that is geographic or Mercator, and the grid is a projected region."""
        if not crs or not grid.crs:
            return None
        world = spatial_reference(crs)
        projection = spatial_reference(grid.crs)
        west, south, east, north = grid.bounds
        is_regional = max(east - west, north - south) * projection.GetLinearUnits() < _MAX_REGIONAL_METRES
        if not projection.IsProjected() or not is_regional or world.IsSame(projection):
            return None
        if world.IsGeographic():
            turn = 2 * math.pi / world.GetAngularUnits()
        elif (world.GetAttrValue("PROJECTION") or "").startswith("Mercator"):
            turn = 2 * math.pi * world.GetSemiMajor() / world.GetLinearUnits()
        else:
            return None
        try:
            with checked(""):
                bounds = osr.CoordinateTransformation(projection, world).TransformBounds(*grid.bounds, 21)
        except CovermapError:
            return None
        west, south, east, north = bounds
        if east < west:
            east += turn
        if not np.isfinite(bounds).all() or east - west > turn / 2:  # round a pole, every longitude is near
            return None
        return cls((west, south, east, north), turn)

    def cut(self, wkb: bytes) -> bytes:
        """What lies here of a polygon; one that lies elsewhere shrinks to a point there. Other geometries are kept."""
        if wkb.startswith(_POINT_HEADER):
            return wkb
        geometry = ogr.CreateGeometryFromWkb(wkb)
        left, right, bottom, top = geometry.GetEnvelope()
        west, south, east, north = self._bounds
        is_here = west <= left and right <= east and south <= bottom and top <= north
        if is_here or geometry.IsEmpty() or geometry.GetDimension() < 2:
            return wkb
        with checked("Cannot cut a polygon to the raster's part of the globe. Run 'Fix geometries' on its layer."):
            near = geometry.GetLinearGeometry().MakeValid().Intersection(self._boxes)
        if near.IsEmpty() or near.GetDimension() < 2:
            near = _box(left, bottom, left, bottom)
        near.Segmentize(self._degree)  # long edges become curves in the grid's projection
        return bytes(near.ExportToIsoWkb())


class Longitudes:
    """Moves geometries by whole turns of the globe, to the longitudes that a grid uses."""

    def __init__(self, west: float, east: float, turn: float = 360) -> None:
        self._west = west
        self._east = east
        self._turn = turn

    @classmethod
    def from_grid(cls, grid: Grid) -> Longitudes | None:
        """None unless the grid's CRS is geographic."""
        crs = spatial_reference(grid.crs) if grid.crs else None
        if crs is None or not crs.IsGeographic():
            return None
        west, _, east, _ = grid.bounds
        return cls(west, east, round(2 * math.pi / crs.GetAngularUnits(), 6))

    def onto_grid(self, wkb: bytes, was_projected: bool) -> bytes:
        """The geometry where it meets the grid. A polygon that meets it at both ends is given twice.

        A polygon that came from a projected CRS may have been torn at 180 degrees, and is mended first.
        """
        if wkb.startswith(_POINT_HEADER) and self._west <= struct.unpack_from("<d", wkb, 5)[0] < self._east:
            return wkb
        geometry = ogr.CreateGeometryFromWkb(wkb)
        west, east, _, _ = geometry.GetEnvelope()
        is_torn = was_projected and east - west > self._turn / 2
        if not is_torn and self._shifts(west, east) in ([], [0]):
            return wkb
        geometry = geometry.GetLinearGeometry()
        is_collection = ogr.GT_IsSubClassOf(geometry.GetGeometryType(), ogr.wkbGeometryCollection)
        moved = ogr.Geometry(
            {0: ogr.wkbMultiPoint, 2: ogr.wkbMultiPolygon}.get(geometry.GetDimension(), ogr.wkbGeometryCollection)
        )
        for part in geometry if is_collection else [geometry]:
            if is_torn:
                self._mend(part)
            shifts = self._shifts(*part.GetEnvelope()[:2]) or [0]
            for shift in shifts if part.GetDimension() else shifts[:1]:
                moved.AddGeometry(_shifted(part.Clone(), shift))
        single = moved.GetGeometryRef(0) if moved.GetGeometryCount() == 1 else moved
        return bytes(single.ExportToIsoWkb())

    def _shifts(self, west: float, east: float) -> list[float]:
        """Those with which a span of longitudes meets the grid."""
        shifts = (0, self._turn, -self._turn)
        return [shift for shift in shifts if west + shift < self._east and east + shift >= self._west]

    def _mend(self, polygon: ogr.Geometry) -> None:
        """Make each edge go the short way round."""
        rings = [ring for ring in polygon if ring.GetPointCount()]
        for ring in rings:
            points = np.array(ring.GetPoints())
            steps = np.diff(points[:, 0], prepend=rings[0].GetX(0))
            turns = np.cumsum(np.round(steps / self._turn))
            if turns[0] == turns[-1]:  # otherwise the ring goes round a pole
                for index, (x, y) in enumerate(zip(points[:, 0] - turns * self._turn, points[:, 1])):
                    ring.SetPoint_2D(index, float(x), float(y))


def _box(west: float, south: float, east: float, north: float) -> ogr.Geometry:
    ring = f"{west} {south},{east} {south},{east} {north},{west} {north},{west} {south}"
    return ogr.CreateGeometryFromWkt(f"POLYGON(({ring}))")


def _shifted(geometry: ogr.Geometry, shift: float) -> ogr.Geometry:
    """Moves it in place."""
    for part in geometry:
        _shifted(part, shift)
    for index in range(0 if geometry.GetGeometryCount() else geometry.GetPointCount()):
        geometry.SetPoint_2D(index, geometry.GetX(index) + shift, geometry.GetY(index))
    return geometry
