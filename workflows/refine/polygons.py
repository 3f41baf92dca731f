"""A class map as polygons."""

from __future__ import annotations

from contextlib import closing

from ...core.legend import UNCLASSIFIED
from ...rasters.maps.polygonize import POLYGON, polygonize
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
    attributes = [(entry.code, entry.name, entry.colour) for entry in classes]
    has_hectares = pixel_area.unit == "ha"
    categories = [(entry.code, entry.name, styles.fill(color=entry.colour, outline_style="no")) for entry in classes]
    style = styles.layer_style(styles.categorised("code", categories))
    image = class_counts.map.image
    patches = polygonize(
        class_counts.read, image, legend.index_type, legend.nodata_index, pixel_area, job.engine.part(0.02, 1)
    )
    with closing(patches):
        rows = ((wkb, (*attributes[index], area if has_hectares else None)) for wkb, index, area in patches)
        output.write(_COLUMNS, rows, POLYGON, grid.crs, style)
