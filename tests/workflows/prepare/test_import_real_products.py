"""Every real product, against values worked out from the numbers in its metadata."""

import math
import shutil

import numpy as np
import pytest
from osgeo import gdal
from product_support import CLEAR, band_items, enlarged, real, safe

from covermap import api
from support import band_names, read

SIX = ["blue", "green", "red", "nir", "swir1", "swir2"]
TEN = {"B02": "blue", "B03": "green", "B04": "red", "B05": "rededge1", "B06": "rededge2", "B07": "rededge3"}
TEN |= {"B08": "nir", "B8A": "nir08", "B11": "swir1", "B12": "swir2"}
UNUSABLE = [0, 1, 3, 8, 9, 10]
both_formats = pytest.mark.parametrize("ending", ["tif", "vrt"])


def imported(product, tmp_path, ending="tif", **options):
    return api.importscene(product, output=tmp_path / f"scene.{ending}", **options)["OUTPUT"]


def assert_values(path, stored, scale, offset, masked):
    expected = np.where(masked | (stored == 0), np.nan, stored * scale + offset)
    assert np.isfinite(expected).any()
    np.testing.assert_allclose(read(path), expected, rtol=1e-6, atol=1e-7)


@both_formats
@pytest.mark.parametrize(
    ("name", "numbers", "date"),
    [
        ("LC08_L2SP_008059", "234567", "2019-12-01"),
        ("LC08_L2SP_098084", "234567", "2021-05-03"),
        ("LE07", "123457", "2021-03-31"),
        ("LT05", "123457", "1998-03-08"),
    ],
)
def test_landsat(name, numbers, date, ending, tmp_path):
    path = imported(real(f"{name}*"), tmp_path, ending)
    stored = np.array([read(real(f"{name}*/*_SR_B{number}.TIF")) for number in numbers])
    assert_values(path, stored, 0.0000275, -0.2, read(real(f"{name}*/*_QA_PIXEL.TIF")) % 32 > 0)
    assert band_names(path) == SIX
    found = [(items["ROLE"], items["BAND"], items["DATE"]) for items in band_items(path)]
    assert found == [(role, f"B{number}", date) for role, number in zip(SIX, numbers)]


def test_the_median_ndvi_of_the_landsat_8_scene(tmp_path):
    indices = api.indices(imported(real("LC08_L2SP_008059*"), tmp_path), output=tmp_path / "indices.tif")["OUTPUT"]
    ndvi = read(indices).reshape(-1, 512, 512)[band_names(indices).index("NDVI")]
    is_clear_land = read(real("LC08_L2SP_008059*/*_QA_PIXEL.TIF")) == CLEAR
    assert np.median(ndvi[is_clear_land]) == pytest.approx(0.783, abs=5e-4)
    assert np.nanmedian(ndvi) == pytest.approx(0.7813, abs=5e-5)  # with water, and land that may be cloudy


@pytest.mark.parametrize("form", ["txt", "xml", "json"])
def test_each_form_of_the_mtl_at_either_level(form, tmp_path):
    """The Level-2 file also describes its Level-1 source, so the same band serves under both names."""
    stored = read(real("LT05*/*_SR_B3.TIF"))
    sine = math.sin(math.radians(41.58326399))
    for level, band, scale, offset in [
        ("L2SP", "SR_B3", 2.75e-5, -0.2),
        ("L1TP", "B3", 2.1695e-3 / sine, -0.004601 / sine),
    ]:
        stem = tmp_path / f"LT05_{level}_090084_19980308_20200909_02_T1"
        shutil.copyfile(real(f"LT05*/*_MTL.{form}"), f"{stem}_MTL.{form}")
        shutil.copyfile(real("LT05*/*_SR_B3.TIF"), f"{stem}_{band}.TIF")
        path = imported(f"{stem}_MTL.{form}", tmp_path, bands=["red"], mask_clouds=False)
        assert_values(path, stored, scale, offset, False)


def test_surface_temperature_is_in_kelvin(tmp_path):
    path = imported(real("LE07*"), tmp_path, bands=["thermal"])
    assert_values(path, read(real("LE07*/*_ST_B6.TIF")), 0.00341802, 149, read(real("LE07*/*_QA_PIXEL.TIF")) % 32 > 0)


