"""The areas of the classes of a map, in all or by zone."""

from __future__ import annotations

from typing import Any

import numpy as np

from ...core.errors import listed
from ...core.legend import UNCLASSIFIED
from ...rasters.maps.crosstab import measure_areas
from ...rasters.vectors.features import Fields
from ...reports.class_areas import AreaTable, areas_page
from ..running.job import Job
from .zones import read_zones

_COLUMNS = {"code": int, "name": str, "pixels": np.int64, "hectares": float, "share": float}


def areas(job: Job) -> None:
    """Write each class's pixels, hectares and share."""
    output = job.feature_output("OUTPUT")
    report = job.reporter()
    class_map = job.class_map()
    zones = read_zones(job, class_map.grid)
    found = measure_areas(class_map, job.engine.part(0, 1 if zones is None else 0.3))
    class_counts = found.class_counts
    pixel_area = found.pixel_area
    job.monitor.info(pixel_area.method)
    classes = class_counts.legend.rows(class_counts.counts[UNCLASSIFIED] > 0)
    shown = slice(len(classes))
    whole = AreaTable(classes, class_counts.counts[shown], found.areas[shown], pixel_area.unit)
    columns: Fields = _COLUMNS
    rows = _rows(whole)
    figures = {"classes": [dict(zip(columns, row)) for row in rows]}
    by_zone = []
    if zones is not None:
        counts, sizes = zones.tabulate(
            class_counts.read, class_counts.legend.index_count, pixel_area, job.engine.part(0.3, 1)
        )
        by_zone = [
            (zones.title(zone), whole._replace(pixels=counts[zone, shown], areas=sizes[zone, shown]))
            for zone in range(len(zones))
        ]
        if empty := [title for title, table in by_zone if not table.pixels.any()]:
            job.monitor.warn(f"Zones that hold no mapped pixel: {listed(empty)}.")
        columns = {"zone": zones.name_type, **_COLUMNS}
        rows = [
            [name, *row] for name, (_, table) in job.monitor.each(zip(zones.names, by_zone)) for row in _rows(table)
        ]
        figures = {"classes": [dict(zip(columns, row)) for row in rows], "whole_map": figures["classes"]}
    output.write_table(columns, rows)
    report(lambda: areas_page(class_map.image.name, whole, by_zone, pixel_area.method), figures)


def _rows(table: AreaTable) -> list[list[Any]]:
    total = float(table.areas.sum())
    return [
        [entry.code, entry.name, pixels, area if table.unit == "ha" else None, area / total if total else None]
        for entry, pixels, area in zip(table.classes, table.pixels.tolist(), table.areas.tolist())
    ]
