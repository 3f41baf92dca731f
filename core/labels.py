"""From the labels that users type in a field to class codes and a legend."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from . import limits
from .errors import listed
from .legend import Legend, as_code, as_number, free_codes, is_blank, name_key
from .monitor import SILENT, Monitor


@dataclass(frozen=True, eq=False)
class Labelling:
    """The legend made from some features' labels, and each feature's class in it."""

    legend: Legend
    indices: np.ndarray  # (features,) each feature's legend index, -1 where it has no label
    misnamed: dict[int, str]  # by position: features whose own name is not their class's


def label_key(label: object) -> int | str:
    """A label normalised for comparison: its code if it is one, else its `name_key`."""
    code = as_code(label)
    return name_key(label_text(label)) if code is None else code


def label_text(label: object) -> str:
    """A label as trimmed text. A whole number has no decimals, so 3.0 is '3'."""
    return str(int(label)) if isinstance(label, float) and label.is_integer() else str(label).strip()


def could_be_classes(field: str, values: Sequence[object]) -> bool:
    """Whether a field might hold class labels: it is not empty, a measurement, or the features' own numbers."""
    labels = [value for value in values if not is_blank(value)]
    if not labels or field.casefold() in ("fid", "ogc_fid", "objectid"):
        return False
    if any(isinstance(label, float) and as_code(label) is None for label in labels):
        return False
    return field.casefold() not in ("id", "gid", "uuid") or len(set(map(label_key, labels))) < len(labels)


def number_labels(
    labels: Sequence[object], names: Sequence[object] | None = None, monitor: Monitor = SILENT
) -> Labelling:
    """Make a legend from one label for each feature, and optionally one class name for each.

    Labels that are codes keep them. Other labels take the free codes from 1 in sorted order, and become the names. A
    class with several names takes the commonest.
    """
    members: dict[int | str, list[int]] = defaultdict(list)
    for position, label in enumerate(monitor.each(labels)):
        if not is_blank(label):
            members[label_key(label)].append(position)
    limits.require_at_most(len(members), limits.CLASSES, "classes", "Choose the field that holds the class, not an id.")
    texts = sorted((key for key in members if isinstance(key, str)), key=_sort_order)
    codes = {key: key for key in members if isinstance(key, int)} | dict(zip(texts, free_codes(members)))

    class_names = {}
    misnamed = {}
    for key, positions in monitor.each(members.items()):
        given = {p: label_text(names[p]) for p in positions if not is_blank(names[p])} if names else {}
        spellings = list(given.values()) or [label_text(labels[p] if isinstance(key, str) else key) for p in positions]
        commonest = Counter(map(name_key, spellings)).most_common(1)[0][0]
        class_names[codes[key]] = Counter(s for s in spellings if name_key(s) == commonest).most_common(1)[0][0]
        misnamed.update({position: name for position, name in given.items() if name_key(name) != commonest})
    renamed = {codes[key]: key for key in texts if key != name_key(class_names[codes[key]])}
    legend = Legend.from_names(class_names, labels=renamed)
    indices = np.full(len(labels), -1)
    for index, key in enumerate(sorted(members, key=codes.__getitem__)):
        indices[members[key]] = index
    return Labelling(legend, indices, dict(sorted(misnamed.items())))


def report_labels(labelling: Labelling, ids: Sequence[int], monitor: Monitor) -> None:
    """Warn of features with no label, or whose name disagrees with their code. `ids` are the features' ids."""
    blank = [ids[position] for position in np.flatnonzero(labelling.indices < 0)]
    if blank:
        monitor.warn(f"Features with no class (NULL or empty) are left out: {listed(blank)}.")
    if labelling.misnamed:
        cases = (
            f"feature {ids[position]} is named '{name}' but coded {labelling.legend[labelling.indices[position]]}"
            for position, name in labelling.misnamed.items()
        )
        monitor.warn(f"One code has two names. The code decides, and takes its commonest name: {listed(cases)}.")


def _sort_order(text: str) -> tuple[bool, float, str]:
    number = as_number(text)
    return number is None, number or 0.0, text
