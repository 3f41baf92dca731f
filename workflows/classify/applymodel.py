"""Classification by any saved classifier."""

from __future__ import annotations

from ...core.classify.models.model import load_model
from ...core.classify.options import RuleOptions
from ...core.signatures import Signatures
from ..running.job import Job
from .mapping import MapMaker
from .stored import match_model, match_rule


def applymodel(job: Job) -> None:
    """Map an image with a saved model, network or signatures."""
    mapping = MapMaker(job)
    stored = load_model(job.file("MODEL_FILE"))
    if isinstance(stored, Signatures):
        image, model = match_rule(job, stored, RuleOptions())
    else:
        model = stored
        image = match_model(job, model)
    mapping.make(image, model.classifier, job.engine, model.training)
