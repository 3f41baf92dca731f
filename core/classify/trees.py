"""Applying fitted trees. Each is a scikit-learn `Tree`, which finds leaves without holding the interpreter's lock."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from ..legend import Legend
from ..numeric.arrays import argmax, chunk_length, chunks
from .classifier import Classifier

_SORTED_VALUES = 1 << 22  # pixels are put in order this many values at a time
_TESTS = 7  # in a tree of depth 3; their outcomes fit a byte


def _as_rows(pixels: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(pixels.T, np.float32)


class ScaledClassifier(Classifier):
    """A classifier that was fitted to pixels times `gains`, (bands, 1)."""

    def __init__(self, fitted: Classifier, gains: np.ndarray) -> None:
        self.legend, self._fitted, self._gains = fitted.legend, fitted, gains

    def decision_function(self, pixels: np.ndarray, dtype: type = np.float64) -> np.ndarray:
        """The scores of the scaled pixels, (classes, n)."""
        return self._fitted.decision_function(pixels * self._gains, dtype)

    def predict(self, pixels: np.ndarray) -> np.ndarray:
        """The legend indices of the scaled pixels, (n,)."""
        return self._fitted.predict(pixels * self._gains)


class Forest(Classifier):
    """A class's membership is its mean share of the leaves reached: with whole trees, its share of the votes."""

    def __init__(self, legend: Legend, trees: Sequence[Any]) -> None:
        self.legend, self._trees = legend, trees
        self._ballots = [_ballots(tree, len(trees)) for tree in trees]
        self._vote_type = np.result_type(*{ballots.dtype for ballots in self._ballots})

    def decision_function(self, pixels: np.ndarray, dtype: type = np.float64) -> np.ndarray:
        """The logarithm of each class's share of the votes, (classes, n)."""
        scores: np.ndarray = np.empty((len(self.legend), pixels.shape[1]), dtype)
        for places, rows in self._alike(pixels):
            votes = np.zeros((len(rows), len(self.legend)), self._vote_type)
            self._vote(rows, votes, range(len(self._trees)))
            # A class with no vote is unlikely, and not impossible: its neighbours may still speak for it.
            scores[:, places] = np.log(np.maximum(votes.T / len(self._trees), 1e-3 / len(self._trees)))
        return scores

    def predict(self, pixels: np.ndarray) -> np.ndarray:
        """The class with most votes, (n,). Counting stops once the remaining trees cannot change a pixel's winner."""
        labels: np.ndarray = np.empty(pixels.shape[1], self.legend.index_type)
        count = len(self._trees)
        stops = [*range(count // 2 + 1, count, max(count // 12, 2)), count]
        for places, rows in self._alike(pixels):
            votes = np.zeros((len(rows), len(self.legend)), self._vote_type)
            for start, stop in zip([0, *stops], stops):
                self._vote(rows, votes, range(start, stop))
                tally = np.ascontiguousarray(votes.T)
                labels[places] = argmax(tally)
                reach = count - stop + (1e-9 if tally.dtype.kind == "f" else 0)
                rivals = np.add.reduce(tally + reach >= tally.max(axis=0), axis=0, dtype=np.uint16)
                contested = np.flatnonzero(rivals > 1)
                places, rows, votes = (array.take(contested, axis=0) for array in (places, rows, votes))
                if not len(places):
                    break
        return labels

    def _vote(self, rows: np.ndarray, votes: np.ndarray, voters: range) -> None:
        for voter in voters:
            votes += self._ballots[voter].take(self._trees[voter].apply(rows), axis=0, mode="clip")

    def _alike(self, pixels: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Chunks of pixels, and their places, in order of their leaves in two trees.

        Pixels in a row then take much the same paths through every tree, so the processor foresees the branches.
        """
        for span in chunks(pixels.shape[1], _SORTED_VALUES // len(pixels)):
            rows = _as_rows(pixels[:, span])
            order = np.lexsort([tree.apply(rows).astype(np.uint16) for tree in self._trees[:2]])
            for part in chunks(len(order), chunk_length(len(pixels) + len(self.legend))):
                yield order[part] + span.start, rows.take(order[part], axis=0)


def _ballots(tree: Any, trees: int) -> np.ndarray:
    """(nodes, classes): each leaf's shares, as small whole numbers if every leaf is of one class."""
    shares = tree.value[:, 0] / tree.value[:, 0].sum(axis=1, keepdims=True) * (tree.children_left < 0)[:, None]
    return shares.astype(np.min_scalar_type(trees)) if (shares == shares.round()).all() else shares


class BoostedTrees(Classifier):
    """A class's score is the sum of its trees' values. Of two classes, only the second has trees."""

    def __init__(self, legend: Legend, trees: Sequence[Sequence[Any]], learning_rate: float) -> None:
        self.legend, self._rate = legend, learning_rate
        small = all(tree.node_count <= 2 * _TESTS + 1 for own in trees for tree in own)
        self._sums = [(_SmallTrees if small else _LargeTrees)(own) for own in trees]

    def decision_function(self, pixels: np.ndarray, dtype: type = np.float64) -> np.ndarray:
        """The sum of each class's trees times the learning rate, (classes, n)."""
        scores: np.ndarray = np.zeros((len(self.legend), pixels.shape[1]), dtype)
        for span in chunks(pixels.shape[1], chunk_length(len(pixels))):
            chunk = pixels[:, span].astype(np.float32)
            for row, total in zip(scores[-len(self._sums) :], self._sums):
                row[span] = self._rate * total(chunk)
        return scores


class _LargeTrees:
    def __init__(self, trees: Sequence[Any]) -> None:
        self._trees = trees

    def __call__(self, pixels: np.ndarray) -> np.ndarray:
        rows = _as_rows(pixels)
        return np.asarray(sum(tree.value.take(tree.apply(rows)) for tree in self._trees))


class _SmallTrees:
    """Makes all of a tree's tests without branching, and looks its value up by their outcomes."""

    def __init__(self, trees: Sequence[Any]) -> None:
        self._bands, edges = np.zeros((_TESTS, len(trees)), np.intp), np.zeros((_TESTS, len(trees), 1))
        outcomes, values = np.arange(1 << _TESTS), []
        for index, tree in enumerate(trees):
            splits, nodes = np.flatnonzero(tree.children_left >= 0), np.zeros_like(outcomes)
            for test, split in enumerate(splits):  # a node comes after its parent
                self._bands[test, index], edges[test, index] = tree.feature[split], tree.threshold[split]
                above = outcomes >> (_TESTS - 1 - test) & 1
                child = np.where(above, tree.children_right[split], tree.children_left[split])
                nodes = np.where(nodes == split, child, nodes)
            values.append(tree.value.take(nodes))
        self._values, self._starts = np.concatenate(values), np.arange(len(trees))[:, None] << _TESTS
        near = edges.astype(np.float32)  # rounded down, an edge has the same float32 values above it
        self._edges = np.where(near > edges, np.nextafter(near, np.float32(-np.inf)), near)

    def __call__(self, pixels: np.ndarray) -> np.ndarray:
        total = np.empty(pixels.shape[1])
        for span in chunks(len(total), chunk_length(len(self._starts))):
            chunk = pixels[:, span]
            outcomes = np.zeros((len(self._starts), chunk.shape[1]), np.uint8)
            for bands, edges in zip(self._bands, self._edges):
                outcomes += outcomes
                outcomes += (chunk[bands] > edges).view(np.uint8)
            total[span] = self._values.take(outcomes + self._starts, mode="clip").sum(axis=0)
        return total
