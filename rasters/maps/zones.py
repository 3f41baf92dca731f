"""Zones, such as districts or parcels, and the pixels in each. Zones may overlap."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Callable, NamedTuple

import numpy as np

from ...core import limits
from ...core.errors import CovermapError
from ...core.labels import label_text
from ...core.monitor import Monitor
from ..blocks.engine import Engine
from ..grid import Grid, Window
from ..pixel_area import PixelArea
from ..vectors.features import Features
from ..vectors.shapes import Area, Shape, by_tile

_MAX_CELLS = 50_000_000
_TILE = 1024  # a zone is rasterised once for each tile that it touches, so tiles are large


@dataclass(frozen=True, eq=False)
class Zones:
    """Polygons on a grid. A pixel is in a zone when its centre is."""

    grid: Grid
    names: list[Any]  # the values of the zone field, in the layer's order; None for NULL
    name_type: type  # of the zone field
    shapes: list[Shape]
    owners: list[int]  # each shape's zone, as an index into `names`

    @classmethod
    def from_features(cls, source: Features, field: str, grid: Grid, monitor: Monitor) -> Zones:
        """Features with the same value in `field` are one zone. With no field, each is a zone named by its id."""
        column = source.column(field) if field else None
        indices: dict[Any, int] = {}
        shapes = []
        owners = []
        for feature in source.placed(grid, monitor):
            name = feature.id if column is None else feature.values[column]
            owners.append(indices.setdefault(str(name) if isinstance(name, (list, dict)) else name, len(indices)))
            shapes.append(Shape.from_wkb(feature.wkb, grid))
        if not any(shape.window.size for shape in shapes):
            raise CovermapError(f"No zone of '{source.name}' lies on the map. Check that each layer has its right CRS.")
        name_type = np.int64 if column is None else list(source.columns.values())[column]
        return cls(grid, list(indices), name_type, shapes, owners)

    def __len__(self) -> int:
        return len(self.names)

    def title(self, zone: int) -> str:
        """A zone's name as text."""
        name = self.names[zone]
        return "(no name)" if name is None else label_text(name)

    def tabulate(
        self, read: Callable[[Window], np.ndarray], size: int, pixel_area: PixelArea, engine: Engine
    ) -> tuple[np.ndarray, np.ndarray]:
        """The pixel counts and the areas, each (zones, size), of the values 0 to size - 1 that `read` gives."""
        limits.require_at_most(len(self) * size, _MAX_CELLS, "pairs of a zone and a class", "Use fewer zones.")

        def count(tile: _Tile) -> list[tuple[int, np.ndarray, np.ndarray]]:
            values = read(tile.window)
            sizes = pixel_area.within(tile.window)
            found: list[tuple[int, np.ndarray, np.ndarray]] = []
            for zone, window, mask in tile.masks():
                place = window.within(tile.window)
                inside = values[place][mask]
                counts = np.bincount(inside, minlength=size)
                if sizes is None:
                    found.append((zone, counts, counts * pixel_area.nominal))
                else:
                    found.append((zone, counts, np.bincount(inside, sizes.reshape(values.shape)[place][mask], size)))
            return found

        counts = np.zeros((len(self), size), np.int64)
        areas = np.zeros((len(self), size))
        for found in engine.map(count, self._tiles()):
            for zone, more_counts, more_areas in found:
                counts[zone] += more_counts
                areas[zone] += more_areas
        return counts, areas

    def members(self, rows: np.ndarray, columns: np.ndarray, monitor: Monitor) -> list[np.ndarray]:
        """For each zone, the positions in `rows` and `columns` of the pixels that are in it."""
        found = [[np.empty(0, np.intp)] for _ in self.names]
        for tile in monitor.each(self._tiles()):
            near = np.flatnonzero(_holds(tile.window, rows, columns))
            for zone, window, mask in tile.masks() if len(near) else ():
                here = near[_holds(window, rows[near], columns[near])]
                found[zone].append(here[mask[rows[here] - window.top, columns[here] - window.left]])
        return [np.sort(np.concatenate(parts)) for parts in found]

    def _tiles(self) -> list[_Tile]:
        tiles = []
        for window, positions in by_tile(self.shapes, self.grid, _TILE, _TILE).items():
            shapes: dict[int, list[Shape]] = {}
            for position in positions:
                shapes.setdefault(self.owners[position], []).append(self.shapes[position])
            tiles.append(_Tile(self.grid, window, shapes))
        return tiles


class _Tile(NamedTuple):
    grid: Grid
    window: Window
    shapes: dict[int, list[Shape]]  # by zone

    def masks(self) -> Iterator[tuple[int, Window, np.ndarray]]:
        """Each zone, the part of the tile that it may touch, and its pixels there."""
        for zone, shapes in self.shapes.items():
            window = (shapes[0].window if len(shapes) == 1 else self.window) & self.window
            yield zone, window, Area(shapes).mask(self.grid, window)


def _holds(window: Window, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    return (rows >= window.top) & (rows < window.bottom) & (columns >= window.left) & (columns < window.right)
