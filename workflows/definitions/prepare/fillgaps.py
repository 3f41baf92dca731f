"""Fills the clouds and other gaps in a stack of dates from the dates before and after, so that it can be classified.

Each band is filled from the same band on other dates: on the straight line between the nearest clear values, and at
either end of the series with the nearest one. Clear values do not change.

The dates are read from the bands' metadata or names. Without them, the dates are taken to be evenly spaced.
"""

from __future__ import annotations

from collections.abc import Iterator

from ....core import limits
from .. import parameters as p

TITLE = "Fill gaps"
TAGS = "time series,interpolate,cloud,missing,nodata,multitemporal,gap filling"
PAGE = "products"


def parameters() -> Iterator[p.Parameter]:
    """The inputs and outputs, in the order of the dialog."""
    yield p.raster("INPUT", "Stack of dates", "Several dates joined by 'Stack bands', with nodata for their clouds.")
    yield p.integer(
        "BANDS_PER_DATE",
        "Bands per date",
        "For a stack that lists one date after another. Unset: told from the bands' names, or else from their gaps.",
        minimum=1,
        maximum=limits.BANDS,
    )
    yield p.raster_output("OUTPUT", "Filled stack", "The same bands, as floating point.")
    yield p.result("FILLED_PERCENT", "Share of the values that were filled in, %")
