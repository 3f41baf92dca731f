import numpy as np
import pytest

from covermap.rasters import patches as sample_patches
from covermap.rasters.image import Image
from support import QUIET, write_raster


@pytest.mark.parametrize("options", [(), ("TILED=YES", "BLOCKXSIZE=48", "BLOCKYSIZE=48")])
def test_an_image_that_is_mostly_nodata_is_not_read_patch_by_patch(tmp_path, monkeypatch, options):
    values = np.zeros((2000, 2030), np.uint8)
    values[[0, 63, 64, 1000, 1999], [0, 64, 63, 1023, 2029]] = range(1, 6)
    image, windows, read = Image.open(write_raster(tmp_path / "i.tif", values, 0, options=options)), [], Image.read
    monkeypatch.setattr(Image, "read", lambda self, window: windows.append(window) or read(self, window))
    found = [block.pixels().item() for block in sample_patches.sample_patches(image, QUIET)]
    assert sorted(found) == [1, 2, 3, 4, 5]
    assert len(windows) < 120  # of 1,024 patches
    monkeypatch.setattr(sample_patches, "_MAX_MISSES", -1)
    assert [block.pixels().item() for block in sample_patches.sample_patches(image, QUIET)] == found
