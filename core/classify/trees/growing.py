"""Growing classification trees by Gini impurity, a level at a time and many trees at once.

NumPy is slow on one node at a time, so every step here works on all the open nodes of all the trees. A node tries a
few random bands. In each it counts its classes in a few even intervals of its own range, which needs no sorting and
gets finer as the nodes get smaller. Extra trees use two intervals, divided at random.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...cancellation import checkpoint
from .tree import LEAF, MAX_DEPTH, Tree

_MIN_INTERVALS = 4
_MAX_INTERVALS = 16
_TINY = np.float32(1e-20)  # keeps an empty side from dividing 0 by 0, and is lost in any other weight
_SHUFFLES = 16  # orders of the bands at each level; a node takes its bands from a random place in one of them


@dataclass(frozen=True, eq=False)
class BinnedPixels:
    """Training pixels in order of class."""

    bins: np.ndarray  # (bands, n) of uint8
    classes: np.ndarray  # (n,)
    edges: np.ndarray  # (bands, edges): bin b holds the values above edge b - 1, up to edge b


@dataclass(frozen=True)
class Growth:
    """How a tree grows."""

    bands_tried: int  # at each node
    random_splits: bool = False
    max_depth: int = MAX_DEPTH
    min_split: int = 2  # a node with fewer pixels is a leaf


def grow_trees(
    training: BinnedPixels, draws: np.ndarray, growth: Growth, rng: np.random.Generator
) -> tuple[list[Tree], np.ndarray]:
    """A tree for each row of `draws`, (trees, n), which says how often the tree's sample holds each pixel.

    Also each tree's decrease in impurity by band, (trees, bands).
    """
    owners, pixels = np.nonzero(draws)
    nodes = _Nodes(training, pixels, draws[owners, pixels].astype(np.float64), np.count_nonzero(draws, axis=1))
    trees = np.arange(len(draws))  # of each node of the level
    gains = np.zeros((len(draws), len(training.bins)))
    levels = []
    end = 0
    for depth in range(growth.max_depth + 1):
        checkpoint()
        count = len(trees)
        end += count
        band, left, right = np.full((3, count), LEAF, np.int32)
        threshold = np.zeros(count, np.float32)
        levels.append((trees, band, threshold, left, right, nodes.majority(rng)))
        is_open = (nodes.class_counts > 1) & (nodes.sizes >= growth.min_split) & (depth < growth.max_depth)
        if not is_open.any():
            break
        nodes = nodes.select(is_open)
        splits = _best_splits(nodes, growth, rng)
        found = splits.gain >= 0
        if not found.any():
            break
        parents = np.flatnonzero(is_open)[found]
        band[parents] = splits.band[found]
        threshold[parents] = training.edges[splits.band[found], splits.edge[found]]
        left[parents] = end + np.arange(len(parents))
        right[parents] = left[parents] + len(parents)
        np.add.at(gains, (trees[parents], band[parents]), splits.gain[found])
        trees = np.tile(trees[parents], 2)
        nodes = nodes.children(splits.goes_right, found)
    return _separate(*map(np.concatenate, zip(*levels))), gains


class _Nodes:
    """The nodes of one level. Their pixels lie end to end, and within a node in order of class.

    A *run* is the pixels of one class in one node.
    """

    def __init__(self, training: BinnedPixels, pixels: np.ndarray, weights: np.ndarray, sizes: np.ndarray) -> None:
        self.training = training
        self.pixels = pixels  # indices into the training pixels
        self.weights = weights
        self.sizes = sizes
        self.starts = np.cumsum(sizes) - sizes
        classes = training.classes.take(pixels)
        starts_run = np.empty(len(pixels), bool)
        np.not_equal(classes[1:], classes[:-1], out=starts_run[1:])
        starts_run[self.starts] = True
        self.run_starts = np.flatnonzero(starts_run)
        self.run_classes = classes[self.run_starts]
        self.first_runs = np.searchsorted(self.run_starts, self.starts)
        self.class_counts = _lengths(self.first_runs, len(self.run_starts))

    def majority(self, rng: np.random.Generator) -> np.ndarray:
        """Each node's heaviest class; any of them on a tie."""
        weights = np.add.reduceat(self.weights, self.run_starts) + rng.random(len(self.run_starts)) / 2
        heaviest = np.repeat(np.maximum.reduceat(weights, self.first_runs), self.class_counts)
        return np.maximum.reduceat(np.where(weights == heaviest, self.run_classes, 0), self.first_runs)

    def select(self, wanted: np.ndarray) -> _Nodes:
        """The nodes for which `wanted` is true."""
        if wanted.all():
            return self
        kept = np.repeat(wanted, self.sizes)
        return _Nodes(self.training, self.pixels[kept], self.weights[kept], self.sizes[wanted])

    def children(self, goes_right: np.ndarray, is_split: np.ndarray) -> _Nodes:
        """The left children of the nodes that are split, then their right children."""
        goes_left = ~goes_right if is_split.all() else ~goes_right & np.repeat(is_split, self.sizes)
        order = np.concatenate([np.flatnonzero(goes_left), np.flatnonzero(goes_right)])
        on_right = np.add.reduceat(goes_right, self.starts, dtype=np.intp)[is_split]
        sizes = np.concatenate([self.sizes[is_split] - on_right, on_right])
        return _Nodes(self.training, self.pixels.take(order), self.weights.take(order), sizes)


