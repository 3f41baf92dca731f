"""Classification with nothing to set."""

from __future__ import annotations

from ...core.classify.models.model import Model
from ...reports.automatic import automatic_figures, automatic_page, automatic_summary
from ..running.job import Job
from ..train.inputs import read_training
from .automatic_training import train_automatic
from .mapping import MapMaker

_TRAINING_COST = 2_000_000  # for the progress bar: training takes about as long as mapping this many pixels


def automatic(job: Job) -> None:
    """Fit and tune the automatic classifier, and map the image with it."""
    mapping = MapMaker(job)
    saved = job.optional_file_output("OUTPUT_MODEL")
    report = job.reporter()
    image = job.image()
    split = _TRAINING_COST / (_TRAINING_COST + image.grid.window.size)
    fit = train_automatic(image, read_training(job, image.grid), job.engine.part(0, split), job.integer("SEED"))
    for sentence in automatic_summary(fit):
        job.monitor.info(sentence)
    if saved:
        Model(fit.classifier, fit.training).save(saved)
    report(lambda: automatic_page(fit, image.name), automatic_figures(fit))
    mapping.make(image, fit.classifier, job.engine.part(split, 1), fit.training)
