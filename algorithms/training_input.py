"""The training input that many algorithms share."""

from __future__ import annotations

from qgis.core import QgsFeature

from ..core.errors import CovermapError, listed
from ..core.signatures import Signatures
from ..rasters.blocks.engine import Engine
from ..rasters.grid import Grid
from ..rasters.image import Image
from ..rasters.training import FeatureTraining, LabelledFeature, RasterTraining, Training
from ..workflows.train.extraction import extract_signatures
from . import parameters as p
from .job import Job
from .layers import field_index, plain, wkb_of


def training_parameters() -> tuple[p.Parameter, ...]:
    return (
        p.features(
            "TRAINING",
            "Training polygons or points",
            "Examples of each class, in any CRS. A pixel counts if its centre is in a polygon, or it holds a point.",
            [p.POLYGONS, p.POINTS],
        ),
        p.field(
            "CLASS_FIELD",
            "Class field",
            "Whole numbers from 0 to 65533 are kept as class codes. Other labels are numbered from 1 and become names.",
            "TRAINING",
        ),
        p.field("NAME_FIELD", "Name field", "Names for the legend, where the class field holds codes.", "TRAINING"),
        *p.advanced(
            p.raster(
                "TRAINING_RASTER",
                "Training raster, instead of features",
                "Class codes on any grid. Unlabelled cells are nodata, or 0 if the raster has no nodata cells.",
                optional=True,
            ),
            p.integer(
                "TRIM",
                "Edge pixels to trim",
                "Drops this many pixels from each polygon's edge, where covers mix.",
                0,
                most=50,
            ),
        ),
    )


def subclass_parameters() -> tuple[p.Parameter, ...]:
    return p.advanced(
        p.field(
            "SUBCLASS_FIELD",
            "Subclass field",
            "Splits a class into spectral subclasses, such as deep and shallow water: scored apart, mapped as one.",
            "TRAINING",
        ),
        p.integer(
            "SUBCLASSES",
            "Most subclasses to find in a class",
            "Above 1, subclasses are found automatically: Gaussian mixtures, with their number chosen by BIC.",
            1,
            least=1,
            most=20,
        ),
    )


def read_training(job: Job, grid: Grid, originals: list[QgsFeature] | None = None) -> Training:
    """`originals` receives the layer's features, in the order of the training's own."""
    if job.has("TRAINING") == job.has("TRAINING_RASTER"):
        raise CovermapError(
            f"Give either {job.label('TRAINING')} or a training raster (TRAINING_RASTER), and not both."
        )
    if job.has("TRAINING_RASTER"):
        return RasterTraining(job.class_map("TRAINING_RASTER"), grid, job.engine.part(0, 0), job.integer("TRIM"))
    source = job.source("TRAINING")
    if not job.has("CLASS_FIELD"):
        raise CovermapError(f"Choose the {job.label('CLASS_FIELD')}, one of: {listed(source.fields().names(), 30)}.")
    names = [job.text(name) for name in ("CLASS_FIELD", "NAME_FIELD", "SUBCLASS_FIELD")]
    columns = [field_index(source, name) if name else None for name in names]
    features = []
    for feature, geometry in job.placed(source, grid):
        values = (None if column is None else plain(feature.attribute(column)) for column in columns)
        features.append(LabelledFeature(feature.id(), wkb_of(geometry), *values))
        if originals is not None:
            originals.append(feature)
    return FeatureTraining(features, grid, job.monitor, job.integer("TRIM"))


def read_signatures(job: Job, image: Image, engine: Engine) -> Signatures:
    training = read_training(job, image.grid)
    return extract_signatures(image, training, engine, job.integer("SUBCLASSES"), job.integer("SEED"))
