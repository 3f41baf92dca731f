"""The outputs of every pixel classifier."""

from __future__ import annotations

from enum import Enum

from ....core.classify.options import DEFAULT_STRENGTH
from .. import parameters as p
from .maps import map_output
from .stored import novelty_output


class SpatialContext(Enum):
    """Whether a pixel's neighbours have a say in its class."""

    OFF = "Off"
    ON = "On"


def mapping_parameters() -> tuple[p.Parameter, ...]:
    """The parameters that `MapMaker` follows."""
    return (
        p.choice(
            "CONTEXT",
            "Spatial context",
            "On, a doubtful pixel leans toward the class of its neighbours, though not across edges in the image. "
            "This clears speckle, and keeps boundaries and narrow rivers that a majority filter would wear away.",
            SpatialContext,
        ),
        *p.advanced(
            p.number(
                "CONTEXT_STRENGTH",
                "Strength of the context",
                "How far neighbours may overrule a pixel's own evidence. At 0.2 more detail stays; at 3, less speckle.",
                DEFAULT_STRENGTH,
                maximum=100,
            )
        ),
        *map_outputs(),
    )


def map_outputs() -> tuple[p.Parameter, ...]:
    """The rasters that `MapMaker` writes."""
    return (
        map_output(),
        p.raster_output(
            "CONFIDENCE", "Confidence", "Each pixel's membership in its class, 0 to 1; 0 if unclassified.", True
        ),
        p.raster_output("MEMBERSHIP", "Memberships", "The soft classification: a band a class, summing to 1.", True),
        p.raster_output("RUNNER_UP", "Runner-up class", "The best class other than the one that was given.", True),
        novelty_output(),
    )
