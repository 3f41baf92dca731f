"""Classifying the part of an image that is on screen."""

from __future__ import annotations

import math
import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Callable

import numpy as np

from ...core.bands import Bands
from ...core.errors import CovermapError
from ...core.features.band_roles import find_roles
from ...core.features.options import Role
from ...core.monitor import Monitor
from ...rasters.grid import Grid, Window
from ...rasters.image import Block, Image
from ...rasters.views import View, read_view, reprojected

_MAX_PIXELS = 600_000  # about a map canvas
_MAX_VALUES = 8_000_000  # pixels times bands, so that an image with hundreds of bands is as quick, and coarser
_OPAQUE = 0xFF000000


@dataclass(frozen=True, eq=False)
class Colouring:
    """From pixels, (bands, n), to positions in `colours`. A position past the last leaves a pixel clear."""

    predict: Callable[[np.ndarray], np.ndarray]
    colours: Sequence[str]  # '#rrggbb'


@dataclass(frozen=True, eq=False)
class Picture:
    """A classified view."""

    colours: np.ndarray  # (rows, columns) of uint32, as 0xAARRGGBB; 0 is clear
    grid: Grid


class Previewer:
    """Keeps the pixels of the last view, so that an edit reads nothing, and a thumbnail of the whole image.

    `thumbnail` may run on one thread while `pictures` runs on another.
    """

    def __init__(self, image: Image) -> None:
        self._image = image
        self._last: View | None = None
        self._thumbnail: View | None = None
        self._reading_thumbnail = threading.Lock()

    def thumbnail(self, monitor: Monitor) -> View:
        """The whole image, thinned. It is read once."""
        while not self._reading_thumbnail.acquire(timeout=0.02):
            monitor.check()
        try:
            if self._thumbnail is None:
                whole = self._image.grid.window
                self._thumbnail = read_view(self._image, whole, self._step(whole), monitor)
            return self._thumbnail
        finally:
            self._reading_thumbnail.release()

    def pictures(self, window: Window, screen: Grid, colouring: Colouring, monitor: Monitor) -> Iterator[Picture]:
        """The window, classified, in the CRS of `screen`. A rough picture may come before the sharp one."""
        if not window.size:
            return
        step = self._step(window)
        if step == self._step(self._image.grid.window):
            yield _picture(self.thumbnail(monitor), screen, colouring)
            return
        if self._last is None or self._last.window != window:
            if step > 1 and self._thumbnail is not None:
                yield _picture(self._cropped(self._thumbnail, window), screen, colouring)
            self._last = read_view(self._image, window, step, monitor)
        yield _picture(self._last, screen, colouring)

    def _step(self, window: Window) -> int:
        pixels = min(_MAX_PIXELS, _MAX_VALUES // len(self._image.used))
        return math.ceil(math.sqrt(window.size / pixels))

    def _cropped(self, view: View, window: Window) -> View:
        west, south, east, north = self._image.grid.part(window).bounds
        part = view.grid.covering(west, east, south, north)
        rows, columns = part.within(view.grid.window)
        block = Block(view.block.values[:, rows, columns], view.block.valid[rows, columns])
        return View(window, view.grid.part(part), block)


def infrared_bands(bands: Bands) -> list[int]:
    """The numbers of the bands to show as red, green and blue for a false-colour composite."""
    known = {role: numbers[0] for role, numbers in find_roles(bands).items() if len(numbers) == 1}
    for roles in ((Role.SWIR1, Role.NIR, Role.RED), (Role.NIR, Role.RED, Role.GREEN)):
        if all(role in known for role in roles):
            return [known[role] for role in roles]
    raise CovermapError("The bands' names do not say which is near infrared. Choose them in the layer's Symbology.")


def _picture(view: View, screen: Grid, colouring: Colouring) -> Picture:
    palette = np.array([*(_OPAQUE | int(colour[1:], 16) for colour in colouring.colours), 0], np.uint32)
    colours = np.zeros(view.grid.window.shape, np.uint32)
    if view.block.valid.any():
        colours = view.block.spread(palette.take(colouring.predict(view.block.pixels()), mode="clip"), 0)
    if view.grid.same_crs(screen):
        return Picture(colours, view.grid)
    return Picture(reprojected(colours, view.grid, screen), screen)
