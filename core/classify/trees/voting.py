"""Counting the votes of a group of trees.

Walking each pixel down each tree costs NumPy several nanoseconds a step. `BitSlicedTrees` instead holds the set of
pixels that reach a node as one bit a pixel, so that a split is two bitwise operations on 64 pixels at a time. That
visits every node and is still several times faster, unless the trees are very large: those are `WalkedTrees`.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ...numeric.arrays import chunks
from .bins import Bins
from .tree import LEAF, Tree

WORD = 64  # pixels
# For the sets of all the nodes. With two threads, less makes them wait for the interpreter's lock between short
# operations, and more overflows a 32 MB cache.
_BUFFER_WORDS = 3 << 19
_MIN_WORDS = 32
_MAX_WORDS = 1024
_WALKED_PIXELS = 1 << 15
_NIBBLE = 16  # values in half a byte


class WalkedTrees:
    """Trees that vote by walking each pixel to its leaf."""

    def __init__(self, trees: Sequence[Tree], classes: int) -> None:
        self._trees = trees
        self._classes = classes

    def votes(self, pixels: np.ndarray, voters: np.ndarray | None = None) -> np.ndarray:
        """Each class's votes, (classes, n) of uint8, for pixels (bands, n) of float32.

        `voters`, (trees, n) of bool, says which trees may vote on each pixel.
        """
        votes = np.zeros((self._classes, pixels.shape[1]), np.uint8)
        indices = np.arange(self._classes, dtype=np.uint16)[:, None]
        for span in chunks(pixels.shape[1], _WALKED_PIXELS):
            chunk = np.ascontiguousarray(pixels[:, span])
            for index, tree in enumerate(self._trees):
                ballots = tree.value.take(tree.leaves(chunk)) == indices
                votes[:, span] += (ballots if voters is None else ballots & voters[index, span]).view(np.uint8)
        return votes


class BitSlicedTrees:
    """Trees that vote by splitting sets of pixels, a level of all the trees at a time.

    The sets are rows of one buffer: the roots, then each level's left children and its right children, and last an
    empty set.
    """

    def __init__(self, trees: Sequence[Tree], classes: int, bins: Bins) -> None:
        """Every threshold must be one of the edges of `bins`."""
        self._trees = len(trees)
        self._classes = classes
        sizes = [len(tree) for tree in trees]
        roots = np.cumsum(sizes) - sizes
        owner = np.repeat(np.arange(len(trees)), sizes)
        band, threshold, left, right, value = (
            np.concatenate([getattr(tree, key) for tree in trees])
            for key in ("band", "threshold", "left", "right", "value")
        )
        is_split = band != LEAF
        test = np.zeros(len(band), np.intp)
        self._tests = _Tests(band[is_split], threshold[is_split], bins)
        test[is_split] = self._tests.rows

        self._levels = []  # the rows of a level's splits, and their tests
        row = np.empty(len(band), np.intp)
        nodes = roots
        end = 0
        while len(nodes):
            row[nodes] = np.arange(end, end + len(nodes))
            end += len(nodes)
            splits = nodes[is_split[nodes]]
            if len(splits):
                self._levels.append((row[splits], test[splits]))
            nodes = (np.array([left[splits], right[splits]]) + roots[owner[splits]]).ravel()
        self._rows = end + 1
        self._leaves = _leaves_by_class(row[~is_split], owner[~is_split], value[~is_split], len(trees), end)

    def votes(self, bins: np.ndarray, voters: np.ndarray | None = None) -> np.ndarray:
        """Each class's votes, (classes, n) of uint8, for binned pixels (bands, n).

        `voters`, (trees, n) of bool, says which trees may vote on each pixel.
        """
        votes = np.empty((self._classes, bins.shape[1]), np.uint8)
        words = int(np.clip(_BUFFER_WORDS // (self._rows + self._tests.size), _MIN_WORDS, _MAX_WORDS)) // 8 * 8
        buffer = np.empty(self._rows * words, np.uint64)
        for span in chunks(bins.shape[1], words * WORD):
            outcomes = self._tests.outcomes(bins[:, span])
            sets = buffer[: self._rows * outcomes.shape[1]].reshape(self._rows, -1)
            sets[: self._trees] = ~np.uint64(0) if voters is None else _pack(voters[:, span])
            sets[-1] = 0
            self._split(sets, outcomes)
            ballots = np.zeros((self._classes, self._trees, sets.shape[1]), np.uint64)
            for index, rows in self._leaves:
                np.bitwise_or.reduce(sets.take(rows, axis=0, mode="clip"), axis=0, out=ballots[index])
            unpacked = np.unpackbits(ballots.view(np.uint8), axis=-1, count=span.stop - span.start)
            np.add.reduce(unpacked, axis=1, out=votes[:, span])
        return votes

    def _split(self, sets: np.ndarray, outcomes: np.ndarray) -> None:
        start = self._trees
        for parents, tests in self._levels:
            middle = start + len(parents)
            left = sets[start:middle]
            right = sets[middle : middle + len(parents)]
            sets[:start].take(parents, axis=0, mode="clip", out=left)
            outcomes.take(tests, axis=0, mode="clip", out=right)
            right &= left
            left ^= right
            start = middle + len(parents)


class _Tests:
    """The distinct tests 'is this band's bin above that one?' of some splits.

    A byte is above another if its high half is above, or is at least equal while its low half is above. So 33 sets
    for each band answer all of its tests.
    """

    def __init__(self, bands: np.ndarray, thresholds: np.ndarray, bins: Bins) -> None:
        self._bands, places = np.unique(bands, return_inverse=True)
        distinct, self.rows = np.unique(places * 256 + bins.edge_indices(bands, thresholds), return_inverse=True)
        place, edge = np.divmod(distinct, 256)
        high, low = np.divmod(edge, _NIBBLE)
        # Rows of the table in `outcomes`, which is (17 values, 2 halves, bands).
        count = len(self._bands)
        self._high_reaches = (2 * high + 1) * count + place
        self._high_exceeds = self._high_reaches + 2 * count
        self._low_exceeds = 2 * (low + 1) * count + place
        self.size = len(distinct) + 2 * _NIBBLE * count  # in sets

    def outcomes(self, bins: np.ndarray) -> np.ndarray:
        """The set of pixels that pass each test, (tests, words), for binned pixels (bands, n)."""
        masks = np.uint8(1) << np.arange(8, dtype=np.uint8)
        bits = _pack(bins[self._bands] & masks[:, None, None])
        words = bits.shape[-1]
        bits = bits.reshape(2, 4, len(self._bands), words)
        reaches = np.empty((_NIBBLE + 1, 2, len(self._bands), words), np.uint64)  # is the half at least this value?
        reaches[0] = ~np.uint64(0)
        reaches[_NIBBLE] = 0
        for power in range(4):  # from the answers for the lower bits, those for one bit more
            known = 1 << power
            np.bitwise_and(reaches[:known], bits[:, power], out=reaches[known : 2 * known])
            reaches[:known] |= bits[:, power]
        table = reaches.reshape(-1, words)
        passed = table.take(self._low_exceeds, axis=0, mode="clip")
        passed &= table.take(self._high_reaches, axis=0, mode="clip")
        passed |= table.take(self._high_exceeds, axis=0, mode="clip")
        return passed


def _pack(flags: np.ndarray) -> np.ndarray:
    """Whether each value is not 0, as bits in words along the last axis."""
    packed = np.packbits(flags, axis=-1)
    if packed.shape[-1] % 8:
        packed = np.concatenate([packed, np.zeros((*packed.shape[:-1], -packed.shape[-1] % 8), np.uint8)], axis=-1)
    return np.ascontiguousarray(packed).view(np.uint64)


def _leaves_by_class(
    rows: np.ndarray, owners: np.ndarray, classes: np.ndarray, trees: int, empty_row: int
) -> list[tuple[int, np.ndarray]]:
    """Each class that has leaves, with their rows as (leaves, trees). The empty set fills the shorter columns."""
    keys = classes.astype(np.intp) * trees + owners
    order = np.argsort(keys, kind="stable")
    keys = keys[order]
    ranks = np.arange(len(keys)) - np.searchsorted(keys, keys)
    present, starts = np.unique(keys // trees, return_index=True)
    tables = []
    for index, start, stop in zip(present.tolist(), starts, [*starts[1:], len(keys)]):
        table = np.full((ranks[start:stop].max() + 1, trees), empty_row)
        table[ranks[start:stop], keys[start:stop] % trees] = rows[order[start:stop]]
        tables.append((index, table))
    return tables
