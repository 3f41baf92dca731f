"""Suggesting where to add training data."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ...core.classify.trees.forest import ForestOptions, fit_forest
from ...core.errors import CovermapError
from ...core.training.active_learning import margins, most_informative
from ...rasters.vectors import styles
from ...rasters.vectors.features import POINT
from ...rasters.vectors.shapes import point_wkb
from ..cluster.pixel_sample import sample_with_positions
from ..running.job import Job
from .inputs import read_training

_CANDIDATES = 20_000  # pixels spread over the image
_CLASS_PIXELS = 500  # more would slow the fitting, and hardly move the doubtful places
_COLUMNS = {"rank": int, "likely": str, "runner_up": str, "margin": float}


def suggest(job: Job) -> None:
    """Write the places whose labels would help most, as ranked points."""
    output = job.feature_output("OUTPUT")
    image = job.image()
    seed = job.integer("SEED")
    training = read_training(job, image.grid)
    legend = training.legend
    if len(legend) < 2:
        raise CovermapError(f"There is one class only, {legend[0]}, so no pixel is in doubt. Add another class first.")
    samples = training.sample(image, job.engine.part(0, 0.1), _CLASS_PIXELS, seed)
    options = ForestOptions(extra=True, seed=seed)  # extra trees give smoother margins than a random forest
    forest = fit_forest(samples.pixels, samples.classes, legend, options, job.engine.part(0.1, 0.3).map).forest

    positions, pixels = sample_with_positions(image, _CANDIDATES, seed, job.engine.part(0.3, 0.8))
    unlabelled = np.ones(len(positions), bool)
    for batch in training.batches(image, replace(job.engine, monitor=job.monitor.part(0.8, 0.9).quiet())):
        unlabelled &= ~np.isin(positions, batch.positions)
    if not unlabelled.any():
        raise CovermapError(f"The training data already covers all of {image.name} that is to be mapped.")
    pixels = pixels[:, unlabelled]
    places = np.array(np.divmod(positions[unlabelled], image.grid.columns))
    shares = forest.shares(pixels)
    margin = margins(shares)

    rows = []
    for rank, index in enumerate(most_informative(margin, pixels, places, job.integer("COUNT")), 1):
        likely, runner_up = np.argsort(-shares[:, index], kind="stable")[:2]
        point = point_wkb(*map(float, image.grid.to_map(*(places[:, index] + 0.5))))
        rows.append((point, [rank, legend[likely].name, legend[runner_up].name, round(float(margin[index]), 4)]))
    ring = styles.marker(color="0,0,0,0", outline_color="#ffe14d", outline_width=0.6, size=4)
    output.write(_COLUMNS, rows, POINT, image.grid.crs, styles.layer_style(styles.single_symbol(ring)))
