"""Reading a layer of reference points, and undoing what has happened to a sample since it was drawn."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from ...core.assess.integrity import copies, draws_by_position, with_gaps
from ...core.assess.label_table import is_unlabelled
from ...core.assess.labelling import CANNOT_TELL, SECOND_INTERPRETER
from ...core.assess.sample_design import FIELDS, SampleDesign
from ...core.errors import CovermapError, listed
from ...core.labels import label_key
from ...core.legend import is_blank
from ...core.monitor import Monitor
from ...rasters.grid import Grid
from ...rasters.pixel_area import PixelArea
from ...rasters.vectors.coordinates import LONGITUDE_LATITUDE, coordinates_in
from ...rasters.vectors.features import NO_GEOMETRY, Features
from ...rasters.vectors.shapes import coordinates_of_points
from .label_sheet import as_field_number, read_sheet, require_unrounded, with_labels

_AT_CENTRE = 0.01  # in pixels: how far reprojecting there and back may move a point
_MIN_AT_CENTRES = 0.2  # the share of points at a grid's pixel centres that shows that they were drawn on that grid


@dataclass(frozen=True, eq=False)
class SamplePoints:
    """Reference points. Each of a sample's points appears once, at the place where it was drawn."""

    source: Features
    records: Sequence[Sequence[Any]]  # each point's attributes
    labels: list[object]
    places: np.ndarray  # (2, points): x and y in `crs`; NaN for a point that has no place
    crs: str
    draws: np.ndarray  # (points,) which sample each is from, where several were merged
    damage: Mapping[str, int] = field(default_factory=dict)  # how many points were 'copied', 'moved' or 'disputed'

    @classmethod
    def read(
        cls, source: Features, label_field: str, grid: Grid, monitor: Monitor, sheet: Features | None = None
    ) -> SamplePoints:
        """From a layer of points, or a sample that was saved as a table. `sheet` holds labels given elsewhere."""
        is_table = is_sheet(source)
        if is_table:
            source = read_sheet(source, label_field, monitor)
        if sheet is not None:
            source = with_labels(source, read_sheet(sheet, label_field, monitor), label_field)
        label_column = source.column(label_field)
        places = []
        records = []
        for feature in source.rows if is_table else source.placed(grid, monitor):
            parts = source.points_of(feature)
            for place in parts or [(math.nan, math.nan)]:
                places.append(place)
                records.append(feature.values)
        if not records:
            raise CovermapError(f"'{source.name}' has no features. If 'Selected features only' is ticked, select some.")
        labels = [record[label_column] for record in records]
        points = cls(source, records, labels, np.transpose(places), grid.crs, np.zeros(len(records), int))
        if is_table:
            require_unrounded(source.name, np.append(points.numbers("lon"), points.numbers("lat")), points.hectares)
            points = replace(points, places=points._stated_places(grid, monitor))
            if len(lost := points.numbers("point")[np.isnan(points.places).any(axis=0)]):
                raise CovermapError(
                    f"In '{source.name}', 'lon' and 'lat' are not coordinates at points {listed(lost.astype(int))}. "
                    "Restore them, or give the table as the labels (LABELS) of the sample's layer."
                )
        return points._repaired(grid, monitor) if points.is_numbered_sample else points

    @property
    def is_numbered_sample(self) -> bool:
        """Whether Covermap drew the points, so that their numbers are a random order."""
        return bool(((self.numbers("point") > 0) & (self.numbers("stratum_px") > 0)).any())

    @property
    def hectares(self) -> np.ndarray:
        """The area of the pixel that each point was drawn as; NaN if the layer does not say."""
        return self.numbers("pixel_ha")

    @property
    def second_labels(self) -> list[object]:
        """The second interpreter's labels."""
        return self.values(SECOND_INTERPRETER.reference)

    def values(self, name: str) -> list[Any]:
        """A field's value at each point; None throughout if there is no such field."""
        index = self.source.find_column(name)
        return [None] * len(self.records) if index is None else [record[index] for record in self.records]

    def numbers(self, name: str) -> np.ndarray:
        """The same as numbers, with NaN for what is not one."""
        if name not in self._numbers:
            self._numbers[name] = np.array([as_field_number(value, name) for value in self.values(name)], float)
        return self._numbers[name]

    @cached_property
    def _numbers(self) -> dict[str, np.ndarray]:
        return {}

    def places_on(self, grid: Grid, monitor: Monitor) -> np.ndarray:
        """The points' x and y in a grid's CRS."""
        return coordinates_in(grid, self.places, self.crs, monitor, self.source.reprojection)

    def design(self, pixel_areas: np.ndarray, on_map: np.ndarray) -> SampleDesign | None:
        """What the fields record, if they hold a `stratum` and a `weight`. The arrays are (points,)."""
        keys = [None if is_blank(value) else label_key(value) for value in self.values("stratum")]
        numbers = {name: self.numbers(name) for name, kind in FIELDS.items() if kind is not str}
        if not any(key is not None and weight > 0 for key, weight in zip(keys, numbers["weight"])):
            return None
        title = next((str(value).strip().capitalize() for value in self.values("design") if value), "")
        design = SampleDesign.from_fields(keys, numbers, pixel_areas, title)
        if not self.is_numbered_sample:
            return design
        # The first format has no `drawn`. The quotient is that number, or more if training areas were left out.
        at_most = numbers["stratum_px"] / np.where(numbers["weight"] > 0, numbers["weight"], np.nan)
        drawn = np.where(numbers["drawn"] > 0, numbers["drawn"], at_most)
        examined = np.array([not is_unlabelled(label) for label in self.labels])
        return with_gaps(design, self.draws, numbers["point"], drawn, examined, on_map)

    def _stated_places(self, grid: Grid, monitor: Monitor) -> np.ndarray:
        """The places that `lon` and `lat` give, in the grid's CRS; without those, `x` and `y`."""
        degrees = np.array([self.numbers("lon"), self.numbers("lat")])
        if grid.crs and np.isfinite(degrees).any():
            return coordinates_in(grid, degrees, LONGITUDE_LATITUDE, monitor)
        return np.array([self.numbers("x"), self.numbers("y")])

    def _places_as_drawn(self, grid: Grid, monitor: Monitor) -> np.ndarray:
        """`x` and `y` where they are in the grid's CRS, since people edit `lon` and `lat` to move a point."""
        stated = self._stated_places(grid, monitor)
        own = np.array([self.numbers("x"), self.numbers("y")])
        agree = _pixels_apart(own, stated, grid) < _AT_CENTRE
        return np.where(np.isfinite(own).all(axis=0) & (agree.mean() > 0.5), own, stated)

    def _repaired(self, grid: Grid, monitor: Monitor) -> SamplePoints:
        """Moved points go back without their labels, which describe other places. Copies become one point."""
        numbers = self.numbers("point")
        ids = [str(value or "").strip().casefold() for value in self.values("sample_id")]
        if any(ids):
            draws = np.unique(ids, return_inverse=True)[1]
            drawn_at = self._places_as_drawn(grid, monitor)
            is_moved = self._is_away_from(drawn_at, grid) & (numbers > 0)
            places = np.where(is_moved, drawn_at, self.places)
        else:
            draws = draws_by_position(numbers, list(map(tuple, self.places.T.tolist())))
            is_moved = self._is_off_centre(grid) & (numbers > 0)
            places = self.places
        if is_moved[numbers > 0].all():
            raise CovermapError(
                f"No point of '{self.source.name}' is where it was drawn. Check the layer's CRS. If the map and the "
                "sample were moved together, delete the fields 'lon', 'lat', 'x' and 'y'."
            )
        labels = [
            CANNOT_TELL if moved and not is_unlabelled(label) else label for label, moved in zip(self.labels, is_moved)
        ]
        is_kept = np.ones(len(labels), bool)
        disputed = 0
        for group in copies(draws, numbers):
            in_place = [index for index in group if not is_moved[index]] or group
            answered = [index for index in in_place if not is_unlabelled(labels[index])] or in_place
            is_kept[group] = False
            is_kept[answered[0]] = True
            if len({label_key(labels[index]) for index in answered if not is_unlabelled(labels[index])}) > 1:
                labels[answered[0]] = CANNOT_TELL
                disputed += 1
        damage = {"copied": int((~is_kept).sum()), "moved": int((is_moved & is_kept).sum()), "disputed": disputed}
        # A moved point whose own place is not on record is as one that was deleted.
        kept = np.flatnonzero(is_kept if any(ids) else is_kept & ~is_moved)
        records = [self.records[index] for index in kept]
        return SamplePoints(
            self.source, records, [labels[i] for i in kept], places[:, kept], self.crs, draws[kept], damage
        )

    def _is_away_from(self, drawn_at: np.ndarray, grid: Grid) -> np.ndarray:
        """Whether each point has left the pixel that was drawn, or has lost its geometry."""
        pixel_area = PixelArea.from_grid(grid)
        has_size = (self.hectares > 0) & (pixel_area.unit == "ha")
        sides = np.sqrt(np.where(has_size, self.hectares / pixel_area.nominal, 1))  # in the grid's pixels
        distances = _pixels_apart(self.places, drawn_at, grid)
        is_away = np.isfinite(drawn_at).all(axis=0) & ~(distances <= sides / 2)
        if not is_away.any():
            return is_away
        # QGIS and GDAL may cross datums by different routes, so the layer's own coordinates are tried too.
        own = [(coordinates_of_points(feature.wkb) or [(math.nan,) * 2])[0] for feature in self.source.rows]
        stated = np.array([self.numbers("x"), self.numbers("y")])
        is_untouched = len(own) == len(self.records) and np.isclose(np.transpose(own), stated, 1e-12, 0).all(axis=0)
        return is_away & np.logical_not(is_untouched)

    def _is_off_centre(self, grid: Grid) -> np.ndarray:
        """For a sample that does not record its places: whether a point has left its pixel's centre on its own grid."""
        at_centre = (np.abs(np.mod(grid.to_pixel(*self.places), 1) - 0.5) < _AT_CENTRE).all(axis=0)
        is_same_size = not (np.abs(self.hectares / PixelArea.from_grid(grid).nominal - 1) > 0.25).any()
        return ~at_centre & (is_same_size and at_centre.mean() > _MIN_AT_CENTRES)


def _pixels_apart(first: np.ndarray, second: np.ndarray, grid: Grid) -> np.ndarray:
    """The distance between places, (2, n), along whichever of the grid's axes it is greater."""
    return np.abs(np.subtract(grid.to_pixel(*first), grid.to_pixel(*second))).max(axis=0)


def is_sheet(source: Features) -> bool:
    """Whether a layer is a table, with no geometries."""
    return source.geometry_type == NO_GEOMETRY or (bool(source.csv_file) and not any(row.wkb for row in source.rows))
