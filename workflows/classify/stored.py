"""Checking that a stored classifier suits an image."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ...core.bands import match_bands
from ...core.classify.applicability import require_similar_values
from ...core.monitor import Monitor
from ...core.signatures import Signatures
from ...rasters.grid import TILE, Window
from ...rasters.image import Image
from ...rasters.patches import sample_patches


def match_signatures(image: Image, signatures: Signatures, monitor: Monitor) -> tuple[Image, Signatures]:
    """The two with the same bands in the same order. Where some bands were chosen, the signatures are cut to them."""
    if len(image.used) < min(len(signatures.bands), len(image.all_bands)):
        subset = image.bands.locate(signatures.bands)
        signatures = signatures if subset is None else signatures.select(subset)
    image = image.select(match_bands(signatures.bands, image.bands, monitor))
    require_same_units(image, signatures.means, monitor)
    return image, signatures


def require_same_units(image: Image, class_means: np.ndarray, monitor: Monitor) -> None:
    """Refuse an image whose units are plainly not those of the class means, (classes, bands)."""
    middle = Window(image.grid.rows // 2, image.grid.columns // 2, 0, 0).grown(TILE // 4)
    block = replace(image, area=None).read(middle)
    if not block.valid.any():
        block = next(sample_patches(image, monitor))
    require_similar_values(block.pixels(), class_means)
