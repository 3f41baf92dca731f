"""Classification by stored signatures."""

from __future__ import annotations

from ..running.job import Job
from .mapping import MapMaker
from .rule_input import read_rule
from .stored import match_rule


def classify(job: Job) -> None:
    """Map an image with a decision rule and signatures from a file."""
    mapping = MapMaker(job)
    options = read_rule(job)
    image, model = match_rule(job, job.signatures("SIGNATURES"), options)
    mapping.make(image, model.classifier, job.engine, model.training)
