"""Drawing the points of an accuracy assessment."""

from __future__ import annotations

import numpy as np

from ...core import limits
from ...core.assess.allocation import allocate, sample_size
from ...core.assess.options import Allocation, Design
from ...core.assess.sample_design import FIELDS
from ...core.errors import CovermapError, listed
from ...core.legend import Legend, per_class
from ...core.tables import numbers_by_label
from ...rasters.vectors.features import POINT
from ..running.job import Job
from .sample_layer import entries_of, labelling_style, sample_features
from .sampling import CountedFrame, Frame, Points


def sample(job: Job) -> None:
    """Draw a probability sample of pixels, and write it as points that are ready to label."""
    output = job.feature_output("OUTPUT")
    class_map = job.class_map()
    design = job.choice("DESIGN", Design)
    if job.has("STRATA") and design is not Design.STRATIFIED:
        raise CovermapError(
            f"{job.label('STRATA')} is for the stratified random design. Clear it, or choose that design."
        )
    if job.results.get("OUTPUT", "").lower().endswith((".csv", ".xlsx", ".ods")):
        raise CovermapError("A spreadsheet would not hold the points' places. Save the sample as a GeoPackage.")
    strata = class_map
    if job.has("STRATA"):
        strata = job.class_map("STRATA").on(class_map.grid)
        job.require_overlap("STRATA", strata.image, class_map.image)
    avoid = job.area("TRAINING", class_map.grid) if job.has("TRAINING") else None
    counted = CountedFrame.from_frame(Frame(class_map, strata, avoid), job.engine.part(0, 0.5))
    if avoid:
        job.monitor.info(f"{(counted.sizes - counted.available).sum():,} pixels in training areas are left out.")
    points = _draw(job, counted, design)
    job.monitor.info(f"Drew {len(points.rows):,} points.")
    legend = counted.classes.legend
    rows = sample_features(counted, points, design)
    output.write(FIELDS, rows, POINT, class_map.grid.crs, labelling_style(legend))


def _draw(job: Job, counted: CountedFrame, design: Design) -> Points:
    strata = entries_of(counted.strata, counted.values)
    available = counted.available
    expected = _by_stratum(job, "ACCURACY_TABLE", counted, job.number("EXPECTED_ACCURACY"))
    if ((expected <= 0) | (expected >= 1)).any():
        raise CovermapError(f"{job.label('ACCURACY_TABLE')} takes fractions between 0 and 1, such as 0.85.")
    size = (
        job.integer("SIZE")
        if job.has("SIZE")
        else sample_size(counted.sizes, expected, job.number("TARGET_SE"), design is Design.STRATIFIED)
    )
    rng = np.random.default_rng(job.integer("SEED"))
    engine = job.engine.part(0.5, 0.9)
    counts = _allocation(job, counted, size, expected) if design is Design.STRATIFIED else None
    limits.require_at_most(
        size if counts is None else int(counts.sum()),
        limits.FEATURES,
        "points to draw",
        "Raise the target standard error.",
    )
    if size > available.sum():
        job.monitor.warn(
            f"The map has only {available.sum():,} pixels to draw from, fewer than the {size:,} asked for."
        )
    if design in (Design.SYSTEMATIC, Design.UNALIGNED):
        return counted.draw_on_lattice(size, design is Design.SYSTEMATIC, rng, engine)
    if counts is None:  # a simple random sample: number all the pixels, and see which strata the drawn numbers are in
        drawn = rng.choice(available.sum(), min(size, available.sum()), replace=False)
        return counted.draw_at_random(
            np.bincount(np.searchsorted(np.cumsum(available), drawn, "right"), minlength=len(strata)), rng, engine
        )
    job.monitor.info("Points by stratum: " + listed((f"{entry} {count:,}" for entry, count in zip(strata, counts)), 50))
    if whole := [entry for entry, count, most in zip(strata, counts, available) if count == most > 0]:
        job.monitor.warn(f"Strata no larger than their share are taken whole: {listed(whole)}.")
    if few := [entry for entry, count, size in zip(strata, counts, counted.sizes) if count < min(2, size)]:
        job.monitor.warn(
            f"With fewer than two points, {listed(few)} will have no standard error. Set a minimum per class."
        )
    return counted.draw_at_random(counts, rng, engine)


def _allocation(job: Job, counted: CountedFrame, size: int, expected: np.ndarray) -> np.ndarray:
    kind = job.choice("ALLOCATION", Allocation)
    available = counted.available
    minimum = 0
    weights = counted.sizes.astype(float)
    if job.table("ALLOCATION_TABLE") and kind is not Allocation.TABLE:
        raise CovermapError(
            f"There is a table of points, so set {job.label('ALLOCATION')} to use it, or clear the table."
        )
    if kind is Allocation.WITH_MINIMUM:
        minimum = job.integer("MINIMUM")
        needed = int(np.minimum(minimum, available).sum())
        if not job.has("SIZE"):  # the minimum adds points rather than taking them from the target's
            size = int(np.maximum(allocate(size, weights, available), np.minimum(minimum, available)).sum())
        elif needed > size:
            job.monitor.warn(
                f"{minimum} points a class would take {needed:,}, so the {size:,} are shared out about equally."
            )
    elif kind is Allocation.EQUAL:
        weights = np.ones(len(weights))
    elif kind is Allocation.NEYMAN:
        weights *= np.sqrt(expected * (1 - expected))
    elif kind is Allocation.TABLE:
        weights = _by_stratum(job, "ALLOCATION_TABLE", counted, None)
        size = size if job.has("SIZE") or (weights % 1).any() else round(weights.sum())  # fractions are shares
    counts = allocate(size, weights, available, minimum)
    if not counts.any():
        raise CovermapError(f"{job.label('ALLOCATION_TABLE')} gives no points to any stratum that has pixels.")
    return counts


def _by_stratum(job: Job, name: str, counted: CountedFrame, default: float | None) -> np.ndarray:
    """A number for each stratum. Rows for classes that have no pixels do no harm."""
    strata = entries_of(counted.strata, counted.values)
    legend = counted.strata.legend
    empty = Legend(tuple(entry for entry in legend if entry not in strata))
    table = {label: number for label, number in numbers_by_label(job.table(name)).items() if empty.find(label) is None}
    return per_class(strata, table, f"table {job.label(name)}", default)
