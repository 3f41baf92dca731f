"""Spectral indices, and finding their bands."""

import numpy as np
import pytest
from osgeo import gdal

from qgis_support import Log, refusal, run
from support import band_names, read, shared, write_raster

WORDS = ["green", "red", "nir", "swir1", "swir2"]
LEAF = np.array([0.08, 0.05, 0.45, 0.15, 0.09])
WORKED = [0.4 / 0.5, -0.37 / 0.53, -0.3 / 0.6, 0.36 / 0.54, 1.5 * 0.4 / 1.0]
ALL = ["NDVI", "NDWI", "NDBI", "NBR", "SAVI"]


def leaf_image(tmp_path, values=LEAF, dtype=np.float32, names=WORDS, **more):
    values = np.tile(np.asarray(values).astype(dtype)[:, None, None], (1, 2, 3))
    return write_raster(tmp_path / "leaf.tif", values, names=names, **more)


def test_all_five_worked_on_paper_from_the_image_alone(tmp_path):
    output = run("indices", INPUT=leaf_image(tmp_path))["OUTPUT"]
    assert band_names(output) == WORDS + ALL
    assert read(output)[:, 1, 2] == pytest.approx([*LEAF, *WORKED], rel=1e-6)


@pytest.mark.parametrize("in_file", [True, False])
def test_scale_and_offset_give_reflectance(tmp_path, in_file):
    stored = (LEAF * 10_000 + 1_000).round()
    image, given = leaf_image(tmp_path, stored, np.uint16), {"SCALE": 1e-4, "OFFSET": -0.1}
    if in_file:
        gdal.Translate(str(tmp_path / "scaled.tif"), image, options="-a_scale 0.0001 -a_offset -0.1")
        image, given = tmp_path / "scaled.tif", {}
    values = read(run("indices", INPUT=image, **given)["OUTPUT"])[:, 0, 0]
    assert values == pytest.approx([*(LEAF if in_file else stored), *WORKED], rel=1e-5)


def test_savi_is_never_made_from_raw_numbers(tmp_path):
    image, log = leaf_image(tmp_path, LEAF * 10_000, np.uint16), Log()
    assert band_names(run("indices", log, INPUT=image)["OUTPUT"]) == WORDS + ALL[:4]
    assert "Leaving out SAVI" in log.text
    assert "(SCALE)" in refusal("indices", INPUT=image, INDICES=[4])


def test_bytes_do_not_wrap_and_nodata_is_kept(tmp_path):
    values = np.array([[[200, 100, 255, 0]], [[100, 200, 7, 0]]], np.uint8)
    output = run("indices", INPUT=write_raster(tmp_path / "a.tif", values, nodata=255), RED=1, NIR=2)["OUTPUT"]
    expected = [[200, 100, np.nan, 0], [100, 200, np.nan, 0], [-1 / 3, 1 / 3, np.nan, np.nan]]
    np.testing.assert_allclose(read(output)[:, 0], expected, rtol=1e-6)
    dataset = gdal.Open(output)  # a band must not outlive its dataset
    assert np.isnan(dataset.GetRasterBand(3).GetNoDataValue())


def test_wide_values_are_copied_exactly(tmp_path):
    image = leaf_image(tmp_path, [2**30 + 1, 2**30 + 3], np.int32, ["red", "nir"])
    assert read(run("indices", INPUT=image)["OUTPUT"])[:, 0, 0].tolist() == [2**30 + 1, 2**30 + 3, 2 / (2**31 + 4)]


def test_other_differences_by_number_name_and_role(tmp_path):
    rows = ["green", "Short-wave infrared 1", "MNDWI", 5, "RED", ""]
    output = run("indices", INPUT=leaf_image(tmp_path), DIFFERENCES=rows, APPEND=False)["OUTPUT"]
    assert band_names(output) == ["MNDWI", "ND(swir2, red)"]
    assert read(output)[:, 0, 0] == pytest.approx([-0.07 / 0.23, 0.04 / 0.14], rel=1e-5)


