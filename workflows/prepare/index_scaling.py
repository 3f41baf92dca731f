"""The scale and offset that turn an image's values into reflectance, for the indices."""

from __future__ import annotations

import math
from dataclasses import replace
from functools import partial

import numpy as np

from ...core.errors import CovermapError
from ...core.features.indices import Scalings
from ...core.validity.probes import CLOSE_LOOK, FIRST_LOOK, sample
from ...rasters.image import Image
from ...rasters.products.scaling import Unsettled
from ...rasters.products.scene import Scaling
from ...rasters.reflectance import scalings
from ...rasters.screening import box_of, read_box
from ..running.job import Job

_BRIGHTEST = 2.0  # above any usual reflectance, and below any usual digital number
_DARKEST = -0.05  # atmospheric correction leaves clear water a little below 0, and no band's median below this


def read_scalings(job: Job, image: Image) -> Scalings:
    """The scale and offset of each band in use: those that the user gives, else its product's, else 1 and 0."""
    given = (job.number("SCALE") if job.has("SCALE") else 1.0, job.optional_number("OFFSET") or 0.0)
    found = dict.fromkeys(image.bands.numbers, given)
    if job.has("OFFSET"):
        return found
    for band, scaling in zip(image.used, scalings(image)):
        usable = scaling and _product_scaling(job, image.select([band.number]), scaling)
        if usable:
            found[band.number] = (usable.scale, usable.offset)
    for scale, offset in dict.fromkeys(pair for pair in found.values() if pair != given):
        job.monitor.info(f"By the product's scale and offset, reflectance is value x {scale:g} {offset:+g}.")
    return found


def _product_scaling(job: Job, band: Image, scaling: Scaling | Unsettled) -> Scaling | None:
    """The scaling of one band of a known product; None if it does not apply. One that is in doubt is refused."""
    values = _sample(band)
    if values.size and values.dtype.kind == "f" and np.percentile(values, 95) < _BRIGHTEST:
        return None  # it was converted, and kept its name
    remedy = f"set the {job.label('SCALE')} and the {job.label('OFFSET')}"
    if isinstance(scaling, Unsettled):
        raise CovermapError(f"{scaling.reason} If it is in a stack, stack it again. Or {remedy}.")
    if job.has("SCALE") and not math.isclose(job.number("SCALE"), scaling.scale, rel_tol=0.01):
        return None
    if values.size and (median := float(np.median(values)) * scaling.scale + scaling.offset) < _DARKEST:
        raise CovermapError(
            f"With its product's scale of {scaling.scale:g} and offset of {scaling.offset:g}, {band.bands.describe(0)} "
            f"of {band.name} would have a reflectance of about {median:.2f}, so it seems to have been converted. To "
            f"say what its values mean, {remedy}."
        )
    return scaling


def is_reflectance(job: Job, image: Image, scale: float, offset: float) -> bool:
    """Whether the scale and offset bring the values to between 0 and 1. Those that cannot be meant are refused."""
    values = _sample(image)
    if not values.size:  # the index is nodata, whatever the units
        return True
    bright = float(np.percentile(values, 95))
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


def _sample(image: Image) -> np.ndarray:
    """Valid values of the bands in use, all in one row, from a few patches if those hold enough."""
    read = partial(read_box, replace(image, area=None, exclude=None))
    for patches in (FIRST_LOOK, CLOSE_LOOK):
        values, valid = sample(read, range(len(image.used)), box_of(image.grid.window), patches)
        if valid.mean() > 0.5:
            break
    return values[valid]
