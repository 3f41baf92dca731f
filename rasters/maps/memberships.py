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
    """The legend, and each band's index in it. Another program's bands go by their names, or else by their numbers."""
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
    """(classes, n), 0 where there is no data, and where there is."""
    block = image.read(window)
    valid, values = block.valid.ravel(), block.values.reshape(len(rows), -1)
    values = values if valid.all() else np.where(valid, values, 0)
    if not 0 <= values.min() <= values.max() <= 1.001:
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
