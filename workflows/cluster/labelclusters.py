"""From clusters to named classes."""

from __future__ import annotations

import numpy as np

from ...core.errors import listed
from ...core.legend import UNCLASSIFIED_NAME, Legend
from ...core.monitor import Monitor
from ...core.refine.recoding import ClusterLabel, NoClass, Recoding, label_by_majority
from ...rasters.maps.crosstab import cross_tabulate_training
from ..refine.recoding import write_recoded
from ..running.job import Job
from ..train.inputs import read_training

_COLUMNS = {
    "old_code": int,
    "new_code": int,
    "name": str,
    "colour": str,
    "purity": float,
    "pixels": np.int64,
    "status": str,
}


def labelclusters(job: Job) -> None:
    """Give each cluster the commonest class of the training pixels in it."""
    output = job.raster_output()
    table = job.feature_output("TABLE")
    class_counts = job.class_map().count_classes(job.engine.part(0, 0.3))
    training = read_training(job, class_counts.map.grid)
    counts = cross_tabulate_training(class_counts, training, job.engine.part(0.3, 0.5))
    labels = label_by_majority(class_counts.legend, training.legend, counts, job.number("MIN_PURITY") / 100)
    _log_labels(labels, training.legend, job.monitor)
    destinations = [each.label or NoClass.UNCLASSIFIED for each in labels]
    recoding = Recoding.from_destinations([*destinations, NoClass.UNCLASSIFIED], list(training.legend))
    write_recoded(class_counts, recoding, output, job.engine.part(0.5, 1))
    table.write_table(_COLUMNS, map(_record, labels))


def _log_labels(labels: list[ClusterLabel], classes: Legend, monitor: Monitor) -> None:
    for each in labels:
        found = "no labelled pixel"
        if each.label:
            found = f"{each.label}, {each.purity:.0%} of {each.pixels:,} labelled pixels"
        log = monitor.info if each.status == "pure" else monitor.warn
        log(f"{each.cluster} is {each.status}: {found}.")
    if lost := [entry for entry in classes if all(each.label != entry for each in labels)]:
        monitor.warn(f"No cluster is mostly {listed(lost)}, so the map lacks it. Try more clusters.")


def _record(each: ClusterLabel) -> list[object]:
    label = [each.label.code, each.label.name, each.label.colour] if each.label else [None, UNCLASSIFIED_NAME, None]
    purity = None if each.purity is None else round(each.purity, 4)
    return [each.cluster.code, *label, purity, each.pixels, each.status]
