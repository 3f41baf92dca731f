"""Assessing a map with reference points: choosing the estimator that their design calls for."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..errors import CovermapError
from ..legend import Legend, as_code
from ..monitor import SILENT, Monitor
from .accuracy import Assessment, Estimator, assess_counts, assess_sample, stratum_names
from .options import Design
from .sample_design import SampleDesign

_SAME_EXTENT = 0.95  # of the map's area; a sample whose frame is smaller than this speaks for a part of the map only


@dataclass(frozen=True, eq=False)
class MapAtPoints:
    """Arrays by legend index end with unclassified."""

    legend: Legend
    pixels: np.ndarray
    areas: np.ndarray
    unit: str
    rows: np.ndarray  # the legend index at each point; -1 off the map or on nodata
    values: np.ndarray  # what the map stores there
    pixel_areas: np.ndarray


def post_stratified(found: MapAtPoints) -> SampleDesign:
    present = np.flatnonzero(found.pixels)
    stratum = np.where(found.rows >= 0, np.searchsorted(present, found.rows), -1)
    names = stratum_names(found.legend)
    return SampleDesign([names[index] for index in present], found.pixels[present], stratum, found.pixel_areas)


def assess_points(
    found: MapAtPoints, columns: np.ndarray, design: SampleDesign | None, plain: bool = False, monitor: Monitor = SILENT
) -> Assessment:
    """`columns` is each point's reference class, or -1. Points without a design are post-stratified by map class."""
    rows = found.rows
    used = (rows >= 0) & (columns >= 0) & (True if design is None or plain else design.stratum >= 0)
    if not used.any():
        raise CovermapError(
            f"None of the {len(rows):,} reference points can be used: {(columns < 0).sum():,} have no label and "
            f"{(rows < 0).sum():,} are off the map or on nodata. Label the points, and check the layers' CRSs."
        )
    if plain:
        counts = np.zeros((len(found.legend) + 1,) * 2, np.int64)
        np.add.at(counts, (rows[used], columns[used]), 1)
        return assess_counts(found.legend, counts, found.areas, found.unit, monitor)
    if design is None:
        tally = post_stratified(found).tally(rows, columns, finite=False)
        return assess_sample(found.legend, tally, Estimator.POST_STRATIFIED, found.areas, found.unit, monitor=monitor)

    estimator = Estimator.OTHER_STRATA
    if design.title in (other.value for other in Design if other is not Design.STRATIFIED):
        estimator = Estimator.SIMPLE
    elif _strata_are_classes(design, found):
        estimator, names = Estimator.STRATIFIED, stratum_names(found.legend)
        owners = dict(zip(design.stratum.tolist(), rows.tolist()))
        design = replace(
            design, names=[names[owners[i]] if i in owners else name for i, name in enumerate(design.names)]
        )
    tally = design.tally(rows, columns, finite=estimator is not Estimator.STRATIFIED)
    drawn, frame = design.stratum >= 0, _frame_area(design)
    if frame >= _SAME_EXTENT * found.areas.sum():
        return assess_sample(found.legend, tally, estimator, found.areas, found.unit, monitor=monitor)
    total = frame * np.average((rows >= 0)[drawn], weights=_weights(design)[drawn])
    assessment = assess_sample(found.legend, tally, estimator, found.areas, found.unit, total, monitor)
    note = (
        f"The sample was drawn from about {total / found.areas.sum():.0%} of this map; the estimates are for that part."
    )
    return replace(assessment, notes=[*assessment.notes, note])


def require_pixel_weights(design: SampleDesign, found: MapAtPoints) -> None:
    """For strata sized by their weights alone. Too small a sum may mean a part of the map, or another unit."""
    if _frame_area(design) < _SAME_EXTENT * found.areas.sum():
        raise CovermapError(
            f"The points' weights add up to {design.sizes.sum():,.10g}, and the map has {found.pixels.sum():,.0f} "
            "pixels. A point's 'weight' must be the number of pixels that it stands for. Rescale the weights, clip the "
            "map to the part that was sampled, or choose another estimator."
        )


def _frame_area(design: SampleDesign) -> float:
    drawn = design.stratum >= 0
    return float(design.sizes.sum() * np.average(design.area[drawn], weights=_weights(design)[drawn]))


def _weights(design: SampleDesign) -> np.ndarray:
    drawn = np.bincount(design.stratum[design.stratum >= 0], minlength=len(design.sizes))
    return (design.sizes / np.maximum(drawn, 1))[design.stratum]


def _strata_are_classes(design: SampleDesign, found: MapAtPoints) -> bool:
    """Whether each stratum is one class of this map: the same at every point, and of the same size."""
    drawn = design.stratum >= 0
    strata, rows = design.stratum[drawn], found.rows[drawn]
    codes = np.array([as_code(code) if as_code(code) is not None else code for code in design.codes], object)
    if (rows < 0).any() or (codes[strata] != found.values[drawn]).any():
        return False
    return bool(np.allclose(design.sizes[strata], found.pixels[rows], rtol=1e-6))
