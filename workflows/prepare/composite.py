"""Joining dates and neighbouring scenes into one image."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Callable

import numpy as np

from ...core import limits
from ...core.band_identity import date_in
from ...core.dates import compositing
from ...core.dates.options import CompositeMethod
from ...core.errors import CovermapError, listed
from ...core.features.band_roles import find_roles
from ...core.features.options import Role
from ...core.validity import Fill
from ...rasters.blocks.engine import Engine
from ...rasters.grid import Window
from ...rasters.image import Image
from ...rasters.mosaic import Mosaic, covering_grid
from ...rasters.products.finding import open_scene
from ...rasters.screening import is_class_map, unfit_bands
from ...rasters.vectors.shapes import Area
from ...rasters.writer import Target
from ..running.job import Job
from .composite_bands import joint_bands, shared_units, with_shared_bands
from .dated_images import cloud_mask
from .importscene import clipped_to_area, scene_image, write_scene

MAX_IMAGES = 1_000
_IMPORT_SHARE = 0.8  # of the progress bar, when there are products to import
Method = Callable[[np.ndarray, np.ndarray], np.ndarray]


def composite(job: Job) -> None:
    """Write one image from the clear pixels of the images and products."""
    output = job.raster_output()
    count = job.optional_raster_output("COUNT")
    given = len(job.rasters("INPUTS")) + len(job.files("PRODUCTS"))
    if not given:
        raise CovermapError(f"There is nothing to join. Set {job.label('INPUTS')} or {job.label('PRODUCTS')}.")
    limits.require_at_most(given, MAX_IMAGES, "images to join", "Join them in several runs.")
    with TemporaryDirectory(dir=output.parent) as folder:
        _write_composite(job, output, count, Path(folder))


def _write_composite(job: Job, output: Path, count: Path | None, scratch: Path) -> None:
    images = [_screened(job, job.open_image(source)) for source in job.rasters("INPUTS")]
    images += _imported_products(job, scratch)
    # A cluster's workers could not see the imported products.
    engine = replace(job.engine.part(_IMPORT_SHARE, 1), executor=None) if job.has("PRODUCTS") else job.engine
    grid = covering_grid(images) if images else None
    if grid is not None and job.has("AREA"):
        grid = clipped_to_area(job, grid)
    if grid is None:
        raise CovermapError(f"{job.label('AREA')} does not overlap any of the images. Check its CRS.")
    metadata = {"COVERMAP_COMPOSITE": job.choice("METHOD", CompositeMethod).name.lower(), **shared_units(images)}
    images = with_shared_bands(images, job.monitor)
    names, items = joint_bands(images)
    method = _method(job, images[0])
    if method is compositing.latest:
        images = _in_order_of_date(job, images)

    mosaic = Mosaic.from_images(images, grid)
    targets = [replace(Target.measurements(output, names, mosaic.dtype), metadata=metadata, band_metadata=items)]
    if count is not None:
        targets.append(Target(count, np.min_scalar_type(len(images)), None, ["Clear dates"]))
    area = job.area("AREA", grid) if job.has("AREA") else None
    _write(mosaic, method, area, targets, engine)


def _write(mosaic: Mosaic, method: Method, area: Area | None, targets: list[Target], engine: Engine) -> None:
    join = partial(_join_window, mosaic, method, area, len(targets))
    wanted, covered, observations = engine.write(join, mosaic.windows(engine), mosaic.grid, targets)
    if not covered:
        raise CovermapError("No pixel is clear in any of the images. Add other dates.")
    engine.monitor.info(
        f"Joined {len(mosaic.layers)} images. {100 * covered / wanted:.1f} % of the pixels have a value, from "
        f"{observations / covered:.1f} clear dates on average."
    )


def _join_window(
    mosaic: Mosaic, method: Method, area: Area | None, outputs: int, window: Window
) -> tuple[list[np.ndarray], np.ndarray]:
    """The composite and its counts; and the numbers of pixels wanted, of those with a value, and of clear values."""
    inside = np.ones(window.size, bool) if area is None else area.mask(mosaic.grid, window).ravel()
    joined = np.full((mosaic.band_count, window.size), np.nan, mosaic.dtype)
    counts = np.zeros(window.size, np.uint16)
    if inside.any():
        values, clear = mosaic.read(window)
        clear &= inside
        if clear.any():
            joined = method(values, clear)
            counts = clear.sum(axis=0, dtype=np.uint16)
    arrays = [joined.reshape(-1, *window.shape), counts.reshape(window.shape)]
    return arrays[:outputs], np.array([np.count_nonzero(inside), np.count_nonzero(counts), int(counts.sum())], np.int64)


def _imported_products(job: Job, folder: Path) -> list[Image]:
    """Each product once, however many of its files were picked. All are checked before any is decoded."""
    scenes = {scene.name: scene for scene in map(open_scene, job.monitor.each(job.files("PRODUCTS")))}
    wanted = []
    for scene in scenes.values():
        if image := scene_image(job, scene, [], mask_clouds=True):
            wanted.append(image)
        else:
            job.monitor.warn(f"{scene.name} is left out, as it does not overlap {job.label('AREA')}.")
    images = []
    for index, image in enumerate(wanted):
        path = folder / f"{index}.tif"
        step = _IMPORT_SHARE / len(wanted)
        write_scene(image, path, job.engine.part(index * step, (index + 1) * step), folder)
        images.append(replace(Image.open(path), title=image.scene.name))
    return images


def _screened(job: Job, image: Image) -> Image:
    """The image's measurements alone, masked by its quality band if it has one."""
    if is_class_map(image):
        raise CovermapError(
            f"{image.name} is a class map, and codes have no median. Join maps with 'Fuse classifications'."
        )
    only = image.used[0]
    if len(image.all_bands) == 1 and only.identity.is_spectral and not only.nodata:
        image = replace(image, fill=(*image.fill, Fill((0,), (0,))))  # a band file's black border is no observation
    unfit = [band for bands in unfit_bands(image, job.monitor).values() for band in bands]
    if not unfit:
        return image
    job.monitor.info(f"Leaving out {listed(band.name or band.number for band in unfit)} of {image.name}.")
    measured = image.select([band.number for band in image.used if band not in unfit])
    return replace(measured, exclude=cloud_mask(image, unfit, job.monitor))


def _method(job: Job, image: Image) -> Method:
    method = job.choice("METHOD", CompositeMethod)
    if method is not CompositeMethod.GREENEST:
        return {
            CompositeMethod.MEDIAN: compositing.median,
            CompositeMethod.MEDOID: compositing.medoid,
            CompositeMethod.LATEST: compositing.latest,
        }[method]
    found = find_roles(image.bands)
    if len(found[Role.RED]) != 1 or len(found[Role.NIR]) != 1:
        raise CovermapError(
            f"The greenest date is told from one red and one nir band, and {image.name} has "
            f"{listed(image.bands.titles)}. Import the images with those two bands, or choose another method."
        )
    red, nir = (image.bands.numbers.index(found[role][0]) for role in (Role.RED, Role.NIR))
    return partial(compositing.greenest, red=red, nir=nir)


def _date(image: Image) -> str:
    return max(image.bands.dates, default="") or date_in(image.name) or date_in(Path(image.path).name)


def _in_order_of_date(job: Job, images: list[Image]) -> list[Image]:
    undated = [image.name for image in images if not _date(image)]
    if not undated:
        return sorted(images, key=_date)
    job.monitor.warn(f"No date is known for {listed(undated)}, so the last image in the list counts as the latest.")
    return images
