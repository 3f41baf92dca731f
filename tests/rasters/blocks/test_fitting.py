"""Fitting a model on the engine's threads."""

import numpy as np
import pytest

from covermap.core.classify.learners import fit_model
from covermap.core.classify.options import ModelOptions, ModelType
from covermap.core.errors import Cancelled
from covermap.core.legend import Legend
from covermap.core.monitor import Monitor
from covermap.rasters.blocks.engine import Engine


@pytest.mark.parametrize("model", ModelType)
def test_fitting_can_be_cancelled(model):
    classes = np.arange(600) % 4
    pixels = np.eye(4)[:, classes] + np.random.default_rng(0).normal(size=(4, 600))
    legend = Legend.from_names({code: str(code) for code in range(4)})
    seen = []
    monitor = Monitor(show_progress=seen.append, is_cancelled=lambda: len(seen) == 2)
    with pytest.raises(Cancelled):
        fit_model(pixels, classes, legend, ModelOptions(model), Engine(monitor).map, monitor)
