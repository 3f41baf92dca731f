"""The random forest (Breiman, 2001) and extremely randomised trees (Geurts, Ernst and Wehenkel, 2006)."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Callable

import numpy as np

from ... import limits
from ...legend import Legend
from ...numeric.arrays import argmax, chunks
from ..classifier import Classifier
from .bins import MAX_EDGES, Bins, choose_edges, distinct_edges
from .growing import BinnedPixels, Growth, grow_trees
from .tree import LEAF, MAX_DEPTH, Tree, as_float32
from .voting import BitSlicedTrees, WalkedTrees

Run = Callable[[Callable[[Any], Any], Sequence[Any]], Iterable[Any]]  # like `map`
MAX_NODES = 25_000_000  # whose file stays under the limit on JSON
_GROUP = 10  # trees that vote together
_DECISIVE = 3.0  # standard deviations; see `_rival_votes`
_MAX_SLICED_NODES = 5000  # in the average tree. Larger trees are quicker to walk.
_VALUES_AT_ONCE = 1 << 23  # bands and votes held while voting
_GROWN_AT_ONCE = 1 << 19  # pixels times trees times bands tried


class Forest(Classifier):
    """Trees that each vote for one class. A class's membership is its share of the votes."""

    def __init__(self, legend: Legend, trees: Sequence[Tree], bands: int) -> None:
        self.legend = legend
        self.trees = trees
        band = np.concatenate([tree.band for tree in trees])
        threshold = np.concatenate([tree.threshold for tree in trees])
        edges = distinct_edges(band[band != LEAF], threshold[band != LEAF], bands)
        self._spans = list(chunks(len(trees), _GROUP))
        self._groups: Sequence[BitSlicedTrees | WalkedTrees]
        self._prepare: Callable[[np.ndarray], np.ndarray]
        if len(band) <= _MAX_SLICED_NODES * len(trees) and max(map(len, edges)) <= MAX_EDGES:
            bins = Bins(edges)
            self._prepare = bins.digitize
            self._groups = [BitSlicedTrees(trees[span], len(legend), bins) for span in self._spans]
        else:
            self._prepare = as_float32
            self._groups = [WalkedTrees(trees[span], len(legend)) for span in self._spans]

    def predict(self, pixels: np.ndarray) -> np.ndarray:
        """The class with most votes, (n,). Counting stops early at a pixel whose winner is clear."""
        labels: np.ndarray = np.empty(pixels.shape[1], self.legend.index_type)
        for span in self._chunks(pixels):
            labels[span] = argmax(self._early_votes(self._prepare(pixels[:, span])))
        return labels

    def decision_function(self, pixels: np.ndarray, dtype: type = np.float64) -> np.ndarray:
        """The logarithm of each class's share of the votes, (classes, n)."""
        shares: np.ndarray = self.shares(pixels).astype(dtype, copy=False)
        # A class with no vote is unlikely, and not impossible: its neighbours may still speak for it.
        return np.log(np.maximum(shares, 1e-3 / len(self.trees), out=shares), out=shares)

    def shares(self, pixels: np.ndarray, early: bool = False) -> np.ndarray:
        """Each class's share of the votes, (classes, n) of float32. The largest is always that of `predict`'s class.

        They are the votes of all the trees, except at the rare pixel where those would overturn the early result.
        With `early` they are the early votes everywhere, which is quicker and coarser.
        """
        shares = np.empty((len(self.legend), pixels.shape[1]), np.float32)
        for span in self._chunks(pixels):
            prepared = self._prepare(pixels[:, span])
            votes = self._early_votes(prepared)
            if not early:
                full = self._votes(prepared)
                votes = np.where(argmax(full) == argmax(votes), full, votes)
            np.divide(votes, votes.sum(axis=0, dtype=np.float32), out=shares[:, span])
        return shares

    def votes(self, pixels: np.ndarray, voters: np.ndarray | None = None) -> np.ndarray:
        """The votes of all the trees, (classes, n).

        `voters`, (trees, n) of bool, says which trees may vote on each pixel.
        """
        return self._votes(self._prepare(pixels), voters)

    def _votes(self, prepared: np.ndarray, voters: np.ndarray | None = None) -> np.ndarray:
        votes = np.zeros((len(self.legend), prepared.shape[1]), np.min_scalar_type(len(self.trees)))
        for span, group in zip(self._spans, self._groups):
            votes += group.votes(prepared, None if voters is None else voters[span])
        return votes

    def _early_votes(self, prepared: np.ndarray) -> np.ndarray:
        """The votes, (classes, n), counted for each pixel until its winner is clear."""
        votes = np.zeros((len(self.legend), prepared.shape[1]), np.min_scalar_type(len(self.trees)))
        places = np.arange(prepared.shape[1])
        tally = votes
        for span, group in zip(self._spans, self._groups):
            tally += group.votes(prepared)
            if tally is not votes:
                votes[:, places] = tally
            first = tally.max(axis=0)
            rival = _rival_votes(span.stop, len(self.trees)).astype(votes.dtype).take(first)
            contested = np.flatnonzero(np.add.reduce(tally >= rival, axis=0, dtype=np.uint16) > 1)
            if not len(contested):
                break
            places = places.take(contested)
            prepared = prepared.take(contested, axis=1)
            tally = tally.take(contested, axis=1)
        return votes

    def _chunks(self, pixels: np.ndarray) -> Iterable[slice]:
        return chunks(pixels.shape[1], _VALUES_AT_ONCE // (len(pixels) + len(self.legend)))

    def to_json(self) -> dict[str, Any]:
        """The forest as JSON values, without its legend."""
        return {"trees": [tree.to_json() for tree in self.trees]}

    @classmethod
    def from_json(cls, stored: Mapping[str, Any], legend: Legend, bands: int) -> Forest:
        """Read and check what `to_json` gave."""
        trees = [Tree.from_json(tree, bands) for tree in stored["trees"]]
        if not trees:
            raise ValueError("the forest has no tree")
        if not all(np.isin(tree.value, np.arange(len(legend))).all() for tree in trees):
            raise ValueError(f"a tree's 'value' should hold whole numbers from 0 to {len(legend) - 1}")
        return cls(legend, [replace(tree, value=tree.value.astype(np.uint16)) for tree in trees], bands)


def _rival_votes(counted: int, trees: int) -> np.ndarray:
    """For each number of votes that the leader may have, the fewest with which a second class is still in the race.

    This is a sign test. Were two classes with a and b votes level in the whole forest, a - b would have a variance of
    a + b, times the share of the trees that are yet to vote.
    """
    leader = np.arange(counted + 1)
    variance = _DECISIVE**2 * (1 - counted / trees)
    lead = (np.sqrt(variance**2 + 8 * variance * leader) - variance) / 2  # solves lead² = variance (2 a - lead)
    return np.maximum(np.ceil(leader - np.minimum(lead, trees - counted)), 0)


@dataclass(frozen=True)
class ForestOptions:
    """The settings of a forest. The defaults are Breiman's."""

    trees: int = 100
    extra: bool = False  # extra trees: a random threshold in each band that is tried, and no bootstrap
    max_depth: int | None = None
    min_split: int = 2  # a node with fewer pixels is a leaf
    bands_tried: int | None = None  # at each node; None for the square root of their number
    seed: int = 0


@dataclass(frozen=True, eq=False)
class FittedForest:
    """A forest, and what its fitting showed."""

    forest: Forest
    importance: np.ndarray  # (bands,): each band's share of the decrease in impurity
    out_of_bag: np.ndarray | None  # (classes, n): votes of the trees that did not see the pixel; None for extra trees


def fit_forest(
    pixels: np.ndarray, classes: np.ndarray, legend: Legend, options: ForestOptions, run: Run = map
) -> FittedForest:
    """Grow a forest on `pixels`, (bands, n), whose legend indices are `classes`, (n,).

    `run` may do the work in parallel. The result does not depend on it.
    """
    values = as_float32(pixels)
    bands, count = values.shape
    order = np.argsort(classes, kind="stable")
    edges = choose_edges(pixels, classes)
    bins = Bins(list(edges)).digitize(values[:, order])
    training = BinnedPixels(bins, classes[order].astype(np.uint16), edges)
    tried = min(options.bands_tried or math.isqrt(bands), bands)
    growth = Growth(tried, options.extra, options.max_depth or MAX_DEPTH, options.min_split)

    def grow(span: slice) -> tuple[list[Tree], np.ndarray, np.ndarray]:
        random = np.random.default_rng([options.seed, span.start])
        draws = np.ones((span.stop - span.start, count), np.intp)
        if not options.extra:
            for row in draws:
                row[:] = np.bincount(random.integers(count, size=count), minlength=count)
        return (*grow_trees(training, draws, growth, random), np.packbits(draws == 0, axis=1))

    trees: list[Tree] = []
    importance = np.zeros(bands)
    unseen = []
    together = int(np.clip(_GROWN_AT_ONCE // (count * tried), 1, 50))
    for grown, gains, left_out in run(grow, list(chunks(options.trees, together))):
        trees += grown
        importance += (gains / np.maximum(gains.sum(axis=1, keepdims=True), 1e-30)).sum(axis=0)
        unseen.append(left_out)
        remedy = "Use fewer trees, a smaller depth or fewer training pixels of each class."
        limits.require_at_most(options.trees * len(grown[0]), MAX_NODES, "nodes in the forest", remedy)
    forest = Forest(legend, trees, bands)
    out_of_bag = None if options.extra else _out_of_bag_votes(forest, values, order, np.vstack(unseen), run)
    return FittedForest(forest, importance / (importance.sum() or 1), out_of_bag)


def _out_of_bag_votes(
    forest: Forest, pixels: np.ndarray, order: np.ndarray, unseen: np.ndarray, run: Run
) -> np.ndarray:
    """`unseen` has a row of bits for each tree, for the pixels in `order`."""

    def vote(span: slice) -> np.ndarray:
        voters = np.unpackbits(unseen[:, span.start // 8 :], axis=1, count=span.stop - span.start)
        return forest.votes(pixels[:, order[span]], voters.view(bool))

    votes = np.hstack(list(run(vote, list(chunks(len(order), 1 << 13)))))
    return votes[:, np.argsort(order)]
