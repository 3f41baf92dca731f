"""Signatures from an image and its training input, in memory that does not grow with either."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ...core.errors import CovermapError
from ...core.moments import Moments, accumulate, by_group
from ...core.monitor import Monitor
from ...core.signatures import Signature, Signatures
from ...core.training.mixtures import Mixture
from ...rasters.blocks.engine import Engine
from ...rasters.image import Image
from ...rasters.training import FeatureTraining, Samples, Training

_MIXTURE_PIXELS = 5_000  # of a class, to find its subclasses from; all its pixels are then shared among them


def extract_signatures(
    image: Image, training: Training, engine: Engine, subclasses: int = 1, seed: int = 0
) -> Signatures:
    """Subclasses are those that the features name or else, with `subclasses` above 1, up to that many found ones."""
    named, names = training.subclasses() if isinstance(training, FeatureTraining) else (np.zeros(1, int), [""])
    mixtures: list[Mixture] = []
    if subclasses > 1:
        if any(names):
            raise CovermapError("Subclasses come from a field or are found automatically, not both. Choose one.")
        quiet = replace(engine, monitor=engine.monitor.quiet())
        sample = training.sample(image, quiet.part(0, 0.5), max(_MIXTURE_PIXELS, 30 * len(image.used)), seed)
        mixtures = _fit_mixtures(sample, training, subclasses, seed, engine.monitor)
        names = [str(number + 1) for number in range(subclasses)]
        engine = engine.part(0.5, 1)

    totals: dict[int, Moments] = {}
    for batch in training.batches(image, engine):
        parts = named[batch.features]
        for index, mixture in enumerate(mixtures):
            parts[batch.classes == index] = mixture.components(batch.pixels[:, batch.classes == index])
        accumulate(totals, by_group(batch.pixels, batch.classes * len(names) + parts))

    members = []
    for group in sorted(totals):
        index, part = divmod(group, len(names))
        name = "" if mixtures and mixtures[index].size == 1 else names[part]
        members.append(Signature(training.legend[index].code, name, totals[group]))
    return Signatures(training.legend, image.bands, tuple(members))


def _fit_mixtures(sample: Samples, training: Training, most: int, seed: int, monitor: Monitor) -> list[Mixture]:
    mixtures = []
    for index, entry in enumerate(training.legend):
        mixtures.append(Mixture(sample.pixels[:, sample.classes == index], most, seed, monitor))
        if mixtures[-1].size > 1:
            monitor.info(f"Found {mixtures[-1].size} spectral subclasses in {entry}.")
    return mixtures
