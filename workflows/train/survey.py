"""Reading a training input for evaluation: one pass for its statistics and outlines, and one for a sample."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from ...core import limits
from ...core.covariance import PIXELS_PER_BAND
from ...core.legend import Legend
from ...core.moments import Moments, accumulate, by_group
from ...core.monitor import Monitor
from ...core.numeric.arrays import splitmix64
from ...core.signatures import Signature, Signatures
from ...core.training.runs import Runs
from ...core.training.survey import ZONES, TrainingAreas, TrainingSurvey
from ...rasters.blocks.engine import Engine
from ...rasters.grid import Grid
from ...rasters.image import Image
from ...rasters.labelled_pixels import Samples
from ...rasters.training import FeatureTraining, Training

MAX_CLASSES = 255
MAX_RUNS = 20_000_000
_SAMPLE = 200_000  # pixels to sample in all
_CLASS_SAMPLE = 5_000  # pixels to sample from a class
_AREA_SAMPLE = 50  # the minimum from a training area, where the total allows


def survey_training(image: Image, training: Training, engine: Engine, seed: int = 0) -> TrainingSurvey:
    """Read the signatures, the training areas and a seeded sample of pixels, in two passes over the image."""
    limits.require_at_most(
        len(training.legend), MAX_CLASSES, "classes to evaluate", "Choose the field that holds the class, not an id."
    )
    moments, runs = _measure(image, training, engine.part(0, 0.5))
    present = sorted(moments)
    legend = Legend(tuple(training.legend[index] for index in present))
    members = tuple(Signature(entry.code, "", moments[index]) for entry, index in zip(legend, present))
    signatures = Signatures(legend, image.bands, members)

    areas, runs = _find_areas(runs, image.grid, training, engine.monitor)
    areas = replace(areas, classes=np.searchsorted(present, areas.classes))
    misnamed = {}
    if isinstance(training, FeatureTraining):
        indices = training.labelling.indices
        misnamed = {p: (name, training.legend[indices[p]]) for p, name in training.labelling.misnamed.items()}

    sample, random = _sample(image, training, engine.part(0.5, 1), signatures, areas, runs, seed)
    rows, columns = np.divmod(sample.positions, image.grid.columns)
    return TrainingSurvey(
        signatures,
        areas,
        sample.pixels,
        owners=runs.labels_at(sample.positions),
        random=random,
        on_edge=runs.on_edge(sample.positions),
        zones=rows * ZONES // image.grid.rows * ZONES + columns * ZONES // image.grid.columns,
        ids=tuple(feature.id for feature in training.features),
        empty=tuple(entry for index, entry in enumerate(training.legend) if index not in moments),
        misnamed=misnamed,
    )


def locate_areas(image: Image, training: Training, engine: Engine) -> tuple[TrainingAreas, Runs]:
    """The training areas, and their valid pixels as runs labelled by area. Every class must have a pixel."""
    runs = _encode(training.batches(image, engine), image.grid, training)
    return _find_areas(runs, image.grid, training, engine.monitor)


def _find_areas(runs: Runs, grid: Grid, training: Training, monitor: Monitor) -> tuple[TrainingAreas, Runs]:
    """An area is a feature, a connected part of a multipart feature, or a connected patch of a training raster."""
    if isinstance(training, FeatureTraining):
        multipart = np.array([len(shape.polygons) + shape.points.shape[1] > 1 for shape in training.shapes])
        runs, features = runs.patches(multipart, monitor)
        classes = training.labelling.indices[features]
    else:
        runs, classes = runs.patches(np.ones(len(training.legend), bool), monitor)
        features = np.full(len(classes), -1)
    rows, columns = runs.middles()
    return TrainingAreas(classes, runs.sizes(), features, *grid.to_map(rows + 0.5, columns + 0.5)), runs


def _measure(image: Image, training: Training, engine: Engine) -> tuple[dict[int, Moments], Runs]:
    """Each class's moments, and the runs of each feature or else class."""
    moments: dict[int, Moments] = {}

    def measured() -> Iterator[Samples]:
        for batch in training.batches(image, engine, every_class=False):
            accumulate(moments, by_group(batch.pixels, batch.classes))
            yield batch

    return moments, _encode(measured(), image.grid, training)


def _encode(batches: Iterable[Samples], grid: Grid, training: Training) -> Runs:
    """The runs of each feature, or of each class of a training raster."""
    parts = []
    count = 0
    for batch in batches:
        labels = batch.features if training.features else batch.classes
        parts.append(Runs.from_positions(batch.positions, labels, grid.columns))
        count += len(parts[-1].starts)
        limits.require_at_most(
            count, MAX_RUNS, "separate stretches of training pixels", "Use a part or a sample of them."
        )
    return Runs.joined(parts)


def _sample(
    image: Image,
    training: Training,
    engine: Engine,
    signatures: Signatures,
    areas: TrainingAreas,
    runs: Runs,
    seed: int,
) -> tuple[Samples, np.ndarray]:
    """The sample in reading order, and which of its pixels were drawn at their class's own rate."""
    # Half as many again as a covariance needs, so that holding areas out does not leave a large class short.
    per_class = max(min(_CLASS_SAMPLE, _SAMPLE // len(signatures.legend)), 1.5 * PIXELS_PER_BAND * len(image.used))
    class_rates = (per_class / signatures.counts)[areas.classes]
    area_rates = np.maximum(class_rates, np.clip(_SAMPLE / len(areas), 1, _AREA_SAMPLE) / areas.sizes)

    def drawn(positions: np.ndarray, rates: np.ndarray) -> np.ndarray:
        return splitmix64(positions, seed) / 2.0**64 <= rates[runs.labels_at(positions)]

    quiet = replace(engine, monitor=engine.monitor.quiet())
    batches = training.batches(image, quiet, every_class=False)
    sample = Samples.joined([batch[drawn(batch.positions, area_rates)] for batch in batches])
    sample = sample[np.argsort(sample.positions)]
    return sample, drawn(sample.positions, class_rates)
