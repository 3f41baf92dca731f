"""Tidying a class map: the majority filter, and the minimum mapping unit. Both work on legend indices."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import Callable

import numpy as np

from ..numeric.arrays import histogram
from ..numeric.grouping import most_voted
from ..numeric.windows import centres, over_windows
from ..objects.regions import Edges, RegionAdjacencyGraph

_SCALE_ERROR = 0.003  # a UTM pixel's ground area is within this share of its nominal one


def whole_pixels(unit: float) -> int:
    """The fewest pixels that cover a mapping unit, where 10 m pixels still make a hectare with 100."""
    return round(unit) if abs(round(unit) - unit) <= _SCALE_ERROR * unit else math.ceil(unit)


def majority(indices: np.ndarray, classes: int, size: int, fill: bool = False) -> np.ndarray:
    """Each pixel's commonest class in a square window, but for a rim of half a window.

    On a tie a pixel keeps its own class if that is among the commonest, and else takes the first of them. Unclassified
    and nodata pixels have no vote and stay as they are, though with `fill` the unclassified take a class.
    """
    result = indices.copy()
    flat, own = indices.ravel(), centres(result, size)
    present = np.flatnonzero(histogram(indices)[:classes])
    # One maximum finds the winner, from keys that hold the votes, then whether it is the pixel's own, then its rank.
    bits = len(present).bit_length()
    kind = np.min_scalar_type(((2 * size * size + 2) << bits) - 1)
    best = np.zeros(len(own), kind)
    for rank, index in enumerate(present.tolist()):
        member = (flat == index).view(np.uint8).astype(np.min_scalar_type(size * size), copy=False)
        keys = over_windows(np.add, member, indices.shape[1], size, size).astype(kind, copy=False)
        keys += keys
        keys += centres(member.reshape(indices.shape), size)
        keys *= kind.type(1 << bits)
        keys += kind.type(len(present) - rank)
        np.maximum(best, keys, out=best)
    changed = np.flatnonzero(((best & kind.type(1 << bits)) == 0) & (best >= 2 << bits) & (own < classes + fill))
    own[changed] = present[::-1].take((best.take(changed) & (1 << bits) - 1) - 1)
    return result


@dataclass(frozen=True)
class Sieve:
    """The smallest patch takes the class that it shares most border with, until none is below `least` pixels.

    Of two equal patches the one of the first class goes first, and of two equal borders the first class wins.
    """

    least: int

    def merge(
        self, graph: RegionAdjacencyGraph, frozen: np.ndarray, check: Callable[[], None]
    ) -> tuple[RegionAdjacencyGraph, np.ndarray, np.ndarray]:
        """As `Criterion.merge`. Patches only grow, so all those smaller than their neighbours can go at once."""
        places = np.arange(len(graph))
        while True:
            check()
            links, small = graph.links, graph.nodes.count < self.least
            turn = graph.nodes.count * 2**16 + graph.kinds
            sooner = turn.take(links.first) < turn.take(links.second)
            early, late = np.where(sooner, links.first, links.second), np.where(sooner, links.second, links.first)
            ready = small & ~frozen
            ready[late] = False
            offers = Edges(early, late, links.border)[ready.take(early)]
            if not len(offers):
                return graph, places, frozen | (small & (np.bincount(np.append(early, late), minlength=len(graph)) > 0))
            going, chosen, _ = most_voted(offers.first, graph.kinds.take(offers.second), offers.border)
            kinds = graph.kinds.copy()
            kinds[going] = chosen
            groups = offers[kinds.take(offers.first) == kinds.take(offers.second)].components(len(graph))
            graph, places = replace(graph, kinds=kinds).grouped(groups), groups.take(places)
            frozen = np.bincount(groups, frozen) > 0
