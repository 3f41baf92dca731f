"""The evaluation of a training input: every measurement, in one value."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ..covariance import Covariances, redundant_bands, usable_covariances
from ..legend import CoverClass
from ..moments import pooled
from ..monitor import Monitor
from .area_scores import AreaScores, Verdict, score_areas
from .band_subsets import Subset, best_subsets
from .class_checks import ClassCheck, check_classes
from .separability import Separability, separability
from .survey import TrainingSurvey
from .validation import Validation, cross_validate

NO_PIXELS = "no pixels"
_JSON_KEYS = {"areas": "fields", "mixed_areas": "mixed_fields", "edge_outliers": "edge_strays", "minimum": "least"}


@dataclass(frozen=True)
class FeatureScore:
    """The score of a feature, over all its parts, or of a patch of a training raster."""

    number: int
    pixels: int = 0
    fit: float | None = None
    other: CoverClass | None = None
    other_fit: float | None = None
    verdict: str = NO_PIXELS
    rank: int | None = None  # among the suspects, from 1


@dataclass(frozen=True, eq=False)
class Evaluation:
    """Every measurement that the training report shows."""

    survey: TrainingSurvey
    redundant: dict[int, str]  # bands by index, each with the reason
    shared: Covariances  # the pooled covariance, over the other bands
    separability: Separability
    scores: AreaScores
    checks: list[ClassCheck]
    subsets: list[Subset]
    validation: Validation

    @classmethod
    def from_survey(cls, survey: TrainingSurvey, seed: int, monitor: Monitor) -> Evaluation:
        """Make all the measurements. Nothing is logged, since the report's findings cover the warnings."""
        signatures = survey.signatures
        quiet = monitor.quiet()
        redundant = redundant_bands(pooled(signatures.moments))
        shared = usable_covariances(signatures, quiet, pool=True)
        distances = separability(signatures, quiet)
        scores = score_areas(survey, shared, quiet.part(0, 0.3))
        checks = check_classes(survey, shared, scores, quiet)
        subsets = best_subsets(signatures, shared, distances, quiet.part(0.3, 0.5))
        validation = cross_validate(survey, seed, quiet.part(0.5, 1))
        return cls(survey, redundant, shared, distances, scores, checks, subsets, validation)

    def closest_pairs(self) -> list[tuple[int, int]]:
        """Every pair of classes, the least separable first."""
        pairs = np.triu_indices(len(self.checks), 1)
        order = np.argsort(self.separability.bhattacharyya[pairs], kind="stable")
        return list(zip(pairs[0][order].tolist(), pairs[1][order].tolist()))

    @cached_property
    def feature_scores(self) -> list[FeatureScore]:
        """The score of each feature, in order. A multipart feature takes the verdict of its worst part."""
        survey = self.survey
        scores = self.scores
        areas = survey.areas
        owners = areas.features if survey.ids else np.arange(len(areas))
        sizes = np.bincount(owners, areas.sizes)
        fits = _weighted_means(scores.fit, owners, areas.sizes)
        ranks = {owner: rank for rank, owner in enumerate(dict.fromkeys(owners[scores.suspects].tolist()), 1)}
        # Later entries win, so the deciding area of a feature is its worst suspect, or else its largest part.
        deciding = {int(owners[area]): area for area in [*np.argsort(areas.sizes).tolist(), *scores.suspects[::-1]]}
        rivals = scores.other[[deciding[owner] for owner in owners.tolist()]]
        other_fits = _weighted_means(scores.other_fit * (scores.other == rivals), owners, areas.sizes)
        found = [FeatureScore(number) for number in survey.ids or range(1, len(areas) + 1)]
        for owner, area in deciding.items():
            other = survey.signatures.legend[scores.other[area]] if scores.other[area] >= 0 else None
            figures = _none_if_nan(fits[owner]), other, _none_if_nan(other_fits[owner]) if other else None
            verdict = scores.verdicts[area].value
            found[owner] = FeatureScore(found[owner].number, int(sizes[owner]), *figures, verdict, ranks.get(owner))
        return found

    def suspects(self, verdict: Verdict) -> list[int]:
        """The suspect training areas with this verdict, the worst first."""
        return [area for area in self.scores.suspects if self.scores.verdicts[area] is verdict]

    def to_json(self) -> dict[str, Any]:
        """The figures for `RESULTS`. In its keys, "fields" means training areas."""
        signatures = self.survey.signatures
        best = self.validation.best
        codes = signatures.legend.codes
        numbers = signatures.bands.numbers
        return {
            "bands": signatures.bands.to_json(),
            "redundant_bands": [{"band": numbers[band], "reason": why} for band, why in self.redundant.items()],
            "classes": [
                entry.to_json()
                | _to_json(check)
                | {"split_bands": [numbers[band] for band in check.split_bands], "failed": check.failed}
                for entry, check in zip(signatures.legend, self.checks)
            ],
            "empty_classes": [entry.to_json() for entry in self.survey.empty],
            "pairs": [
                {"a": codes[a], "b": codes[b]} | {name: array[a, b] for name, array in vars(self.separability).items()}
                for a, b in sorted(self.closest_pairs())
            ],
            "subsets": [
                _to_json(subset) | {"bands": [numbers[band] for band in subset.bands]} for subset in self.subsets
            ],
            "folds": self.validation.folds,
            "rules": [
                {
                    "rule": score.title,
                    "overall_accuracy": score.overall,
                    "mean_class_accuracy": score.mean,
                    "class_accuracies": list(map(_none_if_nan, score.by_class)),
                    "matrix": score.matrix,
                }
                for score in self.validation.scores
            ],
            "best_rule": best and best.title,
            "fields": [vars(score) | {"other": score.other and score.other.code} for score in self.feature_scores],
        }


def _to_json(value: ClassCheck | Subset) -> dict[str, Any]:
    return {_JSON_KEYS.get(name, name): item for name, item in vars(value).items()}


def _none_if_nan(value: float) -> float | None:
    return None if math.isnan(value) else float(value)


def _weighted_means(values: np.ndarray, groups: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """NaN values are left out, and a group without others is NaN."""
    totals = np.bincount(groups, weights * ~np.isnan(values))
    return np.bincount(groups, weights * np.nan_to_num(values)) / np.where(totals > 0, totals, np.nan)
