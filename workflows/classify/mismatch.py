"""Refusing an image that is unlike a stored classifier's training data. It needs no GDAL."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from ...core.classify.applicability import find_mismatch
from ...core.classify.classifier import Classifier
from ...core.errors import CovermapError
from ...core.monitor import Monitor
from ...core.signatures import Signatures
from ..running.values import Values


def require_fit(
    values: Values, samples: Iterable[np.ndarray], training: Signatures, classifier: Classifier | None, monitor: Monitor
) -> None:
    """Refuse an image that is unlike the training data, unless ALLOW_MISMATCH is set. See `find_mismatch`."""
    mismatch = find_mismatch(samples, training, classifier)
    if mismatch and values.flag("ALLOW_MISMATCH"):
        monitor.warn(f"{mismatch} The map is largely a guess.")
    elif mismatch:
        raise CovermapError(
            f"{mismatch} The map would be a guess. Train on this image, or use one of the same product, units and "
            f"season as the training's, with any clouds masked. To map it all the same, set "
            f"{values.label('ALLOW_MISMATCH')}."
        )
