"""Which bands of a stack are one measurement on different dates."""

from __future__ import annotations

import datetime
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ..band_identity import without_date
from ..bands import Bands

# Bands of one date share their clouds, but their swath edges differ a little. Dates rarely share even half.
_SAME_GAPS = 0.9  # the share of two bands' gaps that must be in both
_YEAR_AND_MONTH = r"(?<!\d)((?:19|20)\d\d)(?:[-_ .]?(0[1-9]|1[0-2]))?(?!\d)"


class Series(NamedTuple):
    """One measurement through time."""

    indices: tuple[int, ...]  # of its bands in the stack, from 0, in order of time
    times: tuple[int, ...]  # in days if the dates are known, and else in steps


def series_by_date(bands: Bands) -> list[Series]:
    """The series among the bands that have a date. A band without one, such as elevation, is in none."""
    on_date: dict[str, list[int]] = defaultdict(list)
    for index, identity in enumerate(bands.identities):
        if identity.date:
            on_date[identity.date].append(index)
    keys: dict[int, object] = {index: _variable(bands, index) for indices in on_date.values() for index in indices}
    counts = {len(indices) for indices in on_date.values()}
    variables = set(keys.values())
    names_agree = all(
        len(indices) == len({keys[index] for index in indices}) == len(variables) for indices in on_date.values()
    )
    if len(counts) == 1 and not names_agree and not all(bands.identities[index].role for index in keys):
        keys = {index: place for indices in on_date.values() for place, index in enumerate(indices)}
    return _grouped(keys, bands)


def series_by_role(bands: Bands) -> list[Series] | None:
    """The series of a stack without dates, if every band says what it measures."""
    if not all(identity.role or identity.sensor_band for identity in bands.identities):
        return None
    return _grouped({index: _variable(bands, index) for index in range(len(bands))}, bands)


def series_by_position(bands: Bands, per_date: int) -> list[Series]:
    """The series of a stack that lists one date's `per_date` bands after another's."""
    return _grouped({index: index % per_date for index in range(len(bands))}, bands)


def shared_gaps(missing: np.ndarray) -> np.ndarray:
    """(bands, bands): how many pixels of `missing`, (bands, pixels), are gaps in both, but not in every band."""
    gaps = missing[:, missing.any(axis=0) & ~missing.all(axis=0)].astype(np.float32)
    return (gaps @ gaps.T).astype(np.int64)


def series_by_gaps(bands: Bands, shared: np.ndarray) -> list[Series] | None:
    """The series that the pattern of `shared_gaps` shows, since the bands of a date have the same gaps; else None."""
    count = len(bands)
    sizes = np.diag(shared)
    same = shared >= _SAME_GAPS * (sizes[:, None] + sizes[None] - shared)
    index = np.arange(count)
    divisors = [size for size in range(2, count) if count % size == 0]
    for per_date in reversed(divisors):
        if same[index, index - index % per_date].all():
            return series_by_position(bands, per_date)
    for dates in divisors:  # all the dates of one band, then those of the next
        if same[index, index % dates].all():
            return _grouped({place: place // dates for place in range(count)}, bands)
    # One band a date, unless some bands share gaps that are more than a wholly clear or wholly cloudy date's.
    partly = (sizes > 0) & (sizes < sizes.max())
    return series_by_position(bands, 1) if (same[partly].sum(axis=1) == 1).all() else None


def _variable(bands: Bands, index: int) -> str:
    identity = bands.identities[index]
    spectral = (identity.role or identity.sensor_band) if identity.is_spectral else ""
    return spectral or without_date(bands.names[index])


def _grouped(keys: Mapping[int, object], bands: Bands) -> list[Series]:
    """A series for each key that several bands have."""
    groups: dict[object, list[int]] = defaultdict(list)
    for index in sorted(keys):
        groups[keys[index]].append(index)
    return [_in_order(indices, bands) for indices in groups.values() if len(indices) > 1]


def _in_order(indices: Sequence[int], bands: Bands) -> Series:
    dates = [bands.identities[index].date for index in indices]
    if not all(dates):
        dates = [_first_day(bands.names[index]) for index in indices]
        dates = dates if len(set(dates)) == len(dates) else [""]  # or the number after the year is no month
    if not all(dates) or len(set(dates)) == 1:
        return Series(tuple(indices), tuple(range(len(indices))))
    days = [datetime.date.fromisoformat(date).toordinal() for date in dates]
    times, ordered = zip(*sorted(zip(days, indices)))
    return Series(ordered, times)


def _first_day(name: str) -> str:
    """The ISO date on which the month or year in a name such as NDVI_2023_05 starts; '' if it has none."""
    found = re.search(_YEAR_AND_MONTH, name)
    return f"{found[1]}-{found[2] or '01'}-01" if found else ""
