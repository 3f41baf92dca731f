"""Recoding a class map by a table."""

from __future__ import annotations

from ...core.errors import CovermapError
from ...core.refine.options import Unlisted
from ...core.refine.recoding import recode_by_table
from ..running.job import Job
from .recoding import write_recoded
from .table_input import read_table


def recode(job: Job) -> None:
    """Merge, renumber, rename and recolour classes."""
    output = job.raster_output()
    class_counts = job.class_map().count_classes(job.engine.part(0, 0.3))
    rows = read_table(job, class_counts.legend)
    if not rows:
        raise CovermapError(
            f"There is nothing to recode by. Fill in {job.label('TABLE')} or choose a table layer with rows."
        )
    recoding = recode_by_table(
        class_counts.legend, class_counts.counts > 0, rows, job.choice("UNLISTED", Unlisted), job.monitor
    )
    write_recoded(class_counts, recoding, output, job.engine.part(0.3, 1))
