"""Finding mislabelled and mixed training areas, by scoring each against signatures made without it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum

import numpy as np

from ..covariance import Covariances, shrinkage_weight, shrunk_covariance, whitening_matrices
from ..moments import Moments, by_group, pooled
from ..monitor import Monitor
from ..numeric.arrays import chunk_length, chunks
from ..numeric.quadratic_forms import QuadraticForms
from .survey import TrainingSurvey, group_folds

# These thresholds were chosen with the two Amazon data sets in view: see docs/training.md.
_FOLDS = 20  # a class with more training areas has them held out in this many groups
_ROUNDS = 4
_DEGREES_OF_FREEDOM = 5  # of Student's t. Its long tails stop a narrow class, such as water, from rejecting too much
_MIN_SHRINKAGE = 0.05  # toward the pooled covariance, since a new area varies in ways that its class has not shown
_DECISIVE_MARGIN = 2 * np.log(100)  # a likelihood ratio of 100, at which a single pixel is enough evidence
_TYPICAL_PERCENTILE = 95  # of a class's own distances: an area within it resembles the class
_MIN_CLASS_FIT = 0.75  # the mean fit that the rest of a class needs before one area is called mislabelled
_MIN_PIXELS = 10  # to judge whether an area is mixed
_MIN_SPREAD = 0.2  # in pooled standard deviations: a floor on a class's median spread
_MIXED_FIT = 0.3  # an area is mixed if its fit is this far below its class's median,
_MIXED_SPREAD = 2.5  # or if its spread is this many times the median


class Verdict(Enum):
    """What the evaluation concludes about a training area, from worst to best."""

    MISLABELLED = "looks like another class"
    MISNAMED = "code and name disagree"
    UNUSUAL = "unlike its class"
    MIXED = "mixed"
    FITS = "fits"
    UNTESTED = "not tested"


@dataclass(frozen=True, eq=False)
class AreaScores:
    """How well each training area fits its class. The arrays and `verdicts` have an entry for each area."""

    fit: np.ndarray  # the share of an area's pixels that are likeliest in its own class; NaN if none was sampled
    other: np.ndarray  # the most likely other class, or -1
    other_fit: np.ndarray
    verdicts: list[Verdict]
    suspects: list[int]  # areas, the worst first


class _Evidence:
    """One round's figures for each area. Distances are squared Mahalanobis, as medians over the area's pixels."""

    def __init__(self, areas: int, classes: int) -> None:
        self.other = np.full(areas, -1)  # the most likely other class
        self.own_votes, self.other_votes = np.zeros((2, areas))  # the pixels that are most likely in each
        self.own_distance, self.other_distance = np.zeros((2, areas))
        self.margin = np.zeros(areas)  # the median of the own class's cost minus the other's
        self.typical_distance = np.zeros(classes)  # nearly all of a class's pixels lie within it

    def record(self, index: int, owners: np.ndarray, distances: np.ndarray, costs: np.ndarray) -> None:
        """Fill in the areas of class `index`, from its pixels' (n,) areas and (classes, n) distances and costs."""
        areas, places = np.unique(owners, return_inverse=True)
        votes = np.bincount(costs.argmin(axis=0) * len(areas) + places, minlength=len(costs) * len(areas))
        votes = votes.reshape(len(costs), -1)
        self.own_votes[areas] = votes[index]
        self.own_distance[areas] = _medians(distances[index], places)
        if len(costs) > 1:
            # The other class is the one that takes most of the pixels and, among equals, has the lowest cost.
            totals = np.array([np.bincount(places, row) for row in costs])
            votes[index] = -1
            rivals = self.other[areas] = np.where(votes == votes.max(axis=0), totals, np.inf).argmin(axis=0)
            cells = rivals[places], np.arange(len(owners))
            self.other_votes[areas] = votes.max(axis=0)
            self.margin[areas] = _medians(costs[index] - costs[cells], places)
            self.other_distance[areas] = _medians(distances[cells], places)


