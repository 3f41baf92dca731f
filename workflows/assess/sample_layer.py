"""The layer of sample points: its attributes and its form."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from ...core.assess.options import Design
from ...core.assess.sample_design import FIELDS
from ...core.legend import UNCLASSIFIED_COLOUR, UNCLASSIFIED_NAME, CoverClass, Legend, find_classes
from ...rasters.maps.class_map import ClassCounts
from ...rasters.pixel_area import PixelArea
from ...rasters.vectors import styles
from ...rasters.vectors.shapes import point_wkb
from .sampling import CountedFrame, Points


def entries_of(class_counts: ClassCounts, values: np.ndarray) -> list[CoverClass]:
    """The class that each of a map's values stands for."""
    known = {entry.code: entry for entry in class_counts.legend}
    return [known.get(value) or CoverClass(value, UNCLASSIFIED_NAME, UNCLASSIFIED_COLOUR) for value in values.tolist()]


def sample_features(counted: CountedFrame, points: Points, design: Design) -> Iterator[tuple[bytes, list[object]]]:
    """Each point's geometry, and its attributes in the order of `FIELDS`."""
    grid, strata = counted.frame.map.grid, points.strata
    codes, sizes, available = counted.values, counted.sizes, counted.available
    if design is not Design.STRATIFIED:
        strata = np.zeros_like(strata)
        codes = np.ones(1, int)
        sizes = sizes.sum(keepdims=True)
        available = available.sum(keepdims=True)
    weights = available / np.maximum(np.bincount(strata, minlength=len(codes)), 1)
    pixel_area = PixelArea.from_grid(grid)
    hectares = pixel_area.at(points.rows, points.columns).tolist() if pixel_area.unit == "ha" else [None] * len(strata)
    places = zip(*grid.to_map(points.rows + 0.5, points.columns + 0.5))
    frame = float(sizes.sum())
    for number, (place, stratum, entry, area) in enumerate(
        zip(places, strata, entries_of(counted.classes, points.classes), hectares), 1
    ):
        attributes = [int(codes[stratum]), entry.code, entry.name, float(weights[stratum]), float(sizes[stratum])]
        yield point_wkb(*place), [number, None, *attributes, frame, area, design.value]


def labelling_style(legend: Legend) -> str:
    """A form with the point's number and a drop-down of the classes, and nothing that gives the map's answer away."""
    options = {}
    for index, entry in enumerate(legend):
        # The name is stored where it is unambiguous, so that the labels also fit a map with other codes.
        if find_classes(legend.classes, entry.name) == [index]:
            options[entry.name] = entry.name
        else:
            options[f"{entry.name} ({entry.code})"] = str(entry.code)
    hidden = [name for name in ("fid", *FIELDS) if name not in ("point", "reference")]
    ring = styles.marker(color="0,0,0,0", outline_color="#ff00c8", outline_width=0.5, size=3)
    form = styles.form({"reference": options}, hidden, read_only=["point"], title_field="point")
    return styles.layer_style(styles.single_symbol(ring), form)
