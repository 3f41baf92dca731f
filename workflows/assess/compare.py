"""The differences between two class maps."""

from __future__ import annotations

from dataclasses import asdict
from pathlib import Path

import numpy as np

from ...core.assess.change import ChangeClasses, buffer_strata, change_classes, within_distance
from ...core.assess.difference import AccuracyDifference
from ...core.errors import CovermapError
from ...core.legend import WITH_DATA
from ...core.matching import match_legends, regroup
from ...core.numeric.arrays import look_up
from ...rasters.blocks.engine import Engine
from ...rasters.grid import Window
from ...rasters.maps.class_map import ClassMap
from ...rasters.maps.crosstab import CrossTable, cross_tabulate
from ...rasters.pixel_area import PixelArea
from ...rasters.writer import Target
from ...reports.assessment.comparison import Comparison, comparison_page
from ..definitions.shared.reference import ClassMatch
from ..running.job import Job
from ..running.provenance import trained_on
from .against_points import difference_between
from .own_training import trained_share_of_points
from .reference import ReferencePoints, read_points

_FIELDS = {
    "from_code": int,
    "from_name": str,
    "to_code": int,
    "to_name": str,
    "change": int,
    "pixels": np.int64,
    "hectares": float,
    "share": float,
}


def compare(job: Job) -> None:
    """Cross-tabulate two maps, map the changes, and test which map is the more accurate."""
    warnings = job.record_warnings()
    output = job.feature_output("OUTPUT")
    change_path = job.optional_raster_output("CHANGE")
    strata_path = job.optional_raster_output("STRATA")
    write = job.reporter()
    first = job.class_map()
    second = job.class_map("OTHER")
    if job.choice("MATCH", ClassMatch) is ClassMatch.CODE:
        second = second.named_like(first)
    names = [first.image.name, second.image.name]
    if names[0] == names[1]:
        names = ["the first map", "the second map"]
    pixel_area = PixelArea.from_grid(first.grid)
    crossed = cross_tabulate(first, second, job.engine.part(0, 0.4), pixel_area)
    legend, moves = match_legends([crossed.first.legend, crossed.second.legend], names, job.monitor)
    counts = regroup(crossed.counts, moves[0], moves[1], legend.index_count)[WITH_DATA, WITH_DATA]
    areas = regroup(crossed.areas, moves[0], moves[1], legend.index_count)[WITH_DATA, WITH_DATA]
    changes = change_classes(legend, areas, job.table("TRANSITIONS"), job.flag("STABLE_APART"))
    if change_path or strata_path:
        table = changes.table[np.ix_(*moves)]
        _write_maps(crossed, table, changes, change_path, strata_path, job.integer("BUFFER"), job.engine.part(0.4, 0.8))
    differing = float(areas[~np.eye(len(areas), dtype=bool)].sum())
    test = _test(job, first, second, differing) if job.has("REFERENCE") else None

    entries = legend.rows(True)
    codes = changes.legend.values[changes.table]
    total = areas.sum()
    rows = [
        [
            entries[before].code,
            entries[before].name,
            entries[after].code,
            entries[after].name,
            int(codes[before, after]),
            int(counts[before, after]),
            float(areas[before, after]) if pixel_area.unit == "ha" else None,
            float(areas[before, after] / total),
        ]
        for before, after in job.monitor.each(zip(*np.nonzero(counts)))
    ]
    output.write_table(_FIELDS, rows)
    notes = list(dict.fromkeys(warnings))
    figures = {
        "transitions": [dict(zip(_FIELDS, row)) for row in job.monitor.each(rows)],
        "mcnemar": test and asdict(test),
        "notes": notes,
    }
    level = job.number("CONFIDENCE_LEVEL") / 100
    comparison = Comparison(names, legend, areas, changes, pixel_area.unit, pixel_area.method, test, level, notes)
    write(lambda: comparison_page(comparison), figures)
    job.results["P_VALUE"] = test and test.p_value


def _write_maps(
    crossed: CrossTable,
    table: np.ndarray,
    changes: ChangeClasses,
    change_path: Path | None,
    strata_path: Path | None,
    buffer: int,
    engine: Engine,
) -> None:
    """The change map and its strata. `table` gives the change class of each pair of the two maps' own indices."""
    first = crossed.first
    second = crossed.second
    pair_type = np.min_scalar_type(table.size)
    indices = table.ravel()
    values = changes.legend.values[indices]
    is_change = changes.is_mapped_change[indices].view(np.uint8)
    halo = buffer if strata_path else 0
    targets = [Target.class_map(change_path, changes.legend)] if change_path else []
    away = beside = values
    if strata_path and halo:
        strata_legend, codes = buffer_strata(changes)
        away, beside = codes[:, indices]
        targets.append(Target.class_map(strata_path, strata_legend))
    elif strata_path:
        targets.append(Target.class_map(strata_path, changes.legend))

    def compute(window: Window) -> tuple[list[np.ndarray], int]:
        outer = window.grown(halo)
        pairs = first.read(outer).astype(pair_type) * pair_type.type(table.shape[1]) + second.read(outer)
        inner = window.within(outer)
        maps = [look_up(values, pairs)[inner]] if change_path else []
        if strata_path:
            is_near = within_distance(look_up(is_change, pairs).view(bool), halo)
            maps.append(np.where(is_near, look_up(beside, pairs), look_up(away, pairs))[inner])
        return maps, 0

    engine.write(compute, engine.windows(first.map.image, 14, square=halo > 0), first.map.grid, targets)


def _test(job: Job, first: ClassMap, second: ClassMap, differing: float) -> AccuracyDifference | None:
    """None if the points trained either map, which no test could then judge."""
    engine = job.engine.part(0.8, 0.8)
    points = read_points(job, first.grid)
    one, other = (ReferencePoints.on_map(job, points, each, engine) for each in (first, second))
    for class_map, placed in ((first, one), (second, other)):
        if share := trained_share_of_points(trained_on(class_map.image.path, job.monitor), placed, engine):
            job.monitor.warn(
                f"{share:.0%} of the reference points trained {class_map.image.name}, so they cannot test it. Use "
                "'Draw accuracy sample' for independent ones."
            )
            return None
    design = one.recorded_design() or one.post_stratified_design()
    test = difference_between(one, other, design, job.number("CONFIDENCE_LEVEL") / 100, differing)
    if test is None:
        raise CovermapError("No labelled reference point lies on both maps.")
    if unused := len(points.labels) - test.both - test.first_only - test.second_only - test.neither:
        job.monitor.warn(f"{unused:,} reference points are unlabelled or not on both maps, and are left out.")
    one.report_missing_labels(design, job.monitor)
    if design.excluded.any():
        job.monitor.warn("The sample left training areas out, so the test describes the maps outside them.")
    job.monitor.info(
        f"The second map's overall accuracy less the first's is {100 * (test.difference.value or 0):+.1f} percentage "
        f"points; p = {test.p_value:.3g}."
    )
    return test
