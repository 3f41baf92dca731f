"""Merging the regions of a raster of any size, without seams.

Each tile merges what it can by itself. The regions on its inner sides are frozen, as their neighbours are not known,
and whatever depends on them waits. A row of tiles then joins the front, where the merging goes on with only the
bottom side frozen. A region leaves the front once nothing near it waits, so the front stays a narrow strip.
"""

from __future__ import annotations

import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import IO, Callable

import numpy as np

from ...core import limits
from ...core.cancellation import checkpoint
from ...core.numeric.grouping import number_marked, relabel, roots
from ...core.objects.regions import Edges, RegionAdjacencyGraph
from ..grid import Window
from ..image import Image
from ..writer import Target
from .engine import Engine, tile_rows

MAX_PIECES = 200_000_000
_MARGIN = 3  # in graph edges; a merger changes its neighbours' costs, and theirs may follow

Start = Callable[[Window], "tuple[np.ndarray, RegionAdjacencyGraph]"]  # a tile's labels and regions before any merging
Merge = Callable[
    [RegionAdjacencyGraph, np.ndarray, Callable[[], None]], "tuple[RegionAdjacencyGraph, np.ndarray, np.ndarray]"
]


@dataclass(frozen=True, eq=False)
class _Tile:
    stored: np.ndarray  # for each pixel, its piece's number plus 1; 0 for none
    kinds: np.ndarray  # of all its pieces
    graph: RegionAdjacencyGraph  # the pieces that go on to the front
    pieces: np.ndarray  # their numbers
    sides: tuple[np.ndarray, ...]  # the top, bottom, left and right pixels, as places in the graph


@dataclass(frozen=True, eq=False)
class Merged:
    """The result of `merge_regions`. A *piece* is a region as its tile left it, numbered across all tiles."""

    regions: np.ndarray  # for each piece, the first piece of its region
    kinds: np.ndarray  # for each first piece, its region's kind
    _tiles: Sequence[Window]
    _starts: Sequence[int]
    _scratch: IO[bytes]

    def write(
        self,
        values: np.ndarray,
        image: Image,
        target: Target,
        engine: Engine,
        finish: Callable[[Window, np.ndarray], np.ndarray] = lambda window, values: values,
    ) -> None:
        """Write each piece's entry in `values`, and nodata elsewhere. `finish` may alter each tile before writing."""
        bounds = dict(zip(self._tiles, zip(self._starts, self._starts[1:])))

        def paint(window: Window) -> tuple[list[np.ndarray], int]:
            table = np.insert(values[slice(*bounds[window])], 0, target.nodata or 0)
            return [finish(window, table.take(np.load(self._scratch)))], 0

        self._scratch.seek(0)
        in_order = replace(engine, workers=1, executor=None)
        in_order.write(paint, self._tiles, image.grid, [target])


def scratch_file(target: Target) -> IO[bytes]:
    """A temporary file beside the output, since the system's temporary folder may be held in memory."""
    return tempfile.TemporaryFile(dir=target.path.parent)


def merge_regions(
    image: Image, side: int, diagonal: bool, start: Start, merge: Merge, scratch: IO[bytes], engine: Engine
) -> Merged:
    """Merge the image's regions in tiles of `side` pixels, keeping the tiles' labels in `scratch`.

    `start` gives a tile's initial labels and graph, and `merge` is `MergeCriterion.merge` or `Sieve.merge`.
    With `diagonal`, pixels that meet at a corner are neighbours.
    """
    windows = tile_rows(image, side)
    whole = Window.around(windows)
    front = _Front(diagonal, merge, engine.monitor.check)
    starts = [0]  # the number of each tile's first piece
    kinds = []

    def stored(row: Iterator[tuple[_Tile, Window]]) -> Iterator[_Tile]:
        for tile, _ in row:
            np.save(scratch, tile.stored)
            kinds.append(tile.kinds)
            starts.append(starts[-1] + len(tile.kinds))
            remedy = "Make them larger, or work on a smaller area."
            limits.require_at_most(starts[-1], MAX_PIECES, "regions so far", remedy)
            yield replace(tile, stored=np.empty(0), pieces=tile.pieces + starts[-2])

    tiles = engine.map(lambda window: _merge_tile(window, whole, start, merge), windows)
    for bottom, row in groupby(zip(tiles, windows), lambda pair: pair[1].bottom):
        front.advance(list(stored(row)), is_last=bottom == whole.bottom)
    parents = np.arange(starts[-1], dtype=np.int32)
    final_kinds = np.concatenate(kinds)
    for pieces, firsts, new_kinds in front.changes:
        parents[pieces] = firsts
        final_kinds[firsts] = new_kinds
    return Merged(roots(parents), final_kinds, windows, starts, scratch)


