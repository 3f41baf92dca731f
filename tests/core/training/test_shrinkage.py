"""Covariance shrinkage, against cases worked on paper."""

import numpy as np
import pytest

from covermap.core.covariance import shrinkage_weight, shrunk_covariance


@pytest.mark.parametrize(("samples", "minimum", "weight"), [(15, 0, 0.75), (60, 0, 0), (600, 0, 0), (57, 0.1, 0.1)])
def test_the_weight_is_the_missing_share_of_ten_samples_per_band(samples, minimum, weight):
    assert shrinkage_weight(samples, 6, minimum) == weight


def test_shrinking_moves_a_singular_covariance_toward_the_target():
    assert shrunk_covariance(np.full((2, 2), 4.0), 8 * np.eye(2), 0.25).tolist() == [[5, 3], [3, 5]]
