"""The accuracy of each decision rule by cross-validation, holding out whole areas."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..classify.decision_rules import build_rule
from ..classify.options import Rule, RuleOptions
from ..errors import Cancelled, CovermapError
from ..moments import by_group, pooled
from ..monitor import Monitor
from ..numeric.arrays import chunk_length, chunks
from ..signatures import Signatures
from .survey import TrainingSurvey, group_folds

CANDIDATES = {rule.value: RuleOptions(rule) for rule in Rule} | {
    "Maximum likelihood with the pooled covariance": RuleOptions(pooled=True)
}
MIN_GAIN = 0.01  # the gain in accuracy for which the default rule is predicted up
_MANY_BANDS = 32


@dataclass(frozen=True, eq=False)
class RuleScore:
    """The cross-validated confusion matrix of one decision rule."""

    title: str
    matrix: np.ndarray  # rows are predicted classes, then unclassified; columns are the true classes, in pixels
    gain_error: float  # the standard error of the difference between its `mean` and the first rule's

    @property
    def overall(self) -> float:
        """Overall accuracy: the share of all tested pixels that are classified correctly."""
        return float(np.trace(self.matrix) / self.matrix.sum())

    @property
    def shares(self) -> np.ndarray:
        """The matrix with columns that sum to 1; NaN for a class that was not tested."""
        totals = self.matrix.sum(axis=0)
        return self.matrix / np.where(totals > 0, totals, np.nan)

    @property
    def by_class(self) -> np.ndarray:
        """The producer's accuracy of each class; NaN for a class that was not tested."""
        return np.diag(self.shares)

    @property
    def mean(self) -> float:
        """Balanced accuracy: the mean of `by_class`, which does not depend on the classes' sizes."""
        return float(np.nanmean(self.by_class))


@dataclass(frozen=True, eq=False)
class Validation:
    """The result of cross-validating the decision rules."""

    folds: int
    scores: list[RuleScore]  # without the rules that cannot run; none if no class can be tested

    @property
    def best(self) -> RuleScore | None:
        """The rule to advise: maximum likelihood, unless another gains over `MIN_GAIN` and one standard error."""
        if not self.scores:
            return None
        first = self.scores[0]
        better = [score for score in self.scores if score.mean - first.mean > max(MIN_GAIN, score.gain_error)]
        return max(better, key=lambda score: score.mean, default=first)


def cross_validate(survey: TrainingSurvey, seed: int, monitor: Monitor) -> Validation:
    """Score each candidate rule by k-fold cross-validation that holds out whole training areas.

    A class with a single area is always trained on and never tested, since holding it out could only score 0.
    """
    count = len(survey.signatures.legend)
    pixels = survey.pixels[:, survey.random]
    classes = survey.classes[survey.random]
    areas, places = np.unique(survey.owners[survey.random], return_inverse=True)
    owners = survey.areas.classes[areas]
    testable = np.bincount(owners)[owners] > 1
    folds = int(min(10 if len(pixels) <= _MANY_BANDS else 5, testable.sum())) if count > 1 else 0
    if not folds:
        return Validation(0, [])
    fold_of = np.full(len(areas), folds)
    fold_of[testable] = group_folds(owners[testable], folds, seed)
    labels = _held_out_labels(survey.signatures, pixels, classes, fold_of[places], folds, monitor)
    tested = testable[places]
    weights = survey.signatures.counts / np.bincount(classes)  # from the sample back to all the pixels
    default_correct = next(iter(labels.values())) == classes
    scores = []
    for title, predicted in labels.items():
        cells = np.bincount((predicted * count + classes)[tested], minlength=(count + 1) * count).reshape(-1, count)
        gains = np.bincount(places, (predicted == classes).astype(float) - default_correct)
        error = _error_of_mean(gains[testable], np.bincount(places)[testable], owners[testable])
        scores.append(RuleScore(title, cells * weights, error))
    return Validation(folds, scores)


def _held_out_labels(
    signatures: Signatures, pixels: np.ndarray, classes: np.ndarray, fold_of: np.ndarray, folds: int, monitor: Monitor
) -> dict[str, np.ndarray]:
    """Each rule's label for each pixel, when trained on the other folds. A pixel in no fold gets 0."""
    masks = (classes == index for index in range(len(signatures.legend)))
    parts = [by_group(pixels[:, mask], fold_of[mask]) for mask in masks]
    quiet = monitor.quiet()
    labels = {title: np.zeros(len(classes), np.intp) for title in CANDIDATES}
    for fold in range(folds):
        monitor.progress(fold / folds)
        rests = (pooled(part for key, part in own.items() if key != fold) for own in parts)
        trained = replace(signatures, members=tuple(replace(m, moments=r) for m, r in zip(signatures.members, rests)))
        held = np.flatnonzero(fold_of == fold)
        for title in list(labels):
            try:
                rule = build_rule(trained, CANDIDATES[title], quiet)
            except Cancelled:
                raise
            except CovermapError:  # as from the spectral angle on one band
                del labels[title]
                continue
            for span in chunks(len(held), chunk_length(len(pixels))):
                monitor.check()
                labels[title][held[span]] = rule.predict(pixels[:, held[span]])
    return labels


def _error_of_mean(totals: np.ndarray, sizes: np.ndarray, classes: np.ndarray) -> float:
    """The standard error of the mean over classes of Σ totals / Σ sizes, with areas as the sampling units."""
    _, groups, counts = np.unique(classes, return_inverse=True, return_counts=True)
    pixels = np.bincount(groups, sizes)
    residuals = totals - sizes * (np.bincount(groups, totals) / pixels)[groups]
    variances = np.bincount(groups, residuals**2) * counts / (counts - 1) / pixels**2
    return float(np.sqrt(variances.sum()) / len(counts))
