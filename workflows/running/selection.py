"""Which bands and pixels of the input image a run uses."""

from __future__ import annotations

import re
from dataclasses import replace
from typing import TYPE_CHECKING

from ...core.errors import CovermapError, listed
from ...core.legend import as_number
from ...core.quality import NOT_ZERO, MaskRule
from ...core.validity import require_coverage
from ...rasters.exclusion import exclusion, has_no_zero, mask_bands, standard_rule
from ...rasters.image import Exclusion, Image
from ...rasters.screening import blank_bands, gap_sample, is_class_map, unfit_bands
from ...rasters.sources import RasterSource

if TYPE_CHECKING:
    from .job import Job

_MAX_LISTED = 1000  # values of a mask
_MAX_BIT = 31
_MAX_CLASSES = 64  # a paletted style with more entries shows measurements


def select_pixels(job: Job, keep_gaps: bool = False, any_values: bool = False) -> Image:
    """INPUT, narrowed by whichever of BANDS, AREA and EXCLUDE the algorithm has and the user set.

    Unless the user picks the bands, those that are empty, flagged bad or quality flags are left out. An image whose
    gaps would cost most of the map is refused, and so is a class map. `keep_gaps` is for work that takes each band
    on its own: no band is left out, and gaps are allowed. `any_values` allows a class map.
    """
    source = job.raster("INPUT")
    image = job.open_image(source)
    if job.defines("BANDS") and job.has("BANDS"):
        image = replace(image.select(job.integers("BANDS")), is_chosen=True)
    elif not keep_gaps:
        image = _without_unfit_bands(job, image)
    if not any_values:
        _require_measurements(job, source, image)
    _log_alpha(job, image)
    image = replace(image, exclude=_exclusion(job, image))
    if job.defines("AREA") and job.has("AREA"):
        image = replace(image, area=job.area("AREA", image.grid))
    if job.defines("ALLOW_GAPS") and not job.flag("ALLOW_GAPS") and not keep_gaps:
        remedies = f"Or choose bands without the gaps, or tick {job.label('ALLOW_GAPS')} to map what is left."
        require_coverage(gap_sample(image), image.bands, image.name, remedies)
    return image


def _require_measurements(job: Job, source: RasterSource, image: Image) -> None:
    """Refuse a class map, known by its file's legend or by the names in its layer's style."""
    has_classes = len(image.all_bands) == 1 and 1 < len(source.palette) <= _MAX_CLASSES
    has_names = has_classes and any(entry.label.strip() and as_number(entry.label) is None for entry in source.palette)
    if has_names or is_class_map(image):
        raise CovermapError(
            f"{image.name} is a class map: its values are codes, and not measurements. Choose the satellite or aerial "
            f"image as {job.label('INPUT')}. If it is a picture with a colour table, run GDAL's 'PCT to RGB' on it."
        )


def _without_unfit_bands(job: Job, image: Image) -> Image:
    left_out: set[int] = set()
    for reason, bands in unfit_bands(image, job.monitor).items():
        unfit = image.select([band.number for band in bands]).bands
        names = listed(map(unfit.describe, range(len(unfit))), 20)
        hint = f" To mask by them, give the image as {job.label('EXCLUDE')} too." if "quality" in reason else ""
        job.monitor.info(f"Leaving out as {reason}: {names}.{hint}")
        left_out.update(unfit.numbers)
        if reason == "empty":
            image = replace(image, blank=blank_bands(image, bands))
    return image.select([band.number for band in image.used if band.number not in left_out])


def _log_alpha(job: Job, image: Image) -> None:
    for band in image.file_bands:
        if band.number == image.alpha:
            job.monitor.info(f"Band {band.number} of {image.name} is marked as alpha, so it serves as a mask only.")
        elif band.is_tagged_alpha and band in image.used and not image.is_chosen:
            job.monitor.info(f"Band {band.number} of {image.name} is marked as alpha, but holds measurements.")


def _exclusion(job: Job, image: Image) -> Exclusion | None:
    """What EXCLUDE and its settings leave out."""
    asked = _asked_rule(job)
    if not job.has("EXCLUDE"):
        if asked != NOT_ZERO or job.has("EXCLUDE_BAND"):
            raise CovermapError(
                f"A mask's band, values, bits or threshold is set, but not {job.label('EXCLUDE')}. Choose the mask, "
                "which may be the image itself."
            )
        return None
    mask = job.open_image(job.raster("EXCLUDE"))
    job.require_overlap("EXCLUDE", mask, image)
    numbers = [job.integer("EXCLUDE_BAND")] if job.has("EXCLUDE_BAND") else [band.number for band in mask_bands(mask)]
    if not numbers:
        raise CovermapError(
            f"{job.label('EXCLUDE')} needs one band, and {mask.name} has {len(mask.used)}. Choose it under "
            f"{job.label('EXCLUDE_BAND')}."
        )
    mask = mask.select(numbers)
    rules = [standard_rule(mask, band) if asked == NOT_ZERO else asked for band in mask.used]
    if rules == [NOT_ZERO] and has_no_zero(mask):
        raise CovermapError(
            f"{mask.name} is nowhere 0, so it would exclude every pixel. Say what to exclude under "
            f"{job.label('EXCLUDE_VALUES')}, {job.label('EXCLUDE_BITS')} or {job.label('EXCLUDE_THRESHOLD')}."
        )
    for index, rule in enumerate(rules):
        job.monitor.info(f"Leaving out the pixels where {mask.bands.describe(index)} of {mask.name} {rule}.")
    return exclusion(mask.on(image.grid), rules)


def _asked_rule(job: Job) -> MaskRule:
    bits = _numbers(job, "EXCLUDE_BITS")
    if any(bit % 1 or not 0 <= bit <= _MAX_BIT for bit in bits):
        raise CovermapError(f"{job.label('EXCLUDE_BITS')} must be whole numbers from 0 to {_MAX_BIT}, such as 0-4.")
    return MaskRule(_numbers(job, "EXCLUDE_VALUES"), tuple(map(int, bits)), job.optional_number("EXCLUDE_THRESHOLD"))


def _numbers(job: Job, name: str) -> tuple[float, ...]:
    """The numbers in a text such as '3, 8-10'."""
    numbers: list[float] = []
    text = re.sub(r"(?<=\d)(-|\s+-\s+|\s*(to|\.\.|\N{EN DASH})\s*)(?=\d)", "-", job.text(name).lower())
    for word in re.findall(r"[^\s,;()\[\]]+", text):
        span = re.fullmatch(r"(\d{1,10})-(\d{1,10})", word)
        if span and 0 <= int(span[2]) - int(span[1]) < _MAX_LISTED:
            numbers += range(int(span[1]), int(span[2]) + 1)
        elif (number := as_number(word)) is not None:
            numbers.append(number)
        else:
            raise CovermapError(f"{job.label(name)} has '{word}'. Give numbers or short ranges, such as 3, 8-10.")
        if len(numbers) > _MAX_LISTED:
            raise CovermapError(f"{job.label(name)} has over {_MAX_LISTED:,} values. Set a threshold instead.")
    return tuple(numbers)
