"""Spectral indices, written after an image's own bands."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from ...core import limits
from ...core.band_identity import QUALITY, Identity
from ...core.bands import Bands
from ...core.errors import CovermapError
from ...core.features.band_roles import find_roles
from ...core.features.indices import Index, Roles, Scalings, computable, listed_index, standard_index
from ...core.features.options import Role, Sensor, SpectralIndex
from ...core.validity import costs_most
from ...rasters.blocks.engine import Engine, require_pixels
from ...rasters.grid import Window
from ...rasters.image import Image
from ...rasters.reflectance import copied_metadata
from ...rasters.screening import gap_sample, unfit_bands
from ...rasters.writer import Target
from ..running.job import Job
from ..running.selection import select_pixels
from .index_scaling import is_reflectance, read_scalings


def indices(job: Job) -> None:
    """Write the indices that are asked for, or else all that the bands allow."""
    output = job.raster_output()
    image = select_pixels(job, keep_gaps=True)
    picked = [job.integer(role.name) for role in Role if job.has(role.name)]
    whole = image.select([*(band.number for band in image.all_bands), *picked])
    unfit = {band.number for bands in unfit_bands(whole, job.monitor).values() for band in bands}
    wanted = _read_indices(job, whole, unfit)
    scalings = read_scalings(job, whole.select(_bands_of(wanted)))
    wanted = _without_raw_savi(job, whole, wanted, scalings)
    for index in wanted:
        bands = whole.select([index.first, index.second]).bands
        job.monitor.info(f"{_title(index)} is from {bands.describe(0)} and {bands.describe(1)}.")
    copied = image.bands.numbers if job.flag("APPEND") else ()
    write_indices(whole.select([*copied, *_bands_of(wanted)]), len(copied), wanted, scalings, unfit, output, job.engine)


def _bands_of(indices: Sequence[Index]) -> list[int]:
    return [number for index in indices for number in (index.first, index.second)]


def _title(index: Index) -> str:
    return f"{index.name}_{index.date}" if index.date else index.name


def _read_indices(job: Job, image: Image, unfit: set[int]) -> list[Index]:
    """The indices of the image, or of each of its dates if several have the same bands."""
    sensor = job.choice("SENSOR", Sensor)
    bands = image.bands
    fit = bands.select([index for index, number in enumerate(bands.numbers) if number not in unfit])
    picked = {role: [job.integer(role.name)] for role in Role if job.has(role.name)}
    by_date = {
        date: find_roles(fit.select([i for i, each in enumerate(fit.identities) if each.date == date]), sensor)
        for date in fit.dates
    }
    by_date = {date: roles for date, roles in by_date.items() if computable(roles)}
    if picked or len(by_date) < 2:
        return _indices_for(job, find_roles(fit, sensor) | picked, bands)
    found = [(date, index) for date, roles in by_date.items() for index in _indices_for(job, roles, bands)]
    plain = [index for _, index in found]
    # A difference of bands that are given by number or name is the same for every date.
    return list(dict.fromkeys(index if plain.count(index) > 1 else replace(index, date=date) for date, index in found))


def _indices_for(job: Job, roles: Roles, bands: Bands) -> list[Index]:
    asked = [index.name for index in job.choices("INDICES", SpectralIndex)]
    rows = job.table("DIFFERENCES")
    names = asked if asked or rows else computable(roles) or ["NDVI"]
    standard = [standard_index(name, roles, bands, job.number("SOIL_FACTOR")) for name in dict.fromkeys(names)]
    return standard + [listed_index(row, roles, bands) for row in rows]


def _without_raw_savi(job: Job, image: Image, indices: list[Index], scalings: Scalings) -> list[Index]:
    """The indices, less any SAVI that would be made from other values than reflectance. One asked for is refused."""
    # Without a soil factor or an offset the scale cancels, and the units do not matter.
    needy = [index for index in indices if index.soil or scalings[index.first][1]]
    raw = [
        index
        for index in needy
        if not is_reflectance(job, image.select([index.first, index.second]), *scalings[index.first]) and index.soil
    ]
    if raw:
        trouble = (
            f"SAVI needs reflectance from 0 to 1, and at a scale of {scalings[raw[0].first][0]:g} the values of "
            f"{image.name} are above that. Set the {job.label('SCALE')}, such as 0.0001."
        )
        if job.has("INDICES"):
            raise CovermapError(trouble)
        job.monitor.info(f"Leaving out SAVI. {trouble}")
    return [index for index in indices if index not in raw]


def write_indices(
    image: Image, copied: int, indices: Sequence[Index], scalings: Scalings, unfit: set[int], path: Path, engine: Engine
) -> None:
    """Write the first `copied` bands in use, and then the indices. `unfit` holds the numbers of empty or bad bands.

    The `scalings` are for the indices only: the image's bands keep their values.
    """
    limits.require_at_most(copied + len(indices), limits.BANDS, "bands to write", "Choose fewer bands or indices.")
    places = {number: place for place, number in enumerate(image.bands.numbers)}
    names = list(image.bands.names[:copied])
    metadata = copied_metadata(image)[:copied]
    for index in indices:
        names.append(f"{_title(index)}_{len(names) + 1}" if _title(index) in names else _title(index))
        dates = {image.used[places[number]].identity.date for number in (index.first, index.second)}
        label = "" if index.name.startswith("ND(") else index.name  # that name holds those of one scene's bands
        metadata.append(Identity(date=dates.pop() if len(dates) == 1 else "", band=label).to_metadata())
    dtype = np.result_type(np.float32, *{band.dtype for band in image.used})  # wide enough to lose nothing
    groups = _sharing_gaps(image, unfit)

    def compute(window: Window) -> tuple[list[np.ndarray], int]:
        values, valid = _read(image, window, groups)
        planes = np.empty((len(image.used) + len(indices), *window.shape), dtype)
        own = planes[: len(image.used)]
        made = planes[len(image.used) :]
        with np.errstate(over="ignore", invalid="ignore"):  # pixels that are not valid may hold anything
            own[:] = values
            if not valid.all():
                np.copyto(own, np.nan, where=~valid)
            for index, out in zip(indices, made):
                index.compute(own[places[index.first]], own[places[index.second]], out, scalings)
        return [planes if copied == len(own) else np.concatenate([own[:copied], made])], int(valid.any())

    target = replace(Target.measurements(path, names, dtype), band_metadata=metadata)
    windows = engine.windows(image, len(names) * dtype.itemsize)
    require_pixels(image, engine.write(compute, windows, image.grid, [target]))


def _sharing_gaps(image: Image, unfit: set[int]) -> list[list[int]]:
    """The groups of bands, by their places, that are nodata wherever one of them is: as a rule, those of a date."""
    groups = defaultdict(list)
    has_dates = len(image.bands.dates) > 1
    for place, band in enumerate(image.used):
        date = band.identity.date if has_dates else ""
        is_apart = band.number in unfit and band.identity.role != QUALITY
        groups[band.number if is_apart else date].append(place)
    if not has_dates and "" in groups:
        together = image.select([image.used[place].number for place in groups[""]])
        if costs_most(gap_sample(together)):
            return [[place] for place in range(len(image.used))]
    return list(groups.values())


def _read(image: Image, window: Window, groups: Sequence[list[int]]) -> tuple[np.ndarray, np.ndarray]:
    """The values (bands, rows, columns), and which are valid: in that shape, or in one plane for all."""
    if len(groups) == 1:
        block = image.read(window)
        return block.values, block.valid
    values, valid = image.read_bands(window)
    for places in groups:
        valid[places] = valid[places].all(axis=0)
    return values, valid
