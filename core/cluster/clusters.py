"""Fitted centres as a classifier, with a legend and signatures."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..bands import Bands
from ..classify.classifier import Classifier
from ..classify.distance_rules import QuadraticRule
from ..colours import to_hex, to_lab
from ..errors import listed
from ..legend import Legend
from ..moments import Moments, accumulate, by_group
from ..monitor import Monitor
from ..signatures import Signature, Signatures
from .fuzzy import distances_to, fuzzy_scores
from .kmeans import Fit, Pixels, PixelSample, Stopping, initial_centres, kmeans, squared_distances


@dataclass(frozen=True, eq=False)
class Clusters:
    """Centres, (clusters, bands), in the order of the signatures that describe the pixels nearest to each."""

    centres: np.ndarray
    scale: np.ndarray
    signatures: Signatures

    @classmethod
    def from_fit(cls, fit: Fit, pixels: Pixels, bands: Bands, start: Signatures | None, monitor: Monitor) -> Clusters:
        """Drop empty clusters and number the rest from dark to bright, or give them their classes in `start`."""
        nearest = squared_distances(fit.centres, pixels.scale)
        moments: dict[int, Moments] = {}
        for groups in pixels.map(lambda piece: by_group(piece, nearest.argmin(piece))):
            accumulate(moments, groups)
        if start is None:
            order = sorted(moments, key=lambda index: (fit.centres[index].sum(), *fit.centres[index]))
            codes = range(1, len(order) + 1)
            colours = dict(zip(codes, cluster_colours(fit.centres[order])))
            legend = Legend.from_names({code: f"Cluster {code}" for code in codes}, colours)
            members = [Signature(code, "", moments[index]) for code, index in zip(codes, order)]
        else:
            order = sorted(moments, key=lambda index: fit.origins[index])
            owners = [start.members[fit.origins[index]].code for index in order]
            members = []
            for place, (code, index) in enumerate(zip(owners, order)):
                subclass = str(owners[: place + 1].count(code)) if owners.count(code) > 1 else ""
                members.append(Signature(code, subclass, moments[index]))
            legend = Legend(tuple(entry for entry in start.legend if entry.code in owners))
            if lost := [entry for entry in start.legend if entry.code not in owners]:
                monitor.warn(f"No pixel is nearest to {listed(lost)}, so the map lacks it.")
        return cls(fit.centres[order], pixels.scale, Signatures(legend, bands, tuple(members)))

    def classifier(self, fuzziness: float | None = None) -> Classifier:
        """A nearest-centre classifier. With `fuzziness`, its memberships are those of fuzzy c-means."""
        if fuzziness:
            return _Fuzzy(self, fuzziness)
        return QuadraticRule(self.signatures, squared_distances(self.centres, self.scale), 1.0)


class _Fuzzy(QuadraticRule):
    def __init__(self, clusters: Clusters, fuzziness: float) -> None:
        super().__init__(clusters.signatures, squared_distances(clusters.centres, clusters.scale), 1.0)
        self._distances = distances_to(clusters.centres, clusters.scale)
        self._fuzziness = fuzziness

    def signature_scores(self, pixels: np.ndarray, dtype: type) -> np.ndarray:
        return fuzzy_scores(self._distances, pixels, self._fuzziness)


def cluster_colours(centres: np.ndarray) -> list[str]:
    """A '#rrggbb' for each centre: its colour in a composite, moved just enough to differ from the others.

    Three bands are shown as they are. With more, red is the last band, green the most varied and blue the first. On
    most sensors that makes plants green, soil pink and water dark.
    """
    spread = np.ptp(centres, axis=0)
    varied = np.flatnonzero(spread > 0.02 * spread.max()) if spread.any() else np.zeros(1, int)
    green = int(spread.argmax())
    others = [band for band in varied if band != green] or [green]
    shown = [0, 1, 2] if len(spread) == 3 else [others[-1], green, others[0]]
    stretched = (centres - centres.min(axis=0))[:, shown] / np.where(spread > 0, spread, 1)[shown]
    natural = np.array([20, 45, 70]) + stretched**0.8 * [220, 175, 110]  # the darkest is deep blue, and none is white
    palette = np.stack(np.meshgrid(*[np.linspace(15, 235, 16)] * 3), axis=-1).reshape(-1, 3)
    seen = to_lab(palette)
    # The differences to keep between colours, in CIELAB and in RGB: about the most that there is room for.
    gap = min(85 / len(centres) ** (1 / 3), 50)
    rgb_gap = min(140 / len(centres) ** (1 / 3), 90)
    room = np.full(len(palette), np.inf)  # each palette colour's difference from those chosen, in gaps
    colours = []
    for wanted in to_lab(natural):
        free = np.flatnonzero(room >= min(1, room.max()))
        chosen = free[np.linalg.norm(seen[free] - wanted, axis=1).argmin()]
        room = np.minimum(room, np.linalg.norm(seen - seen[chosen], axis=1) / gap)
        room = np.minimum(room, np.linalg.norm(palette - palette[chosen], axis=1) / rgb_gap)
        colours.append(to_hex(palette[chosen]))
    return colours


@dataclass(frozen=True)
class CurvePoint:
    """The quality of a k-means fit with one number of clusters."""

    clusters: int
    explained: float  # the share of the variance that lies between clusters
    calinski_harabasz: float


def elbow_curve(pixels: Pixels, counts: Sequence[int], rng: np.random.Generator, monitor: Monitor) -> list[CurvePoint]:
    """The explained variance and Calinski-Harabasz (1974) index of k-means with each count, on a subsample."""
    size = min(pixels.sample.shape[1], 20_000)
    part = PixelSample(
        pixels.sample.take(rng.choice(pixels.sample.shape[1], size, replace=False), axis=1), pixels.scale
    )
    total = part.inertia(part.sample.mean(axis=1, dtype=np.float64)[None])
    points = []
    for count in (count for count in counts if 1 < count < size and total):
        start = initial_centres(part, count, 3, rng, monitor)
        within = part.inertia(kmeans(part, start, Stopping(), monitor.part(0, 0)).centres)
        score = (total - within) / (count - 1) / (max(within, 1e-12 * total) / (size - count))
        points.append(CurvePoint(count, 1 - within / total, score))
    return points
