"""The sample that clusters are fitted to."""

import numpy as np

from covermap.rasters.blocks.engine import Engine
from covermap.rasters.image import Image
from covermap.workflows.cluster.pixel_sample import sample_pixels
from support import QUIET, write_raster


def test_the_sample_is_spread_valid_and_the_same_in_any_layout(tmp_path):
    values = np.mgrid[1:601, 1:701].astype(np.uint16)
    values[0, :, 70:] = 0
    samples = [
        sample_pixels(
            Image.open(write_raster(tmp_path / f"{size}.tif", values, 0, options=options)),
            1000,
            3,
            Engine(QUIET, block_bytes=size),
        )
        for size, options in ((1 << 24, ["TILED=YES"]), (90_000, []))
    ]
    assert np.array_equal(*samples) and 700 <= samples[0].shape[1] <= 1000 and samples[0].all()
    assert np.histogram2d(*samples[0], bins=(10, 2))[0].min() > 30
