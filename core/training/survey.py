"""The training areas and a sample of their pixels: the input of the evaluation."""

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
    """The training areas that have pixels: polygons, points, or patches of a training raster.

    Each array has an entry for each area.
    """

    classes: np.ndarray  # legend indices
    sizes: np.ndarray  # pixels
    features: np.ndarray  # positions in the list of features; -1 under a training raster
    x: np.ndarray  # a place inside, in the image's CRS
    y: np.ndarray

    def __len__(self) -> int:
        return len(self.classes)


@dataclass(frozen=True, eq=False)
class TrainingSurvey:
    """A training input's signatures and areas, with a sample of n of its pixels (all, unless they are many).

    `owners`, `random`, `on_edge` and `zones` are (n,).
    """

    signatures: Signatures  # from every pixel, of the classes that have any
    areas: TrainingAreas
    pixels: np.ndarray  # (bands, n)
    owners: np.ndarray  # each pixel's area
    random: np.ndarray  # True in each class's random sample; the other pixels were added to cover small areas
    on_edge: np.ndarray
    zones: np.ndarray  # from 0 to ZONES² - 1
    ids: tuple[int, ...]  # of every feature; none for a training raster
    empty: tuple[CoverClass, ...]  # the classes without pixels
    misnamed: Mapping[int, tuple[str, CoverClass]]  # by position: a feature's own name, and its code's class

    @cached_property
    def classes(self) -> np.ndarray:
        """The legend index of each sampled pixel."""
        return self.areas.classes[self.owners]

    @property
    def area_counts(self) -> np.ndarray:
        """The number of training areas in each class."""
        return np.bincount(self.areas.classes)

    def class_sample(self, index: int) -> np.ndarray:
        """The indices of the pixels in a class's random sample, by area and then in reading order."""
        sample = np.flatnonzero(self.random & (self.classes == index))
        return sample[np.argsort(self.owners[sample], kind="stable")]

    def number(self, area: int) -> int:
        """The id of the area's feature, or its number as a patch."""
        return self.ids[self.areas.features[area]] if self.ids else int(area) + 1

    def describe(self, area: int) -> str:
        """How messages name a training area."""
        features = self.areas.features
        place = f"at {self.areas.x[area]:.8g}, {self.areas.y[area]:.8g}"
        if not self.ids:
            return f"patch {self.number(area)} {place}"
        whole = np.count_nonzero(features == features[area]) == 1
        return f"feature {self.number(area)}" if whole else f"the part of feature {self.number(area)} {place}"


def group_folds(classes: np.ndarray, folds: int, seed: int) -> np.ndarray:
    """A fold for each training area, given each area's class: stratified group k-fold assignment.

    The areas of each class are shuffled and then assigned to the folds in turn.
    """
    order = np.lexsort((np.random.default_rng(seed).permutation(len(classes)), classes))
    return np.argsort(order) % folds
