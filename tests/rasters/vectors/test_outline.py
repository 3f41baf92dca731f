"""Polygons cut down to a window cover the pixels that GDAL gives for the whole polygon."""

import numpy as np
import pytest
from osgeo import gdal, ogr

from covermap.rasters.grid import Grid, Window
from covermap.rasters.vectors.shapes import Shape


def ragged_ring(random, x, y, radius, vertices):
    angles = np.linspace(0, 2 * np.pi, vertices, endpoint=False)
    radii = radius * (1 + 0.2 * np.sin(7 * angles) + random.uniform(-0.05, 0.05, vertices))
    points = np.column_stack([x + radii * np.cos(angles), y + radii * np.sin(angles)])
    return "(" + ",".join(f"{east} {north}" for east, north in [*points, points[0]]) + ")"


def detailed_polygon(seed):
    """A shell with one large hole and many small ones, and many islands."""
    random = np.random.default_rng(seed)
    holes = [ragged_ring(random, x, -150, 3, 9) for x in range(180, 230, 10)]
    rings = [ragged_ring(random, 150, -150, 130, 20_001 + seed), ragged_ring(random, 130, -150, 30, 2048), *holes]
    islands = [f"({ragged_ring(random, x, -8, 3, 12)})" for x in range(5, 60, 9)]
    return ogr.CreateGeometryFromWkt(f"MULTIPOLYGON(({','.join(rings)}),{','.join(islands)})")


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("transform", [(0, 1, 0, 0, 0, -1), (-20, 1, 0.2, -20, 0.2, -1)])
def test_windows_agree_with_the_whole_polygon(seed, transform):
    grid, geometry = Grid(300, 300, transform), detailed_polygon(seed)
    canvas = grid.in_memory()
    gdal.Rasterize(canvas, geometry.ExportToJson(), burnValues=[1])
    expected = canvas.ReadAsArray() > 0
    shape = Shape.from_wkb(bytes(geometry.ExportToWkb()), grid)
    assert 0.3 < expected.mean() < 0.8
    for window in grid.window.split(37, 53):
        assert np.array_equal(shape.mask(grid, window), expected[window.within(grid.window)])


def test_a_window_gets_only_the_vertices_near_it():
    grid, wkb = Grid(300, 300, (0, 1, 0, 0, 0, -1)), bytes(detailed_polygon(0).ExportToWkb())
    polygons = Shape.from_wkb(wkb, grid).polygons_on(grid.part(Window(130, 260, 30, 30)))
    assert 0 < sum(map(len, polygons)) < len(wkb) / 10
