"""Spectral profiles: each signature's mean, band by band."""

from __future__ import annotations

import numpy as np

from ..core.signatures import Signatures
from .chart import Axis, Chart

_MAX_DOTS = 30  # with more bands, a profile is a plain line


def profile_chart(signatures: Signatures, spread: bool = True) -> Chart:
    """In the classes' colours. With `spread`, one standard deviation is shaded on each side."""
    bands, means = signatures.bands, signatures.means
    reach = np.array([moments.deviation for moments in signatures.moments]) * spread
    short = all(len(title) <= 100 // len(bands) for title in bands.titles)
    across = (
        Axis.from_labels(bands.titles) if short else Axis.from_labels([str(number) for number in bands.numbers], "Band")
    )
    chart = Chart(across, Axis.around("Value", [means - reach, means + reach]), 940, 340)
    places, colours = np.arange(len(bands)), [signatures.legend[owner].colour for owner in signatures.owners]
    for mean, deviation, colour in zip(means, reach, colours if spread else ()):
        edge = places if len(bands) > 1 else np.array([-0.05, 0.05])
        upper, lower = (np.resize(side, len(edge)) for side in (mean + deviation, mean - deviation))
        chart.area([*edge, *edge[::-1]], [*upper, *lower[::-1]], colour, 0.16)
    for mean, colour in zip(means, colours):
        chart.line(places, mean, colour)
        if len(bands) <= _MAX_DOTS:
            chart.dots(places, mean, colour, 5)
    return chart
