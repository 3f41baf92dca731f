"""Reference points on one map: what it shows at each, their classes in its legend, and their design."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...core.assess.label_table import IGNORE, LabelTable, is_unlabelled
from ...core.assess.reference_points import MapAtPoints, fit_design, post_stratified, require_pixel_weights
from ...core.assess.sample_design import NO_STRATUM, SampleDesign
from ...core.errors import CovermapError, listed
from ...core.labels import label_key
from ...core.legend import WITH_DATA, Legend, as_code, is_blank, name_key
from ...core.matching import match_labels
from ...core.monitor import Monitor
from ...rasters.blocks.engine import Engine
from ...rasters.grid import Grid
from ...rasters.maps.class_map import ClassMap
from ...rasters.maps.crosstab import ClassAreas, measure_areas
from ...rasters.vectors.shapes import pixels_at
from ..running.job import Job
from .sample_points import SamplePoints

_DAMAGE = {
    "copied": "{:,} points are copies of others, and each point is counted once.",
    "moved": "{:,} points have been moved from where they were drawn, so their labels count as missing.",
    "disputed": "{:,} points occur more than once with different labels, which count as missing.",
}


def read_points(job: Job, grid: Grid) -> SamplePoints:
    """The points of REFERENCE, with any labels from LABELS. Damage to the sample is logged."""
    sheet = job.features("LABELS") if job.has("LABELS") else None
    points = SamplePoints.read(job.features("REFERENCE"), job.text("REFERENCE_FIELD"), grid, job.monitor, sheet)
    for kind, count in points.damage.items():
        if count:
            job.monitor.warn(_DAMAGE[kind].format(count))
    return points


@dataclass(frozen=True, eq=False)
class ReferencePoints:
    """Reference points placed on one map."""

    points: SamplePoints
    surveyed: ClassAreas  # the map's own classes
    moved: np.ndarray  # from the map's own legend indices to those of `found`
    found: MapAtPoints
    columns: np.ndarray  # each point's reference class in the legend of `found`; -1 if it has none
    table: LabelTable
    on_grid: np.ndarray
    pixels: np.ndarray  # (2, n) the rows and columns of those on the grid

    @classmethod
    def on_map(cls, job: Job, points: SamplePoints, class_map: ClassMap, engine: Engine) -> ReferencePoints:
        """Look the map up at the points, and match their labels to its classes."""
        pixels, on_grid = pixels_at(class_map.grid, *points.places_on(class_map.grid, job.monitor))
        surveyed = measure_areas(class_map, engine, pixels)
        own = surveyed.class_counts.legend
        on_map = on_grid.copy()
        on_map[on_grid] = surveyed.sampled_indices != own.nodata_index
        table = LabelTable.from_rows(job.table("LABEL_TABLE")).with_synonyms(_codes_by_name(points))
        shown = _shown_names(points, job.text("REFERENCE_FIELD"), table, own)
        points = replace(points, labels=[shown.get(_hashable(label), label) for label in points.labels])
        # In a sample of a map whose 0 is unclassified, the sample's own fields say what 0 means.
        if not (points.is_numbered_sample and class_map.stored.unclassified == 0):
            refuse_unexplained_zeros(job, table, [points.labels[index] for index in np.flatnonzero(on_map)], own)
        legend, moved, columns = match_labels(own, _translated(points.labels, points, table, own), job.monitor)
        report_unmatched(own, legend, moved, columns, job.monitor)

        rows = np.full(len(columns), -1)
        values = np.full(len(columns), -1)
        pixel_areas = np.full(len(columns), surveyed.pixel_area.nominal)
        rows[on_map] = moved[surveyed.sampled_indices][on_map[on_grid]]
        values[on_grid] = np.array([*own.codes, class_map.stored.unclassified or 0, -1])[surveyed.sampled_indices]
        pixel_areas[on_grid] = surveyed.pixel_area.at(*pixels)
        areas = in_legend(surveyed.areas, moved, legend)
        counts = in_legend(surveyed.class_counts.counts, moved, legend)
        found = MapAtPoints(legend, areas, surveyed.pixel_area.unit, counts, rows, values, pixel_areas)
        return cls(points, surveyed, moved, found, columns, table, on_grid, pixels)

    def recorded_design(self) -> SampleDesign | None:
        """The design that the points' fields record, fitted to the map; None if they record none."""
        found = self.found
        hectares = self.points.hectares
        pixel_areas = np.where((hectares > 0) & (found.unit == "ha"), hectares, found.pixel_areas)
        design = self.points.design(pixel_areas, found.rows >= 0)
        if design is None:
            return None
        if not (self.points.numbers("stratum_px") > 0).any():
            require_pixel_weights(design, found)
        return fit_design(design, found, self.columns)

    def post_stratified_design(self) -> SampleDesign:
        """The design by the map's classes. Where labelling stopped is kept, if the points are in random order."""
        design = post_stratified(self.found)
        if not self.points.is_numbered_sample:
            return design
        numbers = np.nan_to_num(self.points.numbers("point"))
        examined = np.array([not is_unlabelled(label) for label in self.points.labels])
        return replace(design, in_turn=numbers <= numbers[examined].max(initial=0))

    def both_interpreters(self) -> np.ndarray:
        """(2, points): the class index that each interpreter gave, or -1."""
        legend = self.found.legend
        labels = _translated([*self.points.labels, *self.points.second_labels], self.points, self.table, legend)
        return match_labels(legend, labels)[2].reshape(2, -1)

    def left_out(self, design: SampleDesign | None) -> dict[str, int]:
        """How many points gave nothing, by cause."""
        on_map = self.found.rows >= 0
        masks = {
            "off the map": ~self.on_grid,
            "on nodata": self.on_grid & ~on_map,
            "unlabelled": on_map & (self.columns < 0),
        }
        if design is not None and design.title:
            masks["outside the sample's design"] = on_map & (self.columns >= 0) & (design.stratum == NO_STRATUM)
        return {cause: int(mask.sum()) for cause, mask in masks.items()}

    def report_missing_labels(self, design: SampleDesign, monitor: Monitor) -> int:
        """Warn of the labels whose absence widens the intervals, and return their number."""
        is_missing = (self.found.rows >= 0) & (self.columns < 0) & design.in_turn & (design.stratum != NO_STRATUM)
        deleted = round(float(design.deleted.sum()))
        if is_missing.any():
            remedy = (
                "Label them to narrow the intervals."
                if self.points.is_numbered_sample
                else "Label them or, if the labelled points are a random part of the layer, select only those."
            )
            monitor.warn(
                f"{is_missing.sum():,} points have no usable label. They may be the hard ones, so the intervals allow "
                f"for any class there. {remedy}"
            )
        if deleted:
            monitor.warn(
                f"Up to {deleted:,} points of the sample have been deleted, moved or left unselected. They may be the "
                "hard ones, so the intervals allow for any class there. Use the whole sample, also for a part of the "
                "map or for zones."
            )
        return int(is_missing.sum()) + deleted


