"""Spectral profiles: each signature's mean, band by band."""

from __future__ import annotations

import numpy as np

from ..core.band_identity import SPECTRAL_ROLES
from ..core.bands import Bands
from ..core.signatures import Signatures
from .chart import Axis, Chart

_AXIS_LETTERS = 100  # that fit along the axis
_MAX_DOTS = 30  # with more bands, a profile is a plain line


def profile_chart(signatures: Signatures, spread: bool = True) -> Chart:
    """A chart of each signature's mean. With `spread`, one standard deviation is shaded on each side.

    Bands that say what they are run in order of date and wavelength, whatever their order in the image.
    """
    signatures = signatures.select(_spectral_order(signatures.bands))
    bands = signatures.bands
    means = signatures.means
    deviations = np.array([moments.std for moments in signatures.moments]) if spread else np.zeros_like(means)
    x_axis = _band_axis(bands)
    chart = Chart(x_axis, Axis.around("Value", [means - deviations, means + deviations]), 940, 340)
    places = np.arange(len(bands))
    colours = [signatures.legend[owner].colour for owner in signatures.class_indices]
    for mean, deviation, colour in zip(means, deviations, colours if spread else ()):
        edge = places if len(bands) > 1 else np.array([-0.05, 0.05])
        upper, lower = (np.resize(side, len(edge)) for side in (mean + deviation, mean - deviation))
        chart.area([*edge, *edge[::-1]], [*upper, *lower[::-1]], colour, 0.16)
    for mean, colour in zip(means, colours):
        chart.line(places, mean, colour)
        if len(bands) <= _MAX_DOTS:
            chart.dots(places, mean, colour, 5)
    return chart


def _spectral_order(bands: Bands) -> list[int]:
    """The bands' indices: by date and wavelength where those are known, and then the others as they come."""
    spectral = [index for index, identity in enumerate(bands.identities) if identity.centre]
    keys = {index: (bands.identities[index].date, bands.identities[index].centre) for index in spectral}
    if len(set(keys.values())) < len(spectral):  # several dates that are not named
        return list(range(len(bands)))
    return sorted(spectral, key=keys.__getitem__) + [index for index in range(len(bands)) if index not in keys]


def _band_axis(bands: Bands) -> Axis:
    """Labelled by the first of these that fits: the bands' names, their roles, their wavelengths, their numbers."""
    roles = [
        identity.role if identity.role in SPECTRAL_ROLES else identity.band or title
        for identity, title in zip(bands.identities, bands.titles)
    ]
    for labels in (bands.titles, roles) if all(bands.names) else (roles,):
        if all(len(label) <= _AXIS_LETTERS // len(bands) for label in labels):
            return Axis.from_labels(labels)
    if all(identity.centre for identity in bands.identities):
        title = "Wavelength (nm), date by date" if len(bands.dates) > 1 else "Wavelength (nm)"
        return Axis.from_labels([f"{identity.centre:.0f}" for identity in bands.identities], title)
    return Axis.from_labels(list(map(str, bands.numbers)), "Band")
