"""Reference data."""

from __future__ import annotations

from enum import Enum

from .. import parameters as p


class ClassMatch(Enum):
    """How two rasters' classes are paired."""

    NAME = "By name where both have names, else by code"
    CODE = "By code"


def reference_field() -> p.Parameter:
    """REFERENCE_FIELD, of the layer REFERENCE."""
    return p.field(
        "REFERENCE_FIELD",
        "Reference class field",
        "The true class, as a code or as a name in the map's legend.",
        "REFERENCE",
        "reference",
    )


def match_parameter() -> p.Parameter:
    """MATCH: how classes are paired."""
    text = (
        "How the classes of two rasters are paired. Choose codes where they agree but their names are spelled "
        "differently."
    )
    return p.choice("MATCH", "Match the rasters' classes", text, ClassMatch)
