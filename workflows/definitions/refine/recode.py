"""Merges, renumbers, renames and recolours the classes of a map by a table.

The old code may be a code, a range (3-5), a list (1, 4, 7) or a class name. The new code may be 'unclassified' or
'nodata'. In the dialog's table a colour can follow the name: Water #2b6fd0.

Codes that the table does not list are kept, and named in the log. If a kept code is also a new one, the run stops
rather than merge them.
"""

from __future__ import annotations

from collections.abc import Iterator

from ....core.refine.options import Unlisted
from .. import parameters as p
from ..shared.maps import map_input, map_output, table_layer

TITLE = "Recode classes"
TAGS = "reclassify,merge classes,rename,legend,lookup"
PAGE = "clustering"


def parameters() -> Iterator[p.Parameter]:
    """The inputs and outputs, in the order of the dialog."""
    yield map_input()
    yield p.table("TABLE", "Table", "A row for each old code, or range of them.", ["Old code", "New code", "Name"])
    yield table_layer()
    yield from p.advanced(
        p.choice("UNLISTED", "Codes that the table does not list", "What becomes of their pixels.", Unlisted)
    )
    yield map_output()
