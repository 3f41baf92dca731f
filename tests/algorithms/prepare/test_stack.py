import shutil

import numpy as np
import pytest
from osgeo import gdal

from covermap.rasters.image import Image
from qgis_support import refusal, run
from support import NORTH, TRANSFORM, WEST, band_names, read, shared, stripes, write_raster

COARSE = (WEST, 20, 0, NORTH, 0, -20)
ENDINGS = pytest.mark.parametrize("ending", ["tif", "vrt"])


@ENDINGS
def test_landsat_band_files_give_the_published_stack(tmp_path, ending):
    files = [shared(f"amazon_landsat5/LT52240631988227CUB02_B{number}.TIF") for number in range(1, 8)]
    path = run("stack", INPUTS=files, OUTPUT=tmp_path / f"stack.{ending}")["OUTPUT"]
    assert np.array_equal(read(path), read(shared("amazon_landsat5/lsat_stack.tif"))) and read(path).dtype == np.uint8
    assert [name[-2:] for name in band_names(path)] == [f"B{number}" for number in range(1, 8)]


@ENDINGS
def test_mixed_type_nodata_and_resolution(tmp_path, ending):
    fine = np.arange(2 * 4 * 6, dtype=np.uint16).reshape(2, 4, 6)
    coarse = np.array([[0, -5, -9999], [7, 8, 9]], np.int16)
    inputs = [
        write_raster(tmp_path / "b11.tif", coarse, -9999, transform=COARSE),
        write_raster(tmp_path / "ten.tif", fine, 0, names=["red", ""]),
    ]
    path = run("stack", INPUTS=inputs, OUTPUT=tmp_path / f"s.{ending}")["OUTPUT"]
    expected = [np.where(coarse == -9999, np.nan, coarse).repeat(2, 0).repeat(2, 1), *np.where(fine == 0, np.nan, fine)]
    assert np.array_equal(read(path), expected, equal_nan=True)
    assert band_names(path) == ["b11", "red", "ten_2"]
    assert gdal.Open(path).GetGeoTransform() == TRANSFORM


@ENDINGS
def test_fill_scale_and_a_smaller_extent_survive(tmp_path, ending):
    values = stripes()[0]
    values[:, 0, 0] = values[0, 0, 1] = 0
    height = gdal.Open(write_raster(tmp_path / "dem.tif", np.full((30, 50), 40, np.uint8)), gdal.GA_Update)
    height.GetRasterBand(1).SetScale(0.5)
    del height
    inputs = [write_raster(tmp_path / "i.tif", values), str(tmp_path / "dem.tif")]
    image = Image.open(run("stack", INPUTS=inputs, OUTPUT=tmp_path / f"s.{ending}")["OUTPUT"])
    block = image.read(image.grid.window)
    assert not block.valid[0, 0] and block.valid.ravel()[1:50].all() and not block.valid[:, 50:].any()
    assert block.values[:, 0, 1].tolist() == [*values[:, 0, 1], 20]


@ENDINGS
def test_another_crs(tmp_path, ending):
    truth = stripes()[1].astype(np.uint8)
    first = write_raster(tmp_path / "a.tif", truth)
    gdal.Warp(str(tmp_path / "b.tif"), first, dstSRS="EPSG:4326", width=300, height=150, dstNodata=0)
    one, other = read(run("stack", INPUTS=[first, str(tmp_path / "b.tif")], OUTPUT=tmp_path / f"s.{ending}")["OUTPUT"])
    assert (one == other).sum() >= 0.99 * truth.size


def test_a_vrt_moves_with_its_folder(tmp_path):
    (tmp_path / "a").mkdir()
    run("stack", INPUTS=[write_raster(tmp_path / "a" / "i.tif", stripes()[0])], OUTPUT=tmp_path / "a" / "s.vrt")
    shutil.move(tmp_path / "a", tmp_path / "b")
    assert np.array_equal(read(tmp_path / "b" / "s.vrt"), stripes()[0])


def test_four_byte_bands_do_not_become_alpha(tmp_path):
    files = [write_raster(tmp_path / f"{number}.tif", np.full((3, 3), number, np.uint8)) for number in range(4)]
    assert len(Image.open(run("stack", INPUTS=files)["OUTPUT"]).used) == 4


def test_scenes_side_by_side_are_refused(tmp_path):
    here = write_raster(tmp_path / "here.tif", np.ones((3, 3)))
    there = write_raster(tmp_path / "there.tif", np.ones((3, 3)), transform=(WEST + 30, 10, 0, NORTH, 0, -10))
    assert "there.tif does not overlap here.tif" in refusal("stack", INPUTS=[here, there])
