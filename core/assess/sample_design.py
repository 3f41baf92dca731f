"""The design of a sample, as its points' fields record it, and weighting the points by it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from .. import limits
from ..errors import CovermapError
from .estimators import ANY_ROW, MissingLabels, Strata, Tally
from .labelling import FIRST_INTERPRETER
from .options import Design, Estimator

FIELDS = {  # of a sample layer; each name is short enough for a shapefile
    "point": int,
    FIRST_INTERPRETER.reference: str,
    FIRST_INTERPRETER.confidence: str,
    FIRST_INTERPRETER.comment: str,
    "lon": float,
    "lat": float,
    "x": float,
    "y": float,
    "stratum": int,
    "map_class": int,
    "map_name": str,
    "weight": float,
    "drawn": int,
    "stratum_px": float,
    "avail_px": float,
    "frame_px": float,
    "pixel_ha": float,
    "design": str,
    "sample_id": str,
}
NO_STRATUM = -1
_EQUAL_PROBABILITY = [design.value for design in Design if design is not Design.STRATIFIED]


@dataclass(frozen=True, eq=False)
class SampleDesign:
    """The strata of a sample, and what became of the points that were drawn from them."""

    estimator: Estimator
    names: list[str]
    codes: Sequence[object]  # what each stratum is called in the layer; one that has no point there has no code
    sizes: np.ndarray  # (strata,) the pixels that could be drawn
    excluded: np.ndarray  # (strata,) the pixels that could not, as they lie in training areas
    rows: np.ndarray  # (strata,) the one legend index that the assessed map has all over each, or `ANY_ROW`
    deleted: np.ndarray  # (strata,) points that are not in the layer, and whose labels count as missing
    clipped: np.ndarray  # (strata,) points that are not in the layer, and that count as off the map
    stratum: np.ndarray  # (points,) `NO_STRATUM` for a point that is not part of the sample
    area: np.ndarray  # (points,) of each point's pixel
    in_turn: np.ndarray  # (points,) False for those after labelling stopped, whose labels are not missed
    title: str = ""

    @classmethod
    def from_strata(
        cls, estimator: Estimator, names: list[str], sizes: np.ndarray, stratum: np.ndarray, area: np.ndarray
    ) -> SampleDesign:
        """A design of which only the strata are known, so that every unlabelled point is a missing label."""
        none = np.zeros(len(sizes))
        rows = np.full(len(sizes), ANY_ROW)
        return cls(estimator, names, (), sizes, none, rows, none, none, stratum, area, np.ones(len(stratum), bool))

    @classmethod
    def from_fields(
        cls, keys: Sequence[object], numbers: Mapping[str, np.ndarray], area: np.ndarray, title: str
    ) -> SampleDesign:
        """From each point's stratum, or None, and the numeric `FIELDS`, with NaN for what is missing.

        A stratum's size is its `stratum_px`, or else the sum of its points' weights.
        """
        weights = numbers["weight"]
        keys = [key if weight > 0 else None for key, weight in zip(keys, weights)]
        codes = sorted(set(keys) - {None}, key=str)  # so that the order of the rows changes no digit
        remedy = "Check the field 'stratum', or choose another estimator."
        limits.require_at_most(len(codes), limits.CLASSES + 2, "strata", remedy)
        indices = {code: index for index, code in enumerate(codes)}
        stratum = np.array([indices.get(key, NO_STRATUM) for key in keys])
        names = [f"stratum {code}" for code in codes]
        sizes = [_stratum_size(code, stratum == index, numbers) for index, code in enumerate(codes)]
        lost = float(np.nan_to_num(numbers["frame_px"]).max(initial=0) - np.sum(sizes))
        if lost > 0.5:
            names.append("the strata that have no point in the layer")
            sizes.append((lost, 0))
        available, excluded = np.transpose(sizes)
        estimator = Estimator.SIMPLE if title in _EQUAL_PROBABILITY else Estimator.OTHER_STRATA
        design = cls.from_strata(estimator, names, available, stratum, area)
        return replace(design, codes=codes, excluded=excluded, title=title)

    def count(self, chosen: np.ndarray | bool = True) -> np.ndarray:
        """The number of chosen points in each stratum."""
        return np.bincount(self.stratum[chosen & (self.stratum != NO_STRATUM)], minlength=len(self.sizes))

    @property
    def pixel_area(self) -> float:
        """The estimated mean area of the pixels that the sample was drawn from."""
        members = self.stratum != NO_STRATUM
        weights = self.sizes / np.maximum(self.count(), 1)
        return float(np.average(self.area[members], weights=weights[self.stratum[members]]))

    @property
    def frame_area(self) -> float:
        """The area that the sample was drawn from, with any training areas."""
        return float((self.sizes + self.excluded).sum()) * self.pixel_area

    def tally(self, rows: np.ndarray, columns: np.ndarray) -> Tally:
        """The points by stratum and cell. `rows` is -1 for a point off the map, and `columns` for an unlabelled one.

        The labelled points of a stratum stand for the unlabelled ones. Points off the map show how much of their
        stratum is.
        """
        on_map = (rows >= 0) & (self.stratum != NO_STRATUM)
        used = on_map & (columns >= 0)
        is_missing = on_map & ~used & self.in_turn

        def outside(kept: np.ndarray) -> np.ndarray:
            """The points off the map, thinned in the same proportion as those on it."""
            on = self.count(on_map)
            return (self.count(rows < 0) + self.clipped) * np.where(on > 0, self.count(kept) / np.maximum(on, 1), 1)

        strata = Strata(self.names, self.sizes, self.rows, outside(used), finite=not self.estimator.is_by_class)
        tally = Tally.from_points(strata, self.stratum[used], rows[used], columns[used], self.area[used])
        if not is_missing.any() and not self.deleted.any():
            return tally
        missing = MissingLabels(
            np.append(self.stratum[is_missing], np.arange(len(self.sizes))),
            np.append(rows[is_missing], np.full(len(self.sizes), ANY_ROW)),
            np.append(np.ones(is_missing.sum()), self.deleted),
            outside(used | is_missing),
        )
        return replace(tally, missing=missing)


def _stratum_size(code: object, members: np.ndarray, numbers: Mapping[str, np.ndarray]) -> tuple[float, float]:
    """The pixels of a stratum that could be drawn, and those that could not."""
    weights = numbers["weight"][members]
    stated, available = (np.unique(numbers[name][members & (numbers[name] > 0)]) for name in ("stratum_px", "avail_px"))
    if len(stated) > 1 or len(available) > 1 or (not len(stated) and np.ptp(weights) > 1e-6 * weights.max()):
        raise CovermapError(
            f"The points of stratum {code} disagree about its size, so the layer seems to mix different samples. "
            "Assess each by itself, or choose another estimator."
        )
    size = float(stated[0] if len(stated) else weights.sum())
    if not len(available):
        return size, 0
    # A spreadsheet may have rounded the weights, but only an edit or a misread number puts them far out.
    if available[0] > size or (np.abs(available[0] / numbers["drawn"][members] - weights) > 0.5 + 0.01 * weights).any():
        raise CovermapError(
            f"In stratum {code}, the fields 'weight', 'drawn', 'avail_px' and 'stratum_px' no longer agree. Use the "
            "sample as it was drawn, with only its labels edited, and save numbers without thousands separators."
        )
    return float(available[0]), size - float(available[0])
