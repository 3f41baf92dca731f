"""The ground area of pixels, on the CRS's ellipsoid."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from osgeo import gdal, osr

from .grid import Grid, Window, spatial_reference

_TOLERANCE = 0.01  # a projection whose area scale is this close to true everywhere is taken at its word
_LATTICE = (257, 65)  # the most rows and columns at which the area is worked out; between them it is interpolated


@dataclass(frozen=True, eq=False)
class PixelArea:
    """The area of each pixel of a grid: one figure, or a lattice of figures to interpolate between."""

    grid: Grid
    unit: str  # 'ha', or 'pixels' where there is no CRS
    nominal: float  # of every pixel, unless there is a lattice
    lattice: np.ndarray | None = None

    @classmethod
    def from_grid(cls, grid: Grid) -> PixelArea:
        """The nominal area where the CRS keeps areas nearly true, and otherwise the area on the ellipsoid."""
        crs = spatial_reference(grid.crs) if grid.crs else None
        if crs is None or (crs.GetName() or "").startswith("Undefined"):
            return cls(grid, "pixels", 1.0)
        t = grid.transform
        nominal = abs(t[1] * t[5] - t[2] * t[4]) * crs.GetLinearUnits() ** 2 / 1e4
        if not (crs.IsGeographic() or crs.IsProjected()):  # a local grid, which only has its unit
            return cls(grid, "ha", nominal)
        if crs.IsProjected() and not (np.abs(_true_hectares(grid, crs, (9, 9)) / nominal - 1) > _TOLERANCE).any():
            return cls(grid, "ha", nominal)
        lattice = _true_hectares(grid, crs, _LATTICE)
        typical = float(np.nanmedian(lattice))
        return cls(grid, "ha", typical, np.where(np.isnan(lattice), typical, lattice))

    @property
    def method(self) -> str:
        """A sentence for a report, on how the areas were found."""
        if self.unit == "pixels":
            return "The map has no CRS, so areas are in pixels."
        if self.lattice is None:
            return f"Areas use the nominal pixel area of {self.nominal * 1e4:,.6g} m²."
        return "Areas are true ground areas on the ellipsoid, since the pixels' area varies with position."

    def at(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """The area of each of the pixels."""
        if self.lattice is None:
            return np.full(len(rows), self.nominal)
        areas = np.zeros(len(rows))
        for row, row_weight in self._neighbours(rows, 0, self.lattice.shape[0]):
            for column, column_weight in self._neighbours(columns, 1, self.lattice.shape[1]):
                areas += self.lattice[row, column] * row_weight * column_weight
        return areas

    def within(self, window: Window) -> np.ndarray | None:
        """The area of each pixel of a window, flattened; None if all have the nominal area."""
        if self.lattice is None:
            return None
        by_row = self._along(np.arange(window.top, window.bottom), 0, self.lattice)
        if np.allclose(by_row, by_row[:, :1], rtol=1e-7, atol=0):
            return by_row[:, 0].repeat(window.columns)
        return self._along(np.arange(window.left, window.right), 1, by_row.T).T.ravel()

    def _neighbours(self, pixels: np.ndarray, axis: int, knots: int) -> list[tuple[np.ndarray, np.ndarray]]:
        """The knot before each pixel and the knot after it, each with its weight in a linear interpolation."""
        place = np.clip(np.asarray(pixels) * (knots - 1) / max(self.grid.window.shape[axis] - 1, 1), 0, knots - 1)
        below = place.astype(int)
        share = place - below
        return [(below, 1 - share), (np.minimum(below + 1, knots - 1), share)]

    def _along(self, pixels: np.ndarray, axis: int, knots: np.ndarray) -> np.ndarray:
        """The rows of `knots`, which are spread evenly along an axis of the grid, interpolated to pixels."""
        (below, below_weight), (above, above_weight) = self._neighbours(pixels, axis, len(knots))
        return knots[below] * below_weight[:, None] + knots[above] * above_weight[:, None]


def _true_hectares(grid: Grid, crs: osr.SpatialReference, max_shape: tuple[int, int]) -> np.ndarray:
    """The area of the pixels on an even lattice, from their sides as vectors in space; NaN off the globe."""
    axes = (np.linspace(0.5, size - 0.5, min(size, count)) for size, count in zip(grid.window.shape, max_shape))
    rows, columns = np.meshgrid(*axes, indexing="ij")
    step = 0.1
    x, y = grid.to_map(
        np.array([rows - step, rows + step, rows, rows]), np.array([columns, columns, columns - step, columns + step])
    )
    globe = crs.CloneGeogCS()
    globe.SetAxisMappingStrategy(osr.OAMS_TRADITIONAL_GIS_ORDER)
    if crs.IsProjected():
        gdal.PushErrorHandler("CPLQuietErrorHandler")  # the corners of a world map may be off the globe
        try:
            places = _transformed(osr.CoordinateTransformation(crs, globe), np.column_stack([x.flat, y.flat]).tolist())
        finally:
            gdal.PopErrorHandler()
        x, y = np.array(places)[:, :2].T.reshape(2, *x.shape)
    with np.errstate(invalid="ignore"):
        longitude = x * globe.GetAngularUnits()
        latitude = y * globe.GetAngularUnits()
        major = globe.GetSemiMajor()
        minor = globe.GetSemiMinor()
        radius = major**2 / np.hypot(major * np.cos(latitude), minor * np.sin(latitude))
        out = radius * np.cos(latitude)
        up = radius * np.sin(latitude) * (minor / major) ** 2
        space = np.stack([out * np.cos(longitude), out * np.sin(longitude), up], axis=-1)
        return np.linalg.norm(np.cross(space[1] - space[0], space[3] - space[2]), axis=-1) / (2 * step) ** 2 / 1e4


def _transformed(transformation: osr.CoordinateTransformation, places: list[list[float]]) -> list[tuple[float, ...]]:
    """Infinite where it fails. With GDAL's exceptions on, one such place fails the whole call."""
    try:
        return transformation.TransformPoints(places)
    except RuntimeError:
        if len(places) == 1:
            return [(np.inf, np.inf, 0)]
        half = len(places) // 2
        return _transformed(transformation, places[:half]) + _transformed(transformation, places[half:])