@dataclass(frozen=True, eq=False)
class _Splits:
    band: np.ndarray  # for each node
    edge: np.ndarray
    gain: np.ndarray  # the decrease in impurity times the node's weight; below 0 if its pixels are all alike
    goes_right: np.ndarray  # for each of the nodes' pixels


def _best_splits(nodes: _Nodes, growth: Growth, rng: np.random.Generator) -> _Splits:
    each_node = np.arange(len(nodes.sizes))
    owners = np.repeat(each_node, nodes.sizes)
    bands, bins, low, high = _draw_bands(nodes, owners, growth.bands_tried, rng)
    edges = nodes.training.edges
    if growth.random_splits:
        cuts = _edge_between(edges, bands, low, high, rng.random(bands.shape))
        count = 2
        intervals = (bins > cuts.astype(np.uint8).take(owners, axis=1, mode="clip")).view(np.uint8)
    else:
        # Deep in the trees the runs are short, and more intervals than pixels would be mostly empty.
        count = int(np.clip(len(owners) // len(nodes.run_starts), _MIN_INTERVALS, _MAX_INTERVALS))
        scale = (count * 256 - 1) // np.maximum(high - low, 1).astype(np.uint16)
        intervals = bins - low.take(owners, axis=1, mode="clip")
        intervals = intervals * scale.astype(np.uint16).take(owners, axis=1, mode="clip")
        intervals >>= 8
    tried, cut, gain = _best_cuts(nodes, intervals, count)
    chosen = (tried * len(owners)).take(owners) + np.arange(len(owners))
    goes_right = intervals.take(chosen) > cut.astype(intervals.dtype).take(owners)
    band = bands[tried, each_node]
    if growth.random_splits:
        edge = cuts[tried, each_node]
    else:  # halfway between the two sides
        own = bins.take(chosen)
        on_right = goes_right.view(np.uint8) * np.uint8(255)
        below = np.maximum.reduceat(own & ~on_right, nodes.starts)
        above = np.minimum.reduceat(own | ~on_right, nodes.starts)
        edge = _edge_between(edges, band, below, above, 0.5)
    return _Splits(band, edge, gain, goes_right)


def _draw_bands(
    nodes: _Nodes, owners: np.ndarray, count: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Random bands for each node, of which at least one varies in it if any does.

    Returns the bands (count, nodes), the pixels' bins in them (count, pixels), and each node's lowest and highest bin.
    """
    table = nodes.training.bins
    shuffles = np.tile(np.argsort(rng.random((_SHUFFLES, len(table))), axis=1), 2)  # twice over, to wrap around
    shuffle, start = np.divmod(rng.integers(_SHUFFLES * len(table), size=len(nodes.sizes)), len(table))
    bands = shuffles.take(shuffle * shuffles.shape[1] + start + np.arange(count)[:, None])
    places = (bands * table.shape[1]).take(owners, axis=1, mode="clip")
    places += nodes.pixels
    bins = table.take(places, mode="clip")
    low, high = _ranges(bins, nodes.starts)
    is_stuck = (low == high).all(axis=0)
    if is_stuck.any():
        stuck = nodes.select(is_stuck)
        all_low, all_high = _ranges(table[:, stuck.pixels], stuck.starts)
        other = (rng.random(all_low.shape) + (all_low == all_high)).argmin(axis=0)
        bands[0, is_stuck] = other
        bins[0, is_stuck[owners]] = table[np.repeat(other, stuck.sizes), stuck.pixels]
        low[0], high[0] = _ranges(bins[0], nodes.starts)
    return bands, bins, low, high


def _best_cuts(nodes: _Nodes, intervals: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each node, the best row of `intervals` (bands, pixels), the last interval to go left, and the gain.

    The gain is -1 if every cut leaves a side empty. A side with class weights w has an impurity, times its weight, of
    Σw - Σw² / Σw.
    """
    # The histogram has the first run of every node, then every second run, and so on, with the nodes that have most
    # runs in front. A sum over each node's classes is then a few additions of slices.
    order = np.argsort(-nodes.class_counts.astype(np.int16), kind="stable")
    position = np.empty_like(order)
    position[order] = np.arange(len(order))
    widths = len(order) - np.cumsum(np.bincount(nodes.class_counts))[:-1]
    offsets = np.cumsum(widths) - widths
    runs = len(nodes.run_starts)
    rank = np.arange(runs) - np.repeat(nodes.first_runs, nodes.class_counts)
    columns = offsets[rank] + np.repeat(position, nodes.class_counts)
    column_of_pixel = np.repeat(columns, _lengths(nodes.run_starts, len(nodes.pixels)))

    left = np.empty((count, len(intervals), runs), np.float32)
    for index, own in enumerate(intervals):
        cells = own.astype(np.intp)
        cells *= runs
        cells += column_of_pixel
        left[:, index] = np.bincount(cells, nodes.weights, count * runs).reshape(count, runs)
    for interval in range(1, count):
        left[interval] += left[interval - 1]

    def by_node(values: np.ndarray) -> np.ndarray:
        total = values[..., : len(order)].copy()
        for offset, width in zip(offsets[1:].tolist(), widths[1:].tolist()):
            total[..., :width] += values[..., offset : offset + width]
        return total

    whole = left[-1, 0]
    left = left[:-1]
    right = whole - left
    left_weight = by_node(left)
    right_weight = by_node(whole) - left_weight
    purity = by_node(left * left) / (left_weight + _TINY) + by_node(right * right) / (right_weight + _TINY)
    purity *= np.minimum(left_weight, right_weight) > 0
    purity = purity.reshape(-1, len(order))
    # The bands were drawn in random order, so the first of equal cuts favours none.
    best = purity.argmax(axis=0)
    best_purity = purity[best, np.arange(len(order))]
    gain = np.where(best_purity > 0, np.maximum(best_purity - by_node(whole * whole) / by_node(whole), 0), -1)
    cut, tried = np.divmod(best[position], len(intervals))
    return tried, cut, gain[position]


def _edge_between(
    edges: np.ndarray, bands: np.ndarray, low: np.ndarray, high: np.ndarray, share: np.ndarray | float
) -> np.ndarray:
    """The index of the edge that lies this share of the way, by value, from bin `low` to bin `high`."""
    first = bands * edges.shape[1] + np.minimum(low, edges.shape[1] - 1)
    last = first + np.clip(high.astype(np.intp) - low - 1, 0, edges.shape[1] - 1 - first % edges.shape[1])
    target = (1 - share) * edges.take(first).astype(np.float64) + share * edges.take(last).astype(np.float64)
    for _ in range(int((last - first).max()).bit_length()):  # a binary search
        middle = (first + last) >> 1
        is_lower = (edges.take(middle) < target) & (middle < last)
        first = np.where(is_lower, middle + 1, first)
        last = np.where(is_lower, last, middle)
    return first - bands * edges.shape[1]


def _ranges(bins: np.ndarray, starts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return np.minimum.reduceat(bins, starts, axis=-1), np.maximum.reduceat(bins, starts, axis=-1)


def _lengths(starts: np.ndarray, end: int) -> np.ndarray:
    return np.append(starts[1:], end) - starts


def _separate(
    trees: np.ndarray, band: np.ndarray, threshold: np.ndarray, left: np.ndarray, right: np.ndarray, value: np.ndarray
) -> list[Tree]:
    """The trees, from arrays over all their nodes in which `trees` says whose each node is."""
    order = np.argsort(trees, kind="stable")
    sizes = np.bincount(trees)
    starts = np.cumsum(sizes) - sizes
    renumbered = np.full(len(order) + 1, LEAF, np.int32)  # the extra entry is what LEAF indexes
    renumbered[order] = np.arange(len(order)) - np.repeat(starts, sizes)
    columns = [column[order] for column in (band, threshold, renumbered[left], renumbered[right], value)]
    return [Tree(*(column[start : start + size] for column in columns)) for start, size in zip(starts, sizes)]
