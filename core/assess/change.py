"""Two maps against each other: what changed, and whether one is the more accurate."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from .. import limits
from ..colours import spread_colour
from ..legend import Legend
from .estimators import Estimate, with_error
from .sample_design import SampleDesign

NO_CHANGE = 1


@dataclass(frozen=True)
class McNemar:
    both: int
    first_only: int  # points that only the first map has right
    second_only: int
    neither: int
    chi_square: float | None  # without a continuity correction
    p_value: float  # exact, two-sided
    difference: Estimate  # the second map's overall accuracy less the first's, weighted by the design


def mcnemar(
    first: np.ndarray, second: np.ndarray, usable: np.ndarray, design: SampleDesign, labelled: np.ndarray
) -> McNemar:
    """From whether each map is right at each point. Usable points are on both maps."""
    from scipy.special import bdtr

    tally = design.tally(np.where(usable, first, -1), np.where(labelled, second, -1), finite=True)
    neither, c, b, both = (int(n) for n in np.bincount(2 * tally.row + tally.column, tally.count, 4))
    gain, total = tally.column - tally.row, tally.totals.sum()
    value = float(tally.totals @ gain / total)
    difference = with_error(value, tally.variance((gain - value) / total))
    if ((tally.points < 2) & (tally.points < design.sizes)).any():
        difference = Estimate(value, reason="a stratum has fewer than two labelled points")
    p_value = min(2 * float(bdtr(min(b, c), b + c, 0.5)), 1.0) if b + c else 1.0
    return McNemar(both, b, c, neither, (b - c) ** 2 / (b + c) if b + c else None, p_value, difference)


def change_classes(legend: Legend, areas: np.ndarray) -> tuple[Legend, np.ndarray]:
    """The change map's legend, with the largest change first, and its value for each pair of legend indices.

    A pixel that is unclassified in either map is unclassified, since nothing is known of its change.
    """
    size = len(legend)
    moved = areas[:size, :size] * ~np.eye(size, dtype=bool)
    order = np.argsort(-moved, axis=None, kind="stable")[: np.count_nonzero(moved)]
    names, colours = {NO_CHANGE: "No change"}, {NO_CHANGE: "#e8e8e8"}
    table = np.zeros((size + 2, size + 2), np.int64)
    for code, (before, after) in enumerate(zip(*np.unravel_index(order, moved.shape)), NO_CHANGE + 1):
        table[before, after] = code = min(code, limits.CLASSES)
        names[code] = f"{legend[before].name} → {legend[after].name}" if code < limits.CLASSES else "Smaller changes"
    table[range(size), range(size)] = NO_CHANGE
    changes = Legend.from_names(names, {**{code: spread_colour(code - 2) for code in names}, **colours})
    table[-1], table[:, -1] = changes.nodata, changes.nodata
    return changes, table.astype(changes.values.dtype)
