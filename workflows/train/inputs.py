"""The training data that many algorithms take."""

from __future__ import annotations

from datetime import date, datetime

from ...core import limits
from ...core.errors import CovermapError, listed
from ...core.labels import could_be_classes, label_key
from ...core.legend import Legend, is_blank
from ...core.monitor import Monitor
from ...core.signatures import Signatures
from ...core.training.requirements import require_differences, require_two_classes
from ...rasters.blocks.engine import Engine
from ...rasters.grid import Grid
from ...rasters.image import Image
from ...rasters.labelled_pixels import Samples
from ...rasters.training import FeatureTraining, LabelledFeature, RasterTraining, Training
from ...rasters.vectors.features import Features
from ..running.job import Job
from .extraction import extract_signatures

_MAX_VALUES = 100_000_000  # pixels times bands, which are all held while learning


def read_training(job: Job, grid: Grid) -> Training:
    """The training areas or the training raster, placed on the grid."""
    training = _training_input(job, grid)
    training.record = job.provenance.recorder(grid)
    return training


def _training_input(job: Job, grid: Grid) -> Training:
    if not job.has("TRAINING") and not job.has("TRAINING_RASTER"):
        raise CovermapError(f"Give either {job.label('TRAINING')} or {job.label('TRAINING_RASTER')}.")
    if job.has("TRAINING_RASTER"):
        if job.has("TRAINING"):  # the dialog always has a layer chosen there
            job.monitor.warn(f"Training on {job.label('TRAINING_RASTER')}, and not on {job.label('TRAINING')}.")
        return RasterTraining(job.class_map("TRAINING_RASTER"), grid, job.engine.part(0, 0), job.integer("TRIM"))
    source = job.features("TRAINING")
    class_field = job.text("CLASS_FIELD") or only_class_field(job, source)
    subclass_field = job.text("SUBCLASS_FIELD") if job.defines("SUBCLASS_FIELD") else ""
    features = labelled_features(source, grid, job.monitor, class_field, job.text("NAME_FIELD"), subclass_field)
    return FeatureTraining(features, grid, job.monitor, job.integer("TRIM"))


def only_class_field(job: Job, source: Features) -> str:
    """The only field that could hold classes, for when CLASS_FIELD is not set. Several or none are an error."""
    others = [job.text(name).casefold() for name in ("NAME_FIELD", "SUBCLASS_FIELD") if job.defines(name)]
    rows = [feature.values for feature in job.monitor.each(source.rows)]
    candidates = [
        name
        for index, (name, kind) in enumerate(source.columns.items())
        if kind not in (date, datetime)
        and name.casefold() not in others
        and could_be_classes(name, [row[index] for row in rows])
    ]
    if len(candidates) != 1:
        raise CovermapError(f"Choose the {job.label('CLASS_FIELD')}, one of: {listed(source.columns, 30)}.")
    job.monitor.info(f"The classes are taken from the field '{candidates[0]}'.")
    return candidates[0]


def labelled_features(
    source: Features, grid: Grid, monitor: Monitor, class_field: str, name_field: str = "", subclass_field: str = ""
) -> list[LabelledFeature]:
    """A layer's features in the grid's CRS, with their class, name and subclass from those fields.

    The layer's value map and categories give the colours, and the names that no field gives.
    """
    columns = [source.column(name) if name else None for name in (class_field, name_field, subclass_field)]
    legend = source.legend_of(class_field)
    colours_by_name = source.legend_of(name_field).colours if name_field else {}
    features = []
    for feature in source.placed(grid, monitor):
        label, name, subclass = (None if column is None else feature.values[column] for column in columns)
        colour = None
        if legend.names or legend.colours or colours_by_name:
            colour = legend.colours.get(label_key(label)) or colours_by_name.get(label_key(name))
            if is_blank(name):
                name = legend.names.get(label_key(label))
        features.append(LabelledFeature(feature.id, feature.wkb, label, name, subclass, colour))
    return features


def read_signatures(job: Job, image: Image, engine: Engine) -> Signatures:
    """The signatures of the training data, with any subclasses."""
    training = read_training(job, image.grid)
    return extract_signatures(image, training, engine, job.integer("SUBCLASSES"), job.integer("SEED"))


def read_samples(job: Job, image: Image) -> tuple[Legend, Samples]:
    """The classes, and a sample of their training pixels to learn from."""
    training = read_training(job, image.grid)
    require_two_classes(training.legend)
    samples = training.sample(image, job.engine.part(0, 0.05), job.integer("MAX_PIXELS"), job.integer("SEED"))
    remedy = f"Choose fewer bands, or lower {job.label('MAX_PIXELS')}."
    limits.require_at_most(samples.pixels.size, _MAX_VALUES, "training values (pixels times bands)", remedy)
    require_differences(samples.pixels)
    return training.legend, samples
