"""A binary decision tree: finding the leaf of each pixel, and the tree's stored form."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ... import documents

LEAF = -1  # the band, and the children, of a node that does not split
MAX_DEPTH = 1000
_STEPS = 4  # levels that are walked before the pixels that have reached a leaf are set aside


@dataclass(frozen=True, eq=False)
class Tree:
    """Arrays with an entry for each node. The root is node 0, and a node comes after its parent.

    A pixel goes right if its value in the node's band, as float32, is above the threshold.
    """

    band: np.ndarray  # index of the band, or LEAF
    threshold: np.ndarray  # float32
    left: np.ndarray
    right: np.ndarray
    value: np.ndarray  # of a leaf: a class's index in a forest, and a score in boosting

    def __len__(self) -> int:
        return len(self.band)

    def leaves(self, pixels: np.ndarray) -> np.ndarray:
        """The node at which each of `pixels`, (bands, n) of float32, ends: (n,). All go down a level at a time."""
        bands, children = self._steps
        values = pixels.ravel()
        offsets = bands * pixels.shape[1]
        found = np.empty(pixels.shape[1], np.intp)
        places = np.arange(pixels.shape[1])
        nodes = np.zeros_like(places)
        while len(places):
            for _ in range(_STEPS):
                own = values.take(offsets.take(nodes, mode="clip") + places, mode="clip")
                is_above = own > self.threshold.take(nodes, mode="clip")
                nodes += nodes
                nodes += is_above
                nodes = children.take(nodes, mode="clip")
            found[places] = nodes
            walking = np.flatnonzero(self.band.take(nodes, mode="clip") != LEAF)
            places = places.take(walking, mode="clip")
            nodes = nodes.take(walking, mode="clip")
        return found

    @cached_property
    def _steps(self) -> tuple[np.ndarray, np.ndarray]:
        """Each node's band, and its left and right child side by side. A leaf leads to itself."""
        children = np.where(self.band == LEAF, np.arange(len(self)), [self.left, self.right])
        return np.maximum(self.band, 0).astype(np.intp), children.T.ravel().astype(np.intp)

    def to_json(self) -> dict[str, Any]:
        """The tree as JSON values."""
        return {key: getattr(self, key) for key in ("band", "threshold", "left", "right", "value")}

    @classmethod
    def from_json(cls, stored: Mapping[str, Any], bands: int) -> Tree:
        """Read what `to_json` gave, for pixels of this many bands. Anything but a true tree raises ValueError."""
        count = len(stored["band"])
        if not count:
            raise ValueError("a tree has no node")
        band = documents.indices(stored, "band", count, range(LEAF, bands))
        left, right = (documents.indices(stored, key, count, range(LEAF, count)) for key in ("left", "right"))
        threshold, value = (documents.numbers(stored, key, count) for key in ("threshold", "value"))
        _require_tree(band, left, right)
        return cls(band, round_down(threshold), left, right, value)


def as_float32(pixels: np.ndarray) -> np.ndarray:
    """Pixels, (bands, n), as trees compare them."""
    return np.ascontiguousarray(pixels, np.float32)


def round_down(thresholds: np.ndarray) -> np.ndarray:
    """Thresholds as float32. Rounded down, each has the same float32 values above it."""
    limit = np.finfo(np.float32).max
    nearest = np.clip(thresholds, -limit, limit).astype(np.float32)
    return np.where(nearest > thresholds, np.nextafter(nearest, -limit), nearest)


def _require_tree(band: np.ndarray, left: np.ndarray, right: np.ndarray) -> None:
    is_leaf = band == LEAF
    if ((left == LEAF) != is_leaf).any() or ((right == LEAF) != is_leaf).any():
        raise ValueError("a tree has a split without two children, or a leaf with a child")
    splits = np.flatnonzero(~is_leaf)
    children = np.array([left[splits], right[splits]])
    if (children <= splits).any():
        raise ValueError("a tree has a node that leads back to itself or to an earlier node, which makes a cycle")
    if not np.array_equal(np.sort(children, axis=None), np.arange(1, len(band))):
        raise ValueError("a tree has a node with no parent, or with two")
    level = np.zeros(1, np.int32)
    for _ in range(MAX_DEPTH + 1):
        level = level[~is_leaf[level]]
        if not len(level):
            return
        level = np.concatenate([left[level], right[level]])
    raise ValueError(f"a tree is more than {MAX_DEPTH:,} levels deep")
