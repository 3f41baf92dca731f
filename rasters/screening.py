"""Screening an image before it is used: which bands are fit to be features, and how much its gaps would cost."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from ..core.band_identity import QUALITY, TERRAIN
from ..core.monitor import Monitor
from ..core.validity import empty_bands, kept_share
from ..core.validity.probes import CLOSE_LOOK, FIRST_LOOK, Box, sample
from .band_metadata import Band
from .gdal_calls import open_raster
from .grid import Window
from .image import Image
from .maps.legend_files import read_legend

_SURELY_ENOUGH = 0.9  # the share of a first look that, if it is complete, needs no second one
_MAX_FLAGS = 12  # different values, as in Sentinel-2's scene classification
_MAX_CLASS_COLOURS = 64  # a colour table with more is a ramp or a picture's palette


def unfit_bands(image: Image, monitor: Monitor) -> dict[str, list[Band]]:
    """The bands to leave out unless the user picks them, by the reason. No reason takes all that are left."""
    unfit: dict[str, list[Band]] = {}
    left = list(image.used)

    def leave_out(reason: str, bands: list[Band]) -> None:
        if 0 < len(bands) < len(left):
            unfit[reason] = bands
            left[:] = [band for band in left if band not in bands]

    leave_out("flagged bad", [band for band in left if band.is_bad])
    leave_out("quality flags", [band for band in left if band.identity.role == QUALITY] or unnamed_flags(image))
    if len(left) > 1:
        whole = replace(image, used=tuple(left), area=None, exclude=None)
        declared = [bool(band.nodata) for band in left]
        empty = empty_bands(partial(read_box, whole), declared, box_of(image.grid.window), monitor, _first_look(image))
        leave_out("empty", [left[index] for index in empty])
    return unfit


def blank_bands(image: Image, empty: Sequence[Band]) -> tuple[int, ...]:
    """The numbers of those empty bands that are nodata, and not 0."""
    whole = replace(image, used=tuple(empty), area=None, exclude=None)
    valid = sample(partial(read_box, whole), range(len(empty)), box_of(image.grid.window), FIRST_LOOK)[1]
    return tuple(band.number for band, own in zip(empty, valid) if not own.any())


def unnamed_flags(image: Image) -> list[Band]:
    """A last band that has no name and a few whole values, after bands named as a sensor's: an appended cloud mask."""
    *others, last = image.used
    is_named = all(band.identity.is_spectral or "temperature" in band.name.lower() for band in others)
    if len(others) < 2 or not is_named or not re.fullmatch(r"(band ?\d+)?", last.name.lower()) or last.identity.role:
        return []
    values, valid = sample(partial(read_box, image), [len(others)], box_of(image.grid.window), CLOSE_LOOK)
    found = np.unique(values[valid])
    return [last] if 1 < len(found) <= _MAX_FLAGS and not (found % 1).any() else []


def gap_sample(image: Image) -> np.ndarray:
    """Which bands have data, (bands, n), at pixels from all over the part to be mapped; none if it has few gaps."""
    window = image.grid.window
    if image.area is not None and (shapes := image.area.near(window)):
        edges = np.array([(s.window.top, s.window.left, s.window.bottom, s.window.right) for s in shapes])
        window &= Window.between(*edges[:, :2].min(axis=0), *edges[:, 2:].max(axis=0))
    bands = range(len(image.used))
    if len(bands) > 1 and window.size and not _is_one_scene(image):
        valid = sample(partial(read_box, image), bands, box_of(window), FIRST_LOOK)[1]
        if valid.any(axis=0).mean() < 0.5 or kept_share(valid) < _SURELY_ENOUGH:
            valid = sample(partial(read_box, image), bands, box_of(window), CLOSE_LOOK)[1]
            sensed = [index for index in bands if image.used[index].identity.role != TERRAIN]
            return valid & valid[sensed].any(axis=0) if sensed else valid  # terrain beyond the scene is no gap in it
    return np.zeros((len(bands), 0), bool)


def is_class_map(image: Image) -> bool:
    """Whether an image is one band of codes that have class names, or a few colours."""
    if len(image.used) > 1 or image.is_scaled:
        return False
    legend = read_legend(open_raster(image.path, image.open_options), image.used[0].number)
    if legend.is_ours:
        return image.dtype.kind != "f"  # memberships have a legend too
    colours = set(legend.colours.values())
    return len(legend.names) > 1 or 1 < len(colours) <= _MAX_CLASS_COLOURS


def read_box(image: Image, indices: Sequence[int], box: Box) -> tuple[np.ndarray, np.ndarray]:
    """`Image.read_bands` for the bands in use at some indices, in the form that `core.validity` asks for."""
    if len(indices) < len(image.used):
        image = image.select([image.used[index].number for index in indices])
    return image.read_bands(Window(*box))


def box_of(window: Window) -> Box:
    """The window as `core.validity` takes it."""
    return Box(window.top, window.left, window.rows, window.columns)


def _is_one_scene(image: Image) -> bool:
    """Whether it is one imported scene, whose bands share their gaps, and whose tiles are slow to decode."""
    dates = {band.items.get("DATE") for band in image.used}
    return len(dates) == 1 and None not in dates and all("WAVELENGTH" in band.items for band in image.used)


def _first_look(image: Image) -> int:
    return 1 if _is_one_scene(image) else FIRST_LOOK
