"""What every method that learns to tell classes apart needs of its training data."""

from __future__ import annotations

import numpy as np

from ..errors import CovermapError
from ..legend import Legend


def require_two_classes(legend: Legend) -> None:
    """Refuse training data with a single class."""
    if len(legend) < 2:
        raise CovermapError(
            f"There is one class only, {legend[0]}, and this method learns what tells classes apart. Add "
            "examples of another class, such as 'everything else'."
        )


def require_differences(pixels: np.ndarray) -> None:
    """Refuse training pixels, (bands, n), that are all the same."""
    if (pixels.min(axis=1) == pixels.max(axis=1)).all():
        raise CovermapError("All the training pixels have the same values, so nothing tells the classes apart.")
