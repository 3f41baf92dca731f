"""Where a classifier was trained: the positions of its training pixels, with no labels and no values."""

from __future__ import annotations

import base64
import json
import zlib
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from osgeo import osr

from ...core.errors import CovermapError
from ..gdal_calls import checked
from ..grid import Grid, spatial_reference
from ..pixel_area import PixelArea
from ..vectors.shapes import pixels_at

FORMAT_VERSION = 1
MAX_RUNS = 500_000  # about a megabyte as stored; polygons need one run for each row that they cross
_STORED_TYPE = np.dtype("<i8")


@dataclass(frozen=True, eq=False)
class Footprint:
    """A set of pixels of a grid, run-length encoded. A pixel's position is row * columns + column."""

    grid: Grid
    edges: np.ndarray  # increasing: each run's first position, then the position after its last

    def holds(self, grid: Grid, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """Whether the centre of each of these pixels of another grid lies in the footprint."""
        (own_rows, own_columns), inside = _same_places(rows, columns, grid, self.grid)
        inside[inside] = np.searchsorted(self.edges, own_rows * self.grid.columns + own_columns, "right") % 2 == 1
        return inside

    def sample(self, grid: Grid, max_count: int) -> tuple[np.ndarray, float]:
        """Pixels of another grid, (2, n), spread evenly over the footprint, and how many pixels each stands for."""
        starts, ends = self.edges.reshape(-1, 2).T
        totals = np.cumsum(ends - starts)
        count = min(int(totals[-1]), max_count)
        ranks = np.arange(count) * totals[-1] // count
        runs = np.searchsorted(totals, ranks, "right")
        rows, columns = np.divmod(ends[runs] - totals[runs] + ranks, self.grid.columns)
        scale = (
            1.0
            if self.grid.matches(grid)
            else PixelArea.from_grid(self.grid).nominal / PixelArea.from_grid(grid).nominal
        )
        return _same_places(rows, columns, self.grid, grid)[0], scale * float(totals[-1]) / count


class FootprintBuilder:
    """Gathers the pixels of a grid, which may come in any order and more than once."""

    def __init__(self, grid: Grid) -> None:
        self._grid = grid
        self._runs: list[np.ndarray] = []  # each is (2, runs): starts and ends
        self._count = 0
        self.is_too_intricate = False

    def add(self, positions: np.ndarray) -> None:
        """Take more pixels, by their positions."""
        if self.is_too_intricate or not len(positions):
            return
        self._runs.append(_merged(np.array([positions, positions + 1], np.int64)))
        self._count += self._runs[-1].shape[1]
        if self._count > 2 * MAX_RUNS:
            self._merge()

    def finish(self) -> Footprint | None:
        """The footprint; None if it has no pixels, or more than `MAX_RUNS` runs."""
        if self._runs:
            self._merge()
        return Footprint(self._grid, self._runs[0].T.ravel()) if self._runs else None

    def _merge(self) -> None:
        runs = _merged(np.hstack(self._runs))
        self._count = runs.shape[1]
        self.is_too_intricate = self._count > MAX_RUNS
        self._runs = [] if self.is_too_intricate else [runs]


def footprints_to_text(footprints: Iterable[Footprint]) -> str:
    """One line of JSON, in which equal footprints appear once."""
    entries = []
    for footprint in footprints:
        steps = np.diff(footprint.edges, prepend=0).astype(_STORED_TYPE)
        grid = footprint.grid
        entry = {
            "rows": grid.rows,
            "columns": grid.columns,
            "transform": list(grid.transform),
            "crs": grid.crs,
            "runs": base64.b64encode(zlib.compress(steps.tobytes())).decode(),
        }
        if entry not in entries:
            entries.append(entry)
    return json.dumps({"version": FORMAT_VERSION, "footprints": entries})


def footprints_from_text(text: str) -> list[Footprint]:
    """The reverse of `footprints_to_text`. Text that is damaged, or of a later version, is a ValueError."""
    try:
        stored = json.loads(text)
        if stored["version"] != FORMAT_VERSION:
            raise ValueError(f"it has format version {stored['version']}")
        footprints = []
        for entry in stored["footprints"]:
            grid = Grid(int(entry["rows"]), int(entry["columns"]), tuple(map(float, entry["transform"])), entry["crs"])
            max_bytes = 2 * MAX_RUNS * _STORED_TYPE.itemsize
            steps = zlib.decompressobj().decompress(base64.b64decode(entry["runs"]), max_bytes)
            edges = np.cumsum(np.frombuffer(steps, _STORED_TYPE))
            if not len(edges) or len(edges) % 2 or (np.diff(edges) <= 0).any():
                raise ValueError("it is damaged")
            footprints.append(Footprint(grid, edges))
    except (LookupError, TypeError, zlib.error) as error:
        raise ValueError("it is damaged") from error
    return footprints


def _same_places(rows: np.ndarray, columns: np.ndarray, source: Grid, target: Grid) -> tuple[np.ndarray, np.ndarray]:
    """The target's pixels, (2, n), under those centres of the source's pixels that are on it, and which those are."""
    x, y = source.to_map(rows + 0.5, columns + 0.5)
    if len(rows) and not source.same_crs(target):
        try:
            with checked(""):
                route = osr.CoordinateTransformation(spatial_reference(source.crs), spatial_reference(target.crs))
                x, y, _ = np.transpose(route.TransformPoints(np.column_stack([x, y]).tolist()))
        except CovermapError:  # the target's CRS does not reach this far, so the two lie in different places
            return np.empty((2, 0), np.int64), np.zeros(len(rows), bool)
    return pixels_at(target, x, y)


def _merged(runs: np.ndarray) -> np.ndarray:
    """Runs, as (2, n) starts and ends, sorted and joined where they touch or overlap."""
    starts, ends = runs[:, np.argsort(runs[0], kind="stable")]
    reach = np.maximum.accumulate(ends)
    is_gap = starts[1:] > reach[:-1]
    return np.array([starts[np.append(True, is_gap)], reach[np.append(is_gap, True)]])
