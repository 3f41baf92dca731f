"""Clears speckle from a class map. The majority filter gives each pixel the commonest class in a window. Then
each patch below the minimum mapping unit joins the class that it shares most border with.

Names, colours, nodata and unclassified pixels are kept. A majority filter wears away features narrower than half
its window; to keep them, set the window to 1, or classify with spatial context instead.
"""

from __future__ import annotations

from collections.abc import Iterator
from enum import Enum

from ....core.refine.options import MAX_MAJORITY_WINDOW
from .. import parameters as p
from ..shared.maps import map_input, map_output
from ..shared.regions import neighbours_parameter

TITLE = "Clean up a map"
TAGS = "majority filter,mode,sieve,minimum mapping unit,mmu,speckle,smooth,generalise"
PAGE = "spatial"


class Unit(Enum):
    """The unit of the minimum mapping unit."""

    PIXELS = "Pixels"
    HECTARES = "Hectares"


def parameters() -> Iterator[p.Parameter]:
    """The inputs and outputs, in the order of the dialog."""
    yield map_input()
    yield p.integer(
        "WINDOW", "Majority window, in pixels", "An odd width; 1 for no majority filter.", 3, 1, MAX_MAJORITY_WINDOW
    )
    yield p.number("MIN_SIZE", "Minimum mapping unit", "Smaller patches go. At 0, all stay.", 0, maximum=1e12)
    yield p.choice("UNIT", "Measured in", "Hectares are rounded up to whole pixels.", Unit)
    yield from p.advanced(
        neighbours_parameter("a patch"),
        p.flag("FILL", "Fill unclassified pixels", "They too take the commonest class in the majority window."),
    )
    yield map_output()
