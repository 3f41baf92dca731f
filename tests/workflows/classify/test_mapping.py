"""Applying a classifier to an image, block by block."""

import numpy as np
import pytest
from textbook import Textbook, overlapping_classes

from covermap.core.classify.decision_rules import build_rule
from covermap.core.classify.options import Rule, RuleOptions
from covermap.rasters.blocks.engine import Engine
from covermap.rasters.image import Image
from covermap.workflows.classify.mapping import MapOutputs, classify_image
from support import QUIET, read, signatures_of, write_raster


@pytest.mark.parametrize("options", [["TILED=YES"], ["COMPRESS=DEFLATE"], ["INTERLEAVE=BAND"]])
def test_block_size_and_threads_change_nothing(options, tmp_path):
    pixels, codes = overlapping_classes(0, 4, 5, 300 * 110, 100)
    values = pixels.astype(np.uint16).reshape(4, 300, 550)
    values[2, 40:90, 200:300] = 9
    image = Image.open(write_raster(tmp_path / "image.tif", values, nodata=9, options=options))
    flat = pixels.astype(np.uint16)
    expected = np.where(values[2] == 9, 255, Textbook(flat, codes).predict(0, flat).reshape(300, 550) + 1)
    classifier = build_rule(signatures_of(flat, codes), RuleOptions(Rule.MAXIMUM_LIKELIHOOD), QUIET)
    for workers, size in ((1, 1 << 24), (3, 20_000), (8, 700_000)):
        classify_image(image, classifier, MapOutputs(tmp_path / "map.tif"), Engine(QUIET, workers, block_bytes=size))
        assert np.array_equal(read(tmp_path / "map.tif"), expected)
