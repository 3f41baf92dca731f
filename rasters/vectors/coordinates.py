"""Taking arrays of coordinates from one CRS to another."""

from __future__ import annotations

import math
from typing import Callable

import numpy as np
from osgeo import osr

from ...core.errors import CovermapError
from ...core.monitor import Monitor
from ..grid import Grid
from .features import POINT, Feature, Features, Reprojection, gdal_reprojection
from .shapes import coordinates_of_points, point_wkb

LONGITUDE_LATITUDE = osr.SRS_WKT_WGS84_LAT_LONG


def coordinates_in(
    grid: Grid,
    places: np.ndarray,
    crs: str,
    monitor: Monitor,
    reprojection: Callable[[str, str], Reprojection] = gdal_reprojection,
) -> np.ndarray:
    """(2, n) x and y in `crs`, as coordinates in the grid's CRS; NaN for those that have no place there."""
    if crs == grid.crs:
        return places
    is_known = np.isfinite(places).all(axis=0)
    rows = [Feature(0, point_wkb(*place) if known else b"", ()) for place, known in zip(places.T, is_known)]
    layer = Features("points", {}, rows, POINT, crs, reprojection=reprojection)
    return _as_array([feature.wkb for feature in layer.placed(grid, monitor)])


def longitudes_and_latitudes(places: np.ndarray, crs: str) -> np.ndarray:
    """(2, n) x and y as degrees of WGS 84; NaN if the CRS is missing or is not on the Earth."""
    try:
        reproject = gdal_reprojection(crs, LONGITUDE_LATITUDE) if crs else None
        return _as_array([reproject(point_wkb(*place)) if reproject else b"" for place in places.T])
    except CovermapError:
        return np.full(places.shape, math.nan)


def _as_array(points: list[bytes]) -> np.ndarray:
    return np.transpose([(coordinates_of_points(wkb) or [(math.nan, math.nan)])[0] for wkb in points])
