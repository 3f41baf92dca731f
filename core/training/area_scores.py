"""How well each training field fits its class, when it has no say in that class's signature."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum

import numpy as np

from ..covariance import PIXELS_PER_BAND, Covariances
from ..moments import Moments, by_group, pooled
from ..monitor import Monitor
from ..numeric.arrays import chunk_length, chunks
from ..numeric.quadratic_forms import QuadraticForms
from .survey import TrainingSurvey, group_folds

_FOLDS = 20  # a class with more fields has them held out in this many groups
_ROUNDS = 4
_FREEDOM = 5  # of Student's t. Its long tails stop a tight class, such as water, from condemning every stray field
_SHRINKAGE = 0.05  # the least that a class borrows from the pooled covariance: new fields vary in new ways
_CERTAIN = 2 * np.log(100)  # the lead in cost at which one pixel is evidence enough
_USUAL = 95  # the percentile of a class's own distances, within which a field looks like it
_SOUND = 0.75  # the mean fit of a class's other fields
_MIN_PIXELS = 10  # to judge whether a field is mixed
_TIGHT = 0.2  # pooled deviations: a spread so small is harmless, however even the other fields are
_MIXED_FIT, _MIXED_SPREAD = 0.3, 2.5  # below the class's median fit, and times its median deviation


class Verdict(Enum):
    """The worst first."""

    MISLABELLED = "looks like another class"
    MISNAMED = "code and name disagree"
    UNUSUAL = "unlike its class"
    MIXED = "mixed"
    FITS = "fits"
    UNTESTED = "not tested"


@dataclass(frozen=True, eq=False)
class AreaScores:
    fit: np.ndarray  # the share of a field's pixels that are likeliest in its own class; NaN if none was sampled
    other: np.ndarray  # the likeliest other class, or -1
    other_fit: np.ndarray
    verdicts: list[Verdict]
    suspects: list[int]  # fields, the worst first


@dataclass(frozen=True, eq=False)
class _Round:
    """An entry a field, filled in class by class. Distances are squared, and are medians over the field's pixels."""

    own_votes: np.ndarray  # the pixels that are likeliest in the field's own class
    other_votes: np.ndarray
    lead: np.ndarray  # the median of the own class's cost less the other's
    own_distance: np.ndarray
    other_distance: np.ndarray
    other: np.ndarray
    usual: np.ndarray  # an entry a class: the distance within which nearly all its pixels lie

    def record(self, index: int, owners: np.ndarray, distances: np.ndarray, costs: np.ndarray) -> None:
        """From the pixels of one class, with a row for every class."""
        fields, places = np.unique(owners, return_inverse=True)
        votes = np.bincount(costs.argmin(axis=0) * len(fields) + places, minlength=len(costs) * len(fields))
        votes = votes.reshape(len(costs), -1)
        self.own_votes[fields], self.own_distance[fields] = votes[index], _medians(distances[index], places)
        if len(costs) > 1:
            # The other class is the one that takes most of the pixels and, among equals, costs the least.
            totals = np.array([np.bincount(places, row) for row in costs])
            votes[index] = -1
            rivals = self.other[fields] = np.where(votes == votes.max(axis=0), totals, np.inf).argmin(axis=0)
            cells = rivals[places], np.arange(len(owners))
            self.other_votes[fields] = votes.max(axis=0)
            self.lead[fields] = _medians(costs[index] - costs[cells], places)
            self.other_distance[fields] = _medians(distances[cells], places)


def shrunk_covariances(parts: Sequence[Moments], target: np.ndarray, bands: int, least: float) -> np.ndarray:
    """Each covariance, with the pixels that it lacks for so many bands made up from `target`."""
    weights = [max(1 - part.count / (PIXELS_PER_BAND * bands), least) for part in parts]
    return np.array([(1 - weight) * part.covariance + weight * target for part, weight in zip(parts, weights)])


def distances_from(parts: Sequence[Moments], target: np.ndarray) -> QuadraticForms:
    """Its costs are squared Mahalanobis distances, under covariances that are steadied by `target`."""
    whiteners = Covariances([], shrunk_covariances(parts, target, len(target), _SHRINKAGE)).whiteners
    return QuadraticForms(np.array([part.mean for part in parts]), whiteners, np.zeros(len(parts)))


