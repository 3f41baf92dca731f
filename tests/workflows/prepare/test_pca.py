"""An image's moments, measured block by block."""

import numpy as np

from covermap.rasters.blocks.engine import Engine
from covermap.rasters.image import Image
from covermap.workflows.prepare.pca import image_moments
from support import QUIET, stripes, write_raster


def test_streaming_equals_all_at_once_and_skips_empty_windows(tmp_path):
    values = stripes(4)[0]
    values[:, :16] = 0
    image = Image.open(write_raster(tmp_path / "a.tif", values, nodata=0))
    moments = image_moments(image, Engine(QUIET, block_bytes=2_000))
    np.testing.assert_allclose(moments.covariance, np.cov(values[:, 16:].reshape(4, -1)), rtol=1e-12)
