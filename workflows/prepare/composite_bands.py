"""The bands that the images of a composite share, and whether their values compare."""

from __future__ import annotations

import datetime
from functools import partial

import numpy as np

from ...core.band_identity import date_in, without_date
from ...core.errors import CovermapError, listed
from ...core.monitor import Monitor
from ...core.validity.probes import FIRST_LOOK, sample
from ...rasters.gdal_calls import open_raster
from ...rasters.image import Image
from ...rasters.reflectance import copied_metadata, scalings
from ...rasters.screening import box_of, read_box
from .dated_images import require_one_scaling

_MAX_REFLECTANCE = 2  # the most that a Landsat product can hold is 1.6


def shared_units(images: list[Image]) -> dict[str, str]:
    """The metadata that says what the values are. Images that are known to differ in that are refused."""
    stated = [open_raster(image.path, image.open_options).GetMetadataItem("REFLECTANCE") for image in images]
    if not any(stated):
        return {}
    kinds = {f"{kind} reflectance": image.name for kind, image in zip(stated, images) if kind}
    for kind, image in zip(stated, images):
        if not kind and _is_raw(image):
            kinds["raw numbers"] = image.name
    if len(kinds) > 1:
        raise CovermapError(
            f"The images' values do not compare: {listed(f'{name} holds {kind}' for kind, name in kinds.items())}. "
            "Take products of one processing level, and put them all through 'Import scene'."
        )
    return {"REFLECTANCE": next(filter(None, stated))}


def _is_raw(image: Image) -> bool:
    """Whether its first band's values are far above any reflectance."""
    values, valid = sample(partial(read_box, image), [0], box_of(image.grid.window), FIRST_LOOK)
    return image.dtype.kind != "f" or bool(valid.any() and np.median(values[valid]) > _MAX_REFLECTANCE)


def with_shared_bands(images: list[Image], monitor: Monitor) -> list[Image]:
    """The images with the same bands in the same order: those of the first that all have."""
    roles = [{band.identity.role: band.number for band in image.used if band.identity.role} for image in images]
    if all(len(known) == len(image.used) for known, image in zip(roles, images)):
        shared = [role for role in roles[0] if all(role in known for known in roles)]
        if not shared:
            raise CovermapError(
                "The images have no band in common. To join the bands of one scene, use 'Stack bands' instead."
            )
        if others := sorted({role for known in roles for role in known} - set(shared)):
            monitor.warn(f"These bands are left out, as not every image has them: {listed(others, len(others))}.")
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


def joint_bands(images: list[Image]) -> tuple[list[str], list[dict[str, str]]]:
    """The name and the metadata of each band of the composite, for images that have the same bands."""
    for of_band in zip(*map(scalings, images)):
        require_one_scaling(zip((image.name for image in images), of_band))
    names = []
    metadata = []
    for name, of_band in zip(images[0].bands.names, zip(*map(copied_metadata, images))):
        items = {key: text for each in reversed(of_band) for key, text in each.items() if key != "DATE"}
        if len({each.get("BAND") for each in of_band}) > 1:  # as between two sensors
            items.pop("BAND")
        days = [datetime.date.fromisoformat(each["DATE"]) for each in of_band if "DATE" in each]
        if len(days) == len(images):
            items["DATE"] = (min(days) + (max(days) - min(days)) // 2).isoformat()
        # A name such as 2023-06-01_red would give the composite the date of one of its images.
        undated = items.get("ROLE") or items.get("BAND") or without_date(name)
        names.append(undated if date_in(name) else name)
        metadata.append(items)
    return names, metadata
