"""What is known of a training input once it has been read: all that its evaluation works from."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..legend import CoverClass
from ..signatures import Signatures

ZONES = 3  # the image is cut this many ways in each direction, to see how widely a class is spread


@dataclass(frozen=True, eq=False)
class TrainingAreas:
    """The training fields that have pixels. A field is a polygon, a point, or a patch of a training raster."""

    classes: np.ndarray  # legend indices
    sizes: np.ndarray  # pixels
    features: np.ndarray  # positions in the list of features; -1 under a training raster
    x: np.ndarray  # a place inside, in the image's CRS
    y: np.ndarray

    def __len__(self) -> int:
        return len(self.classes)


@dataclass(frozen=True, eq=False)
class TrainingSurvey:
    """The arrays describe a sample of the training pixels, which is all of them unless they are many."""

    signatures: Signatures  # from every pixel, of the classes that have any
    fields: TrainingAreas
    pixels: np.ndarray  # (bands, n)
    owners: np.ndarray  # each pixel's field
    random: np.ndarray  # those that make a random sample of each class; the others are there for small fields' sake
    on_edge: np.ndarray
    zones: np.ndarray  # from 0 to ZONES² - 1
    ids: tuple[int, ...]  # of every feature; none for a training raster
    empty: tuple[CoverClass, ...]  # the classes without pixels
    misnamed: Mapping[int, tuple[str, CoverClass]]  # by position: a feature's own name, and its code's class

    @cached_property
    def classes(self) -> np.ndarray:
        return self.fields.classes[self.owners]

    @property
    def field_counts(self) -> np.ndarray:
        return np.bincount(self.fields.classes)

    def sample_of(self, index: int) -> np.ndarray:
        """Which pixels make the random sample of a class: field by field, and in reading order within each."""
        sample = np.flatnonzero(self.random & (self.classes == index))
        return sample[np.argsort(self.owners[sample], kind="stable")]

    def number(self, field: int) -> int:
        """The id of the field's feature, or its number as a patch."""
        return self.ids[self.fields.features[field]] if self.ids else int(field) + 1

    def describe(self, field: int) -> str:
        features, place = self.fields.features, f"at {self.fields.x[field]:.8g}, {self.fields.y[field]:.8g}"
        if not self.ids:
            return f"patch {self.number(field)} {place}"
        whole = np.count_nonzero(features == features[field]) == 1
        return f"feature {self.number(field)}" if whole else f"the part of feature {self.number(field)} {place}"


def group_folds(classes: np.ndarray, folds: int, seed: int) -> np.ndarray:
    """A fold for each field. They are dealt like cards, class by class, so each class is spread over the folds."""
    order = np.lexsort((np.random.default_rng(seed).permutation(len(classes)), classes))
    return np.argsort(order) % folds
