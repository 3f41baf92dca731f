"""Regions of pixels: their statistics, and which of them touch.

A label array numbers its regions from 0 and holds -1 where there is none.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any, TypeVar

import numpy as np

from ..numeric.grouping import connected_components, group_minimum, number_marked, run_sums, sorted_runs, starts_of_runs

T = TypeVar("T", bound="Columns")


@dataclass(frozen=True, eq=False)
class Columns:
    """A table held as arrays, with a row on the first axis of each."""

    @classmethod
    def joined(cls: type[T], parts: Sequence[T]) -> T:
        """The rows of all the tables, in order."""
        return cls(*(np.concatenate([getattr(part, field.name) for part in parts]) for field in fields(cls)))

    def __len__(self) -> int:
        return len(getattr(self, fields(self)[0].name))

    def __getitem__(self: T, rows: np.ndarray) -> T:
        rows = np.flatnonzero(rows) if rows.dtype == bool else rows
        return type(self)(*(getattr(self, field.name).take(rows, axis=0) for field in fields(self)))


@dataclass(frozen=True, eq=False)
class Edges(Columns):
    """The edges of a region adjacency graph: pairs of regions that touch. Each array is (edges,)."""

    first: np.ndarray
    second: np.ndarray
    border: np.ndarray  # the pixel sides that they share; 0 if they meet at corners only

    @classmethod
    def facing(cls, before: np.ndarray, after: np.ndarray, diagonal: bool) -> Edges:
        """The edges between two adjacent lines of labels, which run along the last axis. Pairs may repeat."""
        pairs = [(before, after, 1)]
        if diagonal:
            pairs += [(before[..., 1:], after[..., :-1], 0), (before[..., :-1], after[..., 1:], 0)]
        parts = []
        for one, other, border in pairs:
            touch = (one != other) & (one >= 0) & (other >= 0)
            parts.append(cls(one[touch], other[touch], np.full(np.count_nonzero(touch), border, np.int32)))
        return cls.joined(parts)

    @classmethod
    def within(cls, labels: np.ndarray, diagonal: bool) -> Edges:
        """The edges between the regions of a (rows, columns) label array. Pairs may repeat."""
        across = cls.facing(labels[:, :-1], labels[:, 1:], False)
        return cls.joined([across, cls.facing(labels[:-1], labels[1:], diagonal)])

    def renumbered(self, numbers: np.ndarray) -> Edges:
        """The same edges with region i renamed `numbers[i]`."""
        return Edges(numbers.take(self.first), numbers.take(self.second), self.border)

    def distinct(self) -> Edges:
        """Each pair once with its borders summed, the lower number first, and no region paired with itself."""
        apart = self[self.first != self.second]
        low, high = np.minimum(apart.first, apart.second), np.maximum(apart.first, apart.second)
        order, starts = sorted_runs(low.astype(np.int64) << 32 | high)
        chosen = order.take(starts)
        return Edges(low.take(chosen), high.take(chosen), run_sums(apart.border.take(order), starts))

    def components(self, count: int) -> np.ndarray:
        """The connected component of each of `count` regions, numbered in the order of their lowest regions."""
        return connected_components(count, self.first, self.second)


@dataclass(frozen=True, eq=False)
class Sizes(Columns):
    """Regions of which only the pixel count is known."""

    count: np.ndarray  # pixels

    def grouped(self, groups: np.ndarray, inner: Edges | None = None) -> Any:
        """Merge region i into group `groups[i]`. `inner` are the edges inside the groups, numbered by group."""
        return Sizes(np.bincount(groups, self.count))


@dataclass(frozen=True, eq=False)
class Regions(Sizes):
    """The size, shape and band statistics of n regions."""

    perimeter: np.ndarray  # pixel sides, those of holes included
    box: np.ndarray  # (n, 4): top, left, -bottom and -right, so that the box of a union is a minimum
    mean: np.ndarray  # (n, bands)
    scatter: np.ndarray  # (n, bands): the sum of squares about the mean

    @classmethod
    def from_labels(
        cls, pixels: np.ndarray, labels: np.ndarray, top: int, left: int, dtype: type = np.float64
    ) -> Regions:
        """The regions of a (rows, columns) label array that starts at (`top`, `left`).

        `pixels` is (bands, n), for the pixels that have a label. Means and sums of squares are held as `dtype`.
        """
        rows, columns = np.nonzero(labels >= 0)
        groups = labels[rows, columns].astype(np.intp)
        count = np.bincount(groups).astype(np.float64)
        perimeter = 4 * count
        for one, other in ((labels[1:], labels[:-1]), (labels[:, 1:], labels[:, :-1])):
            perimeter -= 2 * np.bincount(one[one == other] + 1, minlength=len(count) + 1)[1:]
        sides = (rows + top, columns + left, -1 - top - rows, -1 - left - columns)
        box = np.stack([group_minimum(groups, side, len(count)) for side in sides], axis=1).astype(np.int32)
        mean, scatter = _pooled_moments(groups, pixels, None, count)
        return cls(count, perimeter, box, mean.astype(dtype, order="C"), scatter.astype(dtype, order="C"))

    def grouped(self, groups: np.ndarray, inner: Edges | None = None) -> Regions:
        """As `Sizes.grouped`, pooling the means and sums of squares. Borders in `inner` leave the perimeter."""
        if not len(self):
            return self
        count = np.bincount(groups, self.count)
        mean, scatter = _pooled_moments(groups, self.mean.T, self.count, count)
        scatter += np.transpose([np.bincount(groups, band) for band in self.scatter.T])
        box = np.stack([group_minimum(groups, side, len(count)) for side in self.box.T], axis=1)
        perimeter = np.bincount(groups, self.perimeter)
        if inner is not None:
            perimeter -= 2 * np.bincount(inner.first, inner.border, len(count))
        return Regions(count, perimeter, box, np.ascontiguousarray(mean), np.ascontiguousarray(scatter))

    @property
    def std(self) -> np.ndarray:
        """The standard deviation of each region in each band: (n, bands), with the pixel count as divisor."""
        return np.sqrt(self.scatter / self.count[:, None])

    @property
    def compactness(self) -> np.ndarray:
        """Perimeter over the square root of the area: 4 for a square, and more for any other shape."""
        return self.perimeter / np.sqrt(self.count)

    @property
    def smoothness(self) -> np.ndarray:
        """Perimeter over that of the bounding box: 1 for a shape without inlets or holes."""
        return self.perimeter / box_perimeter(self.box)


@dataclass(frozen=True, eq=False)
class RegionAdjacencyGraph:
    """Regions as nodes, with an edge between those that touch.

    `kinds` holds an integer for each region, such as its class. Touching regions of the same kind are parts of one
    region, unless the kind is negative.
    """

    nodes: Any  # Sizes or Regions
    kinds: np.ndarray
    edges: Edges

    @classmethod
    def joined(cls, parts: Sequence[RegionAdjacencyGraph]) -> RegionAdjacencyGraph:
        """The disjoint union of the graphs, with their regions numbered consecutively."""
        starts = np.cumsum([0, *map(len, parts)])
        edges = [Edges(p.edges.first + at, p.edges.second + at, p.edges.border) for p, at in zip(parts, starts)]
        nodes = type(parts[0].nodes).joined([part.nodes for part in parts])
        return cls(nodes, np.concatenate([part.kinds for part in parts]), Edges.joined(edges))

    def __len__(self) -> int:
        return len(self.kinds)

    def grouped(self, groups: np.ndarray) -> RegionAdjacencyGraph:
        """Merge region i into group `groups[i]`. The members of a group must be of one kind."""
        edges = self.edges.renumbered(groups)
        nodes = self.nodes.grouped(groups, edges[edges.first == edges.second])
        kinds = np.empty(len(nodes), self.kinds.dtype)
        kinds[groups] = self.kinds
        return RegionAdjacencyGraph(nodes, kinds, edges.distinct())

    def near(self, marked: np.ndarray, steps: int) -> np.ndarray:
        """A mask of the marked regions and of those within `steps` edges of one."""
        first, second = self.edges.first, self.edges.second
        near = marked.copy()
        for _ in range(steps):
            reached = near.take(first) | near.take(second)
            near[first[reached]] = near[second[reached]] = True
        return near

    def part(self, kept: np.ndarray) -> RegionAdjacencyGraph:
        """The subgraph of the regions where the mask `kept` is true, renumbered from 0."""
        edges = self.edges[kept.take(self.edges.first) & kept.take(self.edges.second)]
        return RegionAdjacencyGraph(self.nodes[kept], self.kinds[kept], edges.renumbered(number_marked(kept)))


def _pooled_moments(
    groups: np.ndarray, values: np.ndarray, weights: np.ndarray | None, count: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each group's mean and sum of squares, (groups, bands), of weighted `values` (bands, n)."""
    members = np.empty(len(count), np.intp)
    members[groups] = np.arange(len(groups))
    mean, scatter = np.empty((2, len(values), len(count)))
    for band, own in enumerate(values):
        origin = own.take(members).astype(np.float64)  # one member's value, so that a constant region's mean is exact
        offsets = own - origin.take(groups)
        weighted = offsets if weights is None else offsets * weights
        shift = np.bincount(groups, weighted) / count
        mean[band] = origin + shift
        scatter[band] = np.maximum(np.bincount(groups, weighted * offsets) - count * shift**2, 0)
    return mean.T, scatter.T


