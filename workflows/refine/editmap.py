"""Correcting a class map inside polygons."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...core.errors import CovermapError, listed
from ...core.legend import Legend, as_code, is_blank, name_key
from ...core.matching import match_labels
from ...core.numeric.arrays import look_up
from ...rasters.grid import Grid, Window
from ...rasters.vectors.shapes import Shape, by_tile
from ...rasters.writer import Target
from ..running.job import Job
from ..train.inputs import only_class_field

_ANY_CLASS = -1


class _Correction(NamedTuple):
    shape: Shape
    old: int  # the legend index to change, or _ANY_CLASS
    new: int  # an index of the new legend


def editmap(job: Job) -> None:
    """Give the pixels under each polygon its class, and copy the rest."""
    output = job.raster_output()
    class_counts = job.class_map().count_classes(job.engine.part(0, 0.3))
    grid = class_counts.map.grid
    old_legend = class_counts.legend
    legend, moved, corrections = _read_corrections(job, old_legend, grid)
    windows = job.engine.windows(class_counts.map.image, 6)
    tiles = by_tile((each.shape for each in corrections), grid, *windows[0].shape)
    unchanged = legend.values[moved]

    def correct(window: Window) -> tuple[list[np.ndarray], int]:
        indices = class_counts.read(window)
        before = look_up(unchanged, indices)
        values = before.copy()
        for shape, old, new in (corrections[position] for position in tiles.get(window, ())):
            part = shape.window & window
            place = part.within(window)
            chosen = indices[place] != old_legend.nodata_index if old == _ANY_CLASS else indices[place] == old
            values[place][chosen & shape.mask(grid, part)] = legend.values[new]
        return [values], np.count_nonzero(values != before)

    changed = job.engine.part(0.3, 1).write(correct, windows, grid, [Target.class_map(output, legend)])
    job.monitor.info(f"{changed:,} pixels were changed.")


def _read_corrections(job: Job, old_legend: Legend, grid: Grid) -> tuple[Legend, np.ndarray, list[_Correction]]:
    """The new legend, the new index for each old one, and the corrections in the layer's order."""
    source = job.features("CORRECTIONS")
    class_column = source.column(job.text("CLASS_FIELD") or only_class_field(job, source))
    from_column = source.column(job.text("FROM_FIELD")) if job.has("FROM_FIELD") else None
    features = list(source.placed(grid, job.monitor))
    if blank := [feature.id for feature in features if is_blank(feature.values[class_column])]:
        job.monitor.warn(f"Corrections with no class (NULL or empty) are left out: {listed(blank)}.")
    features = [feature for feature in features if not is_blank(feature.values[class_column])]
    shapes = [Shape.from_wkb(feature.wkb, grid) for feature in job.monitor.each(features)]
    if not any(shape.window.size for shape in shapes):
        raise CovermapError(
            f"No correction of '{source.name}' has a class and lies on the map. Check its class field and its CRS."
        )

    labels = [feature.values[class_column] for feature in features]
    specials = [_special_index(old_legend, label) for label in labels]
    class_labels = [label if special is None else None for label, special in zip(labels, specials)]
    legend, moved, indices = match_labels(old_legend, class_labels, job.monitor)
    if added := [entry for index, entry in enumerate(legend) if index not in moved]:
        job.monitor.info(f"New classes: {listed(added)}.")
    corrections = []
    for feature, shape, special, index in zip(features, shapes, specials, indices):
        old = _ANY_CLASS if from_column is None else _old_index(old_legend, feature.values[from_column], feature.id)
        if special is None and index < 0:
            raise CovermapError(
                f"Correction {feature.id} has the class '{feature.values[class_column]}', which no map can hold."
            )
        corrections.append(_Correction(shape, old, int(index if special is None else moved[special])))
    return legend, moved, corrections


def _special_index(legend: Legend, label: object) -> int | None:
    """The index for unclassified or nodata, if the label means one of them and not a class."""
    if legend.find(label) is not None:
        return None
    if name_key(label) == "unclassified" or as_code(label) == legend.unclassified:
        return legend.unclassified_index
    return legend.nodata_index if name_key(label) in ("nodata", "no data") else None


def _old_index(legend: Legend, label: object, feature_id: int) -> int:
    if is_blank(label):
        return _ANY_CLASS
    special = _special_index(legend, label)
    index = legend.find(label) if special is None else special
    if index is None:
        raise CovermapError(
            f"Correction {feature_id} is to change '{label}', which is none of the map's classes: {listed(legend)}."
        )
    return index
