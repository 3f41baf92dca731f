"""What an assessment found, ready to report."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from ...core.assess.accuracy import Assessment
from ...core.assess.difference import AccuracyDifference
from ...core.assess.label_table import Agreement


@dataclass(frozen=True, eq=False)
class ZoneFindings:
    """The figures of one zone."""

    name: object  # the zone field's value
    title: str
    mapped: np.ndarray  # the map's area there, by legend index
    result: Assessment | None  # None if no labelled reference lies in it


@dataclass(frozen=True, eq=False)
class MapFindings:
    """The figures of one map, and how they were reached."""

    map: str
    reference: str
    things: str  # what the reference consists of: 'points' or 'pixels'
    area_method: str
    result: Assessment
    left_out: Mapping[str, int]  # by cause
    trained_share: float = 0  # of the reference that trained the map, where that is beyond chance
    design: str = ""  # '' if it is not known
    missing: int = 0  # labels whose absence has widened the intervals
    damage: Mapping[str, int] = field(default_factory=dict)  # points of the sample, by what was done to them
    excluded_share: float = 0  # of the sampled map, in training areas that the sample left out
    is_part: bool = False  # whether the sample was drawn from a part of the map only
    agreement: Agreement | None = None
    zones: Sequence[ZoneFindings] = ()
    difference: AccuracyDifference | None = None  # from the first of several maps

    @property
    def describes(self) -> str:
        """What the figures are true of."""
        if self.trained_share:
            return "the fit to the map's own training data"
        if not self.result.is_sampled:
            return "the reference only"
        whole = "the sampled part of the map" if self.is_part else "the map"
        if self.excluded_share:
            return f"{whole} outside the training areas"
        return whole if self.is_part else "the whole map"
