"""Reading membership rasters: ours or another program's."""

from __future__ import annotations

import numpy as np

from ...core.errors import CovermapError
from ...core.labels import number_labels
from ...core.legend import Legend
from ..gdal_calls import open_raster
from ..grid import Window
from ..image import Image
from .legend_files import read_legend


def membership_classes(image: Image) -> tuple[Legend, np.ndarray]:
    """A membership raster's legend, and each band's index in it, (bands,).

    The classes of another program's raster are its band names, or else its band numbers.
    """
    if len(image.used) < 2:
        raise CovermapError(
            f"{image.name} has one band, and averaging needs a band for each class. Use the 'Memberships' outputs of "
            "the classifiers, or choose another method."
        )
    stored = read_legend(open_raster(image.path))
    if stored.is_ours:
        legend = Legend.from_names(stored.names, stored.colours)
        if [name.strip() for name in legend.names] == list(image.bands.names):  # so no band was moved or dropped
            return legend, np.arange(len(legend))
    labelling = number_labels(image.bands.names if all(image.bands.names) else image.bands.numbers)
    return labelling.legend, labelling.indices


def read_memberships(image: Image, rows: np.ndarray, classes: int, window: Window) -> tuple[np.ndarray, np.ndarray]:
    """A window's (classes, pixels) memberships, which are 0 for nodata, and its (pixels,) mask of valid pixels.

    `rows` gives each band's class index. Bands of one class are added.
    """
    block = image.read(window)
    valid = block.valid.ravel()
    values = block.values.reshape(len(rows), -1)
    values = values if valid.all() else np.where(valid, values, 0)
    if not 0 <= values.min() <= values.max() <= 1.001:  # allows for rounding
        raise CovermapError(
            f"{image.name} holds values from {values.min():g} to {values.max():g}, and memberships run from 0 to 1. "
            "Check that it is a membership raster, and divide percentages by 100."
        )
    if np.array_equal(rows, range(classes)):
        return values.astype(np.float32, copy=False), valid
    shares = np.zeros((classes, window.size), np.float32)
    for row, plane in zip(rows, values):
        shares[row] += plane
    return shares, valid
