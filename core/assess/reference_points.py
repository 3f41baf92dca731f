"""Assessing a map with reference points: fitting their design to the map, which settles the estimator."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..errors import CovermapError
from ..legend import as_code
from ..monitor import SILENT, Monitor
from ..numeric.beta import binomial_cdf
from .accuracy import Assessment, MappedAreas, assess_counts, assess_sample, stratum_names
from .estimators import ANY_ROW
from .intervals import DEFAULT_LEVEL
from .options import Estimator
from .sample_design import NO_STRATUM, SampleDesign

_SAME_EXTENT = 0.95  # of the map's area; a sample whose frame is smaller than this speaks for a part of the map only
_CLEARLY_CLIPPED = 0.9  # of the frame; a larger map explains too few absent points for a test of areas to tell
_FALSE_ALARM = 0.001  # how often a test may find points deleted from a sample that was only clipped
_FALSE_ALARM_Z = 3.09  # the same, in standard deviations


@dataclass(frozen=True, eq=False)
class MapAtPoints(MappedAreas):
    """A map's classes, and what it shows at each reference point."""

    pixels: np.ndarray  # by legend index, like the areas
    rows: np.ndarray  # (points,) the legend index; -1 off the map or on nodata
    values: np.ndarray  # (points,) what the map stores there
    pixel_areas: np.ndarray  # (points,)

    def within(self, members: np.ndarray, pixels: np.ndarray, areas: np.ndarray) -> MapAtPoints:
        """The part of the map in a zone, which has the points at these indices, and these pixels and areas."""
        rows = np.full(len(self.rows), -1)
        rows[members] = self.rows[members]
        return replace(self, rows=rows, pixels=pixels, areas=areas)


def post_stratified(found: MapAtPoints) -> SampleDesign:
    """The design of points that are taken to be random within each class of the map."""
    present = np.flatnonzero(found.pixels)
    stratum = np.where(found.rows >= 0, np.searchsorted(present, found.rows), NO_STRATUM)
    all_names = stratum_names(found.legend)
    names = [all_names[index] for index in present]
    design = SampleDesign.from_strata(
        Estimator.POST_STRATIFIED, names, found.pixels[present], stratum, found.pixel_areas
    )
    return replace(design, rows=present)


def fit_design(design: SampleDesign, found: MapAtPoints, columns: np.ndarray) -> SampleDesign:
    """A recorded design as it bears on this map, which may be the sample's own, a part of that, or another."""
    is_simple = design.estimator is Estimator.SIMPLE
    estimator = Estimator.SIMPLE if is_simple else Estimator.OTHER_STRATA
    design = replace(design, estimator=estimator, rows=np.full(len(design.sizes), ANY_ROW))
    none_clipped = replace(design, clipped=np.zeros(len(design.sizes)))
    rows = _rows_of_strata(design, found)
    is_known = rows != ANY_ROW
    frame = design.sizes + design.excluded
    has_codes = not is_simple and _has_stratum_codes(design, found)
    is_smaller = found.pixels.sum() < frame.sum() - 0.5

    if not is_smaller and _lie_within_classes(design, rows, found):
        classes = stratum_names(found.legend)
        names = []
        for name, row in zip(design.names, rows):
            if row == ANY_ROW:
                names.append(name)
            else:
                names.append(classes[row] if has_codes else f"{name}, a part of {classes[row]}")
        return replace(none_clipped, estimator=Estimator.STRATIFIED if has_codes else estimator, names=names, rows=rows)

    on_map = found.rows >= 0
    is_same_scale = np.allclose(design.area[on_map], found.pixel_areas[on_map], rtol=0.01)
    if has_codes and is_same_scale and is_smaller and (found.pixels[rows[is_known]] <= frame[is_known]).all():
        design = _clipped_by_class(replace(design, rows=rows), found)
        return _stratified_within(design, found, columns) or design
    if design.clipped.any() and found.areas.sum() < _CLEARLY_CLIPPED * design.frame_area:
        return _clipped_by_area(design, found)
    return none_clipped


