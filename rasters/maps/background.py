"""Whether 0 in a raster of labels is a class, or the background that the labels were drawn on."""

from __future__ import annotations

import numpy as np

from ...core.errors import CovermapError
from ...core.legend import CLASSES, NODATA, name_key
from ..blocks.engine import Engine
from ..grid import Window
from .class_map import ClassCounts

_BACKGROUND_NAMES = ("background", "unlabelled", "unlabeled", "nodata", "no data", "none")


def zero_is_background(labels: ClassCounts, engine: Engine) -> bool:
    """A name for 0 settles it. Otherwise the background is what the other labels lie in: nodata or zeros.

    Where they lie among zeros that are too few to be plainly a background, and there is nodata too, it is an error.
    """
    class_map = labels.map
    if 0 not in labels.legend.codes or not labels.counts[0]:
        return False
    if 0 in class_map.stored.names:
        return name_key(class_map.stored.names[0]) in _BACKGROUND_NAMES
    if not labels.counts[NODATA]:
        return True

    def borders(window: Window) -> np.ndarray:
        """How many sides of labelled cells touch a zero, and how many nodata."""
        codes = class_map.read(window)
        pairs = [(codes[1:], codes[:-1]), (codes[:, 1:], codes[:, :-1])]
        found = np.zeros(2, np.int64)
        for one, other in [*pairs, *(pair[::-1] for pair in pairs)]:
            neighbours = other[(one != 0) & (one != class_map.nodata)]
            found += np.count_nonzero(neighbours == 0), np.count_nonzero(neighbours == class_map.nodata)
        return found

    with_zero, with_nodata = np.sum(list(engine.map(borders, engine.windows(class_map.image, 12))), axis=0)
    if with_nodata >= with_zero:
        return False
    if labels.counts[0] > labels.counts[CLASSES].sum() / 2:
        return True
    raise CovermapError(
        f"In {class_map.image.name}, 0 could be a class or the unlabelled background. If it is the background, add 0 "
        "to the layer's nodata values. If it is a class, give it a name in a paletted style."
    )
