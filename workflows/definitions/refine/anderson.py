"""Puts a map into the USGS land use and land cover system of Anderson and others (1976), with its codes, names and
conventional colours: 9 classes at Level I and 37 at Level II.

Classes are placed by their own codes or names, by a table, or from NLCD, CORINE or WorldCover by Covermap's
crosswalks. Rows in the table come before any other source. A class that is known only at Level I stays there,
and one that cannot be placed stops the run.
"""

from __future__ import annotations

from collections.abc import Iterator
from enum import Enum

from ....core.refine.options import AndersonSource
from .. import parameters as p
from ..shared.maps import map_input, map_output, table_layer

TITLE = "Anderson land cover classes"
TAGS = "usgs,level i,level ii,nlcd,corine,worldcover,crosswalk,reclassify"
PAGE = "clustering"


class Level(Enum):
    """The level of detail of the Anderson classes."""

    I = "I"  # noqa: E741
    II = "II"


def parameters() -> Iterator[p.Parameter]:
    """The inputs and outputs, in the order of the dialog."""
    yield map_input()
    yield p.choice(
        "SOURCE",
        "Place the classes by",
        "What the map's codes or names are. Everyday names such as 'forest' are understood.",
        AndersonSource,
    )
    yield p.choice("LEVEL", "Level", "Level I rolls the detailed classes up.", Level)
    headers = ["Map's code or name", "Anderson code or name", "Remark"]
    yield p.table(
        "TABLE",
        "Table of Anderson classes",
        "The map's classes, and the Anderson class of each, such as 41 or Water.",
        headers,
    )
    yield table_layer()
    yield map_output()
