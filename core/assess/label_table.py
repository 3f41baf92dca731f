"""What reference labels mean: the user's table of them, and the labels that say that there is no label."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ..labels import label_key, label_text
from ..legend import UNCLASSIFIED_NAME, Legend, as_code, as_number, is_blank, name_key
from ..tables import Row
from .estimators import kappa_of_counts
from .labelling import CANNOT_TELL

IGNORE = "ignore"
_NO_ANSWERS = {name_key(text) for text in (CANNOT_TELL, UNCLASSIFIED_NAME, IGNORE)}
_ZERO_AS_CLASS = "class 0"  # a name for it, where the map has no such class


def is_unlabelled(label: object) -> bool:
    """Whether nobody has answered: the label is blank, or negative, as ArcGIS's -1 is."""
    return is_blank(label) or (as_number(label) or 0) < 0


@dataclass(frozen=True)
class LabelTable:
    """From labels to the classes that they stand for."""

    targets: Mapping[int | str, str] = field(default_factory=dict)  # by `label_key`

    @classmethod
    def from_rows(cls, rows: Sequence[Row]) -> LabelTable:
        """From rows of a label and a class or 'ignore'."""
        targets: dict[int | str, str] = {}
        for row in rows:
            label, target = row.cells[:2]
            if not label or not target:
                raise row.error(f"expected a label, and a class or '{IGNORE}', but found '{label}' and '{target}'.")
            if label_key(targets.setdefault(label_key(label), target)) != label_key(target):
                raise row.error(f"'{label}' already stands for another class.")
        return cls(targets)

    def with_synonyms(self, pairs: Mapping[object, object]) -> LabelTable:
        """The table, where a row for either label of a pair, such as a class's name and its code, serves both."""
        targets = dict(self.targets)
        for pair in pairs.items():
            keys = [label_key(label) for label in pair]
            for known in filter(self.targets.__contains__, keys):
                for key in keys:
                    targets.setdefault(key, self.targets[known])
        return LabelTable(targets)

    def lists(self, label: object) -> bool:
        """Whether the table has a row for the label."""
        return not is_blank(label) and label_key(label) in self.targets

    def translate(self, label: object, legend: Legend) -> object:
        """The code or name of the class that a label stands for; None if it stands for none."""
        if self.lists(label):
            label = self.targets[label_key(label)]
            if as_code(label) == 0 and 0 not in legend.codes:
                return _ZERO_AS_CLASS
        if is_blank(label):
            return None
        says_nothing = is_unlabelled(label) or name_key(label) in _NO_ANSWERS
        return None if says_nothing and legend.find(label_text(label)) is None else label

    def is_unexplained_zero(self, label: object, legend: Legend) -> bool:
        """Whether a label is 0, and neither the map nor the table says if that is a class or means unlabelled."""
        return as_code(label) == 0 and not self.lists(label) and legend.find(0) is None


class Agreement(NamedTuple):
    """How far two interpreters agree, on the points that both gave a class. It is not weighted."""

    points: int
    share: float
    kappa: float | None
    disagreements: list[int]  # the points' numbers


def interpreters_agreement(first: np.ndarray, second: np.ndarray, numbers: np.ndarray) -> Agreement | None:
    """From each point's two class indices, -1 for none, and its number. None if no point has both."""
    both = (first >= 0) & (second >= 0)
    if not both.any():
        return None
    counts = np.zeros((max(first.max(), second.max()) + 1,) * 2)
    np.add.at(counts, (first[both], second[both]), 1)
    disagreements = sorted(numbers[both & (first != second)].astype(int).tolist())
    return Agreement(
        int(both.sum()), float(np.trace(counts) / both.sum()), kappa_of_counts(counts).value, disagreements
    )
