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


def label_parameters() -> tuple[p.Parameter, ...]:
    """LABELS and LABEL_TABLE: labels from elsewhere, and what labels mean."""
    return (
        p.features(
            "LABELS",
            "Labels from a spreadsheet",
            "The labelling sheet of 'Draw accuracy sample', filled in. It is joined to the points by their numbers.",
            [p.TABLE],
        ),
        p.table(
            "LABEL_TABLE",
            "Table of labels",
            "The map's class that a reference label stands for, as after a recode, or 'ignore' for no label.",
            ["Label", "Class, or ignore"],
        ),
    )


def confidence_level() -> p.Parameter:
    """CONFIDENCE_LEVEL, as a percentage."""
    return p.number(
        "CONFIDENCE_LEVEL", "Confidence level, %", "Of all intervals and margins.", 95, 50, 99.9, optional=True
    )
