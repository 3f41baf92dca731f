"""Filling the gaps in a stack of dates."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

import numpy as np

from ...core.band_identity import QUALITY, TERRAIN
from ...core.dates import series as layouts
from ...core.dates.gaps import interpolate
from ...core.dates.series import Series
from ...core.errors import CovermapError, listed
from ...rasters.grid import Window
from ...rasters.image import Exclusion, Image
from ...rasters.mosaic import float_type
from ...rasters.reflectance import copied_metadata, scalings
from ...rasters.writer import Target
from ..running.job import Job
from .dated_images import cloud_mask, require_one_scaling

_WORK_BYTES = 20  # for each band of a pixel: the filled copy, the times of the known values, and masks
_Mask = tuple[list[int], Exclusion]  # the indices of one date's bands, and its clouds


def fillgaps(job: Job) -> None:
    """Write the stack with each band's gaps interpolated in time."""
    output = job.raster_output()
    image, masks = _measurements_and_masks(job)
    bands = image.bands
    windows = job.engine.windows(image, _WORK_BYTES * len(bands))
    series = _find_series(job, image, windows)
    if not series:
        raise CovermapError(
            f"{image.name} has no band on more than one date ({listed(bands.titles)}). Join several dates with 'Stack "
            f"bands' first. If it has several already, set {job.label('BANDS_PER_DATE')}."
        )
    own_scalings = scalings(image)
    for each in series:
        require_one_scaling((bands.titles[index], own_scalings[index]) for index in each.indices)
    dates = max(len(each.indices) for each in series)
    is_dated = any(each.times[0] for each in series)
    spacing = "by their dates" if is_dated else "as evenly spaced, in the order of the stack"
    examples = listed((bands.titles[index] for index in series[0].indices), 4)
    job.monitor.info(f"Filling {len(series)} series of up to {dates} dates, {spacing}. The first is {examples}.")

    target = Target.measurements(output, bands.names, float_type([image]))
    target = replace(target, metadata={"COVERMAP_FILLED": "linear"}, band_metadata=copied_metadata(image))
    counts = job.engine.write(partial(_fill_window, image, masks, series), windows, image.grid, [target])
    known, filled, incomplete = map(int, counts)
    if not known:
        raise CovermapError(f"{image.name} has no valid pixel on any date.")
    job.results["FILLED_PERCENT"] = 100 * filled / (known + filled)
    job.monitor.info(f"{job.results['FILLED_PERCENT']:.1f} % of the values were filled in.")
    if incomplete:
        job.monitor.info(f"{incomplete:,} pixels keep a gap, in a band that is clear on no date.")


def _measurements_and_masks(job: Job) -> tuple[Image, list[_Mask]]:
    """The stack without its quality bands, and what those mark on each date."""
    stack = job.open_image(job.raster("INPUT"))
    measured = [band for band in stack.used if band.identity.role != QUALITY]
    if not measured:
        raise CovermapError(f"{stack.name} has only quality bands. Choose a stack of the dates' measurements.")
    masks = []
    for date in sorted({band.identity.date for band in stack.used}):
        indices = [index for index, band in enumerate(measured) if band.identity.date == date]
        on_date = [band for band in stack.used if band.identity.date == date]
        if not date and any(band.identity.role == QUALITY for band in on_date):
            raise CovermapError(
                f"The quality bands of {stack.name} have no dates, so it is not known which bands they mask. Name the "
                "bands like 2023-06-01_red and 2023-06-01_SCL, or stack scenes from 'Import scene'."
            )
        if mask := cloud_mask(stack, on_date, job.monitor):
            masks.append((indices, mask))
    return stack.select([band.number for band in measured]), masks


def _find_series(job: Job, image: Image, windows: list[Window]) -> list[Series]:
    """The series among the bands. Elevation and the like beside other measurements is no date of theirs."""
    changing = [index for index, band in enumerate(image.used) if band.identity.role != TERRAIN]
    is_counted_in = job.has("BANDS_PER_DATE") and len(image.used) % job.integer("BANDS_PER_DATE") == 0
    if not changing or is_counted_in:
        return _layout(job, image, windows)
    found = _layout(job, image.select([image.used[index].number for index in changing]), windows)
    return [Series(tuple(changing[index] for index in indices), times) for indices, times in found]


def _layout(job: Job, image: Image, windows: list[Window]) -> list[Series]:
    bands = image.bands
    if job.has("BANDS_PER_DATE"):
        per_date = job.integer("BANDS_PER_DATE")
        if len(bands) % per_date or len(bands) == per_date:
            raise CovermapError(
                f"{job.label('BANDS_PER_DATE')} is {per_date}, and the {len(bands)} bands of {image.name} are not two "
                "or more dates of that many."
            )
        return layouts.series_by_position(bands, per_date)
    if len(bands.dates) > 1:
        return layouts.series_by_date(bands)
    series = layouts.series_by_role(bands)
    if series is None:
        shared = sum(job.engine.part(0, 0).map(partial(_shared_gaps, image), windows))
        series = layouts.series_by_gaps(bands, np.asarray(shared))
    if series is None:
        raise CovermapError(
            f"Neither the names of the bands of {image.name} nor their gaps tell which are of one date. Set "
            f"{job.label('BANDS_PER_DATE')}, or name the bands like 2023-06-01_red."
        )
    return series


def _shared_gaps(image: Image, window: Window) -> np.ndarray:
    _, valid = image.read_bands(window)
    return layouts.shared_gaps(~valid.reshape(len(valid), -1))


def _fill_window(
    image: Image, masks: list[_Mask], series: list[Series], window: Window
) -> tuple[list[np.ndarray], np.ndarray]:
    """The filled values, and the counts of known values, of filled ones and of pixels that are left incomplete."""
    stored, valid = image.read_bands(window)
    for masked, mask in masks:
        valid[masked] &= ~mask.marks(window)
    values = np.where(valid, stored, np.nan).astype(float_type([image]), copy=False).reshape(len(stored), -1)
    for indices, times in series:
        values[list(indices)] = interpolate(values[list(indices)], times)
    present = ~np.isnan(values)
    known = np.count_nonzero(valid)
    incomplete = np.count_nonzero(present.any(axis=0) & ~present.all(axis=0))
    return [values.reshape(stored.shape)], np.array([known, np.count_nonzero(present) - known, incomplete])
