"""Classification by a random forest, boosted trees or a support vector machine."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ...core.classify.learners import fit_model, require_scikit_learn
from ...core.classify.models.model import Model
from ...core.classify.options import ModelOptions, ModelType
from ...core.errors import listed
from ...reports.learning import model_figures, model_page, out_of_bag_summary
from ..running.job import Job
from ..train.inputs import read_samples
from .mapping import MapMaker


def machinelearning(job: Job) -> None:
    """Fit the chosen model to the training pixels, and map the image with it."""
    mapping = MapMaker(job)
    saved = job.optional_file_output("OUTPUT_MODEL")
    report = job.reporter()
    image = job.image()
    bands = image.bands
    options = ModelOptions(
        model=job.choice("MODEL", ModelType),
        trees=job.integer("TREES"),
        depth=job.integer("MAX_DEPTH") if job.has("MAX_DEPTH") else None,
        learning_rate=job.number("LEARNING_RATE"),
        cost=job.number("COST"),
        gamma=job.optional_number("GAMMA"),
        seed=job.integer("SEED"),
    )
    if options.model.needs_scikit_learn:
        require_scikit_learn()
    legend, samples = read_samples(job, image)
    fitting = job.engine.part(0.05, 0.25)
    fitted = fit_model(samples.pixels, samples.classes, legend, options, fitting.map, fitting.monitor)
    importance = fitted.importance
    if importance is not None:
        ranked = (f"{bands.describe(i)} {importance[i]:.1%}" for i in np.argsort(-importance, kind="stable"))
        job.monitor.info(f"Band importance: {listed(ranked, 20)}.")
    if fitted.out_of_bag is not None:
        job.monitor.info(out_of_bag_summary(fitted.out_of_bag))
    model = Model.from_training(fitted.classifier, bands, samples.pixels, samples.classes)
    if saved:
        model.save(saved)
    report(
        lambda: model_page(options.model.value, image.name, fitted, model.training),
        model_figures(fitted, model.training),
    )
    engine = job.engine.part(0.25, 1)
    if options.model.needs_scikit_learn:  # these take microseconds a pixel: smaller windows keep the progress moving
        engine = replace(engine, block_bytes=engine.block_bytes // 2)
    mapping.make(image, model.classifier, engine, model.training)
