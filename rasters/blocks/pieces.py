"""Neighbourhood operations on parts of a block. Large blocks read efficiently, but only small ones fit the cache."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Callable

import numpy as np

from ...core.cancellation import checkpoint
from ..grid import Window
from ..image import Block

BlockFunction = Callable[[Block], Sequence[np.ndarray]]


def in_subblocks(function: BlockFunction, halo: int, side: int) -> BlockFunction:
    """Wrap `function` to run on squares of `side` pixels, each with its halo. Give `Engine.transform` the same halo."""

    def run(block: Block) -> list[np.ndarray]:
        whole = Window(0, 0, *block.valid.shape)
        results: list[np.ndarray] = []
        for piece in whole.grown(-halo).split(side, side):
            checkpoint()
            outer = piece.grown(halo)
            rows, columns = outer.within(whole)
            parts = function(Block(block.values[:, rows, columns].copy(), block.valid[rows, columns].copy()))
            results = results or [np.empty((*part.shape[:-2], *whole.shape), part.dtype) for part in parts]
            for result, part in zip(results, parts):
                result[(..., *piece.within(whole))] = part[(..., *piece.within(outer))]
        return results

    return run
