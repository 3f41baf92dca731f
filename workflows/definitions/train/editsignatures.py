"""Combines signature files, then deletes, merges, renames and recolours classes, in that order. Give a class by
its code or its name. With no edits, it lists the statistics as a table.

A merged signature is exactly the one that the classes' pixels together would give. Files from several scenes
need the same bands and units, such as surface reflectance.
"""

from __future__ import annotations

from collections.abc import Iterator

from ....core.training.options import SignatureMatch
from .. import parameters as p

TITLE = "Edit signatures"
TAGS = "merge,delete,rename,recolour,combine,append,signature editor,statistics"
PAGE = "training"


def parameters() -> Iterator[p.Parameter]:
    """The inputs and outputs, in the order of the dialog."""
    yield p.json_file("SIGNATURES", "Signatures", "A file from 'Extract signatures' or from a clustering.")
    yield p.files(
        "MORE_SIGNATURES",
        "More signature files to combine",
        "From other scenes or other training layers, with the same bands and units.",
    )
    yield p.table("DELETE", "Classes to delete", "Name a subclass as well to delete only that.", ["Class", "Subclass"])
    yield p.table(
        "MERGE",
        "Classes to merge",
        "The class on the right takes in the one on the left, and keeps its own code, name and colour.",
        ["Class", "Into class"],
    )
    yield p.table(
        "RENAME",
        "Classes to rename, recolour or renumber",
        "An empty cell changes nothing. A colour is written as #1f7a35, or by a name such as darkgreen.",
        ["Class", "New name", "New colour", "New code"],
    )
    yield from p.advanced(
        p.choice(
            "MATCH",
            "Classes of several files that are one",
            "By name, classes without names go by their codes. Keep clusters apart: their numbers mean nothing.",
            SignatureMatch,
        ),
        p.flag(
            "KEEP_SUBCLASSES",
            "Keep what is merged as subclasses",
            "Instead of being pooled, the signatures are scored apart and mapped as one class. That suits covers "
            "or scenes that look different.",
        ),
    )
    yield p.json_output("OUTPUT", "Edited signatures", "A new signature file.")
    yield p.features_output("TABLE", "Statistics", "A row for each signature and band.", p.TABLE, optional=True)
