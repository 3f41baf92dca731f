"""Spectral profiles: each signature's mean, band by band."""

from __future__ import annotations

import numpy as np

from ..core.signatures import Signatures
from .chart import Axis, Chart

_MAX_DOTS = 30  # with more bands, a profile is a plain line


def profile_chart(signatures: Signatures, spread: bool = True) -> Chart:
    """A chart of each signature's mean. With `spread`, one standard deviation is shaded on each side."""
    bands, means = signatures.bands, signatures.means
    deviations = np.array([moments.deviation for moments in signatures.moments]) if spread else np.zeros_like(means)
    short = all(len(title) <= 100 // len(bands) for title in bands.titles)
    x_axis = Axis.from_labels(bands.titles) if short else Axis.from_labels(list(map(str, bands.numbers)), "Band")
    chart = Chart(x_axis, Axis.around("Value", [means - deviations, means + deviations]), 940, 340)
    places = np.arange(len(bands))
    colours = [signatures.legend[owner].colour for owner in signatures.owners]
    for mean, deviation, colour in zip(means, deviations, colours if spread else ()):
        edge = places if len(bands) > 1 else np.array([-0.05, 0.05])
        upper, lower = (np.resize(side, len(edge)) for side in (mean + deviation, mean - deviation))
        chart.area([*edge, *edge[::-1]], [*upper, *lower[::-1]], colour, 0.16)
    for mean, colour in zip(means, colours):
        chart.line(places, mean, colour)
        if len(bands) <= _MAX_DOTS:
            chart.dots(places, mean, colour, 5)
    return chart
