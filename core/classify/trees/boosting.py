"""Applying gradient-boosted trees (Friedman, 2001)."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ...legend import Legend
from ...numeric.arrays import chunk_length, chunks
from ..classifier import Classifier
from .tree import LEAF, Tree, as_float32

_TESTS = 7  # in a tree of depth 3; their outcomes fit a byte


class BoostedTrees(Classifier):
    """A class's score is the sum of its trees' values. Of two classes, only the second has trees."""

    def __init__(self, legend: Legend, trees: Sequence[Sequence[Tree]]) -> None:
        """`trees` has a list for each class. Their values include the learning rate."""
        self.legend = legend
        self._trees = trees
        small = all(len(tree) <= 2 * _TESTS + 1 for own in trees for tree in own)
        summer = _SmallTrees if small else _LargeTrees
        self._sums = [summer(own) for own in trees]

    def decision_function(self, pixels: np.ndarray, dtype: type = np.float64) -> np.ndarray:
        """The sum of each class's trees, (classes, n)."""
        scores: np.ndarray = np.zeros((len(self.legend), pixels.shape[1]), dtype)
        for span in chunks(pixels.shape[1], chunk_length(len(pixels))):
            chunk = as_float32(pixels[:, span])
            for row, total in zip(scores[-len(self._sums) :], self._sums):
                row[span] = total(chunk)
        return scores

    def to_json(self) -> dict[str, Any]:
        """The trees as JSON values, without the legend."""
        return {"trees": [[tree.to_json() for tree in own] for own in self._trees]}

    @classmethod
    def from_json(cls, stored: Mapping[str, Any], legend: Legend, bands: int) -> BoostedTrees:
        """Read and check what `to_json` gave."""
        trees = [[Tree.from_json(tree, bands) for tree in own] for own in stored["trees"]]
        expected = 1 if len(legend) == 2 else len(legend)
        if len(trees) != expected or not all(trees):
            raise ValueError(f"'trees' should hold {expected} lists of trees, none of them empty")
        return cls(legend, trees)


class _LargeTrees:
    def __init__(self, trees: Sequence[Tree]) -> None:
        self._trees = trees

    def __call__(self, pixels: np.ndarray) -> np.ndarray:
        return np.asarray(sum(tree.value.take(tree.leaves(pixels)) for tree in self._trees))


class _SmallTrees:
    """Makes all of a tree's tests without branching, and looks its value up by their outcomes."""

    def __init__(self, trees: Sequence[Tree]) -> None:
        self._bands = np.zeros((_TESTS, len(trees)), np.intp)
        self._thresholds = np.zeros((_TESTS, len(trees), 1), np.float32)
        outcomes = np.arange(1 << _TESTS)
        values = []
        for index, tree in enumerate(trees):
            nodes = np.zeros_like(outcomes)
            for test, split in enumerate(np.flatnonzero(tree.band != LEAF)):  # a node comes after its parent
                self._bands[test, index] = tree.band[split]
                self._thresholds[test, index] = tree.threshold[split]
                above = outcomes >> (_TESTS - 1 - test) & 1
                child = np.where(above, tree.right[split], tree.left[split])
                nodes = np.where(nodes == split, child, nodes)
            values.append(tree.value.take(nodes))
        self._values = np.concatenate(values)
        self._starts = np.arange(len(trees))[:, None] << _TESTS

    def __call__(self, pixels: np.ndarray) -> np.ndarray:
        total = np.empty(pixels.shape[1])
        for span in chunks(len(total), chunk_length(len(self._starts))):
            chunk = pixels[:, span]
            outcomes = np.zeros((len(self._starts), chunk.shape[1]), np.uint8)
            for bands, thresholds in zip(self._bands, self._thresholds):
                outcomes += outcomes
                outcomes += (chunk[bands] > thresholds).view(np.uint8)
            total[span] = self._values.take(outcomes + self._starts, mode="clip").sum(axis=0)
        return total
