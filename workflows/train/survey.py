"""Reading a training input for evaluation: one pass for its statistics and outlines, and one for a sample."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ...core import limits
from ...core.covariance import PIXELS_PER_BAND
from ...core.legend import Legend
from ...core.moments import Moments, accumulate, by_group
from ...core.numeric.arrays import splitmix64
from ...core.signatures import Signature, Signatures
from ...core.training.runs import Runs
from ...core.training.survey import ZONES, TrainingAreas, TrainingSurvey
from ...rasters.blocks.engine import Engine
from ...rasters.image import Image
from ...rasters.training import FeatureTraining, Samples, Training

MAX_CLASSES = 255
MAX_RUNS = 20_000_000
_SAMPLE, _CLASS_SAMPLE, _FIELD_SAMPLE = 200_000, 5_000, 50  # pixels in all, of a class, and at least of a field


def survey_training(image: Image, training: Training, engine: Engine, seed: int = 0) -> TrainingSurvey:
    limits.require_at_most(
        len(training.legend), MAX_CLASSES, "classes to evaluate", "Choose the field that holds the class, not an id."
    )
    moments, runs = _measure(image, training, engine.part(0, 0.5))
    present = sorted(moments)
    legend = Legend(tuple(training.legend[index] for index in present))
    signatures = Signatures(
        legend, image.bands, tuple(Signature(e.code, "", moments[i]) for e, i in zip(legend, present))
    )

    if isinstance(training, FeatureTraining):
        multipart = np.array([len(shape.polygons) + shape.points.shape[1] > 1 for shape in training.shapes])
        runs, features = runs.patches(multipart, engine.monitor)
        indices = training.labelling.indices
        classes = indices[features]
        misnamed = {p: (name, training.legend[indices[p]]) for p, name in training.labelling.misnamed.items()}
    else:
        runs, classes = runs.patches(np.ones(len(training.legend), bool), engine.monitor)
        features, misnamed = np.full(len(classes), -1), {}
    rows, columns = runs.middles()
    places = image.grid.to_map(rows + 0.5, columns + 0.5)
    fields = TrainingAreas(np.searchsorted(present, classes), runs.sizes(), features, *places)

    sample, random = _sample(image, training, engine.part(0.5, 1), signatures, fields, runs, seed)
    rows, columns = np.divmod(sample.positions, image.grid.columns)
    return TrainingSurvey(
        signatures,
        fields,
        sample.pixels,
        owners=runs.labels_at(sample.positions),
        random=random,
        on_edge=runs.on_edge(sample.positions),
        zones=rows * ZONES // image.grid.rows * ZONES + columns * ZONES // image.grid.columns,
        ids=tuple(feature.id for feature in training.features),
        empty=tuple(entry for index, entry in enumerate(training.legend) if index not in moments),
        misnamed=misnamed,
    )


def _measure(image: Image, training: Training, engine: Engine) -> tuple[dict[int, Moments], Runs]:
    """Each class's moments, and the runs of each feature or else class."""
    moments: dict[int, Moments] = {}
    parts, count = [], 0
    for batch in training.batches(image, engine, every_class=False):
        accumulate(moments, by_group(batch.pixels, batch.classes))
        parts.append(
            Runs.from_positions(
                batch.positions, batch.features if training.features else batch.classes, image.grid.columns
            )
        )
        count += len(parts[-1].starts)
        limits.require_at_most(
            count, MAX_RUNS, "separate stretches of training pixels", "Evaluate a part or a sample of them."
        )
    return moments, Runs.joined(parts)


def _sample(
    image: Image,
    training: Training,
    engine: Engine,
    signatures: Signatures,
    fields: TrainingAreas,
    runs: Runs,
    seed: int,
) -> tuple[Samples, np.ndarray]:
    """The sample in reading order, and which of its pixels were drawn at their class's own rate."""
    # Half as many again as a covariance needs, so that holding fields out does not leave a large class short.
    per_class = max(min(_CLASS_SAMPLE, _SAMPLE // len(signatures.legend)), 1.5 * PIXELS_PER_BAND * len(image.used))
    class_rates = (per_class / signatures.counts)[fields.classes]
    field_rates = np.maximum(class_rates, np.clip(_SAMPLE / len(fields), 1, _FIELD_SAMPLE) / fields.sizes)

    def drawn(positions: np.ndarray, rates: np.ndarray) -> np.ndarray:
        return splitmix64(positions, seed) / 2.0**64 <= rates[runs.labels_at(positions)]

    quiet = replace(engine, monitor=engine.monitor.quiet())
    batches = training.batches(image, quiet, every_class=False)
    sample = Samples.joined([batch[drawn(batch.positions, field_rates)] for batch in batches])
    sample = sample[np.argsort(sample.positions)]
    return sample, drawn(sample.positions, class_rates)
