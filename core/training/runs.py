"""Run-length encoding of labelled pixels. Its memory grows with the outlines, not the areas."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..monitor import Monitor
from ..numeric.grouping import connected_components


@dataclass(frozen=True, eq=False)
class Runs:
    """Runs of equally labelled pixels along the rows. Each array has an entry for each run.

    A start is row * stride + column. The stride is one more than the image's width, so that rows do not touch.
    """

    stride: int
    starts: np.ndarray  # ascending
    lengths: np.ndarray
    labels: np.ndarray

    @classmethod
    def from_positions(cls, positions: np.ndarray, labels: np.ndarray, columns: int) -> Runs:
        """Encode the labels of pixels at ascending positions, given as row * columns + column."""
        places = positions + positions // columns
        first = np.flatnonzero(np.append(True, (np.diff(places) != 1) | (np.diff(labels) != 0)))
        lengths = np.diff(first, append=len(places)).astype(np.int32)
        return cls(columns + 1, places[first], lengths, labels[first].astype(np.int32))

    @classmethod
    def joined(cls, parts: Sequence[Runs]) -> Runs:
        """The runs of several parts of one image, together and in order."""
        starts = np.concatenate([part.starts for part in parts])
        order = np.argsort(starts, kind="stable")
        lengths = np.concatenate([p.lengths for p in parts])
        labels = np.concatenate([p.labels for p in parts])
        return cls(parts[0].stride, starts[order], lengths[order], labels[order])

    def labels_at(self, positions: np.ndarray, step: int = 0) -> np.ndarray:
        """The label at each position, or `step` places on from it; -1 where there is none."""
        runs = self._run_at(positions + positions // (self.stride - 1) + step)
        return np.where(runs >= 0, self.labels[runs], -1)

    def on_edge(self, positions: np.ndarray) -> np.ndarray:
        """True where any of the eight neighbours has another label, or none."""
        own = self.labels_at(positions)
        steps = (down * self.stride + across for down in (-1, 0, 1) for across in (-1, 0, 1) if down or across)
        return np.any([self.labels_at(positions, step) != own for step in steps], axis=0)

    def patches(self, divisible: np.ndarray, monitor: Monitor) -> tuple[Runs, np.ndarray]:
        """The runs labelled by connected patch, diagonals included, and the label that each patch had.

        A label that is not `divisible` stays one patch. Patches are in order of label, then of reading.
        """
        count = len(self.starts)
        whole = np.flatnonzero(~divisible[self.labels])
        links = [(whole, count + self.labels[whole])]  # through a node that stands for the label
        # Where two runs touch, one of them does so with its first pixel.
        for step in (-1, -self.stride - 1, -self.stride, self.stride - 1, self.stride):
            monitor.check()
            others = self._run_at(self.starts + step)
            touching = np.flatnonzero((others >= 0) & (self.labels[others] == self.labels))
            links.append((touching, others[touching]))
        components = connected_components(count + len(divisible), *np.concatenate(links, axis=1, dtype=np.int32))
        _, first, patch = np.unique(components[:count], return_index=True, return_inverse=True)
        monitor.check()
        order = np.lexsort((first, self.labels[first]))
        return replace(self, labels=np.argsort(order)[patch]), self.labels[first[order]]

    def sizes(self) -> np.ndarray:
        """The number of pixels with each label."""
        return np.bincount(self.labels, self.lengths).astype(np.int64)

    def middles(self) -> tuple[np.ndarray, np.ndarray]:
        """The row and column of a pixel well inside each label: the middle of the run that holds its median pixel."""
        order = np.argsort(self.labels, kind="stable")
        sizes = self.sizes()
        runs = order[np.searchsorted(self.lengths[order].cumsum(), sizes.cumsum() - sizes // 2)]
        return np.divmod(self.starts[runs] + self.lengths[runs] // 2, self.stride)

    def _run_at(self, places: np.ndarray) -> np.ndarray:
        runs = np.searchsorted(self.starts, places, "right") - 1
        return np.where(places < self.starts[runs] + self.lengths[runs], runs, -1)
