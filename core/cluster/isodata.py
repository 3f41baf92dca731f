"""ISODATA: k-means that drops small clusters, merges close ones and splits wide ones."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..monitor import Monitor
from .kmeans import Assignment, Fit, Pixels, Step, Stopping

# Of the image's root-mean-square band deviation. The halves of a cluster lie about 1.6 of its deviations apart, so
# one that was just wide enough to split is not merged straight back.
_SPLIT_SHARE, _MERGE_SHARE = 0.35, 0.5


@dataclass(frozen=True)
class IsodataLimits:
    most_clusters: int
    least_share: float  # of the pixels, for a cluster to be kept
    split_deviation: float
    merge_distance: float

    @classmethod
    def for_pixels(
        cls,
        pixels: Pixels,
        most: int,
        least_share: float = 0.001,
        split: float | None = None,
        merge: float | None = None,
    ) -> IsodataLimits:
        """Limits that are not given follow the data's spread, so they suit any units."""
        spread = float(np.sqrt((pixels.sample.var(axis=1, dtype=np.float64) / pixels.scale**2).mean()))
        split = _SPLIT_SHARE * spread if split is None else split
        return cls(
            most, least_share, split, min(spread, split / _SPLIT_SHARE) * _MERGE_SHARE if merge is None else merge
        )


@dataclass(eq=False)
class _Cluster:
    centre: np.ndarray
    count: float
    deviation: np.ndarray | None  # None once it has been merged or split in this iteration
    origin: int
    parents: list[int]  # the indices, in the last assignment, of the clusters that it continues


def isodata(
    pixels: Pixels,
    centres: np.ndarray,
    limits: IsodataLimits,
    stopping: Stopping,
    monitor: Monitor,
    classes: np.ndarray | None = None,
) -> Fit:
    """Stops when enough pixels are unchanged and nothing is left to drop, merge or split, or at the last iteration.

    Given the class of each starting centre, it keeps every class that has pixels, and merges only within classes.
    """
    steps: list[Step] = []
    origins, successors = np.arange(len(centres)), None
    kinds = np.zeros(len(centres), int) if classes is None else classes
    for iteration in range(1, stopping.iterations + 1):
        monitor.progress((iteration - 1) / stopping.iterations)
        found = pixels.assign(centres, successors)
        total = int(found.counts.sum())
        share, least = found.unchanged / total if steps else None, limits.least_share * total
        clusters = _kept(found, centres, origins, kinds, least)
        events = {
            "dropped": len(centres) - len(clusters),
            "merged": _merge(clusters, kinds, pixels.scale, limits.merge_distance),
        }
        if iteration < stopping.iterations:  # the halves need an assignment to settle
            events["split"] = _split(clusters, pixels.scale, limits, least)
        steps.append(
            Step(len(centres), share, ", ".join(f"{count} {event}" for event, count in events.items() if count))
        )
        successors = np.full(len(centres), -1)
        for index, cluster in enumerate(clusters):
            successors[cluster.parents] = index
        centres, origins = np.array([c.centre for c in clusters]), np.array([c.origin for c in clusters])
        if share is not None and share >= stopping.unchanged and not any(events.values()):
            return Fit(centres, origins, steps, True)
    return Fit(centres, origins, steps)


def _kept(
    found: Assignment, centres: np.ndarray, origins: np.ndarray, kinds: np.ndarray, least: float
) -> list[_Cluster]:
    largest = np.zeros(kinds.max() + 1)
    np.maximum.at(largest, kinds[origins], found.counts)
    enough = np.maximum(np.minimum(least, largest[kinds[origins]]), 1)
    means, deviations = centres + found.shifts, found.deviations
    return [
        _Cluster(means[i], found.counts[i], deviations[i], origins[i], [int(i)])
        for i in np.flatnonzero(found.counts >= enough)
    ]


def _merge(clusters: list[_Cluster], kinds: np.ndarray, scale: np.ndarray, limit: float) -> int:
    """Nearest pairs first, each cluster once, weighted by size."""
    centres = np.array([cluster.centre for cluster in clusters]) / scale
    distances = np.array([np.linalg.norm(centres - centre, axis=1) for centre in centres])
    kind = kinds[[cluster.origin for cluster in clusters]]
    firsts, seconds = np.nonzero(np.triu((distances < limit) & (kind[:, None] == kind), 1))
    gone = []
    for pair in np.argsort(distances[firsts, seconds], kind="stable"):
        one, other = clusters[firsts[pair]], clusters[seconds[pair]]
        if one.deviation is not None and other.deviation is not None:
            one.centre = np.average([one.centre, other.centre], axis=0, weights=[one.count, other.count])
            one.count, one.parents = one.count + other.count, one.parents + other.parents
            one.deviation = other.deviation = None
            gone.append(other)
    clusters[:] = [cluster for cluster in clusters if cluster not in gone]
    return len(gone)


def _split(clusters: list[_Cluster], scale: np.ndarray, limits: IsodataLimits, least: float) -> int:
    """Along the band of largest deviation. While room is short, those with the most scatter along it go first."""
    wide = [
        (cluster, cluster.deviation / scale)
        for cluster in clusters
        if cluster.deviation is not None
        and (cluster.deviation / scale).max() > limits.split_deviation
        and cluster.count >= 2 * least
    ]
    wide.sort(key=lambda each: -each[0].count * each[1].max() ** 2)
    wide = wide[: max(limits.most_clusters - len(clusters), 0)]
    for cluster, deviation in wide:
        step = np.where(np.arange(len(scale)) == deviation.argmax(), deviation * scale, 0)
        clusters.append(_Cluster(cluster.centre + step, cluster.count / 2, None, cluster.origin, []))
        cluster.centre = cluster.centre - step
    return len(wide)
