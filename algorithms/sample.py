"""Drawing the points of an accuracy assessment."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
from qgis.core import (
    QgsWkbTypes,
)

from ..core import limits
from ..core.assess.allocation import allocate, sample_size
from ..core.assess.options import Allocation, Design
from ..core.assess.sample_design import FIELDS
from ..core.errors import CovermapError, listed
from ..core.legend import Legend, per_class
from ..core.tables import numbers_by_label
from ..workflows.assess.sampling import CountedFrame, Frame, Points
from . import parameters as p
from .base import Algorithm, Group
from .feature_output import FeatureOutput, make_fields
from .job import Job
from .layers import crs_of
from .sample_layer import entries_of, sample_features, style_for_labelling


class Sample(Algorithm):
    """Draws a probability sample of pixels from a class map, as points ready to label.

    Open each point's form, look at the best imagery you have, and pick the true class under 'reference'. The form
    hides the map's answer, and the points are shuffled, so you can stop early without biasing the result. Then run
    'Assess accuracy'. Keep the hidden attributes: they record the design.

    Unclassified pixels are a stratum; nodata is never drawn. The two systematic designs give about the size asked for.
    """

    ID, TITLE, GROUP = "sample", "Draw accuracy sample", Group.ASSESS
    TAGS = "validation,stratified,random,systematic,points,reference,olofsson"

    def define(self) -> Iterator[p.Parameter]:
        yield p.map_input()
        yield p.choice(
            "DESIGN",
            "Design",
            "Stratifying makes sure that rare classes get points. The others spread points evenly by area.",
            Design,
        )
        yield p.integer(
            "SIZE",
            "Number of points",
            "Unset, it follows from the target standard error.",
            least=1,
            most=limits.FEATURES,
        )
        yield p.choice(
            "ALLOCATION", "Allocation to strata", "How the stratified random design shares out the points.", Allocation
        )
        yield p.features(
            "TRAINING",
            "Training areas to leave out",
            "A map flatters itself where it was trained.",
            [p.POLYGONS, p.POINTS],
        )
        yield from p.advanced(
            p.integer(
                "MINIMUM",
                "Minimum points per class",
                "For the default allocation; lowered if the size cannot pay for it.",
                50,
            ),
            p.number(
                "TARGET_SE",
                "Target standard error",
                "Of overall accuracy, as a fraction. 0.02 gives about ± 4 %.",
                0.02,
                1e-4,
                0.5,
            ),
            p.number(
                "EXPECTED_ACCURACY",
                "Expected user's accuracy",
                "A fraction, for the size and for Neyman allocation.",
                0.8,
                0.01,
                0.999,
            ),
            p.table(
                "ACCURACY_TABLE",
                "Expected user's accuracy by stratum",
                "Codes or names, and fractions, where they differ from the value above.",
                ["Stratum", "Accuracy"],
            ),
            p.table(
                "ALLOCATION_TABLE",
                "Points by stratum",
                "A code or name and a number for every stratum. They are scaled to the size, if one is set.",
                ["Stratum", "Points"],
            ),
            p.raster(
                "STRATA",
                "Strata",
                "A class raster to stratify by instead of the map, such as regions or a change map.",
                True,
            ),
            p.seed(),
        )
        yield p.features_output(
            "OUTPUT", "Sample points", "Points at pixel centres. A GeoPackage also keeps the labelling form.", p.POINTS
        )

    def execute(self, job: Job) -> None:
        output, class_map, design = FeatureOutput(job, "OUTPUT"), job.class_map(), job.choice("DESIGN", Design)
        if job.has("STRATA") and design is not Design.STRATIFIED:
            raise CovermapError(
                f"{job.label('STRATA')} is for the stratified random design. Clear it, or choose that design."
            )
        if job.results.get("OUTPUT", "").lower().endswith((".csv", ".xlsx", ".ods")):
            raise CovermapError("A spreadsheet would not hold the points' places. Save the sample as a GeoPackage.")
        if job.has("STRATA"):
            job.require_overlap("STRATA")
        strata = job.class_map("STRATA").on(class_map.grid) if job.has("STRATA") else class_map
        avoid = job.area("TRAINING", class_map.grid) if job.has("TRAINING") else None
        counted = CountedFrame.from_frame(Frame(class_map, strata, avoid), job.engine.part(0, 0.5))
        if avoid:
            job.monitor.info(f"{(counted.sizes - counted.available).sum():,} pixels in training areas are left out.")
        points = _draw(job, counted, design)
        job.monitor.info(f"Drew {len(points.rows):,} points.")
        legend = counted.classes.legend
        rows = sample_features(counted, points, design)
        output.write(
            make_fields(FIELDS),
            rows,
            QgsWkbTypes.Type.Point,
            crs_of(class_map.grid),
            lambda layer: style_for_labelling(layer, legend),
        )


def _draw(job: Job, counted: CountedFrame, design: Design) -> Points:
    strata, available = entries_of(counted.strata, counted.values), counted.available
    expected = _by_stratum(job, "ACCURACY_TABLE", counted, job.number("EXPECTED_ACCURACY"))
    if ((expected <= 0) | (expected >= 1)).any():
        raise CovermapError(f"{job.label('ACCURACY_TABLE')} takes fractions between 0 and 1, such as 0.85.")
    size = (
        job.integer("SIZE")
        if job.has("SIZE")
        else sample_size(counted.sizes, expected, job.number("TARGET_SE"), design is Design.STRATIFIED)
    )
    rng, engine = np.random.default_rng(job.integer("SEED")), job.engine.part(0.5, 0.9)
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
    kind, available, minimum = job.choice("ALLOCATION", Allocation), counted.available, 0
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
    strata, legend = entries_of(counted.strata, counted.values), counted.strata.legend
    empty = Legend(tuple(entry for entry in legend if entry not in strata))
    table = {label: number for label, number in numbers_by_label(job.table(name)).items() if empty.find(label) is None}
    return per_class(strata, table, f"table {job.label(name)}", default)
