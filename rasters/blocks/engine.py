"""The block engine: run a function over windows on an executor, and take the results in order.

The function runs on other threads, or on Dask workers. It reads what it needs and returns values; it never logs or
writes. Logging, writing and progress happen on the calling thread. After a Cancel or an error, the function stops at
its next `core.cancellation.checkpoint()`.
"""

from __future__ import annotations

import os
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor, Future, wait
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any, Callable, TypeVar

import numpy as np

from ...core.errors import CovermapError
from ...core.monitor import Monitor
from ..grid import TILE, Grid, Window, window_shape
from ..image import Block, Image
from ..writer import Target, Writer
from .executors import PIECES_PER_WORKER, Batch, dask_client, running

T = TypeVar("T")
Piece = TypeVar("Piece")
MAX_THREADS = 8  # more add memory, and little speed while Python's interpreter lock is shared
_WINDOWS_PER_WORKER = 32  # the idle time is then about 2 %
_MIN_TASK_PIXELS = 512 * 512


@dataclass(frozen=True)
class Engine:
    """Runs work on the windows of an image in parallel, with progress and cancellation through `monitor`."""

    monitor: Monitor = field(default_factory=Monitor)
    workers: int = 0  # how many pieces to work on at once; 0 for all that this computer, or the Dask cluster, can
    executor: Executor | None = None  # threads if None
    block_bytes: int = 16 << 20  # roughly what one window may hold

    def __post_init__(self) -> None:
        if not self.workers:
            client = dask_client(self.executor)
            cluster_threads = sum(client.nthreads().values()) if client else 0
            object.__setattr__(self, "workers", cluster_threads or min(os.cpu_count() or 1, MAX_THREADS))

    def part(self, start: float, end: float) -> Engine:
        """The engine for the step that takes the progress bar from `start` to `end`."""
        return replace(self, monitor=self.monitor.part(start, end))

    def windows(self, image: Image, extra_bytes: int = 0, square: bool = False) -> list[Window]:
        """Windows, in reading order, that cover the image or, if it has an area to map, only that.

        `extra_bytes` is what the work holds for each pixel besides the image's own. Work with a halo asks for `square`.
        """
        grid = image.grid
        extent = grid.window if image.area is None else image.area.window
        pixels = max(self.block_bytes // (len(image.used) * image.dtype.itemsize + extra_bytes + 2), 1)
        pixels = min(pixels, max(extent.size // (2 * self.workers), 1 << 14))  # work for every thread
        if dask_client(self.executor):
            # Workers stand idle during the last window, so each gets many, as long as those outweigh a task's cost.
            pixels = min(pixels, max(extent.size // (_WINDOWS_PER_WORKER * self.workers), _MIN_TASK_PIXELS))
        # Thin windows across the image leave a whole row of the output's tiles unfinished, and so in memory.
        is_too_wide = grid.columns * TILE * extra_bytes > 2 * self.block_bytes
        square = square or is_too_wide or extent.columns < grid.columns
        return windows_in_area(image, *window_shape(grid.columns, image.block, pixels, square))

    def map(self, function: Callable[[Piece], T], pieces: Sequence[Piece]) -> Iterator[T]:
        """`function(piece)` for each piece, in order, with only a few results waiting at any time."""
        upcoming = iter(range(len(pieces)))
        pending: deque[Future[T]] = deque()
        with running(Batch(function, pieces), self.executor, self.workers) as submit:
            try:
                for done in range(len(pieces)):
                    self.monitor.progress(done / len(pieces))
                    room = PIECES_PER_WORKER * self.workers - len(pending)
                    pending.extend(submit(index) for index in islice(upcoming, room))
                    while not wait([pending[0]], timeout=0.1).done:
                        self.monitor.check()
                    yield pending.popleft().result()
                self.monitor.progress(1)
            finally:
                for future in pending:
                    future.cancel()

    def write(
        self,
        function: Callable[[Window], tuple[Sequence[np.ndarray], Any]],
        windows: Sequence[Window],
        grid: Grid,
        targets: Sequence[Target],
        sparse: bool = False,
    ) -> Any:
        """Write rasters. `function` gives an array for each target, and counts, whose sum is returned.

        Whatever the windows leave out is nodata, and takes no room. With `sparse`, `function` may give no arrays too.
        """
        sparse = sparse or sum(window.size for window in windows) < grid.window.size
        writers: list[Writer] = []
        total = 0
        try:
            writers.extend(Writer(target, grid, sparse) for target in targets)
            for (arrays, counts), window in zip(self.map(function, windows), windows):
                total = total + counts
                for writer, array in zip(writers, arrays):
                    writer.write(window, array)
            for writer in writers:
                writer.finish(self.monitor)
        finally:
            for writer in writers:
                writer.abandon()
        return total

    def transform(
        self,
        image: Image,
        function: Callable[[Block], Sequence[np.ndarray]],
        targets: Sequence[Target],
        halo: int = 0,
        extra_bytes: int = 0,
    ) -> int:
        """Write rasters computed from one image, and return its number of valid pixels.

        `function` gets each window with `halo` more pixels on every side, and gives an array of the same rows and
        columns for each target. The halo is then cut off.
        """

        def compute(window: Window) -> tuple[list[np.ndarray], np.ndarray]:
            block = image.read(window.grown(halo))
            rows, columns = window.within(window.grown(halo))
            fill = 0 if block.fill is None else np.count_nonzero(block.fill[rows, columns])
            counts = np.array([np.count_nonzero(block.valid[rows, columns]), fill])
            if image.area is not None and not block.valid[rows, columns].any():
                return [], counts
            return [array[..., rows, columns] for array in function(block)], counts

        written = sum(len(target.names) * np.dtype(target.dtype).itemsize for target in targets)
        windows = self.windows(image, written + extra_bytes, square=halo > 0)
        valid, fill = self.write(compute, windows, image.grid, targets, sparse=image.area is not None)
        if fill:
            self.monitor.info(
                f"{fill:,} pixels are 0 in every band of the image or of one date, or lie in its collar. "
                "They count as fill."
            )
        require_pixels(image, valid)
        return int(valid)


def windows_in_area(image: Image, rows: int, columns: int, margin: int = 0) -> list[Window]:
    """The image in windows of that shape, without those that are more than `margin` pixels from its area to map.

    There is always one, so that an area off the image is found to have no valid pixel in the usual way.
    """
    whole = image.grid.window
    if image.area is None:
        return whole.split(rows, columns)
    candidates = (image.area.window.grown(margin).snapped(rows, columns) & whole).split(rows, columns)
    reached = [window for window in candidates if image.area.near(window.grown(margin))]
    return reached or [Window(0, 0, rows, columns) & whole]


def tile_rows(image: Image, side: int) -> list[Window]:
    """Square tiles for work that joins each to its neighbours: equally long rows of them, in reading order.

    Rows and columns of tiles far from the area to map are left out. No valid pixel touches the gaps that they leave.
    """
    reached = windows_in_area(image, side, side, margin=1)
    tops = sorted({tile.top for tile in reached})
    lefts = sorted({tile.left for tile in reached})
    return [Window(top, left, side, side) & image.grid.window for top in tops for left in lefts]


def require_pixels(image: Image, count: int) -> None:
    """Raise an error that names the possible causes if `count`, the image's number of valid pixels, is 0."""
    if count:
        return
    causes = ["nodata in some band"]
    if image.area is not None:
        causes.append("outside the area")
    if image.exclude is not None:
        causes.append("excluded")
    if image.grid is not image.file_grid:
        causes.append("off the other raster's extent")
    raise CovermapError(f"{image.name} has no valid pixel: every one is {' or '.join(causes)}.")
