"""Whether a classifier can make a meaningful map of an image."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from ..errors import CovermapError, listed
from ..signatures import Signatures
from .classifier import Classifier
from .distance_rules import SpectralAngle
from .models.novelty import BRIGHTNESS, TrainingEllipsoids

# Shares of an image's pixels that fit the training data. On the benchmark's real sets, an image's own training fits
# 38 to 100 %. Another season, or haze that ruins the map, leaves 0 to 10 %, and a class vanishes.
_NEXT_TO_NONE = 0.01
_FEW = 0.12
_PLENTY = 0.4
_VANISHED = 5e-4  # for one class
_MIN_PIXELS = 100  # fewer are not an image, and may well be chosen for being odd
_ENOUGH_PIXELS = 1500  # to stop looking, if plenty of them fit
_ANY_BRIGHTNESS = 0.3  # the spectral angle is meant for images that are brighter or darker


def require_choice(classifier: Classifier) -> None:
    """Refuse a classifier that would give every pixel the same class."""
    if len(classifier.legend) == 1 and not classifier.rejects:
        raise CovermapError(
            f"There is one class only, {classifier.legend[0]}, so every pixel would get it. Add another class, or set "
            "a threshold to map this class against everything else."
        )


def find_mismatch(samples: Iterable[np.ndarray], training: Signatures, classifier: Classifier | None = None) -> str:
    """Why a classifier that was trained elsewhere does not suit an image, as a sentence; '' if it does.

    `samples` are pixels, each (bands, n), from all over the image. They are read only until the answer is clear.
    """
    ellipsoids = TrainingEllipsoids(training, _ANY_BRIGHTNESS if isinstance(classifier, SpectralAngle) else BRIGHTNESS)
    seen = []
    count = 0
    fitting = 0
    by_signature = np.zeros(len(training.members), np.int64)
    for pixels in samples:
        fits = ellipsoids.fits(pixels)
        seen.append(pixels)
        count += pixels.shape[1]
        fitting += np.count_nonzero(fits.any(axis=0))
        by_signature += fits.sum(axis=1)
        if count >= _ENOUGH_PIXELS and fitting >= _PLENTY * count:
            break
    if not count:
        return ""
    pixels = np.hstack(seen)
    if fitting < _PLENTY * count and (units := _other_units(pixels, training.means)):
        return units
    if count < _MIN_PIXELS or fitting >= _FEW * count or _leaves_most_unclassified(classifier, pixels):
        return ""
    few = f"Only {fitting / count:.1%} of the image's pixels are like the training pixels of any class"
    if fitting < _NEXT_TO_NONE * count:
        return f"{few}."
    trained = np.bincount(training.class_indices, training.counts)
    is_main = trained >= trained.mean()
    vanished = np.flatnonzero(is_main & (np.bincount(training.class_indices, by_signature) < _VANISHED * count))
    return f"{few}, and next to none like {listed(training.legend[i] for i in vanished)}." if len(vanished) else ""


def _leaves_most_unclassified(classifier: Classifier | None, pixels: np.ndarray) -> bool:
    """A rule with a threshold may be meant for a rare cover, and does not guess where it does not fit."""
    if classifier is None or not classifier.rejects:
        return False
    return bool((classifier.predict(pixels) == classifier.legend.unclassified_index).mean() > 0.5)


def _other_units(pixels: np.ndarray, class_means: np.ndarray) -> str:
    """Says so if pixels, (bands, n), are of another order of magnitude than the class means, (classes, bands).

    That catches reflectance set against digital numbers.
    """
    sizes = np.abs(pixels.astype(np.float64)).mean(axis=1)
    expected = np.abs(class_means)
    too_large = sizes > 50 * expected.max(axis=0)
    too_small = (1000 * sizes < expected.mean(axis=0)) & (sizes > 0)
    if (too_large | too_small).mean() <= 0.5:
        return ""
    return (
        f"The image's values are around {np.median(sizes):.3g} and the training's around {np.median(expected):.3g}, "
        "so their units differ."
    )
