"""Writing spectral indices after an image's own bands."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ...core import limits
from ...core.features.indices import Index
from ...core.monitor import Monitor
from ...rasters.blocks.engine import Engine
from ...rasters.image import Block, Image
from ...rasters.patches import sample_patches
from ...rasters.writer import Target


def write_indices(
    image: Image,
    indices: Sequence[Index],
    path: Path,
    engine: Engine,
    append: bool = True,
    scale: float = 1,
    offset: float = 0,
) -> None:
    """Reflectance is value * scale + offset. That is for the indices only: the image's bands keep their values."""
    names = list(image.bands.names) if append else []
    copied = len(names)
    limits.require_at_most(copied + len(indices), limits.BANDS, "bands to write", "Choose fewer bands or indices.")
    needed = [number for index in indices for number in (index.first, index.second)]
    image = image.select([*image.bands.numbers[:copied], *needed])
    for index in indices:
        names.append(f"{index.name}_{len(names) + 1}" if index.name in names else index.name)
    places = {number: place for place, number in enumerate(image.bands.numbers)}
    dtype = np.result_type(np.float32, *{band.dtype for band in image.used})  # wide enough to lose nothing

    def compute(block: Block) -> list[np.ndarray]:
        planes = np.empty((len(image.used) + len(indices), *block.valid.shape), dtype)
        own, made = planes[: len(image.used)], planes[len(image.used) :]
        with np.errstate(over="ignore", invalid="ignore"):  # pixels that are not valid may hold anything
            own[:] = block.values
            if not block.valid.all():
                np.copyto(own, np.nan, where=~block.valid)
            for index, out in zip(indices, made):
                index.compute(own[places[index.first]], own[places[index.second]], out, scale, offset)
        return [planes if copied == len(own) else np.concatenate([own[:copied], made])]

    engine.transform(image, compute, [Target.measurements(path, names, dtype)])


def bright_value(image: Image, monitor: Monitor) -> float:
    """The 95th percentile of all the bands' values, which tells reflectance from digital numbers."""
    return float(
        np.percentile(np.concatenate([block.pixels() for block in sample_patches(image, monitor)], axis=1), 95)
    )
