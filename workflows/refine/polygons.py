"""A class map as polygons."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import closing
from typing import Any

from ...core.legend import UNCLASSIFIED
from ...rasters.maps.polygonize import POLYGON, OutlineAreas, Outlines, polygonize
from ...rasters.pixel_area import PixelArea
from ...rasters.vectors import styles
from ..running.job import Job

_COLUMNS = {"code": int, "name": str, "colour": str, "hectares": float}


def polygons(job: Job) -> None:
    """Write a polygon for each patch of the map."""
    output = job.feature_output("OUTPUT")
    class_counts = job.class_map().count_classes(job.engine.part(0, 0.02))
    grid = class_counts.map.grid
    legend = class_counts.legend
    classes = legend.rows(class_counts.counts[UNCLASSIFIED] > 0)
    pixel_area = PixelArea.from_grid(grid)
    job.monitor.info(pixel_area.method)
    measure = OutlineAreas(pixel_area)

    def rows(batches: Iterator[Outlines]) -> Iterator[tuple[bytes, tuple[Any, ...]]]:
        for outlines in batches:
            hectares = measure.areas(outlines.wkb).tolist() if pixel_area.unit == "ha" else [None] * len(outlines.wkb)
            for wkb, index, area in zip(outlines.wkb, outlines.values, hectares):
                entry = classes[index]
                yield wkb, (entry.code, entry.name, entry.colour, area)

    categories = [(entry.code, entry.name, styles.fill(color=entry.colour, outline_style="no")) for entry in classes]
    style = styles.layer_style(styles.categorised("code", categories))
    engine = job.engine.part(0.02, 1)
    with closing(
        polygonize(class_counts.read, class_counts.map.image, legend.index_type, legend.nodata_index, engine)
    ) as batches:
        output.write(_COLUMNS, rows(batches), POLYGON, grid.crs, style)
