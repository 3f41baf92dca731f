"""Texture, computed block by block."""

import numpy as np

from covermap.core.features.texture import Texture
from covermap.rasters.blocks.engine import Engine
from covermap.rasters.image import Image
from covermap.workflows.prepare import texture as texture_files
from support import QUIET, read, write_raster


def test_blocks_and_threads_change_nothing(tmp_path, monkeypatch):
    values = np.random.default_rng(0).normal(size=(2, 90, 110)).astype(np.float32)
    values[0, 40:44, 30:70] = np.nan
    image = Image.open(write_raster(tmp_path / "i.tif", values))
    texture_files.write_texture(image, tmp_path / "a.tif", Texture(window=7), Engine(QUIET, 1))
    monkeypatch.setattr(texture_files, "_PIECE", 23)
    texture_files.write_texture(image, tmp_path / "b.tif", Texture(window=7), Engine(QUIET, 3, block_bytes=60_000))
    np.testing.assert_array_equal(read(tmp_path / "a.tif"), read(tmp_path / "b.tif"))
