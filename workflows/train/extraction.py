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
from ...rasters.labelled_pixels import Samples
from ...rasters.training import FeatureTraining, Training

_MIXTURE_PIXELS = 5_000  # of a class, to find its subclasses from; all its pixels are then shared among them


def extract_signatures(
    image: Image, training: Training, engine: Engine, subclasses: int = 1, seed: int = 0
) -> Signatures:
    """The statistics of each class's training pixels.

    Subclasses are those that the features name. With `subclasses` above 1, up to that many are found in each class.
    """
    subclass_of_feature = np.zeros(1, int)
    names = [""]
    if isinstance(training, FeatureTraining):
        subclass_of_feature, names = training.subclasses()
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
        parts = subclass_of_feature[batch.features]
        for index, mixture in enumerate(mixtures):
            in_class = batch.classes == index
            parts[in_class] = mixture.components(batch.pixels[:, in_class])
        accumulate(totals, by_group(batch.pixels, batch.classes * len(names) + parts))

    members = []
    for group in sorted(totals):
        index, part = divmod(group, len(names))
        name = "" if mixtures and mixtures[index].size == 1 else names[part]
        members.append(Signature(training.legend[index].code, name, totals[group]))
    return Signatures(training.legend, image.bands, tuple(members))


def _fit_mixtures(
    sample: Samples, training: Training, max_subclasses: int, seed: int, monitor: Monitor
) -> list[Mixture]:
    mixtures = []
    for index, entry in enumerate(training.legend):
        mixture = Mixture(sample.pixels[:, sample.classes == index], max_subclasses, seed, monitor)
        mixtures.append(mixture)
        if mixture.size > 1:
            monitor.info(f"Found {mixture.size} spectral subclasses in {entry}.")
    return mixtures
