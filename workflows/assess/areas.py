"""The areas of the classes of a map."""

from __future__ import annotations

import numpy as np

from ...rasters.maps.crosstab import measure_areas
from ...reports.areas import areas_page
from ..running.job import Job


def areas(job: Job) -> None:
    """Write each class's pixels, hectares and share."""
    output = job.feature_output("OUTPUT")
    write = job.reporter()
    class_map = job.class_map()
    found = measure_areas(class_map, job.engine)
    entries = found.class_counts.legend.rows(found.class_counts.counts[-2] > 0)
    pixel_area = found.pixel_area
    pixels = found.class_counts.counts[: len(entries)]
    areas = found.areas[: len(entries)]
    job.monitor.info(pixel_area.method)
    columns = {"code": int, "name": str, "pixels": np.int64, "hectares": float, "share": float}
    rows = [
        [entry.code, entry.name, count, area if pixel_area.unit == "ha" else None, float(area / areas.sum())]
        for entry, count, area in zip(entries, pixels.tolist(), areas.tolist())
    ]
    output.write_table(columns, rows)
    figures = {"classes": [dict(zip(columns, row)) for row in rows]}
    write(
        lambda: areas_page(class_map.image.name, entries, pixels, areas, pixel_area.unit, pixel_area.method),
        figures,
    )