def box_perimeter(box: np.ndarray) -> np.ndarray:
    """The perimeter of each bounding box, from an (n, 4) array in the form of `Regions.box`."""
    return -2 * (box[:, 0] + box[:, 1] + box[:, 2] + box[:, 3])


def patches(kinds: np.ndarray, diagonal: bool) -> tuple[np.ndarray, RegionAdjacencyGraph]:
    """Connected-component labelling of a (rows, columns) array: the labels, and the graph of the patches.

    A patch is a connected area of one kind, and negative kinds get no label. The search works on runs of equal pixels
    along the rows, which are far fewer than the pixels.
    """
    columns = kinds.shape[1]
    starts = starts_of_runs(kinds).ravel()
    places = np.flatnonzero(starts)
    run_kinds = kinds.take(places)
    runs = np.cumsum(starts, dtype=np.int32) - 1  # the run of each pixel
    beside = np.flatnonzero(places % columns)  # the runs that have another on their left
    cuts = np.flatnonzero(starts[:-columns] | starts[columns:])  # where a new pair of runs starts to touch
    parts = [
        Edges(beside - 1, beside, np.ones(len(beside), np.int32)),
        Edges(runs.take(cuts), runs.take(cuts + columns), np.diff(cuts, append=kinds.size - columns)),
    ]
    if diagonal:
        cuts = cuts[cuts % columns > 0]
        for above, below in ((cuts - 1, cuts + columns), (cuts, cuts + columns - 1)):
            parts.append(Edges(runs.take(above), runs.take(below), np.zeros(len(cuts), np.int32)))
    edges = Edges.joined(parts)
    groups = edges[run_kinds.take(edges.first) == run_kinds.take(edges.second)].components(len(places))
    graph = RegionAdjacencyGraph(Sizes(np.diff(places, append=kinds.size)), run_kinds, edges).grouped(groups)
    kept = graph.kinds >= 0
    return number_marked(kept).take(groups).take(runs).reshape(kinds.shape), graph.part(kept)
