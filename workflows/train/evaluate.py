"""Evaluating training data."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import asdict
from itertools import chain, count

import numpy as np

from ...core.training.area_scores import Verdict
from ...core.training.evaluation import NO_PIXELS, Evaluation, FeatureScore
from ...rasters.grid import Grid
from ...rasters.vectors import styles
from ...rasters.vectors.features import POINT, Feature, Features
from ...rasters.vectors.shapes import point_wkb
from ...reports.evaluation import evaluation_page
from ...reports.findings import list_findings
from ..running.feature_output import FeatureOutput
from ..running.job import Job
from .inputs import read_training
from .survey import survey_training

_COLUMNS = {  # at most ten letters, for shapefiles
    "feature": np.int64,
    "pixels": np.int64,
    "fit": float,
    "other": int,
    "other_name": str,
    "other_fit": float,
    "verdict": str,
    "rank": int,
}


_LOOKS = {  # red, green and blue, the fill's opacity, and the outline's width in millimetres
    Verdict.MISLABELLED.value: ("255,0,40", 150, 1.4),
    Verdict.MISNAMED.value: ("255,0,200", 130, 1.2),
    Verdict.UNUSUAL.value: ("255,140,0", 120, 1.0),
    Verdict.MIXED.value: ("255,230,0", 100, 0.8),
    NO_PIXELS: ("150,90,255", 60, 0.6),
    Verdict.UNTESTED.value: ("190,190,190", 40, 0.3),
    Verdict.FITS.value: ("90,200,255", 40, 0.3),
}


def evaluate(job: Job) -> None:
    """Report what is wrong with the training data, and score each training area."""
    report = job.reporter()
    scored = job.feature_output("FIELDS")
    image = job.image()
    seed = job.integer("SEED")
    warnings = job.record_warnings()
    survey = survey_training(image, read_training(job, image.grid), job.engine.part(0, 0.2), seed)
    left_out = list(warnings)
    evaluation = Evaluation.from_survey(survey, seed, job.monitor.part(0.2, 0.9))
    findings = list_findings(evaluation)
    for finding in findings:
        log = job.monitor.warn if finding.serious else job.monitor.info
        log(finding.text)
    if best := evaluation.validation.best:
        job.monitor.info(
            f"{best.title} is the rule to use: {best.mean:.1%} right on held-out training areas, "
            "as a mean of the classes."
        )
    figures = None
    if job.has("RESULTS"):
        figures = {"findings": [asdict(finding) for finding in findings], **evaluation.to_json()}
    job.monitor.progress(0.95)
    report(lambda: evaluation_page(evaluation, findings, image.name, left_out), figures)
    if not scored.wanted:
        return
    if job.has("TRAINING"):
        _write_scored(scored, evaluation, job.features("TRAINING"))
    else:
        _write_patches(scored, evaluation, image.grid)


def _write_patches(output: FeatureOutput, evaluation: Evaluation, grid: Grid) -> None:
    """A point in each patch of a training raster."""
    areas = evaluation.survey.areas
    legend = evaluation.survey.signatures.legend
    points = [
        Feature(number, point_wkb(x, y), [legend[index].code, legend[index].name])
        for number, (x, y, index) in enumerate(zip(areas.x.tolist(), areas.y.tolist(), areas.classes))
    ]
    _write_scored(output, evaluation, Features("patches", {"code": int, "name": str}, points, POINT, grid.crs))


def _write_scored(output: FeatureOutput, evaluation: Evaluation, source: Features) -> None:
    """The features' own fields, and then the scores."""
    taken = {name.casefold() for name in source.columns}
    names = {}
    for name in _COLUMNS:
        names[name] = next(spelling for spelling in _spellings(name) if spelling not in taken)
        taken.add(names[name])
    columns = {**source.columns, **{names[name]: kind for name, kind in _COLUMNS.items()}}
    rows = (
        (feature.wkb, [*feature.values, *_attributes(score)])
        for feature, score in zip(source.rows, evaluation.feature_scores)
    )
    output.write(columns, rows, source.geometry_type, source.crs, _verdict_style(names["verdict"], source.is_points))


def _spellings(name: str) -> Iterator[str]:
    """For a layer that has such a field already, as one that was scored before does."""
    return chain([name], (f"{name[:7]}_{number}" for number in count(2)))


def _attributes(score: FeatureScore) -> list[object]:
    other = (score.other.code, score.other.name) if score.other else (None, None)
    return [score.number, score.pixels, score.fit, *other, score.other_fit, score.verdict, score.rank]


def _verdict_style(field: str, is_points: bool) -> str:
    """Outlines are in millimetres, so that a small suspect shows at any scale."""
    categories = []
    for verdict, (colour, opacity, width) in _LOOKS.items():
        if is_points:
            symbol = styles.marker(color=colour, size=1 + 2.2 * width)
        else:
            symbol = styles.fill(color=f"{colour},{opacity}", outline_color=colour, outline_width=width)
        categories.append((verdict, verdict.capitalize(), symbol))
    return styles.layer_style(styles.categorised(field, categories))
