"""Texture measures, written after an image's own bands."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from ...core import limits
from ...core.band_identity import Identity
from ...core.errors import CovermapError
from ...core.features.options import Direction, TextureMeasure
from ...core.features.texture import DIRECTIONS, Texture
from ...rasters.blocks.engine import Engine
from ...rasters.blocks.pieces import in_subblocks
from ...rasters.image import Block, Image
from ...rasters.patches import sample_patches
from ...rasters.reflectance import copied_metadata
from ...rasters.screening import unfit_bands
from ...rasters.writer import Target
from ..running.job import Job

_PIECE = 256


def texture(job: Job) -> None:
    """Write texture measures of the chosen bands, or of the brightness."""
    output = job.raster_output()
    measures = tuple(dict.fromkeys(job.choices("MEASURES", TextureMeasure)))
    sizes = job.integer("WINDOW"), job.integer("LEVELS"), job.integer("DISTANCE")
    wanted = Texture(measures, *sizes, DIRECTIONS[job.choice("DIRECTION", Direction).value])
    low, high = job.optional_number("MINIMUM"), job.optional_number("MAXIMUM")
    image = job.image()
    ranges = _earlier_ranges(job, len(image.used) if job.has("BANDS") else 1) if job.has("LIKE") else ()
    write_texture(image, output, wanted, job.engine, job.has("BANDS"), job.flag("APPEND"), low, high, ranges)


def _earlier_ranges(job: Job, count: int) -> list[tuple[float, ...]]:
    """The ranges of the grey levels in LIKE, one for each of the `count` bands that it measured last."""
    like = job.open_image(job.raster("LIKE"))
    paired = [identity for identity in like.bands.identities if identity.grey_range]
    ranges = [identity.grey_range for identity in paired if identity.recipe == paired[-1].recipe]
    if len(ranges) < count:
        raise CovermapError(
            f"{like.name} records the grey levels of {len(ranges)} band(s), and {count} are to be measured. As "
            f"{job.label('LIKE')}, choose an output of 'Texture' with co-occurrence measures of the same bands."
        )
    return ranges[len(ranges) - count :]


def write_texture(
    image: Image,
    path: Path,
    texture: Texture,
    engine: Engine,
    each_band: bool = False,
    append: bool = True,
    low: float | None = None,
    high: float | None = None,
    ranges: Sequence[tuple[float, ...]] = (),
) -> None:
    """Write the texture of each band in use, or else of their mean. `append` puts the file's bands first.

    The grey levels span each measured band's entry in `ranges`, or else `low` to `high`. Unset, those are the 1st and
    99th percentiles.
    """
    numbers = image.bands.numbers
    titles = image.bands.titles if each_band or len(image.used) == 1 else ["brightness"]
    measured = image.bands.identities if each_band or len(image.used) == 1 else [Identity(band="brightness")]
    if append and each_band:
        whole = replace(image, used=image.all_bands)
        unfit = [band for bands in unfit_bands(whole, engine.monitor).values() for band in bands]
        image = image.select([band.number for band in whole.used if band in image.used or band not in unfit])
    places = [image.bands.numbers.index(number) for number in numbers]
    names = list(image.bands.names) if append else []
    copied = len(names)
    size = texture.window
    for name in (f"{title} {measure.value.lower()} {size}x{size}" for title in titles for measure in texture.measures):
        names.append(f"{name} ({len(names) + 1})" if name in names else name)
    limits.require_at_most(len(names), limits.BANDS, "bands to write", "Choose fewer bands or measures.")
    target = Target.measurements(path, names, np.result_type(np.float32, *{band.dtype for band in image.used}))

    def sources(values: np.ndarray) -> np.ndarray:
        with np.errstate(over="ignore", invalid="ignore"):  # pixels that are not valid may hold anything
            return values[places] if each_band else values[places].mean(axis=0, dtype=np.float64, keepdims=True)

    if not ranges:
        sample = np.concatenate([sources(block.pixels()) for block in sample_patches(image, engine.monitor)], axis=1)
        ranges = [_grey_range(values.astype(np.float64), low, high) for values in sample]
    made_from = [each for source, span in zip(measured, ranges) for each in texture.identities(source, *span)]
    target = replace(target, band_metadata=copied_metadata(image)[:copied] + [each.to_metadata() for each in made_from])
    for title, (minimum, maximum) in zip(titles if texture.glcm_measures else (), ranges):
        engine.monitor.info(f"The {texture.levels} grey levels of {title} span {minimum:.9g} to {maximum:.9g}.")

    def compute(block: Block) -> list[np.ndarray]:
        planes = np.empty((len(names), *block.valid.shape), target.dtype)
        made = planes[copied:].reshape(len(titles), -1, *block.valid.shape)
        with np.errstate(over="ignore"):
            planes[:copied] = block.values[:copied]
            for plane, (minimum, maximum), out in zip(sources(block.values), ranges, made):
                texture.compute(plane, block.valid, minimum, maximum, out)
        if not block.valid.all():
            np.copyto(planes, np.nan, where=~block.valid)
        return [planes]

    engine.transform(image, in_subblocks(compute, size // 2, _PIECE), [target], size // 2)


def _grey_range(sample: np.ndarray, low: float | None, high: float | None) -> tuple[float, float]:
    for percentiles in ((1, 99), (0, 100)):
        found = np.percentile(sample, percentiles)
        minimum = float(found[0]) if low is None else low
        maximum = float(found[1]) if high is None else high
        if minimum < maximum:
            return minimum, maximum
    if low is None and high is None:
        return minimum, minimum + max(abs(minimum), 1)
    raise CovermapError(
        f"The grey levels would span {minimum:g} to {maximum:g}. Set the lowest value below the highest."
    )
