"""Plots of the training pixels: histograms, and scatter plots of the best pairs of bands."""

from __future__ import annotations

import math

import numpy as np

from ..core.moments import Moments
from ..core.training.band_subsets import best_band_pair
from ..core.training.evaluation import Evaluation
from ..core.training.modes import Histogram
from ..core.training.survey import TrainingSurvey
from .chart import Axis, Chart
from .findings import name_of

_HISTOGRAMS = 12
_SCATTERS = 4
_MAX_FILLED = 10  # classes; with more, overlapping fills hide each other
_DOTS = 4_000  # in one chart
_ELLIPSE_RADIUS = math.sqrt(-2 * math.log(0.05))  # the Mahalanobis distance that holds 95 % of a Gaussian in two bands


def histograms(evaluation: Evaluation) -> list[Chart]:
    """A histogram for each band. With many bands, those that have several modes or separate best are chosen."""
    survey = evaluation.survey
    split = [check.split_bands[0] for check in evaluation.checks if check.split_bands][: _HISTOGRAMS // 2]
    best = [band for subset in evaluation.subsets for band in subset.bands]
    bands = dict.fromkeys([*split, *best, *range(len(survey.pixels))])
    useful = [band for band in bands if survey.pixels[band].min() < survey.pixels[band].max()]
    samples = [survey.class_sample(index) for index in range(len(evaluation.checks))]
    return [_histogram(survey, samples, band) for band in sorted(useful[:_HISTOGRAMS])]


def scatters(evaluation: Evaluation) -> list[Chart]:
    """Scatter plots of all classes in the best two bands, and of each of the closest pairs in its best two."""
    survey = evaluation.survey
    shared = evaluation.shared
    legend = evaluation.survey.signatures.legend
    if len(shared.bands) < 2:
        return []
    overall = evaluation.subsets[1].bands if evaluation.subsets else tuple(shared.bands[:2])
    charts = [_scatter(survey, overall, {index: entry.colour for index, entry in enumerate(legend)}, "All classes")]
    for pair in evaluation.closest_pairs()[: _SCATTERS - 1] if len(legend) > 2 else ():
        title = " and ".join(name_of(legend[index])[:24] for index in pair)
        bands = best_band_pair(survey.signatures, shared, pair)
        charts.append(_scatter(survey, bands, {index: legend[index].colour for index in pair}, title))
    return charts


def _histogram(survey: TrainingSurvey, samples: list[np.ndarray], band: int) -> Chart:
    curves = [Histogram.from_values(survey.pixels[band, sample], survey.owners[sample]) for sample in samples]
    x_axis = Axis.around("", np.concatenate([curve.centres for curve in curves]), 0.02)
    chart = Chart(x_axis, Axis("", 0, 1.05, [""]), 322, 170, survey.signatures.bands.titles[band])
    for curve, entry in zip(curves, survey.signatures.legend):
        heights = curve.smoothed()
        places = [curve.centres[0], *curve.centres[::2], curve.centres[-1]]
        outline = [0, *heights[::2] / heights.max(), 0]
        if len(curves) <= _MAX_FILLED:
            chart.area(places, outline, entry.colour, 0.15)
        chart.line(places, outline, entry.colour, 1.3)
    return chart


def _scatter(survey: TrainingSurvey, bands: tuple[int, ...], classes: dict[int, str], title: str) -> Chart:
    """`classes` gives the colour of each class to draw."""
    signatures = survey.signatures
    random = np.random.default_rng(0)
    moments = [signatures.moments[index].select(bands) for index in classes]
    outlines = [ellipse(own) for own in moments]
    extent = np.column_stack([*outlines, *(own.minimum for own in moments), *(own.maximum for own in moments)])
    x_axis, y_axis = (Axis.around(signatures.bands.titles[band], values) for band, values in zip(bands, extent))
    chart = Chart(x_axis, y_axis, 485, 380, title)
    for index, colour in classes.items():
        shown = random.permutation(survey.class_sample(index))[: min(_DOTS // len(classes), 600)]
        chart.dots(survey.pixels[bands[0], shown], survey.pixels[bands[1], shown], colour, 3, 0.6)
    for own, outline, colour in zip(moments, outlines, classes.values()):
        (left, bottom), (right, top) = own.minimum, own.maximum
        chart.line([left, right, right, left, left], [bottom, bottom, top, top, bottom], colour, 0.9, dashed=True)
        chart.line(outline[0], outline[1], colour)
    return chart


def ellipse(moments: Moments) -> np.ndarray:
    """(2, n) points of the line of equal probability that holds 95 % of a class, in two bands."""
    variances, axes = np.linalg.eigh(moments.covariance)
    angles = np.linspace(0, 2 * np.pi, 73)
    semi_axes = _ELLIPSE_RADIUS * (axes * np.sqrt(variances.clip(0)))
    return moments.mean[:, None] + semi_axes @ [np.cos(angles), np.sin(angles)]
