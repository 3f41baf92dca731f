"""The last step of every pixel classifier: its outputs, and making them."""

from __future__ import annotations

from ..core.classify.classifier import Classifier
from ..core.classify.options import DEFAULT_STRENGTH
from ..rasters.blocks.engine import Engine
from ..rasters.image import Image
from ..workflows.classify.mapping import MapOutputs, classify_image, require_choice
from . import parameters as p
from .job import Job


def mapping_parameters() -> tuple[p.Parameter, ...]:
    return (
        p.choice(
            "CONTEXT",
            "Spatial context",
            "On, a doubtful pixel leans toward the class of its neighbours, though not across edges in the image. "
            "This clears speckle, and keeps boundaries and narrow rivers that a majority filter would wear away.",
            ["Off", "On"],
        ),
        *p.advanced(
            p.number(
                "CONTEXT_STRENGTH",
                "Strength of the context",
                "How far neighbours may overrule a pixel's own evidence. At 0.2 more detail stays; at 3, less speckle.",
                DEFAULT_STRENGTH,
                most=100,
            )
        ),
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
        self._context = job.number("CONTEXT_STRENGTH") if job.choice("CONTEXT", (False, True)) else None

    def make(self, image: Image, classifier: Classifier, engine: Engine) -> None:
        require_choice(classifier)
        classify_image(image, classifier, self._outputs, engine, self._context)
