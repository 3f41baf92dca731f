"""Assessing maps against reference points."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from ...core.assess.accuracy import stratum_names
from ...core.assess.difference import AccuracyDifference, accuracy_difference
from ...core.assess.label_table import interpreters_agreement
from ...core.assess.options import Design, Estimator
from ...core.assess.reference_points import assess_points, covers_map, design_of_zone, fit_design, usable
from ...core.assess.sample_design import NO_STRATUM, SampleDesign
from ...core.errors import CovermapError
from ...core.legend import WITH_DATA
from ...rasters.maps.class_map import ClassMap
from ...rasters.maps.crosstab import cross_tabulate, measure_areas
from ...rasters.maps.zones import Zones
from ...reports.assessment.findings import MapFindings, ZoneFindings
from ..definitions.assess.assess import PointEstimator
from ..running.job import Job
from ..running.provenance import trained_on
from .own_training import trained_share_of_points
from .reference import ReferencePoints, in_legend, read_points


def against_points(job: Job, maps: Sequence[ClassMap], zones: Zones | None) -> Iterator[MapFindings]:
    """The findings for each map. The first also has them by zone, and the others their difference from it."""
    points = read_points(job, maps[0].grid)
    engines = [job.engine.part(index / len(maps), (index + 1) / len(maps)) for index in range(len(maps))]
    first = ReferencePoints.on_map(job, points, maps[0], engines[0])
    design = _design(job, first)
    findings = _findings(job, first, design)
    design = None if findings.trained_share else design
    numbers = np.nan_to_num(points.numbers("point"))
    numbers = numbers if numbers.all() else np.arange(1, len(numbers) + 1)
    labels, second_labels = first.both_interpreters()
    yield replace(
        findings,
        agreement=interpreters_agreement(labels, second_labels, numbers),
        zones=list(_by_zone(job, first, design, zones)) if zones else [],
    )
    for class_map, engine in zip(maps[1:], engines[1:]):
        other = ReferencePoints.on_map(job, points, class_map, engine)
        findings = _findings(job, other, _design_on_other_map(job, first, other))
        if design is not None and not findings.trained_share:
            findings = replace(findings, difference=difference_between(first, other, design, _level(job)))
        yield findings


def difference_between(
    first: ReferencePoints, second: ReferencePoints, design: SampleDesign, level: float, differing: float = np.inf
) -> AccuracyDifference | None:
    """The paired test of two maps under the first one's design; None if no labelled point lies on both.

    `differing` is the area on which the maps differ, if that is known.
    """
    on_both = (first.found.rows >= 0) & (second.found.rows >= 0)
    labelled = (first.columns >= 0) & (second.columns >= 0)
    if not (on_both & labelled & (design.stratum != NO_STRATUM)).any():
        return None
    right = (first.found.rows == first.columns, second.found.rows == second.columns)
    names = [
        np.array([entry.key for entry in each.found.legend.rows(True)])[each.found.rows] for each in (first, second)
    ]
    return accuracy_difference(design, right, names[0] != names[1], on_both, labelled, differing, level)


def _level(job: Job) -> float:
    return job.number("CONFIDENCE_LEVEL") / 100


def _findings(job: Job, placed: ReferencePoints, design: SampleDesign | None) -> MapFindings:
    found = placed.found
    image = placed.surveyed.class_counts.map.image
    trained_share = trained_share_of_points(trained_on(image.path, job.monitor), placed, job.engine.part(1, 1))
    design = None if trained_share else design
    result = assess_points(found, placed.columns, design, _level(job), job.monitor)
    findings = MapFindings(
        image.name,
        placed.points.source.name,
        "points",
        placed.surveyed.pixel_area.method,
        result,
        placed.left_out(design),
        trained_share,
        damage=placed.points.damage,
    )
    if design is None:
        return findings
    findings = replace(findings, design=design.title, missing=placed.report_missing_labels(design, job.monitor))
    if design.excluded.any():
        share = float(design.excluded.sum() / (design.excluded + design.sizes).sum())
        findings = replace(findings, excluded_share=share)
    elif _left_training_out_unrecorded(placed):
        job.monitor.warn(
            "The sample left training areas out, but is too old to say how much. The figures take those areas to be "
            "like the rest of their classes."
        )
    if not design.estimator.is_by_class and not covers_map(design, found):
        drawn_from = sum(each.area.value or 0 for each in result.classes) / found.areas.sum()
        findings = replace(findings, is_part=True)
        job.monitor.warn(
            f"The sample was drawn from about {drawn_from:.0%} of this map; the estimates are for that part."
        )
    return findings


def _left_training_out_unrecorded(placed: ReferencePoints) -> bool:
    """In the first format, a weight that does not divide its stratum's size is the only sign of that."""
    sizes, weights, available = (placed.points.numbers(name) for name in ("stratum_px", "weight", "avail_px"))
    is_old = (sizes > 0) & (weights > 0) & np.isnan(available)
    quotients = sizes[is_old] / weights[is_old]
    return not np.allclose(quotients, quotients.round(), rtol=1e-5)


