"""How far to trust each of several maps for each class, from reference data."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...core.classify.fusion import vote_weights
from ...core.errors import CovermapError, listed
from ...core.legend import Legend
from ...core.monitor import Monitor
from ...rasters.blocks.engine import Engine
from ...rasters.maps.class_map import ClassCounts
from ...rasters.maps.crosstab import under_training
from ...rasters.training import Training


def measure_weights(voters: Sequence[ClassCounts], reference: Training, engine: Engine) -> list[np.ndarray]:
    """For each map, the weight of its vote for each class. The maps share a legend and the reference's grid."""
    legend, monitor = voters[0].legend, engine.monitor
    truth, weights = _reference_indices(reference, legend, monitor), []
    for number, voter in enumerate(voters, 1):
        # What the reference has to say about itself is logged for the first map only.
        told = monitor if number == 1 else monitor.quiet()
        name = f"map {number}, {voter.map.image.name},"
        counts = under_training(voter, reference, replace(engine, monitor=told))[:-1]
        if not counts.any():
            raise CovermapError(f"The accuracy of {name} is unknown: it is unclassified at every reference pixel.")
        weights.append(vote_weights(counts, truth))
        shown = (f"{entry} {weight:.3f}" for entry, weight, count in zip(legend, weights[-1], voter.counts) if count)
        monitor.info(f"Weights of {name} from {counts.sum():,} reference pixels: {listed(shown, 50)}.")
    return weights


def _reference_indices(reference: Training, legend: Legend, monitor: Monitor) -> np.ndarray:
    """Each reference class's index in the maps' legend, by name or by code; -1 if no map has it."""
    # The codes of a field of names were made up just now, so only a raster's may stand in for names that maps lack.
    unnamed = {entry.code: index for index, entry in enumerate(legend) if not (entry.is_named or reference.features)}
    named = (legend.find(entry.name) for entry in reference.legend)  # a class without a name has its code for one
    found = np.array([unnamed.get(own.code, -1) if x is None else x for own, x in zip(reference.legend, named)])
    unknown = listed(entry for entry, index in zip(reference.legend, found) if index < 0)
    if (found < 0).all():
        raise CovermapError(
            f"None of the reference's classes ({unknown}) is among the maps' ({listed(legend)}). Choose a field that "
            "holds the maps' codes or names, or match a reference raster by code."
        )
    if unknown:
        monitor.warn(f"No map has the reference's {unknown}, so every map counts as wrong there.")
    return found
