"""Accuracy and error-adjusted areas."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ...core.assess.accuracy import Assessment, assess_counts, stratum_names
from ...core.assess.reference_points import assess_points
from ...core.assess.sample_design import SampleDesign
from ...core.errors import CovermapError
from ...core.matching import match_labels, match_legends, regroup
from ...rasters.maps.class_map import ClassMap
from ...rasters.maps.crosstab import cross_tabulate, measure_areas, under_training
from ...rasters.pixel_area import PixelArea
from ...rasters.training import FeatureTraining
from ...rasters.vectors.features import Features
from ...reports.accuracy import Sources, accuracy_figures, accuracy_page
from ...reports.page import percent
from ..definitions.assess.assess import PointEstimator
from ..definitions.shared.reference import ClassMatch
from ..running.job import Job
from ..train.inputs import labelled_features
from .reference import ReferencePoints, report_unmatched


def assess(job: Job) -> None:
    """Compare a class map with reference points, polygons or a reference raster."""
    write = job.reporter()
    class_map = job.class_map()
    if job.has("REFERENCE") == job.has("REFERENCE_RASTER"):
        raise CovermapError(
            f"Give either {job.label('REFERENCE')} or a reference raster (REFERENCE_RASTER), and not both."
        )
    warnings = job.record_warnings()
    if job.has("REFERENCE_RASTER"):
        result, sources = _against_raster(job, class_map)
    else:
        source = job.features("REFERENCE")
        result, sources = (_against_points if source.is_points else _against_polygons)(job, class_map, source)
    if left := [f"{count:,} {cause}" for cause, count in sources.left_out.items() if count]:
        (job.monitor.warn if sources.things == "points" else job.monitor.info)(
            f"Reference {sources.things} left out: {', '.join(left)}."
        )
    for note in result.notes:
        job.monitor.warn(note)
    result = replace(result, notes=warnings)
    error = f", standard error {percent(result.overall.se, 2)}" if result.overall.se else ""
    job.monitor.info(f"Overall accuracy {percent(result.overall.value)}{error}. Estimator: {result.estimator.value}.")
    write(lambda: accuracy_page(result, sources), accuracy_figures(result, sources))
    job.results.update(OVERALL_ACCURACY=result.overall.value, OVERALL_SE=result.overall.se, KAPPA=result.kappa.value)


def _against_points(job: Job, class_map: ClassMap, source: Features) -> tuple[Assessment, Sources]:
    points = ReferencePoints.read(job, source, class_map, job.engine)
    estimator = job.choice("ESTIMATOR", PointEstimator)
    design = None
    if estimator is PointEstimator.DESIGN:
        design = _design_of_raster(job, class_map, points) if job.has("STRATA") else points.design(job.monitor)
    result = assess_points(points.found, points.columns, design, estimator is PointEstimator.PLAIN, job.monitor)
    title = (design.title or "stratified random") if design else ""
    return result, Sources(class_map.image.name, source.name, "points", title, points.method, points.left_out(design))


def _design_of_raster(job: Job, class_map: ClassMap, points: ReferencePoints) -> SampleDesign:
    """The strata's sizes are their pixels on the map."""
    strata = job.class_map("STRATA").on(class_map.grid)
    crossed = cross_tabulate(class_map, strata, job.engine)
    at_points = measure_areas(strata, job.engine, points.pixels)
    sizes = crossed.counts[:-1].sum(axis=0)
    present = np.flatnonzero(sizes[:-1])
    names = stratum_names(crossed.second.legend)
    stratum = np.full(len(points.columns), -1)
    stratum[points.on_grid] = np.where(np.isin(at_points.found, present), np.searchsorted(present, at_points.found), -1)
    stratum[points.found.rows < 0] = -1
    codes = crossed.second.legend.values[present].tolist()
    return SampleDesign([names[index] for index in present], sizes[present], stratum, points.found.pixel_areas, codes)


def _against_polygons(job: Job, class_map: ClassMap, source: Features) -> tuple[Assessment, Sources]:
    surveyed = measure_areas(class_map, job.engine.part(0, 0.5))
    own = surveyed.class_counts.legend
    placed = labelled_features(source, class_map.grid, job.monitor, job.text("REFERENCE_FIELD"))
    legend, moved, columns = match_labels(own, [feature.label for feature in placed], job.monitor)
    report_unmatched(own, legend, moved, columns, job.monitor)
    features = [
        replace(feature, label=legend[index].code, name=legend[index].name)
        if index >= 0
        else replace(feature, label=None)
        for feature, index in zip(placed, columns)
    ]
    reference = FeatureTraining(features, class_map.grid, job.monitor, role="reference")
    counts = under_training(surveyed.class_counts, reference, job.engine.part(0.5, 1))
    counts = regroup(counts, moved[:-1], np.searchsorted(legend.codes, reference.legend.codes), len(legend) + 1)
    result = assess_counts(
        legend, counts, np.bincount(moved, surveyed.areas, len(legend) + 2)[:-1], surveyed.pixel_area.unit, job.monitor
    )
    return result, Sources(class_map.image.name, source.name, "pixels", "", surveyed.pixel_area.method, {})


def _against_raster(job: Job, class_map: ClassMap) -> tuple[Assessment, Sources]:
    reference = job.class_map("REFERENCE_RASTER")
    pixel_area = PixelArea.from_grid(class_map.grid)
    crossed = cross_tabulate(
        class_map,
        reference.named_like(class_map) if job.choice("MATCH", ClassMatch) is ClassMatch.CODE else reference,
        job.engine,
        pixel_area,
    )
    own, theirs, counts = crossed.first.legend, crossed.second.legend, crossed.counts
    if theirs.codes[:1] == [0] and not theirs[0].is_named and 0 not in own.codes:
        job.monitor.info("The map has no class 0, so the reference's zeros count as unlabelled.")
        theirs = replace(theirs, classes=theirs.classes[1:])
        counts = counts[:, 1:]
    names = [class_map.image.name, reference.image.name]
    legend, (moved, columns) = match_legends([own, theirs], names, job.monitor)
    counts = regroup(counts, moved, columns, len(legend) + 2)
    if not counts[:-1, :-2].any():
        raise CovermapError(f"{names[1]} has no labelled cell on {names[0]}.")
    report_unmatched(own, legend, moved, np.flatnonzero(counts.any(axis=0)), job.monitor)
    left_out = {"on nodata": int(counts[-1, :-2].sum())}
    counts[:, -2] = 0
    result = assess_counts(
        legend,
        counts[:-1, :-1],
        np.bincount(moved, crossed.areas.sum(axis=1), len(legend) + 2)[:-1],
        pixel_area.unit,
        job.monitor,
    )
    return result, Sources(names[0], names[1], "pixels", "", pixel_area.method, left_out)
