"""The bands that best tell the classes apart: the highest mean Jeffries-Matusita distance for each number of bands."""

from __future__ import annotations

import math
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from ..covariance import Covariances
from ..moments import Moments
from ..monitor import Monitor
from ..numeric.arrays import chunks
from ..signatures import Signatures
from .area_scores import shrunk_covariances
from .separability import Separability, bhattacharyya, separability, standardised

MAX_BANDS = 15
_EXHAUSTIVE_WORK = 6_000_000  # matrix entries for one number of bands: about a fifth of a second
_MAX_PAIRS = 500  # with more, the search follows the closest pairs
_SHRINKAGE = 1e-6  # enough to keep every matrix invertible


@dataclass(frozen=True)
class Subset:
    """A set of bands, with the mean and minimum separability of the classes in them."""

    bands: tuple[int, ...]  # indices
    mean: float  # Jeffries-Matusita, over all pairs
    minimum: float
    exhaustive: bool  # or else the best band was added to the subset before


def best_subsets(signatures: Signatures, shared: Covariances, whole: Separability, monitor: Monitor) -> list[Subset]:
    """The best subset of each size up to `MAX_BANDS`, followed by the set of all usable bands.

    The search is exhaustive where that is quick, and sequential forward selection otherwise. `shared` is the pooled
    covariance, and `whole` is the separability in all bands.
    """
    every_pair = np.triu_indices(len(signatures.members), 1)
    if not len(every_pair[0]):
        return []
    pairs = np.array(every_pair)[:, np.argsort(whole.bhattacharyya[every_pair], kind="stable")[:_MAX_PAIRS]]
    usable = signatures.select(shared.bands)
    count = len(shared.bands)
    target = shared.matrices[0]
    found = []
    best: tuple[int, ...] = ()
    sizes = [*range(1, min(count - 1, MAX_BANDS) + 1), count]
    for step, size in enumerate(sizes):
        monitor.progress(step / len(sizes))
        exhaustive = size in (1, count) or math.comb(count, size) * pairs.shape[1] * (size + 2) ** 2 <= _EXHAUSTIVE_WORK
        if exhaustive:
            candidates = list(combinations(range(count), size))
        else:
            candidates = [tuple(sorted((*best, band))) for band in range(count) if band not in best]
        best = candidates[0]
        measures = whole
        if size < count:
            best = candidates[_best_subset(usable.moments, target, np.array(candidates), pairs, monitor)]
            measures = separability(usable.select(best), monitor.quiet())
        distances = measures.jeffries_matusita[every_pair]
        bands = tuple(shared.bands[band] for band in best)
        found.append(Subset(bands, float(distances.mean()), float(distances.min()), exhaustive))
    return found


def best_band_pair(signatures: Signatures, shared: Covariances, pair: tuple[int, int]) -> tuple[int, ...]:
    """The two bands that best separate a pair of classes. At most 200 evenly spaced bands are tried."""
    candidates = np.array(list(combinations(range(0, len(shared.bands), math.ceil(len(shared.bands) / 200)), 2)))
    parts = [signatures.moments[index].select(shared.bands) for index in pair]
    best = _best_subset(parts, shared.matrices[0], candidates, np.array([[0], [1]]), Monitor())
    return tuple(shared.bands[band] for band in candidates[best])


def _best_subset(
    parts: list[Moments], target: np.ndarray, subsets: np.ndarray, pairs: np.ndarray, monitor: Monitor
) -> int:
    """The row of `subsets` with the highest mean Jeffries-Matusita distance over the (2, n) pairs of classes.

    JM = 2(1 - exp(-B)), so that row has the lowest sum of exp(-B). Logarithms keep the order where JM rounds to 2.
    """
    size = subsets.shape[1]
    a, b = pairs
    covariances = shrunk_covariances(parts, target, size, _SHRINKAGE)
    means, covariances = standardised(np.array([part.mean for part in parts]), covariances)
    overlaps = np.empty(len(subsets))
    for span in chunks(len(subsets), max((1 << 19) // (len(a) * size**2), 1)):
        monitor.check()
        bands = subsets[span]
        centres = means[:, bands]
        matrices = covariances[:, bands[:, :, None], bands[:, None, :]]
        log_dets = np.linalg.slogdet(matrices)[1]
        average = (matrices[a] + matrices[b]) / 2
        distances = bhattacharyya(centres[a] - centres[b], average, (log_dets[a] + log_dets[b]) / 2)
        overlaps[span] = np.logaddexp.reduce(-distances, axis=0)
    return int(overlaps.argmin())
