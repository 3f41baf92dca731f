"""Spectral indices, written after an image's own bands."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from ...core import limits
from ...core.errors import CovermapError
from ...core.features.band_roles import find_roles
from ...core.features.indices import Index, computable, listed_index, standard_index
from ...core.features.options import Role, Sensor, SpectralIndex
from ...core.monitor import Monitor
from ...rasters.blocks.engine import Engine
from ...rasters.image import Block, Image
from ...rasters.patches import sample_patches
from ...rasters.writer import Target
from ..running.job import Job

_BRIGHTEST = 2.0  # above any usual reflectance, and below any usual digital number


def indices(job: Job) -> None:
    """Write the indices that are asked for, or else all that the bands allow."""
    output = job.raster_output()
    image = job.image()
    scale, offset = job.number("SCALE"), job.number("OFFSET")
    indices = _read_indices(job, image.select([band.number for band in image.all_bands]), scale, offset)
    for index in indices:
        bands = image.select([index.first, index.second]).bands
        job.monitor.info(f"{index.name} is from {bands.describe(0)} and {bands.describe(1)}.")
    write_indices(image, indices, output, job.engine, job.flag("APPEND"), scale, offset)


def _read_indices(job: Job, image: Image, scale: float, offset: float) -> list[Index]:
    roles = find_roles(image.bands, job.choice("SENSOR", Sensor))
    roles |= {role: [*image.select([job.integer(role.name)]).bands.numbers] for role in Role if job.has(role.name)}
    asked = [index.name for index in job.choices("INDICES", SpectralIndex)]
    rows = job.table("DIFFERENCES")
    names = asked if asked or rows else computable(roles) or ["NDVI"]
    soil = job.number("SOIL_FACTOR")
    indices = {name: standard_index(name, roles, image.bands, soil) for name in names}
    others = [listed_index(row, roles, image.bands) for row in rows]
    # Without a soil factor or an offset the scale cancels, and the units do not matter.
    bands = [n for index in (*indices.values(), *others) if index.soil or offset for n in (index.first, index.second)]
    if bands and not _is_reflectance(job, image.select(bands), scale, offset) and "SAVI" in indices and soil:
        trouble = (
            f"SAVI needs reflectance from 0 to 1, and at a scale of {scale:g} the values of {image.name} are above "
            f"that. Set the {job.label('SCALE')}, such as 0.0001."
        )
        if asked:
            raise CovermapError(trouble)
        job.monitor.info(f"Leaving out SAVI. {trouble}")
        del indices["SAVI"]
    return [*indices.values(), *others]


def _is_reflectance(job: Job, image: Image, scale: float, offset: float) -> bool:
    """Whether the scale and offset bring the values to between 0 and 1. Those that cannot be meant are refused."""
    bright = bright_value(image, job.monitor)
    if 0 < bright < _BRIGHTEST and scale < 0.01:
        raise CovermapError(
            f"{image.name} already holds reflectance (up to about {bright:.2g}), which would be scaled twice. Set the "
            f"{job.label('SCALE')} to 1, and the offset to 0 if that has been applied too."
        )
    if bright * scale + offset >= _BRIGHTEST and scale == 1 and 0 < abs(offset) < 1:
        raise CovermapError(
            f"The offset of {offset:g} is in reflectance, and the values of {image.name} reach {bright:.0f}, so it "
            f"would do next to nothing. Set the {job.label('SCALE')} too, such as 0.0001."
        )
    return bright * scale + offset < _BRIGHTEST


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
        own = planes[: len(image.used)]
        made = planes[len(image.used) :]
        with np.errstate(over="ignore", invalid="ignore"):  # pixels that are not valid may hold anything
            own[:] = block.values
            if not block.valid.all():
                np.copyto(own, np.nan, where=~block.valid)
            for index, out in zip(indices, made):
                index.compute(own[places[index.first]], own[places[index.second]], out, scale, offset)
        return [planes if copied == len(own) else np.concatenate([own[:copied], made])]

    engine.transform(
        image, compute, [replace(Target.measurements(path, names, dtype), band_metadata=image.bands.metadata[:copied])]
    )


def bright_value(image: Image, monitor: Monitor) -> float:
    """The 95th percentile of all the bands' values, which tells reflectance from digital numbers."""
    return float(
        np.percentile(np.concatenate([block.pixels() for block in sample_patches(image, monitor)], axis=1), 95)
    )