def score_areas(survey: TrainingSurvey, shared: Covariances, monitor: Monitor) -> AreaScores:
    """A wrong field spoils its class, and so casts doubt on others. The worst are set aside and all scored again."""
    judge, classes = _Judge(survey, shared, monitor), survey.fields.classes
    sampled = np.bincount(survey.owners, minlength=len(classes))
    misnamed = np.isin(survey.fields.features, list(survey.misnamed))
    aside = misnamed & (np.bincount(classes, (sampled > 0) & ~misnamed)[classes] > 0)  # so long as others are left
    for number in range(_ROUNDS):
        monitor.progress(number / _ROUNDS)
        scored = judge.round(aside)
        # A class's only field has nothing to be compared with, so it is scored against itself.
        tested = (sampled > 0) & (np.bincount(classes, (sampled > 0) & ~aside)[classes] > ~aside)
        own, other = scored.own_votes, scored.other_votes
        outvoted = tested & (other > sampled / 2) & ((other - own > 2 * np.sqrt(sampled)) | (scored.lead > _CERTAIN))
        wrong = outvoted & (scored.other_distance <= np.maximum(scored.usual[scored.other], scored.own_distance / 4))
        worst = _worst_of_each_class(np.flatnonzero(wrong & ~aside), scored, classes)
        if not worst:
            break
        aside[worst] = True

    fit, other_fit = np.array([own, other]) / np.where(sampled > 0, sampled, np.nan)
    wrong &= _in_sound_class(fit, classes, tested, aside & wrong)
    mixed = tested & _mixed(fit, judge.spreads(sampled), classes, sampled >= _MIN_PIXELS)
    options = list(Verdict)
    grades = np.select([wrong, misnamed, outvoted, mixed, tested], range(len(options) - 1), len(options) - 1)
    ranked = np.lexsort((-scored.lead, grades))
    suspects = ranked[grades[ranked] < options.index(Verdict.FITS)].tolist()
    return AreaScores(fit, scored.other, other_fit, [options[grade] for grade in grades], suspects)


class _Judge:
    def __init__(self, survey: TrainingSurvey, shared: Covariances, monitor: Monitor) -> None:
        self._pixels, self._target, self._monitor = survey.pixels[shared.bands], shared.matrices[0], monitor
        self._owners, self._classes = survey.owners, survey.classes
        self._folds = group_folds(survey.fields.classes, _FOLDS, 0)[survey.owners]
        self._members = [np.flatnonzero(self._classes == index) for index in range(len(survey.signatures.legend))]

    def round(self, aside: np.ndarray) -> _Round:
        parts = [self._parts(members[~aside[self._owners[members]]]) for members in self._members]
        whole = distances_from([pooled(part.values()) for part in parts], self._target)
        own_votes, other_votes, lead, own, other = np.zeros((5, len(aside)))
        scored = _Round(own_votes, other_votes, lead, own, other, np.full(len(aside), -1), np.zeros(len(parts)))
        for index, members in enumerate(self._members):
            distances, costs = self._measure(whole, members)
            for fold in np.unique(self._folds[members]):
                if rest := [part for key, part in parts[index].items() if key != fold]:
                    held, model = self._folds[members] == fold, distances_from([pooled(rest)], self._target)
                    distances[index, held], costs[index, held] = self._measure(model, members[held])
            scored.record(index, self._owners[members], distances, costs)
            kept = distances[index, ~aside[self._owners[members]]]
            scored.usual[index] = max(np.percentile(kept, _USUAL), 2 * len(self._pixels))
        return scored

    def spreads(self, sampled: np.ndarray) -> np.ndarray:
        """Each field's deviation about its own mean, in pooled deviations, as a root mean square over the bands."""
        total, counts = np.zeros(len(sampled)), np.maximum(sampled, 1)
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
        volumes = -2 * np.log(np.einsum("kii->ki", model.whiteners)).sum(axis=1, keepdims=True)
        return distances, (_FREEDOM + len(self._pixels)) * np.log1p(distances / _FREEDOM) + volumes


def _worst_of_each_class(candidates: np.ndarray, scored: _Round, classes: np.ndarray) -> list[int]:
    """The surest wrong fields, no two of which concern the same class."""
    chosen, touched = [], set[int]()
    for field in candidates[np.argsort(-scored.lead[candidates], kind="stable")]:
        if touched.isdisjoint(pair := (classes[field], scored.other[field])):
            chosen.append(int(field))
            touched.update(pair)
    return chosen


def _in_sound_class(fit: np.ndarray, classes: np.ndarray, tested: np.ndarray, aside: np.ndarray) -> np.ndarray:
    """Whether the rest of each field's class fits well. Where it does not, one misfit says little about a label."""
    counted, own = tested & ~aside, np.where(tested & ~aside, fit, 0)
    fits, others = np.bincount(classes, own)[classes] - own, np.bincount(classes, counted)[classes] - counted
    return (fits >= _SOUND * others) & (np.bincount(classes, aside) <= np.bincount(classes) / 2)[classes]


def _mixed(fit: np.ndarray, spread: np.ndarray, classes: np.ndarray, large: np.ndarray) -> np.ndarray:
    """Judged against the other fields of the class, since some covers are varied by nature."""
    loose = spread > _MIXED_SPREAD * np.maximum(_class_medians(spread, classes, large), _TIGHT)
    return large & (loose | (fit < _class_medians(fit, classes, large) - _MIXED_FIT))


def _medians(values: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """The lower median of each group. Groups are numbered from 0, and none is empty."""
    counts = np.bincount(groups)
    return values[np.lexsort((values, groups))[counts.cumsum() - counts // 2 - 1]]


def _class_medians(values: np.ndarray, classes: np.ndarray, counted: np.ndarray) -> np.ndarray:
    """For each field, the median over the counted fields of its class; NaN if they are under three."""
    groups = (values[counted & (classes == index)] for index in range(classes.max() + 1))
    return np.array([np.median(group) if len(group) > 2 else np.nan for group in groups])[classes]
