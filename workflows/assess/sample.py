"""Drawing the points of an accuracy assessment."""

from __future__ import annotations

import numpy as np

from ...core import limits
from ...core.assess.allocation import allocate, allocate_above, allocate_for_margin, anticipated_shares, sample_size
from ...core.assess.change import BUFFER_SUFFIX
from ...core.assess.options import Allocation, Design
from ...core.assess.sample_design import FIELDS
from ...core.errors import CovermapError, listed
from ...core.legend import Legend, find_class, per_class
from ...core.tables import numbers_by_label
from ...rasters.vectors.features import POINT, Fields
from ...rasters.vectors.shapes import point_wkb
from ..running.job import Job
from .enlarging import ExistingSample
from .sample_layer import SHEET_FIELDS, entries_of, labelling_style, sample_records
from .sampling import CountedFrame, Frame, Points

_SPREADSHEETS = (".csv", ".xlsx", ".ods")


def sample(job: Job) -> None:
    """Draw a probability sample of pixels, or enlarge one, and write it as points that are ready to label."""
    output = job.feature_output("OUTPUT")
    sheet = job.feature_output("SHEET")
    class_map = job.class_map()
    design = job.choice("DESIGN", Design)
    for name in ("STRATA", "TARGET_CLASS"):
        if job.has(name) and design is not Design.STRATIFIED:
            raise CovermapError(
                f"{job.label(name)} is for the stratified random design. Clear it, or choose that design."
            )
    strata = class_map
    if job.has("STRATA"):
        strata = job.class_map("STRATA").on(class_map.grid)
        job.require_overlap("STRATA", strata.image, class_map.image)
    avoid = job.area("TRAINING", class_map.grid) if job.has("TRAINING") else None
    counted = CountedFrame.from_frame(Frame(class_map, strata, avoid), job.engine.part(0, 0.5))
    if avoid:
        excluded = (counted.sizes - counted.available).sum()
        job.monitor.info(f"{excluded:,} pixels in training areas are left out. The figures will describe the rest.")
    existing = ExistingSample.read(job, counted, design) if job.has("EXISTING") else None
    points = _draw(job, counted, design, existing)

    fields: Fields = FIELDS
    if existing:
        fields, records = existing.records(counted, points, design)
        job.monitor.info(f"Added {len(records) - existing.counts().sum():,} points, making {len(records):,}.")
    else:
        records = sample_records(counted, points, design)
        job.monitor.info(f"Drew {len(records):,} points.")
    if job.results.get("OUTPUT", "").lower().endswith(_SPREADSHEETS):  # the fields hold the coordinates
        output.write_table(fields, (list(map(record.get, fields)) for record in records))
    else:
        rows = ((point_wkb(record["x"], record["y"]), list(map(record.get, fields))) for record in records)
        output.write(fields, rows, POINT, class_map.grid.crs, labelling_style(counted.classes.legend))
    sheet.write_table(SHEET_FIELDS, (list(map(record.get, SHEET_FIELDS)) for record in records))