def shrunk_covariances(parts: Sequence[Moments], target: np.ndarray, bands: int, min_weight: float) -> np.ndarray:
    """The (k, b, b) covariances of `parts`, each shrunk toward `target` as far as it lacks pixels for `bands` bands."""
    weights = [shrinkage_weight(part.count, bands, min_weight) for part in parts]
    return np.array([shrunk_covariance(part.covariance, target, weight) for part, weight in zip(parts, weights)])


def mahalanobis_forms(parts: Sequence[Moments], target: np.ndarray) -> QuadraticForms:
    """Forms that give the squared Mahalanobis distance from each part, its covariance shrunk toward `target`."""
    whiteners = whitening_matrices(shrunk_covariances(parts, target, len(target), _MIN_SHRINKAGE))
    return QuadraticForms(np.array([part.mean for part in parts]), whiteners, np.zeros(len(parts)))


def score_areas(survey: TrainingSurvey, shared: Covariances, monitor: Monitor) -> AreaScores:
    """Score each training area against signatures made without it. `shared` is the pooled covariance.

    A mislabelled area distorts its class and so casts doubt on correct ones. The worst are therefore excluded from the
    signatures, and all areas are scored again, for a few rounds.
    """
    scorer = _Scorer(survey, shared, monitor)
    classes = survey.areas.classes
    sampled = np.bincount(survey.owners, minlength=len(classes))
    misnamed = np.isin(survey.areas.features, list(survey.misnamed))
    excluded = misnamed & (np.bincount(classes, (sampled > 0) & ~misnamed)[classes] > 0)  # if others are left
    for number in range(_ROUNDS):
        monitor.progress(number / _ROUNDS)
        evidence = scorer.score(excluded)
        # A class's only area has nothing to be compared with, so it is not tested.
        tested = (sampled > 0) & (np.bincount(classes, (sampled > 0) & ~excluded)[classes] > ~excluded)
        own, other = evidence.own_votes, evidence.other_votes
        significant = (other - own > 2 * np.sqrt(sampled)) | (evidence.margin > _DECISIVE_MARGIN)
        outvoted = tested & (other > sampled / 2) & significant
        limit = np.maximum(evidence.typical_distance[evidence.other], evidence.own_distance / 4)
        wrong = outvoted & (evidence.other_distance <= limit)
        worst = _worst_of_each_class(np.flatnonzero(wrong & ~excluded), evidence, classes)
        if not worst:
            break
        excluded[worst] = True

    fit, other_fit = np.array([own, other]) / np.where(sampled > 0, sampled, np.nan)
    wrong &= _rest_of_class_fits(fit, classes, tested, excluded & wrong)
    mixed = tested & _mixed(fit, scorer.spreads(sampled), classes, sampled >= _MIN_PIXELS)
    options = list(Verdict)
    grades = np.select([wrong, misnamed, outvoted, mixed, tested], range(len(options) - 1), len(options) - 1)
    ranked = np.lexsort((-evidence.margin, grades))
    suspects = ranked[grades[ranked] < options.index(Verdict.FITS)].tolist()
    return AreaScores(fit, evidence.other, other_fit, [options[grade] for grade in grades], suspects)


