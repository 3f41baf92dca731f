"""Spatial context, applied block by block."""

import numpy as np

from covermap.core.classify.decision_rules import build_rule
from covermap.core.classify.options import RuleOptions
from covermap.rasters.blocks.engine import Engine
from covermap.rasters.image import Image
from covermap.workflows.classify import mapping as classification
from spatial_support import rivers
from support import QUIET, read, signatures_of, write_raster


def test_blocks_and_threads_change_nothing(tmp_path, monkeypatch):
    values, truth = rivers(8)
    image = write_raster(tmp_path / "i.tif", values)
    rule, found = build_rule(signatures_of(values.reshape(4, -1), truth.ravel()), RuleOptions(), QUIET), []
    for engine, scores in ((Engine(QUIET, 1), 1 << 21), (Engine(QUIET, 3, block_bytes=30_000), 1)):
        monkeypatch.setattr(classification, "_CONTEXT_SCORES", scores)
        outputs = classification.MapOutputs(tmp_path / "m.tif", membership=tmp_path / "s.tif")
        classification.classify_image(Image.open(image), rule, outputs, engine, 0.3)
        found.append((read(outputs.classes), read(outputs.membership)))
    for first, second in zip(*found):
        np.testing.assert_array_equal(first, second)
