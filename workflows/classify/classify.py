"""Classification by stored signatures."""

from __future__ import annotations

from ...core.classify.decision_rules import build_rule
from ..running.job import Job
from .mapping import MapMaker
from .rule_input import read_rule
from .stored import match_signatures


def classify(job: Job) -> None:
    """Map an image with a decision rule and signatures from a file."""
    mapping = MapMaker(job)
    options = read_rule(job)
    image, signatures = match_signatures(job.image(), job.signatures("SIGNATURES"), job.monitor)
    mapping.make(image, build_rule(signatures, options, job.monitor), job.engine)