class _Scorer:
    """Classifies the sampled pixels of each area while that area is held out."""

    def __init__(self, survey: TrainingSurvey, shared: Covariances, monitor: Monitor) -> None:
        self._pixels = survey.pixels[shared.bands]
        self._target = shared.matrices[0]
        self._monitor = monitor
        self._owners = survey.owners
        self._folds = group_folds(survey.areas.classes, _FOLDS, 0)[survey.owners]
        self._members = [np.flatnonzero(survey.classes == index) for index in range(len(survey.signatures.legend))]

    def score(self, excluded: np.ndarray) -> _Evidence:
        """Score every area. Those marked in `excluded` take no part in any signature."""
        parts = [self._parts(members[~excluded[self._owners[members]]]) for members in self._members]
        whole = mahalanobis_forms([pooled(part.values()) for part in parts], self._target)
        evidence = _Evidence(len(excluded), len(parts))
        for index, members in enumerate(self._members):
            distances, costs = self._measure(whole, members)
            for fold in np.unique(self._folds[members]):
                if rest := [part for key, part in parts[index].items() if key != fold]:
                    held = self._folds[members] == fold
                    model = mahalanobis_forms([pooled(rest)], self._target)
                    distances[index, held], costs[index, held] = self._measure(model, members[held])
            evidence.record(index, self._owners[members], distances, costs)
            kept = distances[index, ~excluded[self._owners[members]]]
            evidence.typical_distance[index] = max(np.percentile(kept, _TYPICAL_PERCENTILE), 2 * len(self._pixels))
        return evidence

    def spreads(self, sampled: np.ndarray) -> np.ndarray:
        """Each area's standard deviation over the pooled one, as a root mean square over the bands."""
        total = np.zeros(len(sampled))
        counts = np.maximum(sampled, 1)
        for band, variance in zip(self._pixels, np.diag(self._target)):
            centred = band - (np.bincount(self._owners, band, len(counts)) / counts)[self._owners]
            total += np.bincount(self._owners, centred**2, len(counts)) / variance
        return np.sqrt(total / counts / len(self._pixels))

    def _parts(self, members: np.ndarray) -> dict[int, Moments]:
        self._monitor.check()
        return by_group(self._pixels[:, members], self._folds[members])

    def _measure(self, model: QuadraticForms, members: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Squared distances d², and -2 ln(density) but for a constant: (f + bands) ln(1 + d² / f) + ln|C|."""
        distances = np.empty((len(model.means), len(members)))
        for span in chunks(len(members), chunk_length(len(self._pixels))):
            self._monitor.check()
            distances[:, span] = model.costs(self._pixels[:, members[span]])
        log_determinants = -2 * np.log(np.einsum("kii->ki", model.whiteners)).sum(axis=1, keepdims=True)
        tails = (_DEGREES_OF_FREEDOM + len(self._pixels)) * np.log1p(distances / _DEGREES_OF_FREEDOM)
        return distances, tails + log_determinants


def _worst_of_each_class(candidates: np.ndarray, evidence: _Evidence, classes: np.ndarray) -> list[int]:
    """The most clearly mislabelled areas, no two of which involve the same class."""
    chosen = []
    touched = set[int]()
    for area in candidates[np.argsort(-evidence.margin[candidates], kind="stable")]:
        if touched.isdisjoint(pair := (classes[area], evidence.other[area])):
            chosen.append(int(area))
            touched.update(pair)
    return chosen


def _rest_of_class_fits(fit: np.ndarray, classes: np.ndarray, tested: np.ndarray, excluded: np.ndarray) -> np.ndarray:
    """Whether the rest of each area's class fits well. Where it does not, one misfit says little about a label."""
    counted = tested & ~excluded
    own = np.where(counted, fit, 0)
    fits = np.bincount(classes, own)[classes] - own
    others = np.bincount(classes, counted)[classes] - counted
    return (fits >= _MIN_CLASS_FIT * others) & (np.bincount(classes, excluded) <= np.bincount(classes) / 2)[classes]


def _mixed(fit: np.ndarray, spread: np.ndarray, classes: np.ndarray, large: np.ndarray) -> np.ndarray:
    """Whether each area is mixed. It is compared with others of its class, as some covers vary by nature."""
    loose = spread > _MIXED_SPREAD * np.maximum(_class_medians(spread, classes, large), _MIN_SPREAD)
    return large & (loose | (fit < _class_medians(fit, classes, large) - _MIXED_FIT))


def _medians(values: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """The lower median of each group. Groups are numbered from 0, and none is empty."""
    counts = np.bincount(groups)
    return values[np.lexsort((values, groups))[counts.cumsum() - counts // 2 - 1]]


def _class_medians(values: np.ndarray, classes: np.ndarray, counted: np.ndarray) -> np.ndarray:
    """For each area, the median over the counted areas of its class; NaN if they are under three."""
    groups = (values[counted & (classes == index)] for index in range(classes.max() + 1))
    return np.array([np.median(group) if len(group) > 2 else np.nan for group in groups])[classes]
