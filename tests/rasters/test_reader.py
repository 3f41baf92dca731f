"""Raw reading."""

import numpy as np
import pytest
from osgeo import gdal

from covermap.rasters import reader
from covermap.rasters.image import Image
from support import write_raster


@pytest.mark.parametrize("make", [gdal.Translate, gdal.Warp, gdal.BuildVRT])
def test_reading_a_virtual_raster_does_not_fill_the_block_cache(tmp_path, monkeypatch, make):
    monkeypatch.setattr(reader, "_REOPEN_AFTER", 1 << 20)
    values = np.random.default_rng(0).integers(1, 999, (4, 1536, 1536), np.uint16)  # 19 MB
    make(str(tmp_path / "i.vrt"), write_raster(tmp_path / "i.tif", values, options=["TILED=YES"])).FlushCache()
    image, before = Image.open(tmp_path / "i.vrt"), gdal.GetCacheUsed()
    for window in image.grid.window.split(256, 256):
        rows, columns = window.within(image.grid.window)
        assert np.array_equal(image.read(window).values, values[:, rows, columns])
        assert gdal.GetCacheUsed() - before < 4 << 20
