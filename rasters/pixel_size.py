"""How much ground a pixel covers."""

from __future__ import annotations

import numpy as np
from osgeo import osr

from .gdal_calls import checked
from .grid import Grid, spatial_reference


def pixel_area(grid: Grid, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Square metres on the ellipsoid at these places; NaN without a CRS.

    Where a projection's own figure is within 1 % of that, as UTM's is, it is the one that users expect.
    """
    crs, t = spatial_reference(grid.crs), grid.transform
    if not (crs.IsProjected() or crs.IsGeographic()):
        return np.full(len(rows), np.nan)
    points = np.hstack([grid.to_map(rows + down, columns + across) for down, across in ((0, 0), (1, 0), (0, 1))])
    if crs.IsProjected():
        globe = crs.CloneGeogCS()
        globe.SetAxisMappingStrategy(osr.OAMS_TRADITIONAL_GIS_ORDER)
        with checked("Cannot find the ground area of the pixels."):
            points = np.array(osr.CoordinateTransformation(crs, globe).TransformPoints(points.T.tolist())).T
    longitude, latitude = points[:2].reshape(2, 3, -1) * crs.GetAngularUnits()
    east, north = (longitude[1:] - longitude[0] + np.pi) % (2 * np.pi) - np.pi, latitude[1:] - latitude[0]
    major, minor, middle = crs.GetSemiMajor(), crs.GetSemiMinor(), latitude[0] + north.sum(axis=0) / 2
    density = minor**2 * np.cos(middle) / (1 - (1 - (minor / major) ** 2) * np.sin(middle) ** 2) ** 2
    area = np.abs(east[0] * north[1] - east[1] * north[0]) * density
    nominal = abs(t[1] * t[5] - t[2] * t[4]) * crs.GetLinearUnits() ** 2
    return np.where(crs.IsProjected() & (np.abs(area / nominal - 1) < 0.01), nominal, area)