def design_of_zone(design: SampleDesign, zone: MapAtPoints, columns: np.ndarray) -> SampleDesign:
    """A design that was fitted to a map, for one zone of that map."""
    if not design.estimator.is_by_class:
        return design
    return _stratified_within(design, zone, columns) or replace(design, estimator=Estimator.OTHER_STRATA)


def assess_points(
    found: MapAtPoints,
    columns: np.ndarray,
    design: SampleDesign | None,
    level: float = DEFAULT_LEVEL,
    monitor: Monitor = SILENT,
    whole_map: MapAtPoints | None = None,
) -> Assessment:
    """The figures of a map, or of a zone of `whole_map`. `columns` is each point's reference class, or -1.

    The design has been fitted to the map. Without one, the figures are plain proportions.
    """
    rows = found.rows
    used = usable(found, columns, design)
    if not used.any():
        raise CovermapError(
            f"None of the {len(rows):,} reference points can be used: {(columns < 0).sum():,} have no label and "
            f"{(rows < 0).sum():,} are off the map or on nodata. Label the points, and check the layers' CRSs."
        )
    if design is None:
        counts = np.zeros((len(found.areas),) * 2, np.int64)
        np.add.at(counts, (rows[used], columns[used]), 1)
        return assess_counts(found, counts, monitor)
    total = _sampled_area(design, found, whole_map or found)
    return assess_sample(found, design.tally(rows, columns), design.estimator, total, level, monitor)


def usable(found: MapAtPoints, columns: np.ndarray, design: SampleDesign | None) -> np.ndarray:
    """Which points are on the map, labelled, and part of the design if there is one."""
    used = (found.rows >= 0) & (columns >= 0)
    return used if design is None else used & (design.stratum != NO_STRATUM)


def covers_map(design: SampleDesign, found: MapAtPoints) -> bool:
    """Whether the sample was drawn from an area at least about as large as the map."""
    return design.estimator is Estimator.POST_STRATIFIED or design.frame_area >= _SAME_EXTENT * found.areas.sum()


def require_pixel_weights(design: SampleDesign, found: MapAtPoints) -> None:
    """Refuse strata, sized by their weights alone, that are too small: a part of the map, or another unit."""
    if not covers_map(design, found):
        raise CovermapError(
            f"The points' weights add up to {design.sizes.sum():,.10g}, and the map has {found.pixels.sum():,.0f} "
            "pixels. A point's 'weight' must be the number of pixels that it stands for. Rescale the weights, clip the "
            "map to the part that was sampled, or choose another estimator."
        )


def _sampled_area(design: SampleDesign, found: MapAtPoints, whole_map: MapAtPoints) -> float | None:
    """The area of `found` that points could be drawn from; None if only the sample can tell."""
    area = float(found.areas.sum())
    if not design.excluded.any():
        return area if design.estimator.is_by_class or covers_map(design, whole_map) else None
    frame = (design.sizes + design.excluded).sum()
    return area * float(design.sizes.sum() / frame) if abs(found.pixels.sum() - frame) < 0.5 else None


def _rows_of_strata(design: SampleDesign, found: MapAtPoints) -> np.ndarray:
    """For each stratum, the one legend index at all its points on the map; else `ANY_ROW`."""
    members = (design.stratum != NO_STRATUM) & (found.rows >= 0)
    rows = np.full(len(design.sizes), ANY_ROW)
    rows[design.stratum[members]] = found.rows[members]
    rows[design.count(members & (rows[design.stratum] != found.rows)) > 0] = ANY_ROW
    return rows


def _lie_within_classes(design: SampleDesign, rows: np.ndarray, found: MapAtPoints) -> bool:
    """Whether each stratum shows one class, as `rows` gives them, and the strata's sizes add up to their classes'."""
    has_points = design.count() > 0
    if design.count(found.rows < 0).any() or (rows[has_points] == ANY_ROW).any():
        return False
    rows = rows[has_points]
    sizes = np.bincount(rows, (design.sizes + design.excluded)[has_points])
    return bool(np.allclose(sizes[rows], found.pixels[rows], rtol=1e-6))


