"""Whether a new training area looks like another class, which is most often a slip of the class key."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...core.bands import Bands
from ...core.covariance import usable_covariances
from ...core.legend import Legend
from ...core.moments import by_group
from ...core.monitor import SILENT
from ...core.numeric.quadratic_forms import QuadraticForms
from ...core.signatures import Signature, Signatures
from ...rasters.labelled_pixels import Samples

# A pixel resembles a class within this many times the distance that holds 95 % of the class's own pixels.
# It was chosen on the two Amazon data sets: see docs/panel.md.
_REACH = 3
_TYPICAL_PERCENTILE = 95


@dataclass(frozen=True)
class LookAlike:
    """A training area of one class that resembles another. Both are positions in the list of classes."""

    own: int
    other: int
    share: float  # of the area's pixels


def find_look_alike(pixels: np.ndarray, own: int, rest: Samples) -> LookAlike | None:
    """Compare an area's pixels, (bands, n), of class `own` with the rest of the training pixels.

    It looks like another class if most of its pixels are nearest to that class, by the pooled Mahalanobis distance,
    and about as near as that class's own pixels. An area that is unlike every class is only new, and passes.
    """
    if not pixels.size or not (rest.classes != own).any() or not np.ptp(rest.pixels, axis=1).any():
        return None
    moments = by_group(rest.pixels, rest.classes)
    legend = Legend.from_names({index: str(index) for index in moments})
    members = tuple(Signature(index, "", each) for index, each in moments.items())
    signatures = Signatures(legend, Bands.unnamed(len(pixels)), members)
    shared = usable_covariances(signatures, SILENT, pool=True)
    forms = QuadraticForms(signatures.means[:, shared.bands], shared.whiteners, np.zeros(len(members)))

    squared_distances = forms.costs(pixels[shared.bands].astype(np.float64))
    nearest = squared_distances.argmin(axis=0)
    winner = int(np.bincount(nearest).argmax())
    other = legend.codes[winner]
    if other == own:
        return None
    usual = forms.costs(rest.pixels[shared.bands][:, rest.classes == other])[winner]
    limit = _REACH**2 * np.percentile(usual, _TYPICAL_PERCENTILE)
    share = float(np.mean((nearest == winner) & (squared_distances[winner] <= limit)))
    return LookAlike(own, other, share) if share > 0.5 else None
