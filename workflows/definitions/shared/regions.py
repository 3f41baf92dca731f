"""Patches and objects."""

from __future__ import annotations

from enum import Enum

from .. import parameters as p


class Neighbours(Enum):
    """Which pixels count as touching."""

    FOUR = "4: along edges"
    EIGHT = "8: along edges and at corners"


_MEASURES = "pixels, area_ha, perimeter (in pixel edges), compact, smooth, and mean_N and sd_N of each band N"


def polygons_output(fields: str) -> p.Parameter:
    """POLYGONS, with these fields before the measures."""
    text = f"Each object's outline, with its {fields}, {_MEASURES}."
    return p.features_output("POLYGONS", "Object polygons", text, p.POLYGONS, optional=True, create=False)


def neighbours_parameter(whole: str) -> p.Parameter:
    """NEIGHBOURS. `whole` is what the pixels make up, such as 'a patch'."""
    text = f"With 8, pixels that meet only at a corner can also be part of {whole}, as along a diagonal road."
    return p.choice("NEIGHBOURS", "Neighbours", text, Neighbours)
