"""Matching the classes of several maps, or of a map and its reference labels."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, count

import numpy as np

from . import limits
from .errors import CovermapError, listed
from .labels import label_key, label_text
from .legend import MAX_CODE, UNCLASSIFIED_NAME, CoverClass, Legend, as_code, is_blank, name_key
from .monitor import SILENT, Monitor


def match_legends(
    legends: Sequence[Legend], titles: Sequence[str], monitor: Monitor
) -> tuple[Legend, list[np.ndarray]]:
    """One legend for several maps, and for each map the new index of its classes, unclassified and nodata.

    Classes with names match by name, and those without by code. A code with two meanings stays two classes.
    """
    classes: list[CoverClass] = []
    meanings: dict[int, set[int]] = {}  # the united classes that each original code stands for
    places = [np.zeros(len(legend), int) for legend in legends]
    for named in (True, False):
        for legend, title, place in zip(legends, titles, places):
            for index, entry in enumerate(legend):
                if entry.is_named == named:
                    found = _by_name(entry, legend, classes) if named else _by_code(entry, title, meanings, classes)
                    if found is None:
                        found = len(classes)
                        classes.append(entry)
                    place[index] = found
                    meanings.setdefault(entry.code, set()).add(found)
    clashes = [
        f"{code} is " + " or ".join(f"'{classes[found].name}'" for found in sorted(founds))
        for code, founds in meanings.items()
        if len(founds) > 1
    ]
    if clashes:
        monitor.warn(
            f"Codes differ in meaning between {listed(titles)}, so classes are matched by name: {listed(clashes)}."
        )
    united, order = _with_distinct_codes(classes)
    return united, [np.append(order[place], [len(united), len(united) + 1]) for place in places]


def match_labels(
    legend: Legend, labels: Sequence[object], monitor: Monitor = SILENT
) -> tuple[Legend, np.ndarray, np.ndarray]:
    """A map's legend with any further classes that reference labels name.

    Also gives the new index of each of the map's (unclassified and nodata too) and of each label: -1 if it is blank
    or says unclassified, which no ground truly is.
    """
    classes = list(legend)
    found: dict[int | str, int] = {}
    no_class = (legend.unclassified if legend.unclassified == 0 else -1, name_key(UNCLASSIFIED_NAME))
    indices = np.full(len(labels), -1)
    for position, label in enumerate(monitor.each(labels)):
        if not is_blank(label):
            key = label_key(label)
            if key not in found:
                index = legend.find(label_text(label))
                if index is None and key not in no_class:
                    index, code = len(classes), as_code(label)
                    limits.require_at_most(
                        index + 1, limits.CLASSES, "classes or more", "Choose the class field, not an id."
                    )
                    classes.append(CoverClass(-1 if code is None else code, label_text(label), "#b8bec4"))
                found[key] = -1 if index is None else index
            indices[position] = found[key]
    united, order = _with_distinct_codes(classes)
    return united, np.append(order[: len(legend)], [len(united), len(united) + 1]), np.append(order, -1)[indices]


def regroup(table: np.ndarray, rows: np.ndarray, columns: np.ndarray, size: int) -> np.ndarray:
    """A square table from one whose rows and columns have moved to these indices."""
    moved = np.zeros((size, size), table.dtype)
    np.add.at(moved, np.ix_(rows, columns), table)
    return moved


def _by_name(entry: CoverClass, own: Legend, classes: Sequence[CoverClass]) -> int | None:
    found = [place for place, other in enumerate(classes) if other.key == entry.key]
    if len(found) > 1 or sum(other.key == entry.key for other in own) > 1:  # only the code tells namesakes apart
        found = [place for place in found if classes[place].code == entry.code]
    return found[0] if found else None


def _by_code(entry: CoverClass, title: str, meanings: dict[int, set[int]], classes: Sequence[CoverClass]) -> int | None:
    found = sorted(meanings.get(entry.code, ()))
    if len(found) > 1:
        raise CovermapError(
            f"Code {entry.code} has no name in {title}, and the other maps give it several: "
            f"{listed(classes[place].name for place in found)}. Name the classes with 'Recode classes' first."
        )
    return found[0] if found else None


def _with_distinct_codes(classes: Sequence[CoverClass]) -> tuple[Legend, np.ndarray]:
    """The first class to have a code keeps it, and the rest get new ones. Gives each class's index too."""
    original, taken = {entry.code for entry in classes}, {-1}
    free = (code for code in chain(range(max(original | {0}) + 1, MAX_CODE + 1), count(1)) if code not in original)
    renumbered = []
    for entry in classes:
        renumbered.append(replace(entry, code=next(free)) if entry.code in taken else entry)
        taken.add(entry.code)
    legend = Legend(tuple(renumbered))
    return legend, np.searchsorted(legend.codes, [entry.code for entry in renumbered])
