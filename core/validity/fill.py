"""Fill: pixels that hold no measurement although nothing declares so.

Fill is a property of a group of bands, such as those of one date or one source file. A pixel is fill in a group where
every band of the group holds the same fill value, so one dark band or an elevation of 0 never is.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Callable, NamedTuple

import numpy as np

from ..band_identity import QUALITY, TERRAIN, Identity
from ..legend import as_number
from .collars import Footprint, collar_value, corners, is_drawing
from .probes import CLOSE_LOOK, FIRST_LOOK, Box, Read, sample
from .zero_runs import gap_runs, stays_clear_of_zero

SENTINELS = (-9999, -32767, -32768, -99999, -2147483647, -2147483648)  # usual for nodata, and never measured
_ZERO = (0, *SENTINELS)
_EXTREMES = (255, 2047, 4095, 9999, 32767, 65535, 2147483647, 4294967295, -999)  # which only a collar makes fill
_WHITE = 255
_INFRARED = 700  # nanometres, beyond which water may be 0 in every band
Group = tuple[int, ...]
# Turns rows and columns of a window into those of the image.
Place = Callable[[np.ndarray, np.ndarray], tuple[np.ndarray, np.ndarray]]


class BandFacts(NamedTuple):
    """What is known of a band before its pixels are looked at."""

    identity: Identity = Identity()
    declares_nodata: bool = False
    is_bad: bool = False
    record: str = ""  # its part of what `Fill.records` wrote


@dataclass(frozen=True, eq=False)
class Fill:
    """The pixels where all of `bands` hold the same one of `values`; with a `footprint`, only those outside it."""

    bands: Group  # indices
    values: tuple[float, ...]
    footprint: Footprint | None = None

    def _candidates(self, plane: np.ndarray) -> np.ndarray | None:
        """Where one of the bands holds a fill value; None if nowhere, which one pass over it tells as a rule."""
        if self.footprint is not None:
            values: Sequence[float] = self.values
        elif plane.dtype.kind == "u":
            values = [0] if 0 in self.values and plane.min() == 0 else []
        else:
            lowest = float(np.fmin.reduce(plane, axis=None))
            values = [value for value in self.values if value >= lowest]
        found = None
        for value in values:
            found = plane == value if found is None else found | (plane == value)
        return found if found is not None and found.any() else None

    def marks(self, planes: Iterator[np.ndarray], place: Place) -> np.ndarray | None:
        """The fill in a window, (rows, columns); None if it has none.

        `planes` gives the group's bands, and is asked for no more of them than it takes to tell.
        """
        plane = next(planes)
        found = self._candidates(plane)
        if found is None:
            return None
        for other in planes:
            found &= (other == plane) | np.isnan(other) if other.dtype.kind == "f" else other == plane
            if not found.any():
                return None
        if self.footprint is not None:
            found[found] = self.footprint.is_outside(*place(*np.nonzero(found)))
        return found

    @property
    def kind(self) -> str:
        """'zero', 'sentinel', or a collar's value."""
        if self.footprint is not None:
            return f"{self.values[0]:.10g}"
        return "zero" if 0 in self.values else "sentinel"

    @staticmethod
    def records(fills: Sequence[Fill], bands: int) -> list[str]:
        """For each band the groups that it is in, as text such as '1:zero 3:255', or 'none'."""
        numbered = list(enumerate(fills, 1))
        return [
            " ".join(f"{number}:{fill.kind}" for number, fill in numbered if band in fill.bands) or "none"
            for band in range(bands)
        ]


def recorded_fill(facts: Sequence[BandFacts], read: Read, extent: Box) -> tuple[Fill, ...]:
    """The fill that a stack recorded, having judged each of its sources on its own."""
    groups = defaultdict(list)
    for index, band in enumerate(facts):
        for word in band.record.split():
            groups[word].append(index)
    fills = []
    for word, bands in groups.items():
        kind = word.partition(":")[2]
        if kind in ("zero", "sentinel"):  # another program may have left one band of a group
            fills.append(Fill(tuple(bands), _ZERO if kind == "zero" and len(bands) > 1 else SENTINELS))
        elif (value := as_number(kind)) is not None:
            fills.append(Fill(tuple(bands), (value,), Footprint.trace(read, bands, extent, value)))
    return tuple(fills)