def _draw(job: Job, counted: CountedFrame, design: Design, existing: ExistingSample | None) -> Points:
    available = counted.available
    expected = _by_stratum(job, "ACCURACY_TABLE", counted, job.number("EXPECTED_ACCURACY"))
    if ((expected <= 0) | (expected >= 1)).any():
        raise CovermapError(f"{job.label('ACCURACY_TABLE')} takes fractions between 0 and 1, such as 0.85.")
    if job.has("SIZE"):
        size = job.integer("SIZE")
    else:
        size = sample_size(counted.sizes, expected, job.number("TARGET_SE"), design is Design.STRATIFIED)
    held = existing.counts() if existing else np.zeros(len(available), int)
    rng = np.random.default_rng([job.integer("SEED"), held.sum()] if existing else job.integer("SEED"))
    engine = job.engine.part(0.5, 0.9)
    if size > available.sum():
        job.monitor.warn(
            f"The map has only {available.sum():,} pixels to draw from, fewer than the {size:,} asked for."
        )

    if design is Design.STRATIFIED:
        if job.has("TARGET_CLASS"):
            counts = _allocation_for_margin(job, counted, expected, existing)
        else:
            counts = _allocation(job, counted, size, expected)
            # A set size is the new total. Strata that already have more than their share keep what they have.
            counts = allocate_above(counts.sum(), counts.astype(float), held, available) if existing else counts
        _require_size(job, int(counts.sum()), int(held.sum()))
        _log_allocation(job, counted, counts)
    else:
        _require_size(job, size, int(held.sum()))
        if design is not Design.SIMPLE:
            return counted.draw_on_lattice(size, design is Design.SYSTEMATIC, rng, engine)
        # Number all the pixels that are left, and see which strata the drawn numbers are in.
        left = available - held
        drawn = rng.choice(left.sum(), min(size - held.sum(), left.sum()), replace=False)
        counts = held + np.bincount(np.searchsorted(np.cumsum(left), drawn, "right"), minlength=len(left))
    return existing.enlarged(counted, counts, rng, engine) if existing else counted.draw_at_random(counts, rng, engine)


def _require_size(job: Job, size: int, held: int) -> None:
    limits.require_at_most(size, limits.FEATURES, "points to draw", "Raise the target standard error or margin.")
    if size <= held:
        raise CovermapError(
            f"The sample already has {held:,} points, and these settings ask for no more. Set {job.label('SIZE')} to "
            "the new total, or lower the target."
        )


def _log_allocation(job: Job, counted: CountedFrame, counts: np.ndarray) -> None:
    strata = entries_of(counted.strata, counted.values)
    job.monitor.info("Points by stratum: " + listed((f"{entry} {count:,}" for entry, count in zip(strata, counts)), 50))
    if whole := [entry for entry, count, pixels in zip(strata, counts, counted.available) if count == pixels > 0]:
        job.monitor.warn(f"Strata no larger than their share are taken whole: {listed(whole)}.")
    if few := [entry for entry, count, pixels in zip(strata, counts, counted.sizes) if count < min(2, pixels)]:
        job.monitor.warn(
            f"With fewer than two points, {listed(few)} will have no standard error. Set a minimum per class."
        )


def _allocation_for_margin(
    job: Job, counted: CountedFrame, expected: np.ndarray, existing: ExistingSample | None
) -> np.ndarray:
    """The points that should give the area of TARGET_CLASS its TARGET_MARGIN."""
    if job.has("SIZE") or job.choice("ALLOCATION", Allocation) is not Allocation.WITH_MINIMUM:
        raise CovermapError(
            f"{job.label('TARGET_CLASS')} sets the size and the allocation. Clear it, or leave both at their defaults."
        )
    strata = entries_of(counted.strata, counted.values)
    available = counted.available
    target = find_class(strata, job.text("TARGET_CLASS"))
    if target is None or not available[target]:
        raise CovermapError(
            f"{job.label('TARGET_CLASS')} is '{job.text('TARGET_CLASS')}', which is none of the strata that have "
            f"pixels to draw: {listed(strata, 20)}."
        )
    is_buffer = np.array([entry.name.endswith(BUFFER_SUFFIX) for entry in strata]) & (available > 0)
    shares = anticipated_shares(available, target, expected[target], is_buffer)
    floor = np.minimum(max(job.integer("MINIMUM"), 2), available)
    if existing:
        shares = existing.observed_shares(strata[target], shares)
        floor = np.maximum(floor, existing.counts())
    drawable = available > 0
    counts = np.zeros_like(available)
    level = job.number("CONFIDENCE_LEVEL") / 100
    margin = job.number("TARGET_MARGIN")
    counts[drawable] = allocate_for_margin(available[drawable], shares[drawable], floor[drawable], margin, level)
    return counts


def _allocation(job: Job, counted: CountedFrame, size: int, expected: np.ndarray) -> np.ndarray:
    """The points of each stratum under ALLOCATION."""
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
