"""A vector layer's features as plain values, whether they came from QGIS or from a file."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Callable, NamedTuple

from osgeo import ogr, osr

from ...core import limits
from ...core.errors import CovermapError, listed
from ...core.monitor import Monitor
from ..gdal_calls import checked
from ..grid import Grid, spatial_reference
from ..maps.style_files import FieldLegend
from .longitudes import Longitudes, Surroundings
from .shapes import coordinates_of_points

POINT = ogr.wkbPoint
MULTIPOLYGON = ogr.wkbMultiPolygon
NO_GEOMETRY = ogr.wkbNone

Fields = Mapping[str, type]  # each field's type: str, int, np.int64, float, bool, date or datetime
Reprojection = Callable[[bytes], bytes]  # from WKB to WKB; b"" for a geometry that has no place in the new CRS


class Feature(NamedTuple):
    """One row of a layer."""

    id: int
    wkb: bytes  # b"" if it has no geometry
    values: Sequence[Any]  # None for NULL; dates are ISO text


def gdal_reprojection(source: str, target: str) -> Reprojection:
    """The way from one CRS to another, both given as WKT."""
    with checked("There is no way from the features' CRS to the raster's. Check both."):
        transformation = osr.CoordinateTransformation(spatial_reference(source), spatial_reference(target))

    def reproject(wkb: bytes) -> bytes:
        geometry = ogr.CreateGeometryFromWkb(wkb).GetLinearGeometry()
        try:
            with checked(""):
                failed = geometry.Transform(transformation)
        except CovermapError:
            return b""
        return b"" if failed else bytes(geometry.ExportToIsoWkb())

    return reproject


@dataclass(frozen=True, eq=False)
class Features:
    """A vector layer or a table."""

    name: str
    columns: Fields
    rows: Collection[Feature]
    geometry_type: int = NO_GEOMETRY  # as OGR numbers them
    crs: str = ""  # WKT; '' if there is none
    path: str = ""  # the file that it is in, if any
    csv_file: str = ""  # the same, if the rows are the whole of a CSV file
    reprojection: Callable[[str, str], Reprojection] = gdal_reprojection  # QGIS gives its project's own
    table: str = ""  # its name in the file, if any
    legends: Mapping[str, FieldLegend] = field(default_factory=dict)  # by field: its style's names and colours

    @property
    def is_points(self) -> bool:
        """Whether it is a layer of points or multipoints."""
        return ogr.GT_Flatten(self.geometry_type) in (ogr.wkbPoint, ogr.wkbMultiPoint)

    def find_column(self, name: str) -> int | None:
        """A field's position, by its exact name or else in any letter case; None if there is no such field."""
        names = list(self.columns)
        if name in names:
            return names.index(name)
        return next((index for index, own in enumerate(names) if own.casefold() == name.casefold()), None)

    def column(self, name: str) -> int:
        """The position of a field that must be there."""
        index = self.find_column(name)
        if index is None:
            raise CovermapError(f"'{self.name}' has no field '{name}'. It has: {listed(self.columns, 30)}.")
        return index

    def points_of(self, feature: Feature) -> list[tuple[float, float]]:
        """The x and y of a point, or of each part of a multipoint. Any other geometry is refused."""
        points = coordinates_of_points(feature.wkb)
        if points is None:
            raise CovermapError(f"Feature {feature.id} of '{self.name}' is not a point. Use points only.")
        return points

    def placed(self, grid: Grid, monitor: Monitor) -> Iterator[Feature]:
        """The features with their geometries in the grid's CRS, and on its side of 180 degrees."""
        if bool(self.crs) != bool(grid.crs):
            lacking = "The raster" if self.crs else f"'{self.name}'"
            monitor.warn(f"{lacking} has no CRS, so the features' and the raster's coordinates are taken to agree.")
        reproject = None if grid.same_crs(replace(grid, crs=self.crs)) else self.reprojection(self.crs, grid.crs)
        longitudes = Longitudes.from_grid(grid)
        if reproject is None and longitudes is None:
            yield from monitor.each(self.rows)
            return
        was_projected = reproject is not None and bool(spatial_reference(self.crs).IsProjected())
        surroundings = Surroundings.from_grid(grid, self.crs)
        for feature in monitor.each(self.rows):
            wkb = surroundings.cut(feature.wkb) if surroundings and feature.wkb else feature.wkb
            wkb = reproject(wkb) if reproject and wkb else wkb
            yield feature._replace(wkb=longitudes.onto_grid(wkb, was_projected) if longitudes and wkb else wkb)

    def legend_of(self, name: str) -> FieldLegend:
        """The names and colours that the layer's value map and categories give to the values of a field."""
        return self.legends.get(list(self.columns)[self.column(name)], FieldLegend())


def require_few_enough(count: int, name: str) -> None:
    """Refuse a layer that has too many features, before it is read."""
    limits.require_at_most(count, limits.FEATURES, f"features in '{name}'", "Use a part of them.")
