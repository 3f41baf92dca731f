"""Fitted centres as a classifier, with a legend and signatures."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..bands import Bands
from ..classify.classifier import Classifier
from ..classify.distance_rules import QuadraticRule
from ..colours import to_hex
from ..errors import listed
from ..legend import Legend
from ..moments import Moments, accumulate, by_group
from ..monitor import Monitor
from ..signatures import Signature, Signatures
from .fuzzy import distances_to, fuzzy_scores
from .kmeans import Fit, Pixels, Sampled, Stopping, best_start, kmeans, metric


@dataclass(frozen=True, eq=False)
class Clusters:
    """`centres` are in the order of the signatures, which describe the fitted pixels nearest to each."""

    centres: np.ndarray
    scale: np.ndarray
    signatures: Signatures

    @classmethod
    def from_fit(cls, fit: Fit, pixels: Pixels, bands: Bands, start: Signatures | None, monitor: Monitor) -> Clusters:
        """Clusters are numbered dark to bright, or keep the classes they started from. Empty ones go."""
        nearest, moments = metric(fit.centres, pixels.scale), dict[int, Moments]()
        for groups in pixels.map(lambda piece: by_group(piece, nearest.argmin(piece))):
            accumulate(moments, groups)
        if start is None:
            order = sorted(moments, key=lambda index: (fit.centres[index].sum(), *fit.centres[index]))
            codes, colours = range(1, len(order) + 1), cluster_colours(fit.centres[order])
            legend = Legend.from_names({code: f"Cluster {code}" for code in codes}, dict(zip(codes, colours)))
            members = [Signature(code, "", moments[index]) for code, index in zip(codes, order)]
        else:
            order = sorted(moments, key=lambda index: fit.origins[index])
            owners = [start.members[fit.origins[index]].code for index in order]
            parts = [
                str(owners[: place + 1].count(code)) if owners.count(code) > 1 else ""
                for place, code in enumerate(owners)
            ]
            members = [Signature(code, part, moments[index]) for code, part, index in zip(owners, parts, order)]
            legend = Legend(tuple(entry for entry in start.legend if entry.code in owners))
            if lost := [entry for entry in start.legend if entry.code not in owners]:
                monitor.warn(f"No pixel is nearest to {listed(lost)}, so the map lacks it.")
        return cls(fit.centres[order], pixels.scale, Signatures(legend, bands, tuple(members)))

    def classifier(self, fuzziness: float | None = None) -> Classifier:
        return (
            _Fuzzy(self, fuzziness)
            if fuzziness
            else QuadraticRule(self.signatures, metric(self.centres, self.scale), 1.0)
        )


class _Fuzzy(QuadraticRule):
    def __init__(self, clusters: Clusters, fuzziness: float) -> None:
        super().__init__(clusters.signatures, metric(clusters.centres, clusters.scale), 1.0)
        self._distances, self._fuzziness = distances_to(clusters.centres, clusters.scale), fuzziness

    def signature_scores(self, pixels: np.ndarray, dtype: type) -> np.ndarray:
        return fuzzy_scores(self._distances, pixels, self._fuzziness)


def cluster_colours(centres: np.ndarray) -> list[str]:
    """Each cluster's look in a colour composite, moved just enough to be told from the others.

    Three bands are shown as they are. With more, the composite is last, most varied, first: on most sensors
    shortwave infrared or red, near infrared and blue, in which plants are green, soil pink and water dark.
    """
    spread = np.ptp(centres, axis=0)
    varied = np.flatnonzero(spread > 0.02 * spread.max()) if spread.any() else np.zeros(1, int)
    green = int(spread.argmax())
    others = [band for band in varied if band != green] or [green]
    shown = [0, 1, 2] if len(spread) == 3 else [others[-1], green, others[0]]
    stretched = (centres - centres.min(axis=0))[:, shown] / np.where(spread > 0, spread, 1)[shown]
    natural = np.array([20, 45, 70]) + stretched**0.8 * [220, 175, 110]  # the darkest is deep blue, and none is white
    palette = np.stack(np.meshgrid(*[np.linspace(15, 235, 16)] * 3), axis=-1).reshape(-1, 3)
    gap, room, colours = min(140 / len(centres) ** (1 / 3), 90), np.full(len(palette), np.inf), []
    for wanted in natural:
        free = palette[room >= min(gap, room.max())]
        chosen = free[np.linalg.norm(free - wanted, axis=1).argmin()]
        room = np.minimum(room, np.linalg.norm(palette - chosen, axis=1))
        colours.append(to_hex(chosen))
    return colours


@dataclass(frozen=True)
class CurvePoint:
    clusters: int
    explained: float  # the share of the variance that lies between clusters
    calinski_harabasz: float


def elbow_curve(pixels: Pixels, counts: Sequence[int], rng: np.random.Generator, monitor: Monitor) -> list[CurvePoint]:
    """How well k-means does with each number of clusters, on a part of the sample."""
    size = min(pixels.sample.shape[1], 20_000)
    part = Sampled(pixels.sample.take(rng.choice(pixels.sample.shape[1], size, replace=False), axis=1), pixels.scale)
    total, points = part.inertia(part.sample.mean(axis=1, dtype=np.float64)[None]), []
    for count in (count for count in counts if 1 < count < size and total):
        within = part.inertia(
            kmeans(part, best_start(part, count, 3, rng, monitor), Stopping(), monitor.part(0, 0)).centres
        )
        score = (total - within) / (count - 1) / (max(within, 1e-12 * total) / (size - count))
        points.append(CurvePoint(count, 1 - within / total, score))
    return points
