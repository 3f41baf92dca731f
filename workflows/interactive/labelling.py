"""The order in which a sample is labelled, and one interpreter's answers."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ...core.assess.labelling import CANNOT_TELL
from ...core.errors import CovermapError
from ...core.legend import as_number, is_blank, name_key
from ...core.numeric.arrays import splitmix64
from ...rasters.grid import Grid

CONFIDENCES = ("High", "Medium", "Low")


class Answer(NamedTuple):
    """What an interpreter says of a point, in the order of `AnswerFields`. '' is no answer."""

    label: str = ""
    confidence: str = ""
    comment: str = ""


def labelling_order(numbers: Mapping[int, object]) -> list[int]:
    """The features' ids in the order to label them, from each one's `point` number.

    Covermap's samples are numbered at random, so stopping early leaves a random sample. Points without a number are
    shuffled, the same way each time: other programs often list them by map class, which would give the answer away.
    """
    ids = list(numbers)
    shuffled = [ids[place] for place in np.argsort(splitmix64(np.array(ids, np.int64), 0))]
    known = {each: number for each in ids if (number := as_number(numbers[each])) is not None}
    return sorted(shuffled, key=lambda each: known.get(each, np.inf))


def is_cannot_tell(label: object) -> bool:
    """Whether a label says that the interpreter looked in vain."""
    return name_key(label) == name_key(CANNOT_TELL)


def pixel_corners(grid: Grid, x: float, y: float) -> list[tuple[float, float]]:
    """The four corners of the pixel that holds a point. Beyond its edges, the grid is taken to go on."""
    row, column = np.floor(grid.to_pixel(np.array(x), np.array(y)))
    xs, ys = grid.to_map(row + np.array([0, 0, 1, 1]), column + np.array([0, 1, 1, 0]))
    return list(zip(xs.tolist(), ys.tolist()))


class Labelling:
    """A place in a sample. It starts at the first point with no label, so work resumes where it stopped."""

    def __init__(self, order: Sequence[int], answers: Mapping[int, Answer]) -> None:
        if not order:
            raise CovermapError("The sample has no points.")
        self._order = list(order)
        self._answers = dict(answers)
        self.labelled = sum(not is_blank(self._answers[each].label) for each in order)
        self.position = self._first_unlabelled(0) or 0

    def __len__(self) -> int:
        return len(self._order)

    @property
    def point(self) -> int:
        """The id of the feature in hand."""
        return self._order[self.position]

    @property
    def answer(self) -> Answer:
        """What has been said of it."""
        return self._answers[self.point]

    @property
    def is_complete(self) -> bool:
        """Whether every point has a label."""
        return self.labelled == len(self)

    def record(self, answer: Answer) -> None:
        """Note the answer for the point in hand, once it is saved."""
        self.labelled += is_blank(self.answer.label) - is_blank(answer.label)
        self._answers[self.point] = answer

    def advance(self) -> None:
        """Go to the next point with no label. Skipped ones come round again at the end."""
        following = self._first_unlabelled(self.position + 1)
        self.position = min(self.position + 1, len(self) - 1) if following is None else following

    def skip(self) -> None:
        """Go one point on, whether or not it has a label."""
        if self.position + 1 < len(self):
            self.position += 1
        else:
            self.advance()

    def back(self) -> None:
        """Go one point back."""
        self.position = max(self.position - 1, 0)

    def _first_unlabelled(self, start: int) -> int | None:
        positions = ((start + step) % len(self) for step in range(len(self)))
        return next((place for place in positions if is_blank(self._answers[self._order[place]].label)), None)
