"""Classifying what is on screen."""

from dataclasses import replace

import numpy as np
import pytest
from osgeo import gdal

from covermap.core.bands import Bands
from covermap.core.errors import Cancelled
from covermap.core.monitor import SILENT
from covermap.rasters.grid import Window
from covermap.rasters.image import Image
from covermap.rasters.views import read_view
from covermap.workflows.interactive.preview import Colouring, Previewer, infrared_bands
from support import write_raster

RED, BLUE = 0xFFFF0000, 0xFF0000FF
BY_COLUMN = Colouring(lambda pixels: (pixels[1] > 1000).astype(np.uint8), ["#ff0000", "#0000ff"])


def numbered(path, side, **more):
    """Its two bands are each pixel's row and column, plus 1. Its first 100 rows are nodata."""
    values = np.mgrid[1 : side + 1, 1 : side + 1].astype(np.uint16)
    values[:, :100] = 9999
    return write_raster(path, values, nodata=9999, **more)


@pytest.mark.parametrize("options", [(), ("TILED=YES",), ("TILED=YES", "COMPRESS=LZW", "INTERLEAVE=BAND")])
@pytest.mark.parametrize("step", [1, 2, 7])
def test_a_view_holds_real_pixels_at_their_true_places(tmp_path, options, step):
    image = Image.open(numbered(tmp_path / "image.tif", 600, options=options))
    view = read_view(image, Window(51, 33, 500, 401), step, SILENT)
    rows, columns = image.grid.to_pixel(*view.grid.to_map(*(np.indices(view.grid.window.shape) + 0.5)))
    valid = view.block.valid
    assert valid[rows > 101].all() and not valid[rows < 99].any()
    assert np.abs(view.block.values - 0.5 - [rows, columns])[:, valid].max() <= 0.51


def test_a_view_follows_the_files_mask_and_scale(tmp_path):
    path = write_raster(tmp_path / "image.tif", np.full((2, 40, 40), 10, np.uint16))
    dataset = gdal.Open(path, gdal.GA_Update)
    dataset.CreateMaskBand(gdal.GMF_PER_DATASET)
    dataset.GetRasterBand(1).GetMaskBand().WriteArray(np.full((20, 40), 255, np.uint8))
    dataset.GetRasterBand(1).SetScale(0.5)
    del dataset
    block = read_view(Image.open(path), Window(0, 0, 40, 40), 4, SILENT).block
    assert block.valid[:5].all() and not block.valid[5:].any()
    assert block.values[:, 0, 0].tolist() == [5, 10]


def test_a_rough_picture_comes_first_and_an_edit_reads_nothing(tmp_path):
    path = tmp_path / "image.tif"
    image = Image.open(numbered(path, 2400))
    previewer = Previewer(image)
    previewer.thumbnail(SILENT)
    window = Window(0, 400, 1200, 1200)
    rough, sharp = previewer.pictures(window, image.grid, BY_COLUMN, SILENT)
    assert rough.colours.size < sharp.colours.size == 600 * 600
    assert (sharp.colours[:50] == 0).all()
    assert (sharp.colours[50:, :300] == RED).all() and (sharp.colours[50:, 300:] == BLUE).all()
    path.unlink()
    assert len(list(previewer.pictures(window, image.grid, BY_COLUMN, SILENT))) == 1
    assert len(list(previewer.pictures(image.grid.window, image.grid, BY_COLUMN, SILENT))) == 1


def test_a_cancelled_thumbnail_can_be_read_again(tmp_path):
    previewer = Previewer(Image.open(numbered(tmp_path / "image.tif", 900)))
    with pytest.raises(Cancelled):
        previewer.thumbnail(replace(SILENT, is_cancelled=lambda: True))
    assert previewer.thumbnail(SILENT).grid.window.shape == (450, 450)


def test_infrared_bands_follow_the_names():
    names = ("B2", "B3", "B4", "B8", "B8A", "B11")
    assert infrared_bands(Bands(tuple(range(1, 7)), names, 6)) == [6, 4, 3]
    assert infrared_bands(Bands((1, 2, 3, 4), ("red", "green", "blue", "nir"), 4)) == [4, 1, 2]
