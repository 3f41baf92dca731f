"""Pairing the bands of two images by what they are: role, agency name, wavelength or name, and then date."""

from __future__ import annotations

import datetime
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from .band_identity import QUALITY, SPECTRAL_ROLES, Identity, without_date

_SAME_WAVELENGTH = 0.04  # of the wavelength: near infrared is centred at 830 nm on Landsat 5 and 865 nm on Landsat 8
_SAME_GREY_RANGE = 1.1  # the ratio of two ranges' widths. Contrast goes with its square
_SAME_SEASON = 45  # days


class Described(NamedTuple):
    """A band as it is compared."""

    identity: Identity
    stem: str  # its name without a date and without the words that start all the image's band names


def described(names: Sequence[str], identities: Sequence[Identity]) -> list[Described]:
    """The bands of one image, ready to be compared."""
    words = [without_date(name).split() for name in names]
    shared = next((place for place, column in enumerate(zip(*words)) if len(set(column)) > 1), 0)
    stems = [" ".join(each[shared:]) for each in words]
    return [Described(identity, "" if stem.isdigit() else stem) for identity, stem in zip(identities, stems)]


def differ(first: Identity, second: Identity) -> bool:
    """Whether two bands are known to measure different things."""
    if QUALITY in (first.role, second.role) and first.role != second.role:
        return bool(first.role or first.is_spectral) and bool(second.role or second.is_spectral)
    if (first.recipe and second.is_spectral) or (second.recipe and first.is_spectral):
        return True
    if first.role and second.role:
        is_near_infrared = {first.role, second.role} == {"nir", "nir08"}
        on_sentinel_2 = {first.sensor_band, second.sensor_band} == {"B8", "B8A"}
        return first.role != second.role and (on_sentinel_2 or not is_near_infrared)
    gap = _wavelength_gap(first, second)
    if gap is not None:
        return gap > _SAME_WAVELENGTH
    return bool(first.band and second.band) and _label(first) != _label(second)


def made_differently(first: Identity, second: Identity) -> bool:
    """Whether two derived bands, such as principal components or textures, were made in ways that do not compare."""
    if first.recipe and second.recipe and first.recipe != second.recipe:
        return True
    if not (first.grey_range and second.grey_range):
        return False
    widths = [high - low for low, high in (first.grey_range, second.grey_range)]
    return max(widths) > _SAME_GREY_RANGE * min(widths)


def pair_bands(wanted: Sequence[Described], offered: Sequence[Described]) -> list[int | None]:
    """For each wanted band, the index of the offered one that is the same thing; None where that is not certain."""
    dates = _pair_dates(_dates(wanted), _dates(offered))
    alike = defaultdict(list)  # bands that nothing tells apart, such as the red bands of an undated series
    for index, band in enumerate(wanted):
        alike[_closest(band, offered, dates)].append(index)
    found: list[int | None] = [None] * len(wanted)
    for candidates, indices in alike.items():
        if len(candidates) == len(indices):
            for index, candidate in zip(indices, candidates):
                found[index] = candidate
    return [index if found.count(index) == 1 else None for index in found]


def _closest(band: Described, offered: Sequence[Described], dates: dict[str, str]) -> tuple[int, ...]:
    """The offered bands that are the most like `band`, on the date that stands for its own."""
    date = dates.get(band.identity.date)
    ranks = {
        index: rank
        for index, other in enumerate(offered)
        if (not date or other.identity.date in (date, "")) and (rank := _likeness(band, other)) is not None
    }
    best = min(ranks.values(), default=None)
    return tuple(index for index, rank in ranks.items() if rank == best)


def _likeness(first: Described, second: Described) -> tuple[float, ...] | None:
    """A key that sorts the best evidence of being the same band first; None if there is none."""
    one, other = first.identity, second.identity
    if differ(one, other):
        return None
    same_role = one.role in SPECTRAL_ROLES and one.role == other.role
    gap = _wavelength_gap(one, other)
    same_label = bool(one.band) and _label(one) == _label(other)
    same_stem = bool(first.stem) and first.stem == second.stem
    if not (same_role or gap is not None or same_label or same_stem):
        return None
    return not same_role, np.inf if gap is None else gap, not same_label, not same_stem


def _label(identity: Identity) -> str:
    return identity.sensor_band or identity.band.casefold()


def _wavelength_gap(first: Identity, second: Identity) -> float | None:
    """How far apart the centres are, as a share of the wavelength. A role stands for its typical centre."""
    one, other = first.centre, second.centre
    return abs(one - other) / max(one, other) if one and other else None


def _dates(bands: Sequence[Described]) -> list[str]:
    return sorted({band.identity.date for band in bands} - {""})


def _pair_dates(wanted: list[str], offered: list[str]) -> dict[str, str]:
    """The offered date that stands for each wanted one: itself, or else the one at its place in the series.

    Where the series start in different seasons and a rotation brings every date to its own season, that is taken.
    """
    if set(wanted) <= set(offered):
        return dict(zip(wanted, wanted))
    if len(wanted) != len(offered):
        return {}
    in_season = (
        dates
        for dates in _rotations(offered)
        if all(_days_apart_in_year(*pair) <= _SAME_SEASON for pair in zip(wanted, dates))
    )
    return dict(zip(wanted, next(in_season, offered)))


def _rotations(dates: list[str]) -> Iterator[list[str]]:
    return (dates[start:] + dates[:start] for start in range(len(dates)))


def _days_apart_in_year(first: str, second: str) -> float:
    days = (datetime.date.fromisoformat(first) - datetime.date.fromisoformat(second)).days % 365.25
    return min(days, 365.25 - days)
