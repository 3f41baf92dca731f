"""Recoding a class map to the Anderson system."""

from __future__ import annotations

from ...core.errors import listed
from ...core.refine.anderson import to_anderson
from ...core.refine.options import AndersonSource
from ..definitions.refine.anderson import Level
from ..running.job import Job
from .recoding import write_recoded
from .table_input import read_table


def anderson(job: Job) -> None:
    """Give each class its Anderson code, name and colour."""
    output = job.raster_output()
    class_counts = job.class_map().count_classes(job.engine.part(0, 0.3))
    rows = read_table(job, class_counts.legend)
    recoding = to_anderson(
        class_counts.legend,
        class_counts.counts > 0,
        job.choice("SOURCE", AndersonSource),
        rows,
        2 if job.choice("LEVEL", Level) is Level.II else 1,
    )
    new = [*map(str, recoding.legend), "unclassified", "nodata"]
    moves = (
        f"{entry} to {new[index]}"
        for entry, index, count in zip(class_counts.legend, recoding.indices, class_counts.counts)
        if count
    )
    job.monitor.info(f"Placed {listed(moves, 50)}.")
    write_recoded(class_counts, recoding, output, job.engine.part(0.3, 1))