def _has_stratum_codes(design: SampleDesign, found: MapAtPoints) -> bool:
    """Whether the map's value at each point on it is the code of the point's stratum."""
    members = (design.stratum != NO_STRATUM) & (found.rows >= 0)
    codes = np.array([as_code(code) for code in design.codes], object)
    return len(codes) > 0 and bool((codes[design.stratum[members]] == found.values[members]).all())


def _clipped_by_class(design: SampleDesign, found: MapAtPoints) -> SampleDesign:
    """For a part of the sample's own map: absent points were off it, unless it has too few for its classes' sizes."""
    codes = dict(zip(found.legend.codes, range(len(found.legend))))
    rows = design.rows.copy()
    for stratum, code in enumerate(design.codes):
        if rows[stratum] == ANY_ROW:
            rows[stratum] = codes.get(as_code(code) or 0, ANY_ROW)
    shares = np.minimum(np.where(rows == ANY_ROW, 0, found.pixels[rows]) / (design.sizes + design.excluded), 1)
    trials = design.count() + design.clipped
    on_map = design.count(found.rows >= 0)
    shortfall = trials * shares - on_map
    variances = trials * shares * (1 - shares)
    is_short = shortfall.sum() - 0.5 > _FALSE_ALARM_Z * np.sqrt(variances.sum())
    is_short |= min(map(binomial_cdf, on_map, trials.round(), shares)) < _FALSE_ALARM / len(shares)
    deleted = np.clip(shortfall + 2 * np.sqrt(variances), 0, design.deleted) if is_short else np.zeros(len(shares))
    return _with_deleted(replace(design, rows=rows), deleted, np.delete(found.pixels, rows[rows != ANY_ROW]).sum())


def _clipped_by_area(design: SampleDesign, found: MapAtPoints) -> SampleDesign:
    """For a smaller map of another kind: absent points were off it, unless the rest stand for too little area."""
    trials = np.maximum(design.count() + design.clipped, 1)
    on_map = design.count(found.rows >= 0)
    areas = (design.sizes + design.excluded) * design.pixel_area * (design.count() > 0)
    shortfall = found.areas.sum() - areas @ (on_map / trials)
    shares = (on_map + 0.5) / (trials + 1)
    deviation = np.sqrt(areas**2 @ (shares * (1 - shares) / trials))
    if shortfall <= _FALSE_ALARM_Z * deviation:
        return _with_deleted(design, np.zeros(len(trials)), 0)
    absent_area = areas @ (design.clipped / trials)
    return _with_deleted(design, design.deleted * min((shortfall + 2 * deviation) / absent_area, 1), np.inf)


def _with_deleted(design: SampleDesign, deleted: np.ndarray, unexplained_pixels: float) -> SampleDesign:
    """Of the absent points, these were deleted and the rest clipped off.

    Strata that have no point in the layer were clipped off too, but for the map's pixels that no other one explains.
    """
    deleted = deleted.round()
    sizes = np.where(design.count() > 0, design.sizes, np.minimum(design.sizes, unexplained_pixels))
    clipped = np.maximum(design.clipped - deleted, 0)
    is_gone = sizes == 0
    # A stratum that is known to be off the map is as one pixel that was drawn and found to be off it.
    return replace(design, sizes=np.where(is_gone, 1, sizes), deleted=deleted, clipped=np.where(is_gone, 1, clipped))


def _stratified_within(design: SampleDesign, part: MapAtPoints, columns: np.ndarray) -> SampleDesign | None:
    """For strata that are classes, those classes' pixels in a part of the map; None if that needs more points.

    The points that fall in the part are a random sample of each class there, whose size is known. Using that is more
    precise than estimating the sizes from the sample.
    """
    in_design = replace(part, rows=np.where(design.stratum == NO_STRATUM, -1, part.rows))
    within = post_stratified(in_design)
    if design.excluded.any() or (within.count(columns >= 0) < np.minimum(within.sizes, 2)).any():
        return None
    known = design.rows != ANY_ROW
    deleted = np.bincount(design.rows[known], design.deleted[known], len(part.pixels))[within.rows]
    estimator = design.estimator if design.estimator.is_by_class else Estimator.STRATIFIED
    return replace(within, estimator=estimator, deleted=deleted, in_turn=design.in_turn, title=design.title)
