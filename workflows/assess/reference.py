"""Reading reference points, with the design that their attributes record."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from ...core.assess.reference_points import MapAtPoints, require_pixel_weights
from ...core.assess.sample_design import FIELDS, SampleDesign
from ...core.errors import CovermapError, listed
from ...core.labels import label_key
from ...core.legend import Legend, as_number, is_blank, name_key
from ...core.matching import match_labels
from ...core.monitor import Monitor
from ...rasters.blocks.engine import Engine
from ...rasters.maps.class_map import ClassMap
from ...rasters.maps.crosstab import measure_areas
from ...rasters.vectors.features import Features
from ...rasters.vectors.shapes import coordinates_of_points, pixels_at
from ..running.job import Job


@dataclass(frozen=True, eq=False)
class ReferencePoints:
    """The points of REFERENCE, placed on one map."""

    found: MapAtPoints
    columns: np.ndarray  # each point's reference class in the legend of `found`; -1 if it has none
    on_grid: np.ndarray
    pixels: np.ndarray  # the rows and columns of those on the grid
    attributes: dict[str, list[object]]  # those of a sample layer's fields that this one has
    method: str  # how areas were measured

    @classmethod
    def read(cls, job: Job, source: Features, class_map: ClassMap, engine: Engine) -> ReferencePoints:
        """Read the layer, and look the map up at its points."""
        label = source.column(job.text("REFERENCE_FIELD"))
        kept = {name: index for name in FIELDS if (index := source.find_column(name)) is not None}
        places, records = [], []
        for feature in source.placed(class_map.grid, job.monitor):
            points = coordinates_of_points(feature.wkb)
            if points is None:
                raise CovermapError(f"Feature {feature.id} of '{source.name}' is not a point. Use points only.")
            for place in points or [(math.nan, math.nan)]:
                places.append(place)
                records.append([feature.values[index] for index in (label, *kept.values())])
        if not records:
            raise CovermapError(f"'{source.name}' has no features. If 'Selected features only' is ticked, select some.")
        labels, *others = ([record[column] for record in records] for column in job.monitor.each(range(len(kept) + 1)))
        attributes = dict(zip(kept, others))
        pixels, on_grid = pixels_at(class_map.grid, *np.transpose(places))
        surveyed = measure_areas(class_map, engine, pixels)
        own = surveyed.class_counts.legend
        if not any(entry.is_named for entry in own):  # the sample's own map says which code each name had
            codes = dict(
                zip(map(name_key, job.monitor.each(attributes.get("map_name", ()))), attributes.get("map_class", ()))
            )
            labels = [codes.get(name_key(label), label) for label in job.monitor.each(labels)]
        legend, moved, columns = match_labels(own, labels, job.monitor)
        report_unmatched(own, legend, moved, columns, job.monitor)
        rows = np.full(len(labels), -1)
        values = np.full(len(labels), -1)
        sizes = np.full(len(labels), surveyed.pixel_area.nominal)
        rows[on_grid] = np.where(surveyed.found > len(own), -1, moved[surveyed.found])
        values[on_grid] = np.array([*own.codes, class_map.stored.unclassified or 0, -1])[surveyed.found]
        sizes[on_grid] = surveyed.pixel_area.at(*pixels)
        counts, areas = (
            np.bincount(moved, each, len(legend) + 2)[:-1] for each in (surveyed.class_counts.counts, surveyed.areas)
        )
        found = MapAtPoints(legend, counts, areas, surveyed.pixel_area.unit, rows, values, sizes)
        return cls(found, columns, on_grid, pixels, attributes, surveyed.pixel_area.method)

    def design(self, monitor: Monitor) -> SampleDesign | None:
        """What the `stratum` and `weight` fields record, if the layer has them."""

        def numbers(name: str) -> np.ndarray:
            values = self.attributes.get(name, [None] * len(self.columns))
            return np.array([as_number(value) for value in monitor.each(values)], float)

        strata = [
            None if is_blank(value) else label_key(value) for value in monitor.each(self.attributes.get("stratum", ()))
        ]
        weights = numbers("weight")
        if not any(key is not None and weight > 0 for key, weight in zip(strata, weights)):
            return None
        hectares = numbers("pixel_ha")
        sizes = numbers("stratum_px")
        area = np.where((hectares > 0) & (self.found.unit == "ha"), hectares, self.found.pixel_areas)
        title = next((str(value) for value in self.attributes.get("design", ()) if value), "")
        design = SampleDesign.from_attributes(strata, weights, sizes, numbers("frame_px"), area, title)
        if not (sizes > 0).any():
            require_pixel_weights(design, self.found)
        return design

    def left_out(self, design: SampleDesign | None) -> dict[str, int]:
        on_map = self.found.rows >= 0
        masks = {
            "off the map": ~self.on_grid,
            "on nodata": self.on_grid & ~on_map,
            "unlabelled": on_map & (self.columns < 0),
        }
        if design is not None:
            masks["outside the sample's design"] = on_map & (self.columns >= 0) & (design.stratum < 0)
        return {cause: int(mask.sum()) for cause, mask in masks.items()}


def report_unmatched(own: Legend, united: Legend, moved: np.ndarray, used: np.ndarray, monitor: Monitor) -> None:
    """`moved` is the united index of the map's own classes, and `used` the indices that the reference has."""
    used = np.unique(used[(used >= 0) & (used < len(united))])
    foreign = [united[index].name for index in np.setdiff1d(used, moved)]
    if foreign and len(foreign) == len(used):
        raise CovermapError(
            f"None of the reference classes ({listed(foreign)}) is in the map's legend ({listed(own)}). Choose a field "
            "with the map's codes or names, match two rasters by code, or recode the map."
        )
    if foreign:
        monitor.warn(
            f"Reference classes that the map lacks count as its errors; check their spelling: {listed(foreign)}."
        )
