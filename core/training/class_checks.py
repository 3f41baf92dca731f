"""The textbook checks on each class's training data."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..covariance import PIXELS_PER_BAND, Covariances
from ..moments import Moments
from ..monitor import Monitor
from .area_scores import AreaScores, Verdict, mahalanobis_forms
from .modes import MIN_VALUES, count_modes
from .survey import TrainingSurvey

MIN_PIXELS = 100
MIN_AREAS = 5
MIN_ZONES = 3
INNER_OUTLIERS = 0.05  # the share of inner pixels that count as outliers, by definition
MAX_EDGE_OUTLIERS = 0.3


@dataclass(frozen=True)
class ClassCheck:
    """The amount, spatial spread and homogeneity of one class's training data."""

    pixels: int
    pixels_wanted: int
    areas: int
    zones: int
    mixed_areas: int
    edge_outliers: float | None  # the share of edge pixels further from the class than all but 5 % of inner ones
    modes: int  # the most in any band
    split_bands: tuple[int, ...]  # the indices of the bands with that many, if it is above 1

    @property
    def failed(self) -> list[str]:
        """The names of the checks that the class fails, as `RESULTS` gives them."""
        tests = {
            "pixels": self.pixels < self.pixels_wanted,
            "fields": self.areas < MIN_AREAS,
            "spread": self.zones < MIN_ZONES,
            "homogeneity": self.mixed_areas > 0,
            "edges": (self.edge_outliers or 0) > MAX_EDGE_OUTLIERS,
            "modes": self.modes > 1,
        }
        return [name for name, fails in tests.items() if fails]


def check_classes(
    survey: TrainingSurvey, shared: Covariances, scores: AreaScores, monitor: Monitor
) -> list[ClassCheck]:
    """The checks of each class, in legend order. `shared` is the pooled covariance."""
    mixed = np.bincount(survey.areas.classes, [verdict is Verdict.MIXED for verdict in scores.verdicts])
    checks = []
    for index, (pixels, areas) in enumerate(zip(survey.signatures.counts, survey.area_counts)):
        monitor.check()
        sample = survey.class_sample(index)
        modes = [count_modes(survey.pixels[band, sample], survey.owners[sample]) for band in shared.bands]
        checks.append(
            ClassCheck(
                pixels=int(pixels),
                pixels_wanted=max(MIN_PIXELS, PIXELS_PER_BAND * len(shared.bands)),
                areas=int(areas),
                zones=len(np.unique(survey.zones[survey.classes == index])),
                mixed_areas=int(mixed[index]),
                edge_outliers=_edge_outliers(survey, sample, shared),
                modes=max(modes),
                split_bands=tuple(band for band, count in zip(shared.bands, modes) if count == max(modes) > 1),
            )
        )
    return checks


def _edge_outliers(survey: TrainingSurvey, sample: np.ndarray, shared: Covariances) -> float | None:
    """The share of edge pixels that are outliers, or None if there are too few pixels to tell.

    Half of the inner pixels make the signature, and the other half set the distance that marks an outlier.
    """
    inner = sample[~survey.on_edge[sample]]
    edge = sample[survey.on_edge[sample]]
    edge = edge[np.isin(survey.owners[edge], survey.owners[inner])]  # an area that is all edge may simply differ
    if min(len(inner) // 2, len(edge)) < MIN_VALUES:
        return None
    fitted, others, outer = (survey.pixels[np.ix_(shared.bands, part)] for part in (inner[::2], inner[1::2], edge))
    model = mahalanobis_forms([Moments.from_pixels(fitted)], shared.matrices[0])
    return float((model.costs(outer) > np.quantile(model.costs(others), 1 - INNER_OUTLIERS)).mean())
