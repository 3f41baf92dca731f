"""Evaluating training data."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict
from functools import partial
from itertools import chain, count

from qgis.core import (
    QgsCategorizedSymbolRenderer,
    QgsCoordinateReferenceSystem,
    QgsFeature,
    QgsFields,
    QgsFillSymbol,
    QgsGeometry,
    QgsMarkerSymbol,
    QgsPointXY,
    QgsRendererCategory,
    QgsVectorLayer,
    QgsWkbTypes,
)

from ..core.training.area_scores import Verdict
from ..core.training.evaluation import NO_PIXELS, Evaluation, FeatureScore
from ..rasters.grid import Grid
from ..reports.evaluation import evaluation_page
from ..reports.findings import list_findings
from ..workflows.train.survey import survey_training
from . import parameters as p
from .base import Algorithm, Group
from .feature_output import FeatureOutput, make_fields
from .job import Job
from .layers import crs_of
from .training_input import read_training, training_parameters

_COLUMNS = {  # at most ten letters, for shapefiles
    "feature": "long",
    "pixels": "long",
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


class Evaluate(Algorithm):
    """Says what is wrong with the training data before a map is made from it: which features look mislabelled, which
    classes overlap, and which have too few pixels or fields. The report opens with a ranked list of what to fix.

    It also gives the separability of every pair of classes, the best bands, the accuracy of each decision rule on
    held-out polygons, and plots of the classes. The scored features show the suspects on the map, in strong colours.
    """

    ID, TITLE, GROUP = "evaluate", "Evaluate training data", Group.TRAIN
    TAGS = (
        "separability,jeffries-matusita,divergence,cross-validation,band selection,scatter plot,histogram,roi,quality"
    )

    def define(self) -> Iterator[p.Parameter]:
        yield p.image_input()
        yield from (*training_parameters(), *p.pixel_selection(area=False), *p.advanced(p.seed()), p.report_output())
        yield p.features_output(
            "FIELDS",
            "Scored training features",
            "The features with their pixels, their fit to their own class and the likeliest other. For a training "
            "raster, a point in each patch.",
            p.GEOMETRIES,
            optional=True,
        )
        yield p.results_output()

    def execute(self, job: Job) -> None:
        report, scored, image, seed = job.reporter(), FeatureOutput(job, "FIELDS"), job.image(), job.integer("SEED")
        originals: list[QgsFeature] = []
        warnings = job.record_warnings()
        survey = survey_training(image, read_training(job, image.grid, originals), job.engine.part(0, 0.2), seed)
        left_out = list(warnings)
        evaluation = Evaluation.from_survey(survey, seed, job.monitor.part(0.2, 0.9))
        findings = list_findings(evaluation)
        for finding in findings:
            (job.monitor.warn if finding.serious else job.monitor.info)(finding.text)
        if best := evaluation.validation.best:
            job.monitor.info(
                f"{best.title} is the rule to use: {best.mean:.1%} right on held-out fields, as a mean of the classes."
            )
        figures = {"findings": list(map(asdict, findings))} | evaluation.to_json() if job.has("RESULTS") else None
        job.monitor.progress(0.95)
        report(lambda: evaluation_page(evaluation, findings, image.name, left_out), figures)
        if not scored.wanted:
            return
        if originals:
            source = job.source("TRAINING")
            rows = [(feature.geometry(), feature.attributes()) for feature in originals]
            _write(scored, evaluation, source.fields(), rows, source.wkbType(), source.sourceCrs())
        else:
            _write_patches(scored, evaluation, image.grid)


def _write_patches(output: FeatureOutput, evaluation: Evaluation, grid: Grid) -> None:
    fields, legend = evaluation.survey.fields, evaluation.survey.signatures.legend
    rows = (
        (QgsGeometry.fromPointXY(QgsPointXY(x, y)), [legend[index].code, legend[index].name])
        for x, y, index in zip(fields.x.tolist(), fields.y.tolist(), fields.classes)
    )
    _write(output, evaluation, make_fields({"code": int, "name": str}), rows, QgsWkbTypes.Type.Point, crs_of(grid))


def _write(
    output: FeatureOutput,
    evaluation: Evaluation,
    own: QgsFields,
    rows: Iterable[tuple[QgsGeometry, Sequence[object]]],
    geometry_type: int,
    crs: QgsCoordinateReferenceSystem,
) -> None:
    """The features' own fields, and then the scores."""
    fields, taken = QgsFields(own), {name.casefold() for name in own.names()}
    names = {}
    for name in _COLUMNS:
        names[name] = next(spelling for spelling in _spellings(name) if spelling not in taken)
        taken.add(names[name])
    fields.extend(make_fields({names[name]: kind for name, kind in _COLUMNS.items()}))
    scores = evaluation.feature_scores
    scored = ((geometry, [*values, *_attributes(score)]) for (geometry, values), score in zip(rows, scores))
    output.write(fields, scored, geometry_type, crs, partial(_show_verdicts, names["verdict"]))


def _spellings(name: str) -> Iterator[str]:
    """For a layer that has such a field already, as one that was scored before does."""
    return chain([name], (f"{name[:7]}_{number}" for number in count(2)))


def _attributes(score: FeatureScore) -> list[object]:
    other = (score.other.code, score.other.name) if score.other else (None, None)
    return [score.number, score.pixels, score.fit, *other, score.other_fit, score.verdict, score.rank]


def _show_verdicts(field: str, layer: QgsVectorLayer) -> None:
    """Outlines are in millimetres, so that a small suspect shows at any scale."""
    categories = []
    for verdict, (colour, opacity, width) in _LOOKS.items():
        if layer.geometryType() == QgsWkbTypes.GeometryType.PointGeometry:
            symbol = QgsMarkerSymbol.createSimple({"color": colour, "size": str(1 + 2.2 * width)})
        else:
            look = {"color": f"{colour},{opacity}", "outline_color": colour, "outline_width": str(width)}
            symbol = QgsFillSymbol.createSimple(look)
        categories.append(QgsRendererCategory(verdict, symbol, verdict.capitalize()))
    layer.setRenderer(QgsCategorizedSymbolRenderer(field, categories))
