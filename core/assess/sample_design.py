"""Working out the design of a sample from its points, and weighting them by it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from .. import limits
from ..errors import CovermapError
from .estimators import Strata, Tally

FIELDS = {  # of a sample layer; each name is short enough for a shapefile
    "point": int,
    "reference": str,
    "stratum": int,
    "map_class": int,
    "map_name": str,
    "weight": float,
    "stratum_px": float,
    "frame_px": float,
    "pixel_ha": float,
    "design": str,
}


@dataclass(frozen=True, eq=False)
class SampleDesign:
    names: list[str]
    sizes: np.ndarray  # pixels in each stratum
    stratum: np.ndarray  # of each point; -1 for one that is not part of the sample
    area: np.ndarray  # of each point's pixel
    codes: Sequence[object] = ()  # what each stratum is called in the layer
    title: str = ""

    @classmethod
    def from_attributes(
        cls,
        strata: Sequence[object],
        weights: np.ndarray,
        sizes: np.ndarray,
        frame: np.ndarray,
        area: np.ndarray,
        title: str,
    ) -> SampleDesign:
        """Missing numbers are NaN. A stratum's size is its `stratum_px`, or else the sum of its points' weights."""
        drawn = [key is not None and weight > 0 for key, weight in zip(strata, weights)]
        codes = list(dict.fromkeys(key for key, counts in zip(strata, drawn) if counts))
        limits.require_at_most(
            len(codes), limits.CLASSES + 2, "strata", "Check the field 'stratum', or choose another estimator."
        )
        index = {key: place for place, key in enumerate(codes)}
        stratum = np.array([index[key] if counts else -1 for key, counts in zip(strata, drawn)])
        totals = []
        for place, code in enumerate(codes):
            members = stratum == place
            stated = np.unique(sizes[members & (sizes > 0)])
            if len(stated) > 1 or (not len(stated) and np.ptp(weights[members]) > 1e-6 * weights[members].max()):
                raise CovermapError(
                    f"The points of stratum {code} disagree about its size, so the layer seems to mix different "
                    "samples. Assess each by itself, or choose another estimator."
                )
            totals.append(stated[0] if len(stated) else weights[members].sum())
        names = [f"stratum {code}" for code in codes]
        lost = float(np.nan_to_num(frame).max(initial=0) - sum(totals))
        if lost > 0.5:
            names, totals = [*names, "the strata that have no point in the layer"], [*totals, lost]
        return cls(names, np.array(totals), stratum, area, codes, title)

    def tally(self, rows: np.ndarray, columns: np.ndarray, finite: bool) -> Tally:
        """`rows` is -1 for a point off the map, and `columns` for an unlabelled one.

        Unlabelled points are taken to be like the labelled ones of their stratum, whose weight grows to make up for
        them. Points off the map show how much of their stratum is.
        """
        drawn = self.stratum >= 0
        used = drawn & (rows >= 0) & (columns >= 0)
        off, on, labelled = (
            np.bincount(self.stratum[mask], minlength=len(self.sizes))
            for mask in (drawn & (rows < 0), drawn & (rows >= 0), used)
        )
        strata = Strata(self.names, self.sizes, off * np.where(on > 0, labelled / np.maximum(on, 1), 1), finite)
        return Tally.from_points(strata, self.stratum[used], rows[used], columns[used], self.area[used])
