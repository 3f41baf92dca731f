"""The differences between two class maps."""

from __future__ import annotations

from dataclasses import asdict
from pathlib import Path

import numpy as np

from ...core.assess.change import McNemar, change_classes, mcnemar
from ...core.assess.reference_points import post_stratified
from ...core.errors import CovermapError
from ...core.legend import Legend
from ...core.matching import match_legends, regroup
from ...core.numeric.arrays import look_up
from ...rasters.blocks.engine import Engine
from ...rasters.grid import Window
from ...rasters.maps.class_map import ClassMap
from ...rasters.maps.crosstab import CrossTable, cross_tabulate
from ...rasters.pixel_area import PixelArea
from ...rasters.writer import Target
from ...reports.areas import comparison_page
from ..definitions.shared.reference import ClassMatch
from ..running.job import Job
from .reference import ReferencePoints


def compare(job: Job) -> None:
    """Cross-tabulate two maps, map the changes, and test which map is the more accurate."""
    output = job.feature_output("OUTPUT")
    change = job.optional_raster_output("CHANGE")
    write = job.reporter()
    first, second = job.class_map(), job.class_map("OTHER")
    second = second.named_like(first) if job.choice("MATCH", ClassMatch) is ClassMatch.CODE else second
    names = [first.image.name, second.image.name]
    pixel_area = PixelArea.from_grid(first.grid)
    names = names if names[0] != names[1] else ["the first map", "the second map"]
    crossed = cross_tabulate(first, second, job.engine.part(0, 0.4), pixel_area)
    legend, moves = match_legends([crossed.first.legend, crossed.second.legend], names, job.monitor)
    counts, areas = (
        regroup(table, moves[0], moves[1], len(legend) + 2)[:-1, :-1] for table in (crossed.counts, crossed.areas)
    )
    changes, codes = change_classes(legend, areas)
    if change:
        _write_change(crossed, codes[np.ix_(*moves)], changes, change, job.engine.part(0.4, 0.8))
    test = _test(job, first, second) if job.has("REFERENCE") else None

    entries = legend.rows(True)
    total = areas.sum()
    columns = {"from_code": int, "from_name": str, "to_code": int, "to_name": str, "change": int}
    fields = {**columns, "pixels": np.int64, "hectares": float, "share": float}
    rows = [
        [
            entries[i].code,
            entries[i].name,
            entries[j].code,
            entries[j].name,
            int(codes[i, j]),
            int(counts[i, j]),
            float(areas[i, j]) if pixel_area.unit == "ha" else None,
            float(areas[i, j] / total),
        ]
        for i, j in job.monitor.each(zip(*np.nonzero(counts)))
    ]
    output.write_table(fields, rows)
    figures = {
        "transitions": [dict(zip(fields, row)) for row in job.monitor.each(rows)],
        "mcnemar": test and asdict(test),
    }
    write(lambda: comparison_page(names, legend, areas, pixel_area.unit, pixel_area.method, test), figures)
    job.results["P_VALUE"] = test and test.p_value


def _write_change(crossed: CrossTable, codes: np.ndarray, changes: Legend, path: Path, engine: Engine) -> None:
    first, second = crossed.first, crossed.second
    kind = np.min_scalar_type(codes.size)

    def compute(window: Window) -> tuple[list[np.ndarray], int]:
        pairs = first.read(window).astype(kind) * kind.type(codes.shape[1]) + second.read(window)
        return [look_up(codes.ravel(), pairs)], 0

    engine.write(compute, engine.windows(first.map.image, 14), first.map.grid, [Target.class_map(path, changes)])


def _test(job: Job, first: ClassMap, second: ClassMap) -> McNemar:
    source = job.features("REFERENCE")
    one, other = (ReferencePoints.read(job, source, each, job.engine.part(0.8, 0.8)) for each in (first, second))
    design = one.design(job.monitor) or post_stratified(one.found)
    usable, labelled = (one.found.rows >= 0) & (other.found.rows >= 0), (one.columns >= 0) & (other.columns >= 0)
    used = usable & labelled & (design.stratum >= 0)
    if not used.any():
        raise CovermapError("No labelled reference point lies on both maps.")
    if not used.all():
        job.monitor.warn(f"{(~used).sum():,} reference points are unlabelled or not on both maps, and are left out.")
    test = mcnemar(one.found.rows == one.columns, other.found.rows == other.columns, usable, design, labelled)
    job.monitor.info(
        f"McNemar's test: only the first is right at {test.first_only:,} points and only the second at "
        f"{test.second_only:,}; p = {test.p_value:.3g}."
    )
    return test
