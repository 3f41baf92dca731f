"""Masks and quality layers, as they are delivered."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from ..core.band_identity import QUALITY, from_name
from ..core.quality import NOT_ZERO, STANDARD_RULES, MaskRule
from ..core.validity.probes import pieces
from .band_metadata import Band
from .image import Exclusion, Image
from .screening import box_of, read_box

_BINARY = (0, 1, 255)


def mask_bands(mask: Image) -> list[Band]:
    """The bands of a raster that are masks beyond doubt: its only one, its known quality layers, or its one other."""
    quality = [band for band in mask.used if band.identity.role == QUALITY]
    known = [band for band in quality if band.identity.band in STANDARD_RULES]
    return known or next((list(bands) for bands in (mask.used, quality) if len(bands) == 1), [])


def standard_rule(mask: Image, band: Band) -> MaskRule:
    """The agency's meaning of a band that is named as a quality layer. For any other, all that is not 0."""
    named = band.identity.band or from_name(mask.title).band
    rule = STANDARD_RULES.get(named.upper(), NOT_ZERO)
    if rule == NOT_ZERO or _is_binary(mask.select([band.number])):  # such as a cloud mask made from the layer
        return NOT_ZERO
    return rule


def exclusion(mask: Image, rules: Sequence[MaskRule]) -> Exclusion:
    """The pixels that the rules mark, each in one band of `mask`.

    A mask's nodata marks nothing, unless it is a value that the rule itself lists, as the agencies' fill is.
    """

    def is_listed(rule: MaskRule, value: float) -> bool:
        return value in rule.values or (rule in STANDARD_RULES.values() and bool(rule.marks(np.array(value))))

    bands = tuple(
        replace(band, nodata=tuple((low, high) for low, high in band.nodata if low < high or not is_listed(rule, low)))
        for band, rule in zip(mask.used, rules)
    )
    return Exclusion(replace(mask, used=bands, zero_is_fill=False), tuple(rules))


def has_no_zero(mask: Image) -> bool:
    """Whether a band has several values, and neither 0 nor nodata: it is then a layer of classes or flags."""
    seen: set[float] = set()
    for values, valid in _scan(mask):
        if not valid.all() or not values.all():
            return False
        seen.update((values.min(), values.max()))
    return len(seen) > 1


def _scan(mask: Image) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """The values of a mask's one band and their validity, piece by piece."""
    return map(partial(read_box, mask, [0]), pieces(box_of(mask.grid.window), 1))


def _is_binary(mask: Image) -> bool:
    """Whether a band holds nothing but yes and no. A real quality layer shows otherwise at once."""
    return all(np.isin(values[valid], _BINARY).all() for values, valid in _scan(mask))