def _design(job: Job, placed: ReferencePoints) -> SampleDesign | None:
    """The design that the user asks for, fitted to the map; None for plain proportions."""
    estimator = job.choice("ESTIMATOR", PointEstimator)
    if estimator is PointEstimator.PLAIN:
        return None
    if estimator is PointEstimator.POST_STRATIFIED:
        return placed.post_stratified_design()
    design = _design_of_raster(job, placed) if job.has("STRATA") else placed.recorded_design()
    if design is None:
        return placed.post_stratified_design()
    return replace(design, title=design.title or Design.STRATIFIED.value)


def _design_on_other_map(job: Job, first: ReferencePoints, other: ReferencePoints) -> SampleDesign | None:
    """Points with no recorded design are random within the first map's classes, which stay their strata."""
    design = _design(job, other)
    if design is None or design.estimator is not Estimator.POST_STRATIFIED:
        return design
    return fit_design(first.post_stratified_design(), other.found, other.columns)


def _design_of_raster(job: Job, placed: ReferencePoints) -> SampleDesign:
    """The design whose strata are the classes of STRATA, sized by their pixels on the map."""
    class_map = placed.surveyed.class_counts.map
    strata = job.class_map("STRATA").on(class_map.grid)
    crossed = cross_tabulate(class_map, strata, job.engine)
    at_points = measure_areas(strata, job.engine, placed.pixels).sampled_indices
    sizes = crossed.counts[WITH_DATA].sum(axis=0)
    present = np.flatnonzero(sizes[WITH_DATA])
    stratum = np.full(len(placed.columns), NO_STRATUM)
    stratum[placed.on_grid] = np.where(np.isin(at_points, present), np.searchsorted(present, at_points), NO_STRATUM)
    stratum[placed.found.rows < 0] = NO_STRATUM
    if (stratum == NO_STRATUM).all():
        raise CovermapError(f"No reference point lies on both the map and {job.label('STRATA')}. Check their CRSs.")
    legend = crossed.second.legend
    all_names = stratum_names(legend)
    names = [all_names[index] for index in present]
    design = SampleDesign.from_strata(Estimator.OTHER_STRATA, names, sizes[present], stratum, placed.found.pixel_areas)
    design = replace(design, codes=legend.values[present].tolist(), in_turn=placed.post_stratified_design().in_turn)
    return fit_design(design, placed.found, placed.columns)


def _by_zone(job: Job, placed: ReferencePoints, design: SampleDesign | None, zones: Zones) -> Iterator[ZoneFindings]:
    surveyed = placed.surveyed
    found = placed.found
    engine = job.engine.part(1, 1)
    size = surveyed.class_counts.legend.index_count
    counts, areas = zones.tabulate(surveyed.class_counts.read, size, surveyed.pixel_area, engine)
    on_grid = np.flatnonzero(placed.on_grid)
    rows, columns = placed.pixels
    for zone, members in enumerate(zones.members(rows, columns, job.monitor)):
        amounts = (in_legend(each[zone], placed.moved, found.legend) for each in (counts, areas))
        part = found.within(on_grid[members], *amounts)
        result = None
        if usable(part, placed.columns, design).any():
            own = design and design_of_zone(design, part, placed.columns)
            result = assess_points(part, placed.columns, own, _level(job), job.monitor, whole_map=found)
        yield ZoneFindings(zones.names[zone], zones.title(zone), part.areas, result)
