"""The areas of one map, and the differences between two."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

import numpy as np
from qgis.core import QgsProcessingOutputNumber

from ..core.assess.change import McNemar, change_classes, mcnemar
from ..core.assess.reference_points import post_stratified
from ..core.errors import CovermapError
from ..core.legend import Legend
from ..core.matching import match_legends, regroup
from ..core.numeric.arrays import look_up
from ..rasters.blocks.engine import Engine
from ..rasters.grid import Window
from ..rasters.maps.class_map import ClassMap
from ..rasters.maps.crosstab import CrossTable, cross_tabulate, measure_areas
from ..rasters.pixel_area import PixelArea
from ..rasters.writer import Target
from ..reports.areas import areas_page, comparison_page
from . import parameters as p
from .base import Algorithm, Group
from .feature_output import FeatureOutput, make_fields
from .job import Job
from .reference_input import ReferencePoints, match_parameter, reference_field


class Areas(Algorithm):
    """Counts the pixels of each class, with their area in hectares and their share of the map.

    Hectares are true ground areas, also in degrees, Web Mercator or feet; a map with no CRS has pixels only. The
    counts include the map's errors: for areas to publish, use 'Assess accuracy'.
    """

    ID, TITLE, GROUP = "areas", "Class areas", Group.ASSESS
    TAGS = "hectares,statistics,count,report,histogram"

    def define(self) -> Iterator[p.Parameter]:
        yield p.map_input()
        yield p.features_output(
            "OUTPUT", "Areas", "A table of code, name, pixels, hectares and share (a fraction).", p.TABLE
        )
        yield from (p.report_output(), p.results_output())

    def execute(self, job: Job) -> None:
        output, write, class_map = FeatureOutput(job, "OUTPUT"), job.reporter(), job.class_map()
        found = measure_areas(class_map, job.engine)
        entries, pixel_area = found.class_counts.legend.rows(found.class_counts.counts[-2] > 0), found.pixel_area
        pixels, areas = found.class_counts.counts[: len(entries)], found.areas[: len(entries)]
        job.monitor.info(pixel_area.method)
        columns = {"code": int, "name": str, "pixels": "long", "hectares": float, "share": float}
        rows = [
            [entry.code, entry.name, count, area if pixel_area.unit == "ha" else None, float(area / areas.sum())]
            for entry, count, area in zip(entries, pixels.tolist(), areas.tolist())
        ]
        output.write(make_fields(columns), ((None, row) for row in rows))
        figures = {"classes": [dict(zip(columns, row)) for row in rows]}
        write(
            lambda: areas_page(class_map.image.name, entries, pixels, areas, pixel_area.unit, pixel_area.method),
            figures,
        )


class Compare(Algorithm):
    """Sets two class maps against each other: the area going from each class to each other, and a map of the changes.

    Classes are matched by name where both maps have names, else by code. The second map is read on the first one's
    grid. With reference points, McNemar's test says whether one map is the more accurate.
    """

    ID, TITLE, GROUP = "compare", "Compare two maps", Group.ASSESS
    TAGS = "change detection,transition,from-to,cross tabulation,mcnemar"

    def define(self) -> Iterator[p.Parameter | QgsProcessingOutputNumber]:
        yield p.raster("INPUT", "First or earlier map", "A class map. Its grid is the change map's.")
        yield p.raster("OTHER", "Second or later map", "A class map of the same place, on any grid.")
        yield p.features("REFERENCE", "Reference points", "Labelled points at which to test the two maps.", [p.POINTS])
        yield from (reference_field(), *p.advanced(match_parameter()))
        yield p.features_output("OUTPUT", "From-to table", "A row for each pair of classes that occurs.", p.TABLE)
        yield p.raster_output(
            "CHANGE", "Change map", "1 is no change; the changes follow, largest first.", True, create=True
        )
        yield from (p.report_output(), p.results_output())
        yield QgsProcessingOutputNumber("P_VALUE", "McNemar's p-value")

    def execute(self, job: Job) -> None:
        output, change, write = FeatureOutput(job, "OUTPUT"), job.optional_raster_output("CHANGE"), job.reporter()
        first, second = job.class_map(), job.class_map("OTHER")
        second = second.named_like(first) if job.choice("MATCH", (False, True)) else second
        names, pixel_area = [first.image.name, second.image.name], PixelArea.from_grid(first.grid)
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

        entries, total = legend.rows(True), areas.sum()
        columns = {"from_code": int, "from_name": str, "to_code": int, "to_name": str, "change": int}
        fields = make_fields({**columns, "pixels": "long", "hectares": float, "share": float})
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
        output.write(fields, ((None, row) for row in rows))
        keys = fields.names()
        figures = {
            "transitions": [dict(zip(keys, row)) for row in job.monitor.each(rows)],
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
    source = job.source("REFERENCE")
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
