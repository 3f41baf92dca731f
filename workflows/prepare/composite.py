"""Joining dates and neighbouring scenes into one image."""

from __future__ import annotations

import datetime
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Callable

import numpy as np

from ...core import limits
from ...core.band_identity import Identity, date_in
from ...core.dates import compositing
from ...core.dates.options import CompositeMethod
from ...core.errors import CovermapError, listed
from ...core.features.band_roles import find_roles
from ...core.features.options import Role
from ...rasters.blocks.engine import Engine
from ...rasters.gdal_calls import open_raster
from ...rasters.grid import Window
from ...rasters.image import Image
from ...rasters.mosaic import Mosaic, covering_grid
from ...rasters.products.finding import open_scene
from ...rasters.vectors.shapes import Area
from ...rasters.writer import Target
from ..running.job import Job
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
    images = [job.open_image(source) for source in job.rasters("INPUTS")] + _imported_products(job, scratch)
    # A cluster's workers could not see the imported products.
    engine = replace(job.engine.part(_IMPORT_SHARE, 1), executor=None) if job.has("PRODUCTS") else job.engine
    grid = covering_grid(images) if images else None
    if grid is not None and job.has("AREA"):
        grid = clipped_to_area(job, grid)
    if grid is None:
        raise CovermapError(f"{job.label('AREA')} does not overlap any of the images. Check its CRS.")
    metadata = _shared_units(images)
    images = _with_shared_bands(job, images)
    method = _method(job, images[0])
    names = images[0].bands.names
    identities = _joint_identities(images)
    if method is compositing.latest:
        images = _in_order_of_date(job, images)

    mosaic = Mosaic.from_images(images, grid)
    # A name such as 2023-06-01_red would give the composite the date of one of its images.
    names = tuple(each.role or each.band or name if date_in(name) else name for name, each in zip(names, identities))
    items = [identity.to_metadata() for identity in identities]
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


def _shared_units(images: list[Image]) -> dict[str, str]:
    """The metadata that says what the values are. Images that are known to differ in that are refused."""
    kinds = {}
    for image in images:
        reflectance = open_raster(image.path, image.open_options).GetMetadataItem("REFLECTANCE")
        if reflectance or image.dtype.kind != "f":
            kinds[f"{reflectance} reflectance" if reflectance else "whole numbers"] = image.name
    if len(kinds) > 1:
        raise CovermapError(
            f"The images' values do not compare: {listed(f'{name} holds {kind}' for kind, name in kinds.items())}. "
            "Take products of one processing level, and put them all through 'Import scene'."
        )
    kind = next(iter(kinds), "")
    return {"REFLECTANCE": kind.removesuffix(" reflectance")} if kind.endswith(" reflectance") else {}


def _with_shared_bands(job: Job, images: list[Image]) -> list[Image]:
    """The images with the same bands in the same order: those of the first that all have."""
    roles = [{band.identity.role: band.number for band in image.used if band.identity.role} for image in images]
    if all(len(known) == len(image.used) for known, image in zip(roles, images)):
        shared = [role for role in roles[0] if all(role in known for known in roles)]
        if not shared:
            raise CovermapError(
                "The images have no band in common. To join the bands of one scene, use 'Stack bands' instead."
            )
        if others := sorted({role for known in roles for role in known} - set(shared)):
            job.monitor.warn(f"These bands are left out, as not every image has them: {listed(others, len(others))}.")
        return [image.select([known[role] for role in shared]) for image, known in zip(images, roles)]
    first = images[0]
    matched = []
    for image in images:
        places = first.bands.locate(image.bands)
        if places is None:
            raise CovermapError(
                f"The bands of {image.name} ({listed(image.bands.titles)}) do not match those of {first.name} "
                f"({listed(first.bands.titles)}). Give the images the same bands, as 'Import scene' does."
            )
        matched.append(image.select([image.used[place].number for place in places]))
    return matched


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


def _joint_identities(images: list[Image]) -> list[Identity]:
    """What the images agree on for each band. Its date is halfway between their first and last."""
    joint = []
    for identities in zip(*(image.bands.identities for image in images)):
        first = identities[0]
        days = [datetime.date.fromisoformat(each.date) for each in identities if each.date]
        date = (min(days) + (max(days) - min(days)) // 2).isoformat() if len(days) == len(identities) else ""
        band = first.band if all(each.band == first.band for each in identities) else ""
        joint.append(replace(first, date=date, band=band))
    return joint
