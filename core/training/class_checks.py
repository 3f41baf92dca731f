"""The textbook checks on each class's training data."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..covariance import PIXELS_PER_BAND, Covariances
from ..moments import Moments
from ..monitor import Monitor
from .area_scores import AreaScores, Verdict, distances_from
from .modes import MIN_VALUES, count_modes
from .survey import TrainingSurvey

MIN_PIXELS, MIN_AREAS, MIN_ZONES = 100, 5, 3
INNER_STRAYS, MAX_EDGE_STRAYS = 0.05, 0.3


@dataclass(frozen=True)
class ClassCheck:
    pixels: int
    pixels_wanted: int
    fields: int
    zones: int
    mixed_fields: int
    edge_strays: float | None  # the share of edge pixels further from the class than all but 5 % of inner ones
    modes: int  # the most in any band
    split_bands: tuple[int, ...]  # the indices of the bands with that many, if it is above 1

    @property
    def failed(self) -> list[str]:
        tests = {
            "pixels": self.pixels < self.pixels_wanted,
            "fields": self.fields < MIN_AREAS,
            "spread": self.zones < MIN_ZONES,
            "homogeneity": self.mixed_fields > 0,
            "edges": (self.edge_strays or 0) > MAX_EDGE_STRAYS,
            "modes": self.modes > 1,
        }
        return [name for name, fails in tests.items() if fails]


def check_classes(
    survey: TrainingSurvey, shared: Covariances, scores: AreaScores, monitor: Monitor
) -> list[ClassCheck]:
    mixed = np.bincount(survey.fields.classes, [verdict is Verdict.MIXED for verdict in scores.verdicts])
    checks, classes, bands = [], survey.classes, shared.bands
    for index, (pixels, fields) in enumerate(zip(survey.signatures.counts, survey.field_counts)):
        monitor.check()
        sample = survey.sample_of(index)
        modes = [count_modes(survey.pixels[band, sample], survey.owners[sample]) for band in bands]
        checks.append(
            ClassCheck(
                pixels=int(pixels),
                pixels_wanted=max(MIN_PIXELS, PIXELS_PER_BAND * len(bands)),
                fields=int(fields),
                zones=len(np.unique(survey.zones[classes == index])),
                mixed_fields=int(mixed[index]),
                edge_strays=_edge_strays(survey, sample, shared),
                modes=max(modes),
                split_bands=tuple(band for band, count in zip(bands, modes) if count == max(modes) > 1),
            )
        )
    return checks


def _edge_strays(survey: TrainingSurvey, sample: np.ndarray, shared: Covariances) -> float | None:
    """Half of the inner pixels make the signature, and the other half say how far from it is usual."""
    inner, edge = sample[~survey.on_edge[sample]], sample[survey.on_edge[sample]]
    edge = edge[np.isin(survey.owners[edge], survey.owners[inner])]  # a field that is all edge may simply differ
    if min(len(inner) // 2, len(edge)) < MIN_VALUES:
        return None
    fitted, others, outer = (survey.pixels[np.ix_(shared.bands, part)] for part in (inner[::2], inner[1::2], edge))
    model = distances_from([Moments.from_pixels(fitted)], shared.matrices[0])
    return float((model.costs(outer) > np.quantile(model.costs(others), 1 - INNER_STRAYS)).mean())
