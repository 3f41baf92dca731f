"""Spectral indices, and choosing their bands."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ..bands import Bands
from ..errors import CovermapError, listed
from ..legend import as_code, name_key
from ..tables import Row
from .options import Role

STANDARD_INDICES = {  # the first and the second band of each
    "NDVI": (Role.NIR, Role.RED),
    "NDWI": (Role.GREEN, Role.NIR),
    "NDBI": (Role.SWIR1, Role.NIR),
    "NBR": (Role.NIR, Role.SWIR2),
    "SAVI": (Role.NIR, Role.RED),
}
Roles = Mapping[Role, Sequence[int]]
Scalings = Mapping[int, tuple[float, float]]  # by band number: reflectance is value * scale + offset


@dataclass(frozen=True)
class Index:
    """(1 + L)(a - b) / (a + b + L) on reflectances a and b: SAVI (Huete, 1988), or a normalised difference if L = 0."""

    name: str
    first: int  # band numbers
    second: int
    soil: float = 0  # L
    date: str = ""  # of its bands, in a stack of several dates

    def compute(self, first: np.ndarray, second: np.ndarray, out: np.ndarray, scalings: Scalings) -> None:
        """Write the index to `out`, with NaN where the denominator is 0."""
        scale, offset = scalings[self.first]
        if scalings[self.second] != (scale, offset):  # bring the second band to the first one's units
            second_scale, second_offset = scalings[self.second]
            second = second * (second_scale / scale) + (second_offset - offset) / scale
        # The scale cancels from all but the constant, so whole numbers are added and subtracted exactly.
        constant = (2 * offset + self.soil) / scale
        total = first + second
        if constant:
            total += constant
        total[total == 0] = np.nan
        np.subtract(first, second, out=out)
        out /= total
        if self.soil:
            out *= 1 + self.soil


def computable(roles: Roles) -> list[str]:
    """The names of the standard indices whose bands are known."""
    return [name for name, pair in STANDARD_INDICES.items() if all(len(roles[role]) == 1 for role in pair)]


def standard_index(name: str, roles: Roles, bands: Bands, soil: float) -> Index:
    """The index `name` of `STANDARD_INDICES` on the bands that have its roles. `soil` is SAVI's L."""
    unknown = [role for role in STANDARD_INDICES[name] if len(roles[role]) != 1]
    if unknown:
        wanted = " and ".join(f"the {role.value.lower()} band ({role.name})" for role in unknown)
        candidates = [
            f" Bands {listed(roles[role])} could each be the {role.value.lower()}." for role in unknown if roles[role]
        ]
        raise CovermapError(
            f"{name} needs {wanted}, which the band names ({listed(bands.titles, 13)}) do not identify."
            f"{''.join(candidates)} Choose the bands, or the sensor (SENSOR) if the names hold its band numbers."
        )
    first, second = (roles[role][0] for role in STANDARD_INDICES[name])
    if first == second:
        both = " and ".join(f"the {role.value.lower()}" for role in STANDARD_INDICES[name])
        raise CovermapError(f"Band {first} cannot be both {both} band of {name}. Choose another for one of them.")
    return Index(name, first, second, soil if name == "SAVI" else 0)


def listed_index(row: Row, roles: Roles, bands: Bands) -> Index:
    """A normalised difference from a table row of two bands and a name. A band is a number, a name or a role."""
    first, second = (_band(row, text, roles, bands) for text in row.cells[:2])
    if first == second:
        raise row.error(f"both bands are band {first}, so the index would be 0 everywhere.")
    titles = dict(zip(bands.numbers, bands.titles))
    return Index(row.cells[2] or f"ND({titles[first]}, {titles[second]})", first, second)


def _band(row: Row, text: str, roles: Roles, bands: Bands) -> int:
    key = name_key(text)
    found = (
        [number for number in bands.numbers if number == as_code(text)]
        or [number for number, title in zip(bands.numbers, bands.titles) if name_key(title) == key]
        or [number for role in Role if key in (name_key(role.name), name_key(role.value)) for number in roles[role]]
    )
    if len(found) != 1:
        cause = f"could be any of bands {listed(found)}" if found else f"is none of the bands ({listed(bands.titles)})"
        raise row.error(f"'{text}' {cause}. Give a band's number, from 1 to {max(bands.numbers)}.")
    return found[0]