def _merge_tile(window: Window, whole: Window, start: Start, merge: Merge) -> _Tile:
    labels, graph = start(window)
    is_inner = (window.top > 0, window.bottom < whole.bottom, window.left > 0, window.right < whole.right)
    frozen = _marked(len(graph), [side for side, inner in zip(_sides(labels), is_inner) if inner])
    graph, groups, waiting = merge(graph, frozen, checkpoint)
    labels = relabel(labels, groups)
    kept = graph.near(waiting, _MARGIN)
    sides = tuple(relabel(side, number_marked(kept)) for side in _sides(labels))
    stored = (labels + 1).astype(np.min_scalar_type(len(graph)))
    return _Tile(stored, graph.kinds, graph.part(kept), np.flatnonzero(kept), sides)


def _sides(labels: np.ndarray) -> tuple[np.ndarray, ...]:
    return labels[0], labels[-1], labels[:, 0], labels[:, -1]


def _marked(count: int, lines: Sequence[np.ndarray]) -> np.ndarray:
    marked = np.zeros(count + 1, bool)  # -1 marks the spare place
    for line in lines:
        marked[line] = True
    return marked[:-1]


class _Front:
    """The regions that may still change, carried from one row of tiles to the next."""

    def __init__(self, diagonal: bool, merge: Merge, check: Callable[[], None]) -> None:
        self._diagonal = diagonal
        self._merge = merge
        self._check = check
        self._carried: list[_Tile] = []  # empty, or what is left of the rows above as one tile
        self.changes: list[tuple[np.ndarray, ...]] = []  # pieces, the first pieces of their regions, and new kinds

    def advance(self, row: list[_Tile], is_last: bool) -> None:
        """Join the next row of tiles to the front, merge across the seams, and drop the regions that are final."""
        parts = [*self._carried, *row]
        graph = RegionAdjacencyGraph.joined([part.graph for part in parts])
        pieces = np.concatenate([part.pieces for part in parts])
        offsets = np.cumsum([0, *(len(part.graph) for part in parts)])
        sides = [[np.where(side < 0, -1, side + at) for side in part.sides] for part, at in zip(parts, offsets)]
        tops, bottoms, lefts, rights = zip(*sides[len(self._carried) :])
        facing = list(zip(rights, lefts[1:]))
        if self._carried:
            _, bottom_above = sides[0]
            facing.append((bottom_above, np.concatenate(tops)))
        seams = Edges.joined([graph.edges[np.empty(0, int)], *(Edges.facing(*pair, self._diagonal) for pair in facing)])

        kinds = graph.kinds.take(seams.first)
        joined = seams[(kinds >= 0) & (kinds == graph.kinds.take(seams.second))].components(len(graph))
        graph = replace(graph, edges=Edges.joined([graph.edges, seams])).grouped(joined)
        bottom = relabel(np.concatenate(bottoms), joined)
        graph, groups, waiting = self._merge(graph, _marked(len(graph), [] if is_last else [bottom]), self._check)

        places = groups.take(joined)
        firsts = np.empty(len(graph), pieces.dtype)
        firsts[places[::-1]] = pieces[::-1]
        self.changes.append((pieces.astype(np.int32), firsts.take(places).astype(np.int32), graph.kinds.take(places)))
        kept = graph.near(waiting, _MARGIN)
        bottom = relabel(relabel(bottom, groups), number_marked(kept))
        self._carried = [_Tile(np.empty(0), np.empty(0), graph.part(kept), firsts[kept], (bottom[:0], bottom))]
