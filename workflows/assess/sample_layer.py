"""The layer of sample points: its attributes and its form."""

from __future__ import annotations

import hashlib
import math
from typing import Any

import numpy as np

from ...core.assess.labelling import CANNOT_TELL, FIRST_INTERPRETER
from ...core.assess.options import Design
from ...core.assess.sample_design import FIELDS
from ...core.legend import UNCLASSIFIED_COLOUR, UNCLASSIFIED_NAME, CoverClass, Legend, find_classes
from ...rasters.maps.class_map import ClassCounts
from ...rasters.pixel_area import PixelArea
from ...rasters.vectors import styles
from ...rasters.vectors.coordinates import longitudes_and_latitudes
from .sampling import CountedFrame, Points

Record = dict[str, Any]  # one point's attributes, by field
SHEET_FIELDS = {name: FIELDS[name] for name in ("point", "lon", "lat", "x", "y", *FIRST_INTERPRETER, "sample_id")}


def entries_of(class_counts: ClassCounts, values: np.ndarray) -> list[CoverClass]:
    """The class that each of a map's values stands for."""
    known = {entry.code: entry for entry in class_counts.legend}
    return [known.get(value) or CoverClass(value, UNCLASSIFIED_NAME, UNCLASSIFIED_COLOUR) for value in values.tolist()]


def sample_records(
    counted: CountedFrame, points: Points, design: Design, deleted: np.ndarray | None = None
) -> list[Record]:
    """The `FIELDS` of each point but for its answers. `deleted` counts, by stratum, points that were drawn and lost."""
    grid = counted.frame.map.grid
    strata = points.strata
    codes = counted.values
    sizes = counted.sizes
    available = counted.available
    drawn = np.bincount(strata, minlength=len(codes)) + (0 if deleted is None else deleted)
    if design is not Design.STRATIFIED:  # the whole map is one stratum
        strata = np.zeros_like(strata)
        codes = np.ones(1, int)
        sizes, available, drawn = (each.sum(keepdims=True) for each in (sizes, available, drawn))
    pixel_area = PixelArea.from_grid(grid)
    places = np.array(grid.to_map(points.rows + 0.5, points.columns + 0.5))
    degrees = longitudes_and_latitudes(places, grid.crs).round(10)
    longitudes, latitudes = ([None if math.isnan(value) else value for value in row] for row in degrees.tolist())
    entries = entries_of(counted.classes, points.classes)
    count = len(strata)
    columns = {
        "point": range(1, count + 1),
        "lon": longitudes,
        "lat": latitudes,
        "x": places[0].tolist(),
        "y": places[1].tolist(),
        "stratum": codes[strata].tolist(),
        "map_class": [entry.code for entry in entries],
        "map_name": [entry.name for entry in entries],
        "weight": (available[strata] / drawn[strata]).tolist(),
        "drawn": drawn[strata].tolist(),
        "stratum_px": sizes[strata].tolist(),
        "avail_px": available[strata].tolist(),
        "pixel_ha": pixel_area.at(points.rows, points.columns).tolist() if pixel_area.unit == "ha" else [None] * count,
    }
    # The id starts with a letter so that no spreadsheet takes it for a number.
    sample_id = "s" + hashlib.sha256(places.tobytes()).hexdigest()[:10]
    shared = {"frame_px": float(sizes.sum()), "design": design.value, "sample_id": sample_id}
    return [dict(zip(columns, values)) | shared for values in zip(*columns.values())]


def labelling_style(legend: Legend) -> str:
    """A form with the point's number and a drop-down of the classes, and nothing that gives the map's answer away."""
    options = {}
    for index, entry in enumerate(legend):
        # The name is stored where it is unambiguous, so that the labels also fit a map with other codes.
        if find_classes(legend.classes, entry.name) == [index]:
            options[entry.name] = entry.name
        else:
            options[f"{entry.name} ({entry.code})"] = str(entry.code)
    options.setdefault(CANNOT_TELL, CANNOT_TELL)
    hidden = [name for name in ("fid", *FIELDS) if name not in ("point", *FIRST_INTERPRETER)]
    ring = styles.marker(color="0,0,0,0", outline_color="#ff00c8", outline_width=0.5, size=3)
    form = styles.form({FIRST_INTERPRETER.reference: options}, hidden, read_only=["point"], title_field="point")
    return styles.layer_style(styles.single_symbol(ring), form)
