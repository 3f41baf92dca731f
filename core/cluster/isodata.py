"""ISODATA (Ball and Hall, 1965): k-means that drops small clusters, merges close ones and splits wide ones."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..monitor import Monitor
from .kmeans import Assignment, Fit, Pixels, Step, Stopping

# Shares of the root-mean-square standard deviation of the bands. The halves of a split cluster lie about 1.6 of its
# standard deviations apart, so one that was just wide enough to split is not merged straight back.
_SPLIT_SHARE = 0.35
_MERGE_SHARE = 0.5


@dataclass(frozen=True)
class IsodataLimits:
    """The thresholds at which ISODATA drops, splits and merges clusters."""

    max_clusters: int
    min_share: float  # of the pixels, for a cluster to be kept
    split_deviation: float
    merge_distance: float

    @classmethod
    def for_pixels(
        cls,
        pixels: Pixels,
        max_clusters: int,
        min_share: float = 0.001,
        split: float | None = None,
        merge: float | None = None,
    ) -> IsodataLimits:
        """Thresholds that are not given are derived from the sample's standard deviation, so they suit any units."""
        spread = float(np.sqrt((pixels.sample.var(axis=1, dtype=np.float64) / pixels.scale**2).mean()))
        split = _SPLIT_SHARE * spread if split is None else split
        merge = min(spread, split / _SPLIT_SHARE) * _MERGE_SHARE if merge is None else merge
        return cls(max_clusters, min_share, split, merge)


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
    """Fit from the initial `centres`, (clusters, bands). Convergence also needs nothing left to drop, merge or split.

    Given the class of each initial centre, it keeps every class that has pixels, and merges only within classes.
    """
    steps: list[Step] = []
    origins = np.arange(len(centres))
    successors = None
    classes = np.zeros(len(centres), int) if classes is None else classes
    for iteration in range(1, stopping.iterations + 1):
        monitor.progress((iteration - 1) / stopping.iterations)
        assignment = pixels.assign(centres, successors)
        total = int(assignment.counts.sum())
        unchanged = assignment.unchanged / total if steps else None
        min_pixels = limits.min_share * total
        clusters = _drop_small(assignment, centres, origins, classes, min_pixels)
        events = {"dropped": len(centres) - len(clusters)}
        events["merged"] = _merge(clusters, classes, pixels.scale, limits.merge_distance)
        if iteration < stopping.iterations:  # the halves need an assignment to settle
            events["split"] = _split(clusters, pixels.scale, limits, min_pixels)
        summary = ", ".join(f"{count} {event}" for event, count in events.items() if count)
        steps.append(Step(len(centres), unchanged, summary))
        successors = np.full(len(centres), -1)
        for index, cluster in enumerate(clusters):
            successors[cluster.parents] = index
        centres = np.array([cluster.centre for cluster in clusters])
        origins = np.array([cluster.origin for cluster in clusters])
        if unchanged is not None and unchanged >= stopping.unchanged and not any(events.values()):
            return Fit(centres, origins, steps, True)
    return Fit(centres, origins, steps)


def _drop_small(
    assignment: Assignment, centres: np.ndarray, origins: np.ndarray, classes: np.ndarray, min_pixels: float
) -> list[_Cluster]:
    """The clusters with at least `min_pixels`, and the largest of each class, moved to their means."""
    largest = np.zeros(classes.max() + 1)
    np.maximum.at(largest, classes[origins], assignment.counts)
    enough = np.maximum(np.minimum(min_pixels, largest[classes[origins]]), 1)
    means = centres + assignment.shifts
    deviations = assignment.deviations
    return [
        _Cluster(means[i], assignment.counts[i], deviations[i], origins[i], [int(i)])
        for i in np.flatnonzero(assignment.counts >= enough)
    ]


def _merge(clusters: list[_Cluster], classes: np.ndarray, scale: np.ndarray, limit: float) -> int:
    """Merge centres closer than `limit`, nearest first and each at most once. Returns the number of mergers."""
    centres = np.array([cluster.centre for cluster in clusters]) / scale
    distances = np.array([np.linalg.norm(centres - centre, axis=1) for centre in centres])
    own_class = classes[[cluster.origin for cluster in clusters]]
    firsts, seconds = np.nonzero(np.triu((distances < limit) & (own_class[:, None] == own_class), 1))
    absorbed = []
    for pair in np.argsort(distances[firsts, seconds], kind="stable"):
        one, other = clusters[firsts[pair]], clusters[seconds[pair]]
        if one.deviation is not None and other.deviation is not None:
            one.centre = np.average([one.centre, other.centre], axis=0, weights=[one.count, other.count])
            one.count += other.count
            one.parents += other.parents
            one.deviation = other.deviation = None
            absorbed.append(other)
    clusters[:] = [cluster for cluster in clusters if cluster not in absorbed]
    return len(absorbed)


def _split(clusters: list[_Cluster], scale: np.ndarray, limits: IsodataLimits, min_pixels: float) -> int:
    """Split wide clusters along their widest band, the largest sum of squares first. Returns the number split."""
    wide = [
        (cluster, cluster.deviation / scale)
        for cluster in clusters
        if cluster.deviation is not None
        and (cluster.deviation / scale).max() > limits.split_deviation
        and cluster.count >= 2 * min_pixels
    ]
    wide.sort(key=lambda each: -each[0].count * each[1].max() ** 2)
    wide = wide[: max(limits.max_clusters - len(clusters), 0)]
    for cluster, deviation in wide:
        step = np.where(np.arange(len(scale)) == deviation.argmax(), deviation * scale, 0)
        clusters.append(_Cluster(cluster.centre + step, cluster.count / 2, None, cluster.origin, []))
        cluster.centre = cluster.centre - step
    return len(wide)
