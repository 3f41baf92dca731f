"""The last step of every pixel classifier: its outputs, and making them."""

from __future__ import annotations

from ..core.classifier import Classifier
from ..rasters.classification import MapOutputs, classify_image, require_choice
from ..rasters.engine import Engine
from ..rasters.image import Image
from . import parameters as p
from .job import Job


def mapping_parameters() -> tuple[p.Parameter, ...]:
    return (
        p.map_output(),
        p.raster_output(
            "CONFIDENCE", "Confidence", "Each pixel's membership in its class, 0 to 1; 0 if unclassified.", True
        ),
        p.raster_output("MEMBERSHIP", "Memberships", "The soft classification: a band a class, summing to 1.", True),
        p.raster_output("RUNNER_UP", "Runner-up class", "The best class other than the one that was given.", True),
    )


class Mapping:
    def __init__(self, job: Job) -> None:
        extras = (job.optional_raster_output(name) for name in ("CONFIDENCE", "MEMBERSHIP", "RUNNER_UP"))
        self._outputs = MapOutputs(job.raster_output(), *extras)

    def make(self, image: Image, classifier: Classifier, engine: Engine) -> None:
        require_choice(classifier)
        classify_image(image, classifier, self._outputs, engine)
