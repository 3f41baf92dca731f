"""Multiresolution region merging (Baatz and Schäpe), in rounds that merge every mutually best pair at once.

A region of n pixels, with band deviations s, perimeter l and bounding-box perimeter b, has the heterogeneity
(1 - shape) sum(n s) + shape (compactness n l / sqrt(n) + (1 - compactness) n l / b). The cost of a merger is the
heterogeneity of the union less that of its two parts. Band weights are multiplied into the pixels beforehand.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Callable

import numpy as np

from ..numeric.arrays import chunks
from ..numeric.grouping import number_marked, roots
from .regions import Edges, RegionAdjacencyGraph, Regions, box_perimeter

_USUAL_COST = 18.0  # of the last merger at the automatic scale, in units of the cost of joining two usual pixels
_TIE_BITS = (1 << 28) - 1


def automatic_scale(roughness: np.ndarray, shape: float) -> float:
    """From the weighted bands' mean differences between adjacent pixels, to three digits.

    Joining two samples of one cover costs about their noise whatever their size, while the cost of joining two
    covers grows with size. So a few times the noise lets the first through and stops the second.
    """
    return float(f"{np.sqrt(_USUAL_COST * ((1 - shape) * roughness.sum() + shape)):.3g}") or 1.0


@dataclass(frozen=True)
class Criterion:
    scale: float
    shape: float = 0.1
    compactness: float = 0.5

    def heterogeneity(
        self, count: np.ndarray, perimeter: np.ndarray, box: np.ndarray, scatter: np.ndarray
    ) -> np.ndarray:
        root = np.sqrt(count)
        colour = np.einsum("nb->n", np.sqrt(scatter)) * root  # n s = sqrt(n scatter)
        form = perimeter * (self.compactness * root + (1 - self.compactness) * count / box_perimeter(box))
        return (1 - self.shape) * colour + self.shape * form

    def region_heterogeneity(self, regions: Regions) -> np.ndarray:
        return self.heterogeneity(regions.count, regions.perimeter, regions.box, regions.scatter)

    def costs(self, regions: Regions, links: Edges, own: np.ndarray) -> np.ndarray:
        """Of merging each linked pair. `own` is the heterogeneity of each region."""
        costs = np.empty(len(links))
        for span in chunks(len(links), max((1 << 17) // (regions.mean.shape[1] + 4), 64)):
            first, second = links.first[span], links.second[span]
            union = _union(regions, first, second, links.border[span])
            costs[span] = self.heterogeneity(*union) - own.take(first) - own.take(second)
        return costs

    def merge(
        self, graph: RegionAdjacencyGraph, frozen: np.ndarray, check: Callable[[], None]
    ) -> tuple[RegionAdjacencyGraph, np.ndarray, np.ndarray]:
        """Merge until no pair can. Gives the new graph, each old region's place in it, and the regions that wait.

        A frozen region has neighbours that are not known yet. It does not merge, and so neither does a region whose
        best neighbour it is. The graph's own arrays are used up.
        """
        regions, links, count = graph.nodes, graph.links, len(graph)
        # Left alone among grown neighbours, frozen pixels would later join those more often than each other.
        frozen = graph.near(frozen, 1)
        own, parents = self.region_heterogeneity(regions), np.arange(count)
        costs, best, changed = self.costs(regions, links, own), np.empty(count, np.int64), np.zeros(count, bool)
        while True:
            check()
            cheap = np.flatnonzero(costs < self.scale**2)
            pairs = links[
                cheap.take(_mutually_best(links.first.take(cheap), links.second.take(cheap), costs.take(cheap), best))
            ]
            pairs = pairs[~(frozen.take(pairs.first) | frozen.take(pairs.second))]
            if not len(pairs):
                break
            own[pairs.first] = self.heterogeneity(*_merge(regions, pairs))
            parents[pairs.second] = pairs.first
            changed[pairs.first] = changed[pairs.second] = True
            stale = changed.take(links.first) | changed.take(links.second)
            changed[pairs.first] = changed[pairs.second] = False
            fresh, kept = links[stale].renumbered(parents).distinct(), np.flatnonzero(~stale)
            links = Edges.joined([links[kept], fresh])
            costs = np.concatenate([costs.take(kept), self.costs(regions, fresh, own)])
        waiting = frozen.copy()
        waiting[links.first.take(cheap)] = waiting[links.second.take(cheap)] = True
        left = parents == np.arange(count)
        return (
            RegionAdjacencyGraph(regions, graph.kinds, links).part(left),
            number_marked(left).take(roots(parents)),
            waiting[left],
        )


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
    """The links that are the cheapest of both their regions. `best` is working space, with a place for each region.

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
