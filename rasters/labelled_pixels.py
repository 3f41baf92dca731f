"""The labelled pixels of one tile: finding them under shapes, trimming their edges and reading their values."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace

import numpy as np

from .grid import Grid, Window
from .image import Image
from .vectors.shapes import Shape


@dataclass(frozen=True, eq=False)
class Samples:
    """Training pixels. The last axis of each array is the pixel."""

    positions: np.ndarray  # row * columns + column
    classes: np.ndarray  # legend indices
    features: np.ndarray  # positions in the list of features; -1 under a training raster
    pixels: np.ndarray  # (bands, n)

    @classmethod
    def joined(cls, parts: Sequence[Samples]) -> Samples:
        """The pixels of all the parts, in their order."""
        return cls(*(np.concatenate([getattr(part, f.name) for part in parts], axis=-1) for f in fields(cls)))

    def __len__(self) -> int:
        return len(self.positions)

    def __getitem__(self, chosen: np.ndarray) -> Samples:
        return Samples(*(getattr(self, field.name)[..., chosen] for field in fields(self)))


@dataclass(frozen=True, eq=False)
class Claims:
    """The pixels of one tile that the training input labels, before their values are read."""

    samples: Samples
    disputed: int = 0
    covering: Sequence[int] = ()  # the features that have any pixel centre in the tile


def is_interior(labels: np.ndarray, trim: int) -> np.ndarray:
    """True where all within `trim` pixels, diagonals included, have the same label."""
    if not trim:
        return np.ones(labels.shape, bool)
    interior = np.ones(labels.shape, bool)
    for _ in ("down", "across"):  # a pixel stays if its neighbours along the axis are like it, and have stayed so far
        stayed = interior.copy()
        for step in range(1, trim + 1):
            alike = labels[step:] == labels[:-step]
            interior[step:] &= alike & stayed[:-step]
            interior[:-step] &= alike & stayed[step:]
        labels = labels.T
        interior = interior.T
    return interior


def claims_of_shapes(shapes: dict[int, Shape], indices: np.ndarray, grid: Grid, tile: Window, trim: int) -> Claims:
    """The tile's pixels under `shapes`, without those that two classes claim.

    `shapes` is keyed by position in the list of features, and `indices` has each feature's legend index.
    """
    owner = np.full(tile.shape, -1, np.int32)
    claimant = np.full(tile.shape, -1, np.int16)
    disputed = np.zeros(tile.shape, bool)
    covering = []
    for position, shape in shapes.items():
        window = shape.window & tile
        margin = trim if shape.polygons else 0
        mask = shape.mask(grid, window.grown(margin))
        inner = window.within(window.grown(margin))
        under = mask[inner]
        place = window.within(tile)
        if under.any():
            covering.append(position)
            disputed[place] |= under & (claimant[place] >= 0) & (claimant[place] != indices[position])
            claimant[place][under] = indices[position]
            owner[place][under & is_interior(mask, margin)[inner] & (owner[place] < 0)] = position
    rows, columns = np.nonzero((owner >= 0) & ~disputed)
    features = owner[rows, columns]
    samples = unread((rows + tile.top) * grid.columns + columns + tile.left, indices[features], features)
    return Claims(samples, int(disputed.sum()), covering)


def unread(positions: np.ndarray, classes: np.ndarray, features: np.ndarray) -> Samples:
    """Samples with no bands yet."""
    return Samples(positions, classes.astype(np.intp), features, np.empty((0, len(positions))))


def with_values(samples: Samples, image: Image) -> Samples:
    """The samples that are valid in the image, with their values."""
    if not len(samples):
        return samples
    rows, columns = np.divmod(samples.positions, image.grid.columns)
    window = Window.between(rows.min(), columns.min(), rows.max() + 1, columns.max() + 1)
    block = image.read(window)
    cells = (rows - window.top) * window.columns + columns - window.left
    valid = block.valid.take(cells)
    return replace(samples[valid], pixels=block.values.reshape(len(block.values), -1).take(cells[valid], axis=1))
