"""Tidying a class map: the majority filter, and the minimum mapping unit. Both work on legend indices."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import Callable

import numpy as np

from ..numeric.arrays import histogram
from ..numeric.grouping import plurality_vote
from ..numeric.windows import centres, over_windows
from ..objects.regions import Edges, RegionAdjacencyGraph

LONE_PIXEL_MARGIN = 8  # each round of `absorb_lone_pixels` looks two pixels further
_SCALE_ERROR = 0.003  # a UTM pixel's ground area is within this share of its nominal one


def whole_pixels(unit: float) -> int:
    """Round a mapping unit up to whole pixels, ignoring an excess that the projection's scale error can explain."""
    return round(unit) if abs(round(unit) - unit) <= _SCALE_ERROR * unit else math.ceil(unit)


def majority_filter(indices: np.ndarray, classes: int, size: int, fill: bool = False) -> np.ndarray:
    """The majority filter of (rows, columns) legend indices. A margin of half a window is not valid in the result.

    On a tie a pixel keeps its own class if that is among the most frequent, and otherwise takes the first of them.
    Unclassified and nodata pixels have no vote and do not change, except that `fill` gives unclassified pixels a class.
    """
    result = indices.copy()
    flat = indices.ravel()
    own = centres(result, size)
    present = np.flatnonzero(histogram(indices)[:classes])
    # One maximum finds the winner, from keys that hold the votes, then whether it is the pixel's own, then its rank.
    bits = len(present).bit_length()
    key_type = np.min_scalar_type(((2 * size * size + 2) << bits) - 1)
    best = np.zeros(len(own), key_type)
    for rank, index in enumerate(present.tolist()):
        member = (flat == index).view(np.uint8).astype(np.min_scalar_type(size * size), copy=False)
        keys = over_windows(np.add, member, indices.shape[1], size, size).astype(key_type, copy=False)
        keys += keys
        keys += centres(member.reshape(indices.shape), size)
        keys *= key_type.type(1 << bits)
        keys += key_type.type(len(present) - rank)
        np.maximum(best, keys, out=best)
    outvoted = ((best & key_type.type(1 << bits)) == 0) & (best >= 2 << bits)
    may_change = own <= classes if fill else own < classes  # the index after the classes is unclassified
    changed = np.flatnonzero(outvoted & may_change)
    own[changed] = present[::-1].take((best.take(changed) & (1 << bits) - 1) - 1)
    return result


def absorb_lone_pixels(indices: np.ndarray, classes: int, diagonal: bool) -> np.ndarray:
    """The first rounds of `Sieve`, for patches of one pixel, done on the grid of (rows, columns) legend indices.

    Such patches are most of a noisy map's, and cost far less here than in a graph. The result is not valid within
    `LONE_PIXEL_MARGIN` of the edge.
    """
    result = indices.copy()
    flat = result.ravel()
    columns = indices.shape[1]
    sides = [-columns, -1, 1, columns]
    steps = [*sides, -columns - 1, 1 - columns, columns - 1, columns + 1] if diagonal else sides
    start, stop = columns + 1, len(flat) - columns - 1
    own = flat[start:stop]
    no_class = np.iinfo(flat.dtype).max
    for _ in range(LONE_PIXEL_MARGIN // 2):
        ready = own < classes
        for step in steps:
            ready &= own != flat[start + step : stop + step]
        lone_class = np.full(len(flat), no_class, flat.dtype)  # of the lone pixels
        lone_class[start:stop] = own | (~ready * flat.dtype.type(no_class))
        for step in steps:  # of two lone neighbours, the first class goes first
            ready &= own < lone_class[start + step : stop + step]
        places = np.flatnonzero(ready) + start
        around = np.array([flat.take(places + step) for step in sides])
        votes = (around[:, None] == around).sum(axis=0, dtype=np.uint8) * (around < classes)
        winners = (around | (votes < votes.max(axis=0)) * flat.dtype.type(no_class)).min(axis=0)
        flat[places] = np.where(winners < classes, winners, flat.take(places))
        if not len(places):
            break
    return result


@dataclass(frozen=True)
class Sieve:
    """The smallest patch takes the class that it shares the longest border with, until none is below `min_pixels`.

    Ties of size and of border length go to the first class.
    """

    min_pixels: int

    def merge(
        self, graph: RegionAdjacencyGraph, frozen: np.ndarray, check: Callable[[], None]
    ) -> tuple[RegionAdjacencyGraph, np.ndarray, np.ndarray]:
        """As `MergeCriterion.merge`. Patches only grow, so all those smaller than their neighbours merge at once."""
        places = np.arange(len(graph))
        while True:
            check()
            edges = graph.edges
            small = graph.nodes.count < self.min_pixels
            priority = graph.nodes.count * 2**16 + graph.kinds  # by size, then by class
            goes_first = priority.take(edges.first) < priority.take(edges.second)
            early = np.where(goes_first, edges.first, edges.second)
            late = np.where(goes_first, edges.second, edges.first)
            ready = small & ~frozen
            ready[late] = False
            offers = Edges(early, late, edges.border)[ready.take(early)]
            if not len(offers):
                has_neighbour = np.bincount(np.append(early, late), minlength=len(graph)) > 0
                return graph, places, frozen | (small & has_neighbour)
            absorbed, chosen, _ = plurality_vote(offers.first, graph.kinds.take(offers.second), offers.border)
            kinds = graph.kinds.copy()
            kinds[absorbed] = chosen
            groups = offers[kinds.take(offers.first) == kinds.take(offers.second)].components(len(graph))
            graph = replace(graph, kinds=kinds).grouped(groups)
            places = groups.take(places)
            frozen = np.bincount(groups, frozen) > 0
