"""Polygons in degrees that reach far beyond what a raster's projection can hold."""

import pytest
from osgeo import ogr, osr

from covermap.core.monitor import SILENT
from covermap.rasters.grid import Grid
from covermap.rasters.vectors.features import Feature, Features, gdal_reprojection
from covermap.rasters.vectors.shapes import Shape


def wkt(code):
    crs = osr.SpatialReference()
    crs.ImportFromEPSG(code)
    return crs.ExportToWkt()


@pytest.mark.parametrize(
    ("code", "west", "south", "east", "north", "pixels"),
    [
        (32633, 0, 20, 40, 50, 100),
        (32633, -180, -85, 180, 85, 100),
        (32633, 10, 30, 170, 70, 100),
        (32633, -170, -60, -60, 70, 0),
        (32633, 95, -10, 120, 10, 0),
        (32660, 170, 20, 179, 50, 100),
        (32660, 100, 20, 180, 50, 100),
        (32660, -20, -35, 50, 37, 0),
    ],
)
@pytest.mark.parametrize("world", [4326, 3857])
def test_a_polygon_covers_the_grid_only_if_it_does_on_the_globe(world, code, west, south, east, north, pixels):
    grid = Grid(rows=10, columns=10, transform=(500_000, 30, 0, 4_000_000, 0, -30), crs=wkt(code))
    ring = f"{west} {south},{east} {south},{east} {north},{west} {north},{west} {south}"
    polygon = bytes(ogr.CreateGeometryFromWkt(f"POLYGON(({ring}))").ExportToIsoWkb())
    polygon = gdal_reprojection(wkt(4326), wkt(world))(polygon)
    (placed,) = Features("world", {}, [Feature(1, polygon, [])], crs=wkt(world)).placed(grid, SILENT)
    assert Shape.from_wkb(placed.wkb, grid).mask(grid, grid.window).sum() == pixels
