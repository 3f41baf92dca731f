"""Supervised classification in one step."""

from __future__ import annotations

from ...core.classify.decision_rules import build_rule
from ..running.job import Job
from ..train.inputs import read_signatures
from .mapping import MapMaker
from .rule_input import read_rule


def supervised(job: Job) -> None:
    """Extract signatures from the training data, and map the image with them."""
    mapping = MapMaker(job)
    saved = job.optional_file_output("OUTPUT_SIGNATURES")
    image = job.image()
    options = read_rule(job)
    signatures = read_signatures(job, image, job.engine.part(0, 0.1))
    if saved:
        signatures.save(saved)
    mapping.make(image, build_rule(signatures, options, job.monitor), job.engine.part(0.1, 1), signatures)