def find_fill(
    facts: Sequence[BandFacts], read: Read, extent: Box, has_edges: bool = True, is_one_source: bool = True
) -> tuple[Fill, ...]:
    """The fill of an image, from what its bands are and a look at a few patches and its corners.

    Without `has_edges` no collar is sought. Without `is_one_source`, as for separate files, the bands need not belong
    together at all.
    """
    measured = tuple(i for i, band in enumerate(facts) if band.identity.role != QUALITY and not band.is_bad)
    sensed = tuple(i for i in measured if facts[i].identity.role != TERRAIN and not facts[i].identity.recipe)
    is_declared = any(facts[index].declares_nodata for index in measured)
    named = _named_groups(facts, sensed)
    zero_groups = [group for group in named if not is_declared or (len(group) > 2 and group != measured)]
    if not is_declared and sensed:
        if is_one_source:
            zero_groups.append(measured if len(measured) > 1 else tuple(range(len(facts))))
        # Without their elevation or quality band, the rest may still be layers for which 0 is an ordinary value.
        is_new = len(sensed) > 1 and sensed not in zero_groups
        enough = any if len(sensed) > 2 else all
        if is_new and enough(map(stays_clear_of_zero, _pixels(read, sensed, extent))):
            zero_groups.append(sensed)
        if len(sensed) > 3 and not _is_explained(facts, sensed, named):
            zero_groups += [tuple(sensed[i] for i in run) for run in gap_runs(_pixels(read, sensed, extent))]
    fills = [Fill(group, _ZERO) for group in _smallest(group for group in zero_groups if len(group) > 1)]
    if measured and not fills and (len(measured) > 1 or not is_declared):
        fills.append(Fill(measured, SENTINELS))
    if has_edges:
        fills += _collars([sensed, *named, *zero_groups], read, extent, is_declared)
    return tuple(fills)


def _named_groups(facts: Sequence[BandFacts], sensed: Group) -> list[Group]:
    """The bands of each date, by their dates or else by the repeats of their roles and agency names."""
    has_dates = len({facts[index].identity.date for index in sensed} - {""}) > 1
    groups = defaultdict(list)
    repeats: Counter[tuple[object, ...]] = Counter()
    for index in sensed:
        identity = facts[index].identity
        key = (identity.date, identity.role, identity.sensor_band, identity.wavelength)
        if identity.is_spectral:
            repeats[key] += 1
            groups[identity.date, repeats[key]].append(index)
        elif has_dates and identity.date:
            groups[identity.date, 0].append(index)
    return [
        tuple(group)
        for (_, repeat), group in groups.items()
        if len(group) > (1 if repeat else 2) and not all(_is_infrared(facts[index].identity) for index in group)
    ]


def _is_infrared(identity: Identity) -> bool:
    return (identity.centre or 0) > _INFRARED


def _is_explained(facts: Sequence[BandFacts], sensed: Group, named: Sequence[Group]) -> bool:
    """Whether the names leave no doubt of which bands belong together."""
    identities = [facts[index].identity for index in sensed]
    return len(named) > 1 or all(identity.role or identity.wavelength for identity in identities)


def _pixels(read: Read, bands: Group, extent: Box) -> np.ndarray:
    """A sample (bands, n) of pixels that are not 0 throughout: a larger one if there are few, or they have zeros."""
    for count in (FIRST_LOOK, CLOSE_LOOK):
        values, valid = sample(read, bands, extent, count)
        values = np.where(valid, values, 0)
        pixels = values[:, values.any(axis=0)]
        if 4 * pixels.size > values.size and (np.count_nonzero(pixels == 0, axis=0) < 3).all():
            break
    return pixels


def _smallest(groups: Iterable[Group]) -> list[Group]:
    """The groups, less each that smaller ones make up wholly, as those mark its fill anyway."""
    kept: list[Group] = []
    for group in sorted(dict.fromkeys(groups), key=len):
        members = set(group)
        if members - {band for other in kept if members.issuperset(other) for band in other}:
            kept.append(group)
    return kept


def _collars(groups: Sequence[Group], read: Read, extent: Box, is_declared: bool) -> list[Fill]:
    """The collars of any of the groups. Where nodata is declared, a black collar is the only fill of zeros."""
    groups = sorted({group for group in groups if len(group) > 1}, key=lambda group: (-len(group), group))
    bands = sorted({band for group in groups for band in group})
    if not bands:
        return []
    blocks = [read(bands, Box(row, column, 1, 1)) for row, column in corners(extent)]
    at_corners = np.hstack([np.where(valid, values, np.nan)[:, 0] for values, valid in blocks])
    found: list[Fill] = []
    for group in groups:
        values = at_corners[np.searchsorted(bands, group)]
        extremes = {*_EXTREMES, *([0] if is_declared and len(group) > 2 else [])}
        extremes -= {fill.values[0] for fill in found if set(group) <= set(fill.bands)}
        value = collar_value(read, group, extent, values, extremes)
        if value is None or (value == _WHITE and is_drawing(read, group, extent)):
            continue
        footprint = Footprint.trace(read, group, extent, value)
        if not footprint.is_empty and not (value > 0 and footprint.fades(read, group, value)):
            found.append(Fill(group, (value,), footprint))
    return found