def in_legend(amounts: np.ndarray, moved: np.ndarray, legend: Legend) -> np.ndarray:
    """Amounts by a map's own legend indices, as amounts by the indices of a merged legend, without nodata."""
    return np.bincount(moved, amounts, legend.index_count)[WITH_DATA]


def refuse_unexplained_zeros(job: Job, table: LabelTable, labels: Sequence[object], legend: Legend) -> None:
    """A label of 0 that is no class of the map may be a class that it lacks, or may mean unlabelled."""
    if any(table.is_unexplained_zero(label, legend) for label in labels):
        raise CovermapError(
            "Some of the reference is labelled 0, and the map has no class 0. Say what it means in "
            f"{job.label('LABEL_TABLE')}: a row '0, {IGNORE}' if it is unlabelled, or such as '0, other' if it is a "
            "class. If the map's own zeros are that class too, remove 0 as its nodata value."
        )


def report_unmatched(own: Legend, merged: Legend, moved: np.ndarray, used: np.ndarray, monitor: Monitor) -> None:
    """Name the reference classes that the map lacks.

    `moved` is the index in the merged legend of the map's own classes, and `used` holds those that the reference has.
    """
    used = np.unique(used[(used >= 0) & (used < len(merged))])
    foreign = [merged[index].name for index in np.setdiff1d(used, moved)]
    if foreign and len(foreign) == len(used):
        raise CovermapError(
            f"None of the reference classes ({listed(foreign)}) is in the map's legend ({listed(own)}). Choose a field "
            "with the map's codes or names, fill in the table of labels (LABEL_TABLE), or match two rasters by code."
        )
    if foreign:
        monitor.warn(
            "Reference classes that the map lacks count as its errors. If the map was recoded, fill in the table of "
            f"labels (LABEL_TABLE); else check their spelling: {listed(foreign)}."
        )


def _codes_by_name(points: SamplePoints) -> dict[object, object]:
    """Each class's code in the map that the sample was drawn on."""
    pairs = set(zip(points.values("map_name"), points.values("map_class")))
    return {name_key(name): code for name, code in pairs if not is_blank(name) and as_code(code) is not None}


def _shown_names(points: SamplePoints, field: str, table: LabelTable, legend: Legend) -> dict[object, str]:
    """The map's names that the layer's style shows for text labels which neither the map nor the table has.

    A map that was trained on such a layer has only those names.
    """
    names = points.source.legend_of(field).names
    texts = {label for label in points.labels if isinstance(label, str) and as_code(label) is None}
    shown = {
        text: names.get(label_key(text), "") for text in texts if legend.find(text) is None and not table.lists(text)
    }
    return {text: name for text, name in shown.items() if name and legend.find(name) is not None}


def _translated(labels: Sequence[object], points: SamplePoints, table: LabelTable, legend: Legend) -> list[object]:
    """The labels as the legend's codes or names, with None for those that give no class."""
    codes = {} if any(entry.is_named for entry in legend) else _codes_by_name(points)
    meanings = {}
    for label in dict.fromkeys(map(_hashable, labels)):
        meaning = table.translate(label, legend)
        meanings[label] = meaning if meaning is None else codes.get(name_key(meaning), meaning)
    return [meanings[_hashable(label)] for label in labels]


def _hashable(label: object) -> object:
    if is_blank(label):
        return None
    return str(label) if isinstance(label, (list, dict)) else label
