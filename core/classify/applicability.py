"""Whether a classifier can make a meaningful map of an image."""

from __future__ import annotations

import numpy as np

from ..errors import CovermapError
from .classifier import Classifier


def require_choice(classifier: Classifier) -> None:
    """Refuse a classifier that would give every pixel the same class."""
    if len(classifier.legend) == 1 and not classifier.rejects:
        raise CovermapError(
            f"There is one class only, {classifier.legend[0]}, so every pixel would get it. Add another class, or set "
            "a threshold to map this class against everything else."
        )


def require_similar_values(pixels: np.ndarray, class_means: np.ndarray) -> None:
    """Refuse pixels, (bands, n), of another order of magnitude than the class means, (classes, bands).

    That catches reflectance set against digital numbers.
    """
    sizes = np.abs(pixels.astype(np.float64)).mean(axis=1)
    expected = np.abs(class_means)
    too_large, too_small = sizes > 50 * expected.max(axis=0), 1000 * sizes < expected.mean(axis=0)
    if (too_large | (too_small & (sizes > 0))).mean() > 0.5:
        raise CovermapError(
            f"The image's values are around {np.median(sizes):.3g} and the training's around "
            f"{np.median(expected):.3g}, so their units differ. Rescale the image, or train on it."
        )
