"""Matching classes between maps, signature files and reference data.

Two classes match by name where both have names, and otherwise by code: see `matching_classes`.
A single label that a user typed is either a code or a name, and is looked up with `Legend.find`.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain

import numpy as np

from . import limits
from .errors import CovermapError, listed
from .labels import label_key, label_text
from .legend import MAX_CODE, UNCLASSIFIED_NAME, CoverClass, Legend, free_codes, is_blank, name_key
from .monitor import SILENT, Monitor

_NO_CODE = -1  # of a class that is still to be given one
_REFERENCE_ONLY_COLOUR = "#b8bec4"


def matching_classes(entry: CoverClass, classes: Sequence[CoverClass]) -> list[int]:
    """The indices of the classes that are the same class as `entry`.

    Names come first, because text labels are numbered file by file, so equal codes may be chance. Codes decide between
    classes of one name, and where either class has no name.
    """
    same_name = [index for index, other in enumerate(classes) if other.key == entry.key]
    same_code = [index for index, other in enumerate(classes) if other.code == entry.code]
    if same_name:
        return [index for index in same_name if index in same_code] or same_name
    return [index for index in same_code if not (entry.is_named and classes[index].is_named)]


def match_legends(
    legends: Sequence[Legend], titles: Sequence[str], monitor: Monitor, by_code: bool = False
) -> tuple[Legend, list[np.ndarray]]:
    """Merge the legends of several maps, which `titles` name in messages.

    Returns the merged legend and, for each map, an (index_count,) array from its old indices to the new ones. A code
    with two meanings stays two classes. With `by_code`, only the first map's names count.
    """
    if by_code:
        legends = [legends[0], *(Legend.from_names({code: str(code) for code in own.codes}) for own in legends[1:])]
    classes: list[CoverClass] = []
    meanings: dict[int, set[int]] = {}  # for each original code, the indices in `classes` that it stands for
    mappings = [np.zeros(len(legend), int) for legend in legends]
    for named in (True, False):  # named classes first, so that the order of the maps does not change what matches
        for legend, title, mapping in zip(legends, titles, mappings):
            for index, entry in enumerate(legend):
                if entry.is_named != named:
                    continue
                found = _by_name(entry, legend, classes) if named else _by_code(entry, title, meanings, classes)
                if found is None:
                    found = len(classes)
                    classes.append(entry)
                mapping[index] = found
                meanings.setdefault(entry.code, set()).add(found)
    clashes = [
        f"{code} is " + " or ".join(f"'{classes[index].name}'" for index in sorted(indices))
        for code, indices in meanings.items()
        if len(indices) > 1
    ]
    if clashes:
        monitor.warn(
            f"Codes differ in meaning between {listed(titles)}, so classes are matched by name: {listed(clashes)}."
        )
    merged, order = _with_distinct_codes(classes)
    return merged, [_with_special_indices(order[mapping], merged) for mapping in mappings]


def match_labels(
    legend: Legend, labels: Sequence[object], monitor: Monitor = SILENT
) -> tuple[Legend, np.ndarray, np.ndarray]:
    """Match reference labels to a map's classes, and add the classes that the map lacks.

    Returns the extended legend, an (index_count,) array from the map's old indices to the new ones, and each label's
    new index, (labels,). That is -1 for a label that is blank or says unclassified, which is never a true class.
    """
    classes = list(legend)
    unclassified_keys = {name_key(UNCLASSIFIED_NAME), 0}  # tried only if no class of the map has the label
    found: dict[int | str, int] = {}
    indices = np.full(len(labels), -1)
    for position, label in enumerate(monitor.each(labels)):
        if is_blank(label):
            continue
        key = label_key(label)
        if key not in found:
            index = legend.find(label_text(label))
            if index is None and key not in unclassified_keys:
                index = len(classes)
                limits.require_at_most(
                    index + 1, limits.CLASSES, "classes or more", "Choose the class field, not an id."
                )
                code = key if isinstance(key, int) else _NO_CODE
                classes.append(CoverClass(code, label_text(label), _REFERENCE_ONLY_COLOUR))
            found[key] = -1 if index is None else index
        indices[position] = found[key]
    merged, order = _with_distinct_codes(classes)
    return merged, _with_special_indices(order[: len(legend)], merged), np.append(order, -1)[indices]


def match_reference(legend: Legend, reference: Legend, use_codes: bool) -> np.ndarray:
    """The index in `legend` of each class of `reference`, or -1 if it has no match: (reference classes,).

    With `use_codes`, a named reference class may also match an unnamed class with its code.
    """
    indices = []
    for entry in reference:
        index = legend.find(entry.name)  # a class without a name has its code as its name
        if index is None and use_codes:
            index = next(iter(matching_classes(entry, legend.classes)), None)
        indices.append(-1 if index is None else index)
    return np.array(indices)


def regroup(table: np.ndarray, rows: np.ndarray, columns: np.ndarray, size: int) -> np.ndarray:
    """A (size, size) table in which each `table[i, j]` is added to the cell `[rows[i], columns[j]]`."""
    moved = np.zeros((size, size), table.dtype)
    np.add.at(moved, np.ix_(rows, columns), table)
    return moved


def _by_name(entry: CoverClass, own: Legend, classes: Sequence[CoverClass]) -> int | None:
    found = matching_classes(entry, classes)
    if len(found) > 1 or sum(other.key == entry.key for other in own) > 1:  # only codes tell equal names apart
        found = [index for index in found if classes[index].code == entry.code]
    return found[0] if found else None


def _by_code(entry: CoverClass, title: str, meanings: dict[int, set[int]], classes: Sequence[CoverClass]) -> int | None:
    found = sorted(meanings.get(entry.code, ()))
    if len(found) > 1:
        raise CovermapError(
            f"Code {entry.code} has no name in {title}, and the other maps give it several: "
            f"{listed(classes[index].name for index in found)}. Name the classes with 'Recode classes' first."
        )
    return found[0] if found else None


def _with_special_indices(indices: np.ndarray, legend: Legend) -> np.ndarray:
    return np.append(indices, [legend.unclassified_index, legend.nodata_index])


def _with_distinct_codes(classes: Sequence[CoverClass]) -> tuple[Legend, np.ndarray]:
    """A legend of the classes, and each one's index in it. The first to have a code keeps it; others get new ones."""
    original = {entry.code for entry in classes}
    free = chain(range(max(original | {0}) + 1, MAX_CODE + 1), free_codes(original))
    taken = {_NO_CODE}
    renumbered = []
    for entry in classes:
        renumbered.append(replace(entry, code=next(free)) if entry.code in taken else entry)
        taken.add(entry.code)
    legend = Legend(tuple(renumbered))
    return legend, np.searchsorted(legend.codes, [entry.code for entry in renumbered])
