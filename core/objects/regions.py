"""Regions of pixels: their statistics, and which of them touch.

A label array numbers its regions from 0 and holds -1 where there is none.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any, TypeVar

import numpy as np

from ..numeric.grouping import connected_components, number_marked, run_sums, sorted_runs, starts_of_runs

T = TypeVar("T", bound="Columns")


@dataclass(frozen=True, eq=False)
class Columns:
    """A table held as arrays, with a row on the first axis of each."""

    @classmethod
    def joined(cls: type[T], parts: Sequence[T]) -> T:
        return cls(*(np.concatenate([getattr(part, field.name) for part in parts]) for field in fields(cls)))

    def __len__(self) -> int:
        return len(getattr(self, fields(self)[0].name))

    def __getitem__(self: T, rows: np.ndarray) -> T:
        rows = np.flatnonzero(rows) if rows.dtype == bool else rows
        return type(self)(*(getattr(self, field.name).take(rows, axis=0) for field in fields(self)))


@dataclass(frozen=True, eq=False)
class Edges(Columns):
    """Pairs of regions that touch."""

    first: np.ndarray
    second: np.ndarray
    border: np.ndarray  # the pixel edges that they share; 0 if they meet at corners only

    @classmethod
    def facing(cls, before: np.ndarray, after: np.ndarray, diagonal: bool) -> Edges:
        """Between the labels of adjacent lines of pixels, which run along the last axis. Pairs may repeat."""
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
        """Between the labels of a block. Pairs may repeat."""
        across = cls.facing(labels[:, :-1], labels[:, 1:], False)
        return cls.joined([across, cls.facing(labels[:-1], labels[1:], diagonal)])

    def renumbered(self, numbers: np.ndarray) -> Edges:
        return Edges(numbers.take(self.first), numbers.take(self.second), self.border)

    def distinct(self) -> Edges:
        """Each pair once, the lower number first, and no region with itself."""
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
    count: np.ndarray  # pixels

    def grouped(self, groups: np.ndarray, inner: Edges | None = None) -> Any:
        """A row for each group, from 0 up. `inner` are the links that the grouping closes, numbered by group."""
        return Sizes(np.bincount(groups, self.count))


@dataclass(frozen=True, eq=False)
class Regions(Sizes):
    perimeter: np.ndarray  # pixel edges, those of holes included
    box: np.ndarray  # (n, 4): top, left, -bottom and -right, so that the box of a union is a minimum
    mean: np.ndarray  # (n, bands)
    scatter: np.ndarray  # (n, bands): the sum of squares about the mean

    @classmethod
    def from_pixels(
        cls, pixels: np.ndarray, valid: np.ndarray, top: int, left: int, real: type = np.float64
    ) -> Regions:
        """A region for each valid pixel of a block. `pixels` is (bands, n)."""
        rows, columns = np.nonzero(valid)
        rows, columns = rows + top, columns + left
        box = np.stack([rows, columns, -1 - rows, -1 - columns], axis=1).astype(np.int32)
        mean: np.ndarray = pixels.T.astype(real, order="C")
        return cls(np.ones(len(rows)), np.full(len(rows), 4.0), box, mean, np.zeros(mean.shape, real))

    @classmethod
    def from_labels(cls, pixels: np.ndarray, labels: np.ndarray, top: int, left: int) -> Regions:
        """The regions of a block. `pixels` is (bands, n), of those that have a label."""
        groups = labels[labels >= 0]
        regions = cls.from_pixels(pixels, labels >= 0, top, left).grouped(groups)
        for one, other in ((labels[1:], labels[:-1]), (labels[:, 1:], labels[:, :-1])):
            regions.perimeter[:] -= 2 * np.bincount(one[one == other] + 1, minlength=len(regions) + 1)[1:]
        return regions

    def grouped(self, groups: np.ndarray, inner: Edges | None = None) -> Regions:
        from scipy.sparse import csc_matrix

        if not len(self):
            return self
        count = np.bincount(groups, self.count)
        shape, places = (len(count), len(self)), np.arange(len(self) + 1)
        total = csc_matrix((self.count, groups, places), shape)  # sums over a group's pixels
        members = total.tocsr()
        # About one member's mean, so that the mean of a constant region is exact.
        anchor = self.mean.take(members.indices[members.indptr[:-1]], axis=0)
        steps = self.mean - anchor.take(groups, axis=0)
        shift = total @ steps / count[:, None]
        scatter = np.maximum(total @ np.square(steps, out=steps) - count[:, None] * shift**2, 0)
        if len(self) < count.sum():
            scatter += csc_matrix((np.ones(len(self)), groups, places), shape) @ self.scatter
        sides = [np.minimum.reduceat(side.take(members.indices), members.indptr[:-1]) for side in self.box.T]
        perimeter = np.bincount(groups, self.perimeter)
        if inner is not None:
            perimeter -= 2 * np.bincount(inner.first, inner.border, len(count))
        return Regions(count, perimeter, np.stack(sides, axis=1), anchor + shift, scatter)

    @property
    def deviation(self) -> np.ndarray:
        """(n, bands), with the divisor n."""
        return np.sqrt(self.scatter / self.count[:, None])

    @property
    def compactness(self) -> np.ndarray:
        """Perimeter over the root of the area: 4 for a square, and more for any other shape."""
        return self.perimeter / np.sqrt(self.count)

    @property
    def smoothness(self) -> np.ndarray:
        """Perimeter over that of the bounding box: 1 for a shape without inlets or holes."""
        return self.perimeter / box_perimeter(self.box)


@dataclass(frozen=True, eq=False)
class RegionAdjacencyGraph:
    """Regions and their links. A kind of 0 or more says that touching pieces of that kind are one region."""

    nodes: Any  # Sizes or Regions
    kinds: np.ndarray
    links: Edges

    @classmethod
    def joined(cls, parts: Sequence[RegionAdjacencyGraph]) -> RegionAdjacencyGraph:
        starts = np.cumsum([0, *map(len, parts)])
        links = [Edges(p.links.first + at, p.links.second + at, p.links.border) for p, at in zip(parts, starts)]
        nodes = type(parts[0].nodes).joined([part.nodes for part in parts])
        return cls(nodes, np.concatenate([part.kinds for part in parts]), Edges.joined(links))

    def __len__(self) -> int:
        return len(self.kinds)

    def grouped(self, groups: np.ndarray) -> RegionAdjacencyGraph:
        """The members of a group must be of one kind."""
        links = self.links.renumbered(groups)
        nodes = self.nodes.grouped(groups, links[links.first == links.second])
        kinds = np.empty(len(nodes), self.kinds.dtype)
        kinds[groups] = self.kinds
        return RegionAdjacencyGraph(nodes, kinds, links.distinct())

    def near(self, marked: np.ndarray, steps: int) -> np.ndarray:
        """The marked regions, and those within so many links of one."""
        first, second, near = self.links.first, self.links.second, marked.copy()
        for _ in range(steps):
            reached = near.take(first) | near.take(second)
            near[first[reached]] = near[second[reached]] = True
        return near

    def part(self, kept: np.ndarray) -> RegionAdjacencyGraph:
        links = self.links[kept.take(self.links.first) & kept.take(self.links.second)]
        return RegionAdjacencyGraph(self.nodes[kept], self.kinds[kept], links.renumbered(number_marked(kept)))


def box_perimeter(box: np.ndarray) -> np.ndarray:
    return -2 * (box[:, 0] + box[:, 1] + box[:, 2] + box[:, 3])


def patches(kinds: np.ndarray, diagonal: bool) -> tuple[np.ndarray, RegionAdjacencyGraph]:
    """The labels and the graph of the connected patches of one kind. Negative kinds get no label.

    It works on the runs of equal pixels along the rows, which are far fewer than the pixels.
    """
    columns, starts = kinds.shape[1], starts_of_runs(kinds).ravel()
    places = np.flatnonzero(starts)
    lengths, run_kinds = np.diff(places, append=kinds.size), kinds.take(places)
    runs, beside = np.cumsum(starts, dtype=np.int32) - 1, np.flatnonzero(places % columns)
    cuts = np.flatnonzero(starts[:-columns] | starts[columns:])  # where a new pair of runs starts to share an edge
    parts = [
        Edges(beside - 1, beside, np.ones(len(beside), np.int32)),
        Edges(runs.take(cuts), runs.take(cuts + columns), np.diff(cuts, append=kinds.size - columns)),
    ]
    if diagonal:
        cuts = cuts[cuts % columns > 0]
        for above, below in ((cuts - 1, cuts + columns), (cuts, cuts + columns - 1)):
            parts.append(Edges(runs.take(above), runs.take(below), np.zeros(len(cuts), np.int32)))
    links = Edges.joined(parts)
    groups = links[run_kinds.take(links.first) == run_kinds.take(links.second)].components(len(places))
    graph = RegionAdjacencyGraph(Sizes(lengths), run_kinds, links).grouped(groups)
    kept = graph.kinds >= 0
    return number_marked(kept).take(groups).take(runs).reshape(kinds.shape), graph.part(kept)
