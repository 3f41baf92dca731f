"""How far to trust each of several maps for each class, from reference data."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...core.classify.fusion import vote_weights
from ...core.errors import CovermapError, listed
from ...core.legend import WITH_DATA, Legend
from ...core.matching import match_reference
from ...core.monitor import Monitor
from ...rasters.blocks.engine import Engine
from ...rasters.maps.class_map import ClassCounts
from ...rasters.maps.crosstab import cross_tabulate_training
from ...rasters.training import Training


def measure_weights(voters: Sequence[ClassCounts], reference: Training, engine: Engine) -> list[np.ndarray]:
    """For each map, the (classes,) weights of its votes. The maps share a legend and the reference's grid."""
    legend = voters[0].legend
    monitor = engine.monitor
    truth = _reference_indices(reference, legend, monitor)
    weights = []
    for number, voter in enumerate(voters, 1):
        # Messages about the reference are the same for every map, so log them once.
        log = monitor if number == 1 else monitor.quiet()
        name = f"map {number}, {voter.map.image.name},"
        counts = cross_tabulate_training(voter, reference, replace(engine, monitor=log))[WITH_DATA]
        if not counts.any():
            raise CovermapError(f"The accuracy of {name} is unknown: it is unclassified at every reference pixel.")
        weights.append(vote_weights(counts, truth))
        shown = (f"{entry} {weight:.3f}" for entry, weight, count in zip(legend, weights[-1], voter.counts) if count)
        monitor.info(f"Weights of {name} from {counts.sum():,} reference pixels: {listed(shown, 50)}.")
    return weights


def _reference_indices(reference: Training, legend: Legend, monitor: Monitor) -> np.ndarray:
    """Each reference class's index in the maps' legend, by name or by code; -1 if no map has it."""
    # Features labelled with names were numbered on reading, so only a raster's codes mean anything.
    found = match_reference(legend, reference.legend, use_codes=not reference.features)
    unknown = listed(entry for entry, index in zip(reference.legend, found) if index < 0)
    if (found < 0).all():
        raise CovermapError(
            f"None of the reference's classes ({unknown}) is among the maps' ({listed(legend)}). Choose a field that "
            "holds the maps' codes or names, or match a reference raster by code."
        )
    if unknown:
        monitor.warn(f"No map has the reference's {unknown}, so every map counts as wrong there.")
    return found
