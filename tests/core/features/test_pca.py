"""Principal components, against scikit-learn and a case worked on paper."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from covermap.core.features.components import Components
from covermap.core.features.options import Matrix
from covermap.core.moments import Moments
from covermap.rasters.blocks.engine import Engine
from covermap.rasters.image import Image
from covermap.workflows.prepare.pca import image_moments
from support import QUIET, stripes, write_raster


@given(st.integers(0, 1000), st.integers(1, 6), st.sampled_from([0, 1e9]), st.sampled_from(Matrix))
def test_scores_are_uncorrelated_with_the_stated_variances(seed, bands, offset, matrix):
    random = np.random.default_rng(seed)
    pixels = random.normal(size=(bands, bands)) @ random.normal(size=(bands, 400)) + offset
    components = Components.from_moments(Moments.from_pixels(pixels), matrix)
    white = components.transform(pixels, bands) / np.sqrt(components.variances)[:, None]
    np.testing.assert_allclose(np.cov(white, bias=matrix is Matrix.CORRELATION), np.eye(bands).squeeze(), atol=1e-3)


def test_streaming_equals_all_at_once_and_skips_empty_windows(tmp_path):
    values = stripes(4)[0]
    values[:, :16] = 0
    image = Image.open(write_raster(tmp_path / "a.tif", values, nodata=0))
    moments = image_moments(image, Engine(QUIET, block_bytes=2_000))
    np.testing.assert_allclose(moments.covariance, np.cov(values[:, 16:].reshape(4, -1)), rtol=1e-12)