@both_formats
def test_earth_search_with_all_bands(ending, tmp_path):
    result = api.importscene(real("S2A_29RKH*/B11.tif"), output=tmp_path / f"scene.{ending}")
    stored = np.array([enlarged(real(f"S2A_29RKH*/{band}.tif"), 1098) for band in TEN])
    masked = np.isin(enlarged(real("S2A_29RKH*/SCL.tif"), 1098), UNUSABLE)
    assert_values(result["OUTPUT"], stored, 1e-4, 0, masked)
    assert band_names(result["OUTPUT"]) == list(TEN.values())
    assert result["CLEAR_PERCENT"] == pytest.approx(100 - 100 * masked.mean())


@both_formats
@pytest.mark.parametrize("name", ["S2A_33TWM", "S2B_33TWM"])
def test_an_offset_that_is_listed_but_applied_already(name, ending, tmp_path, caplog):
    path = imported(real(f"{name}*/*.json"), tmp_path, ending)
    stored = np.array([read(real(f"{name}*/{band}.tif")) for band in ("B02", "B03", "B04", "B08")])
    assert_values(path, stored, 1e-4, 0, np.isin(read(real(f"{name}*/SCL.tif")), UNUSABLE))
    assert 0.02 < np.nanmedian(read(path)[2]) < 0.08
    assert "B11 (swir1)" in caplog.text
    assert gdal.Open(path).GetGeoTransform() == (499980, 120, 0, 5200020, 0, -120)  # from the item
    assert gdal.Open(path).GetSpatialRef().GetAuthorityCode(None) == "32633"


def test_the_composite_of_two_dates_is_without_the_first_ones_cloud(tmp_path):
    products = [real("S2A_33TWM*"), real("S2B_33TWM*")]
    joined = read(api.composite(products=products, output=tmp_path / "composite.tif")["OUTPUT"])
    cloudy = np.isin(read(products[0] / "SCL.tif"), UNUSABLE)
    second = read(imported(products[1], tmp_path))
    second[:, np.isnan(second).any(axis=0)] = np.nan  # at the edge of its swath, some bands end before others
    assert cloudy.mean() > 0.5 and np.isnan(joined).mean() < 0.11  # the second date's swath misses 11 %
    assert np.array_equal(joined[:, cloudy], second[:, cloudy], equal_nan=True)


@both_formats
def test_level_1c(ending, tmp_path):
    """The bands are a crop 50 km east and south of the tile's corner, where the 60 m mask shows opaque cloud."""
    assert read(real("*.SAFE/*/*/QI_DATA/MSK_CLASSI_B00.jp2"))[0, 833:839, 833:839].all()
    assert np.isnan(read(imported(real("*.SAFE"), tmp_path, ending))).all()
    path = imported(real("*.SAFE/manifest.safe"), tmp_path, ending, mask_clouds=False)
    assert_values(path, np.array([read(real(f"*.SAFE/*/*/IMG_DATA/*_{band}.jp2")) for band in TEN]), 1e-4, -0.1, False)
    assert gdal.Open(path).GetMetadataItem("REFLECTANCE") == "top of atmosphere"


@pytest.mark.parametrize(
    ("baseline", "offset", "date"),
    [("0212", 0, "2019-02-12"), ("0400", -0.1, "2022-04-13"), ("0509", -0.1, "2023-08-21")],
)
def test_level_2a_metadata_of_each_baseline(baseline, offset, date, tmp_path):
    folder = safe(tmp_path, metadata=real(f"sentinel2_l2a_metadata/*_N{baseline}_*"))
    path = imported(folder, tmp_path)
    stored = np.array([enlarged(min(folder.rglob(f"*_{band}_*.jp2")), 120) for band in TEN])
    assert_values(path, stored, 1e-4, offset, np.isin(enlarged(min(folder.rglob("*SCL*.jp2")), 120), UNUSABLE))
    assert band_items(path)[7] == {"ROLE": "nir08", "BAND": "B8A", "WAVELENGTH": "865", "DATE": date}
