"""Multiresolution region merging (Baatz and Schäpe, 2000). Each round merges all mutually best pairs at once.

A region of n pixels, with standard deviations s, perimeter l and bounding-box perimeter b, has the heterogeneity
(1 - shape) sum(n s) + shape (compactness n l / sqrt(n) + (1 - compactness) n l / b). The cost of a merger is the
heterogeneity of the union less that of its two parts. Band weights are multiplied into the pixels beforehand.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Callable

import numpy as np

from ..numeric.arrays import chunks
from ..numeric.grouping import number_marked, roots
from .regions import Edges, RegionAdjacencyGraph, Regions, box_perimeter

# The highest cost at the automatic scale, in units of the cost of merging two typical pixels. Tuned on the four images
# of docs/spatial.md.
_AUTOMATIC_COST = 18.0
_SEED_SHARE = 0.11  # of the highest cost; twice that of two typical pixels at the automatic scale
_TIE_BITS = (1 << 28) - 1  # the low bits of a float64 cost, which are replaced to break ties


def automatic_scale(roughness: np.ndarray, shape: float) -> float:
    """A scale, to three digits, from `roughness`: each weighted band's mean difference between adjacent pixels.

    Merging two regions of the same land cover costs about as much as their noise, whatever their size. Merging
    different land covers costs more as they grow. A limit of a few times the noise allows the first and stops the
    second.
    """
    return float(f"{np.sqrt(_AUTOMATIC_COST * ((1 - shape) * roughness.sum() + shape)):.3g}") or 1.0


@dataclass(frozen=True)
class MergeCriterion:
    """Regions merge while the cost is below `scale` squared. `shape` and `compactness` are weights from 0 to 1."""

    scale: float
    shape: float = 0.1
    compactness: float = 0.5

    @property
    def seed_limit(self) -> float:
        """The sum of the differences over the bands below which two pixels may join in `seeds.seed_regions`."""
        if self.shape == 1:  # the values do not count, so they cannot say which pixels belong together
            return 0
        shape_cost = self.shape * self.compactness * (6 * math.sqrt(2) - 8)  # of joining two pixels
        return min((_SEED_SHARE * self.scale**2 - shape_cost) / (1 - self.shape), 1e30)

    def heterogeneity(
        self, count: np.ndarray, perimeter: np.ndarray, box: np.ndarray, scatter: np.ndarray
    ) -> np.ndarray:
        """The heterogeneity of n regions, (n,), from arrays in the form of those in `Regions`."""
        root = np.sqrt(count)
        colour = np.einsum("nb->n", np.sqrt(scatter)) * root  # n s = sqrt(n scatter)
        form = perimeter * (self.compactness * root + (1 - self.compactness) * count / box_perimeter(box))
        return (1 - self.shape) * colour + self.shape * form

    def costs(self, regions: Regions, edges: Edges, heterogeneity: np.ndarray) -> np.ndarray:
        """The cost of merging along each edge, (edges,), given the heterogeneity of each region."""
        costs = np.empty(len(edges))
        for span in chunks(len(edges), max((1 << 17) // (regions.mean.shape[1] + 4), 64)):
            first, second = edges.first[span], edges.second[span]
            union = _union(regions, first, second, edges.border[span])
            costs[span] = self.heterogeneity(*union) - heterogeneity.take(first) - heterogeneity.take(second)
        return costs

    def merge(
        self, graph: RegionAdjacencyGraph, frozen: np.ndarray, check: Callable[[], None]
    ) -> tuple[RegionAdjacencyGraph, np.ndarray, np.ndarray]:
        """Merge until no pair can. Returns the new graph, each old region's number in it, and a mask of those waiting.

        A `frozen` region has neighbours that are not known yet. It waits, and so does a region whose best neighbour it
        is. `check` is called each round and may raise to cancel. The arrays of `graph` are overwritten.
        """
        regions, edges = graph.nodes, graph.edges
        # Left alone among grown neighbours, frozen pixels would later join those more often than each other.
        frozen = graph.near(frozen, 1)
        heterogeneity = self.heterogeneity(regions.count, regions.perimeter, regions.box, regions.scatter)
        costs = self.costs(regions, edges, heterogeneity)
        parents = np.arange(len(graph))
        scratch = np.empty(len(graph), np.int64)
        changed = np.zeros(len(graph), bool)
        while True:
            check()
            cheap = np.flatnonzero(costs < self.scale**2)
            best = _mutually_best(edges.first.take(cheap), edges.second.take(cheap), costs.take(cheap), scratch)
            pairs = edges[cheap.take(best)]
            pairs = pairs[~(frozen.take(pairs.first) | frozen.take(pairs.second))]
            if not len(pairs):
                break
            heterogeneity[pairs.first] = self.heterogeneity(*_merge(regions, pairs))
            parents[pairs.second] = pairs.first
            changed[pairs.first] = changed[pairs.second] = True
            stale = changed.take(edges.first) | changed.take(edges.second)
            changed[pairs.first] = changed[pairs.second] = False
            fresh = edges[stale].renumbered(parents).distinct()
            kept = np.flatnonzero(~stale)
            edges = Edges.joined([edges[kept], fresh])
            costs = np.concatenate([costs.take(kept), self.costs(regions, fresh, heterogeneity)])
        waiting = frozen.copy()
        waiting[edges.first.take(cheap)] = waiting[edges.second.take(cheap)] = True
        remains = parents == np.arange(len(graph))
        merged = RegionAdjacencyGraph(regions, graph.kinds, edges).part(remains)
        return merged, number_marked(remains).take(roots(parents)), waiting[remains]


def _union(regions: Regions, first: np.ndarray, second: np.ndarray, border: np.ndarray) -> tuple[np.ndarray, ...]:
    """The count, perimeter, box and scatter of each pair together."""
    one, other = regions.count.take(first), regions.count.take(second)
    count = one + other
    scatter = regions.mean.take(first, axis=0)
    scatter -= regions.mean.take(second, axis=0)
    scatter *= scatter
    scatter *= (one * other / count).astype(scatter.dtype)[:, None]
    scatter += regions.scatter.take(first, axis=0)
    scatter += regions.scatter.take(second, axis=0)
    perimeter = regions.perimeter.take(first) + regions.perimeter.take(second) - 2 * border
    return count, perimeter, np.minimum(regions.box.take(first, axis=0), regions.box.take(second, axis=0)), scatter


def _merge(regions: Regions, pairs: Edges) -> tuple[np.ndarray, ...]:
    """Put each pair's union in the place of its first region."""
    first, second = pairs.first, pairs.second
    union = _union(regions, first, second, pairs.border)
    mean = regions.mean.take(first, axis=0)
    share = (regions.count.take(second) / union[0]).astype(mean.dtype)
    mean += (regions.mean.take(second, axis=0) - mean) * share[:, None]
    regions.mean[first] = mean
    regions.count[first], regions.perimeter[first], regions.box[first], regions.scatter[first] = union
    return union


def _mutually_best(first: np.ndarray, second: np.ndarray, costs: np.ndarray, best: np.ndarray) -> np.ndarray:
    """The edges that are the cheapest of both their regions. `best` is working space, with a place for each region.

    Costs that agree to seven digits tie. Ties are broken as if at random: in order, a flat area would merge a pair a
    round.
    """
    keys = costs.view(np.int64)
    keys = keys ^ (keys >> 63 & np.iinfo(np.int64).max)  # whole numbers in the order of the costs
    keys &= ~_TIE_BITS
    keys |= np.arange(len(keys), dtype=np.int64) * 0x9E3779B & _TIE_BITS  # odd, so that no two are equal
    best[second] = keys
    best[first] = keys
    for ends in (first, second):
        offers = keys
        while len(lower := np.flatnonzero(offers < best.take(ends))):  # `np.minimum.at` is slow before NumPy 1.25
            ends, offers = ends.take(lower), offers.take(lower)
            best[ends] = offers
    chosen = np.flatnonzero(best.take(first) == keys)
    return chosen[best.take(second.take(chosen)) == keys.take(chosen)]
