"""Segmenting an image in tiles."""

import numpy as np
import pytest
from scipy import ndimage
from skimage.measure import label

from covermap.core.objects.segmentation import MergeCriterion
from covermap.rasters.blocks.engine import Engine
from covermap.rasters.image import Image
from covermap.workflows.objects import segment as segmentation
from plain_segmentation import neighbours, plain_cost, plain_segments, same_partition
from support import QUIET, read, write_raster


def landscape(size, seed=0):
    rng = np.random.default_rng(seed)
    return ndimage.gaussian_filter(rng.normal(0, 300, (2, size, size)), (0, 3, 3)) + rng.normal(0, 9, (2, size, size))


def segmented(tmp_path, values, side, finer=None, workers=2, **options):
    image = Image.open(write_raster(tmp_path / "i.tif", values))
    finer = finer if finer is None else Image.open(write_raster(tmp_path / "finer.tif", finer, nodata=0))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(segmentation, "tile_side", lambda image: side)
        options = segmentation.SegmentOptions(**options)
        segmentation.segment_image(image, tmp_path / "s.tif", options, Engine(QUIET, workers), finer)
    return read(tmp_path / "s.tif").astype(int)


@pytest.mark.parametrize("diagonal", [False, True])
@pytest.mark.parametrize("side", [7, 16, 512])
def test_in_any_tiles_objects_are_connected_avoid_nodata_and_cannot_merge_further(tmp_path, side, diagonal):
    values = landscape(45)
    values[0, np.random.default_rng(0).random((45, 45)) < 0.1] = values[1, 14:32, :20] = np.nan
    ids = segmented(tmp_path, values, side, scale=14, diagonal=diagonal)
    np.testing.assert_array_equal(ids == 0, np.isnan(values).any(axis=0))
    assert label(ids, connectivity=1 + diagonal).max() == ids.max() == len(np.unique(ids)) - 1 < 200
    for one in range(1, ids.max() + 1):
        for other in neighbours(ids - 1, one - 1, diagonal):
            assert plain_cost(values, ids == one, ids == other + 1, MergeCriterion(14)) >= 14**2


def test_tile_lines_do_not_show_and_threads_change_nothing(tmp_path):
    values = landscape(320)
    tiled, whole = (segmented(tmp_path, values, side, scale=20) for side in (32, 512))
    ends = (tiled[1:] != tiled[:-1]).mean(axis=1) + (tiled[:, 1:] != tiled[:, :-1]).mean(axis=0)
    assert ends[31::32].mean() == pytest.approx(ends.mean(), abs=3 * ends.std() / 9**0.5)
    assert tiled.max() == pytest.approx(whole.max(), rel=0.03)
    np.testing.assert_array_equal(tiled, segmented(tmp_path, values, 32, scale=20, workers=1))


@pytest.mark.parametrize("shape", [0, 0.1])
def test_a_flat_area_across_many_tiles_is_one_object(tmp_path, shape):
    assert (segmented(tmp_path, np.full((100, 130), 5, np.uint8), 32, scale=30, shape=shape) == 1).all()


@pytest.mark.parametrize("side", [9, 512])
def test_levels_nest(tmp_path, side):
    values = landscape(60)
    fine = segmented(tmp_path, values, side, scale=12)
    coarse = segmented(tmp_path, values, side, fine, scale=35)
    assert 1 < coarse.max() < fine.max() / 3 and len(set(zip(fine.flat, coarse.flat))) == fine.max()
    assert same_partition(segmented(tmp_path, values, side, fine, scale=1), fine)
    if side == 512:
        assert same_partition(coarse, plain_segments(values, fine, MergeCriterion(35), False))
