"""Plots of the training pixels."""

import numpy as np
import pytest

from covermap.core.moments import Moments
from covermap.reports.feature_space import ellipse


def test_the_ellipse_is_at_the_95_percent_point_of_chi_square():
    moments = Moments.from_pixels(np.array([[3.0, 1], [2, -2]]) @ np.random.default_rng(0).normal(5, 1, (2, 50)))
    steps = ellipse(moments) - moments.mean[:, None]
    assert (steps * np.linalg.solve(moments.covariance, steps)).sum(axis=0) == pytest.approx(5.991465)
