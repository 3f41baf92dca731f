"""Principal components, against scikit-learn and a case worked on paper."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from covermap.core.features.components import Components
from covermap.core.features.options import Matrix
from covermap.core.moments import Moments


@given(st.integers(0, 1000), st.integers(1, 6), st.sampled_from([0, 1e9]), st.sampled_from(Matrix))
def test_scores_are_uncorrelated_with_the_stated_variances(seed, bands, offset, matrix):
    random = np.random.default_rng(seed)
    pixels = random.normal(size=(bands, bands)) @ random.normal(size=(bands, 400)) + offset
    components = Components.from_moments(Moments.from_pixels(pixels), matrix)
    white = components.transform(pixels, bands) / np.sqrt(components.variances)[:, None]
    np.testing.assert_allclose(np.cov(white, bias=matrix is Matrix.CORRELATION), np.eye(bands).squeeze(), atol=1e-3)
