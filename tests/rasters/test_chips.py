import numpy as np

from covermap.rasters.chips import chips_around, in_batches, read_mosaic
from covermap.rasters.image import Image
from support import write_raster


def test_each_pixel_is_read_once_with_its_surroundings(tmp_path):
    rng = np.random.default_rng(0)
    values = rng.integers(1, 999, (2, 300, 520)).astype(np.uint16)
    image = Image.open(write_raster(tmp_path / "i.tif", values))
    rows, columns = np.divmod(np.append(rng.permutation(300 * 520)[:2000], [0, 300 * 520 - 1]), 520)
    padded = np.pad(values, ((0, 0), (2, 2), (2, 2)))
    batches = in_batches(image, chips_around(rows, columns, 2))
    seen = []
    for chips in batches:
        block, places = read_mosaic(image, chips)
        own = np.concatenate([chip.pixels for chip in chips])
        seen += own.tolist()
        tops, lefts = np.divmod(places, block.valid.shape[1])
        for down, across in np.ndindex(5, 5):
            expected = padded[:, rows[own] + down, columns[own] + across]
            np.testing.assert_array_equal(block.values[:, tops + down - 2, lefts + across - 2], expected)
            np.testing.assert_array_equal(block.valid[tops + down - 2, lefts + across - 2], expected[0] > 0)
    assert len(batches) > 1 and sorted(seen) == list(range(len(rows)))
