"""Accuracy and error-adjusted areas."""

from __future__ import annotations

from ...core.errors import CovermapError
from ...core.monitor import Monitor
from ...reports.assessment.figures import accuracy_figures
from ...reports.assessment.findings import MapFindings
from ...reports.assessment.page import accuracy_page
from ...reports.assessment.wording import left_out_text, own_training_warning, range_text
from ...reports.page import percent
from ..running.job import Job
from .against_pixels import against_polygons, against_raster
from .against_points import against_points
from .sample_points import is_sheet
from .zones import read_zones


def assess(job: Job) -> None:
    """Compare one or more class maps with reference points, polygons or a reference raster."""
    warnings = job.record_warnings()
    write = job.reporter()
    if job.has("REFERENCE") == job.has("REFERENCE_RASTER"):
        raise CovermapError(
            f"Give either {job.label('REFERENCE')} or a reference raster (REFERENCE_RASTER), and not both."
        )
    maps = [job.class_map(), *map(job.open_class_map, job.rasters("OTHER_MAPS"))]
    zones = read_zones(job, maps[0].grid)
    source = job.features("REFERENCE") if job.has("REFERENCE") else None
    if source is not None and (source.is_points or is_sheet(source)):
        findings = list(against_points(job, maps, zones))
    elif job.has("LABELS"):
        raise CovermapError(f"{job.label('LABELS')} is for a sample of points. Clear it, or choose that sample.")
    else:
        against = against_raster if source is None else against_polygons
        findings = [
            against(job, each, None if index else zones, job.engine.part(index / len(maps), (index + 1) / len(maps)))
            for index, each in enumerate(maps)
        ]
    for each in findings:
        _log(each, job.monitor, is_one_of_several=len(findings) > 1)
    notes = list(dict.fromkeys(warnings))
    write(lambda: accuracy_page(findings, notes), accuracy_figures(findings, notes))
    result = findings[0].result
    job.results.update(OVERALL_ACCURACY=result.overall.value, OVERALL_SE=result.overall.se, KAPPA=result.kappa.value)


def _log(findings: MapFindings, monitor: Monitor, is_one_of_several: bool) -> None:
    result = findings.result
    prefix = f"{findings.map}: " if is_one_of_several else ""
    if findings.trained_share:
        monitor.warn(prefix + own_training_warning(findings))
    if left_out := left_out_text(findings):
        log = monitor.warn if findings.things == "points" else monitor.info
        log(f"{prefix}Reference {findings.things} left out: {left_out}.")
    for note in result.notes:
        monitor.warn(prefix + note)
    interval = f" ({range_text(result.overall, percent)})" if result.overall.interval else ""
    monitor.info(
        f"{prefix}Overall accuracy {percent(result.overall.value)}{interval}. Estimator: {result.estimator.value}."
    )