def test_an_index_may_use_a_band_that_is_not_kept_and_names_stay_unique(tmp_path):
    first = run("indices", INPUT=leaf_image(tmp_path), INDICES=[0], BANDS=[5, 2], NIR=-1)["OUTPUT"]
    assert read(first)[:, 0, 0] == pytest.approx([0.09, 0.05, 0.8])
    assert band_names(run("indices", INPUT=first, INDICES=[0], NIR=1)["OUTPUT"]) == ["swir2", "red", "NDVI", "NDVI_4"]


def numbered(pattern, numbers):
    return [pattern.format(number) for number in numbers]


@pytest.mark.parametrize(
    ("name", "given", "nir", "red"),
    [
        ("amazon_sentinel2/sen2.tif", {}, "B8", "B4"),
        ("amazon_landsat5/lsat_stack.tif", {"SENSOR": 3}, "B4", "B3"),
        ("indian_pines/indian_pines.tif", {}, "841.04 nm", "656.67 nm"),
    ],
)
def test_ndvi_of_real_images(name, given, nir, red):
    image = shared(name)
    a, b = (read(image)[band_names(image).index(band)].astype(float) for band in (nir, red))
    output = run("indices", INPUT=image, INDICES=[0], APPEND=False, **given)["OUTPUT"]
    np.testing.assert_allclose(read(output), (a - b) / (a + b), atol=1e-7)


def test_stacked_landsat_files_need_no_more_said():
    files = [shared(f"amazon_landsat5/LT52240631988227CUB02_B{number}.TIF") for number in (4, 3)]
    a, b, ndvi = read(run("indices", INPUT=run("stack", INPUTS=files)["OUTPUT"])["OUTPUT"])
    np.testing.assert_allclose(ndvi, (a - b) / (a + b), atol=1e-7)


@pytest.mark.parametrize(
    ("names", "given", "words"),
    [
        (numbered("B{}", range(1, 6)), {}, "the near infrared band (NIR) and the red band (RED), which the band names"),
        (["red", "nir", "red", "", ""], {}, "Bands 1, 3 could each be the red"),
        (["red", "nir", "", "", ""], {"INDICES": [0, 3]}, "NBR needs the short-wave infrared 2 band (SWIR2)"),
        (WORDS, {"RED": 3}, "Band 3 cannot be both"),
        (WORDS, {"RED": 9}, "Cannot use band 9"),
        (WORDS, {"DIFFERENCES": ["blue", 1, ""]}, "Row 1 of the table: 'blue' is none of the bands"),
        (WORDS, {"DIFFERENCES": ["green", 1, ""]}, "both bands are band 1"),
    ],
)
def test_refusals(tmp_path, names, given, words):
    assert words in refusal("indices", INPUT=leaf_image(tmp_path, names=names), **given)


def test_an_offset_without_its_scale_and_a_scale_applied_twice_are_refused(tmp_path):
    image = leaf_image(tmp_path, (LEAF * 10_000 + 1000).round(), np.uint16)
    assert "(SCALE) too" in refusal("indices", INPUT=image, INDICES=[0], OFFSET=-0.1)
    assert read(run("indices", INPUT=image, INDICES=[0], OFFSET=-1000)["OUTPUT"])[-1, 0, 0] == pytest.approx(0.8)
    (tmp_path / "scaled").mkdir()
    image = leaf_image(tmp_path / "scaled")
    assert "scaled twice" in refusal("indices", INPUT=image, SCALE=1e-4)
    assert "scaled twice" in refusal("indices", INPUT=image, INDICES=[0], SCALE=1e-4, OFFSET=-0.1)
    assert read(run("indices", INPUT=image, INDICES=[0], SCALE=1e-4)["OUTPUT"])[-1, 0, 0] == pytest.approx(0.8)
