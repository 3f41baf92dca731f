"""Bands that are left out, gaps, masks as delivered, and class maps given as images."""

import logging
from pathlib import Path

import numpy as np
import pytest
from osgeo import gdal
from striped_scene import TRUTH, band_files, edited, expected, mapped, scene, stacked, training

from covermap import api
from covermap.core.errors import CovermapError
from covermap.core.signatures import Signatures
from support import NORTH, WEST, box, read, shared, write_layer, write_raster

ROWS, COLUMNS = np.indices(TRUTH.shape)
TOP = ROWS < 6
SCL = np.where(TOP, np.resize([0, 1, 3, 8, 9, 10], 60), np.resize([2, 4, 5, 6, 7, 11], 60)).astype(np.uint8)
QA_PIXEL = np.where(TOP, np.resize([1, 21826, 54596, 22280, 23888], 60), np.resize([21824, 21952, 30048], 60))
QA_PIXEL = QA_PIXEL.astype(np.uint16)


def bands_used(folder, image, **options):
    path = api.signatures(image, **training(folder), output=folder / "signatures.json", **options)["OUTPUT"]
    return Signatures.load(path).bands.numbers


@pytest.mark.parametrize(("dtype", "value", "nodata"), [("i2", -32768, -32768), ("f4", np.nan, None), ("u2", 0, None)])
def test_empty_bands_are_left_out_and_named(tmp_path, caplog, dtype, value, nodata):
    values = scene(8).astype(dtype)
    values[[0, 5]] = value
    values[1:5, TOP] = values[6:, TOP] = nodata or 0
    image = write_raster(tmp_path / "i.tif", values, nodata)
    with caplog.at_level(logging.INFO, "covermap"):
        assert np.array_equal(mapped(tmp_path, image), expected(TOP))
    assert "Leaving out as empty: band 1, band 6." in caplog.text
    assert bands_used(tmp_path, image) == (2, 3, 4, 5, 7, 8)
    for function, options in ((api.pca, {}), (api.texture, {}), (api.texture, {"bands": [2]})):
        assert np.isfinite(read(function(image, output=tmp_path / "o.tif", **options)["OUTPUT"])[:, 10:50, 10:50]).all()
    assert np.isfinite(read(api.indices(image, red=2, nir=3, output=tmp_path / "o.tif")["OUTPUT"])[-1, ~TOP]).all()


def test_an_empty_band_of_an_array_is_left_out():
    values = scene().astype(float)
    values[1] = np.nan
    assert np.array_equal(api.classify(values, api.train(values, TRUTH)), TRUTH)


def test_a_band_with_data_in_one_small_place_is_not_empty(tmp_path):
    values = np.tile(scene(), (1, 10, 10))
    values[3] = 0
    values[3, 599, 301] = 1
    assert bands_used(tmp_path, write_raster(tmp_path / "i.tif", values)) == (1, 2, 3, 4)


def test_bad_bands_stay_flagged_through_a_stack_and_can_be_picked(tmp_path):
    gdal.Translate(str(tmp_path / "cube.bsq"), write_raster(tmp_path / "i.tif", scene(5)), format="ENVI")
    Path(tmp_path / "cube.bsq.aux.xml").unlink(missing_ok=True)
    with open(tmp_path / "cube.hdr", "a") as header:
        header.write("bbl = {\n 1.0, 0.0,\n 1.0, 1, 0}\n")
    for image in (tmp_path / "cube.bsq", stacked(tmp_path, [tmp_path / "cube.bsq"], "s.tif")):
        assert bands_used(tmp_path, image) == (1, 3, 4)
    assert bands_used(tmp_path, tmp_path / "cube.bsq", bands=[1, 2]) == (1, 2)


def cloudy_series(dates, share):
    values = scene(3 * dates).astype("i2")
    clouds = np.random.default_rng(3).random((dates, 30, 30)) < share
    values[clouds.repeat(3, 0).repeat(2, 1).repeat(2, 2)] = -9999
    return values


@pytest.mark.parametrize("copies", [1, 6])
def test_a_series_that_gaps_would_empty_is_refused(tmp_path, copies):
    values = np.tile(cloudy_series(10, 0.2), (1, copies, copies))
    image = write_raster(tmp_path / "i.tif", values, -9999)
    with pytest.raises(CovermapError, match=r"gaps.*'Fill gaps' \(fillgaps\)"):
        api.kmeans(image, output=tmp_path / "map.tif")
    kept = read(api.kmeans(image, output=tmp_path / "map.tif", allow_gaps=True)["OUTPUT"]) != 255
    assert np.array_equal(kept, (values != -9999).all(axis=0))


def test_so_is_such_an_array():
    values = np.ma.masked_equal(cloudy_series(10, 0.2), -9999)
    with pytest.raises(CovermapError, match="fillgaps"):
        api.classify(values, api.train(scene(30), TRUTH))


def test_small_gaps_a_shared_border_and_a_wider_layer_are_no_reason_to_refuse(tmp_path):
    values = cloudy_series(2, 0.1)
    assert np.array_equal(mapped(tmp_path, write_raster(tmp_path / "i.tif", values, -9999)) == 255, (values < 0).any(0))
    image = write_raster(tmp_path / "small.tif", scene(), 0)
    wide = write_raster(tmp_path / "dem.tif", np.tile(scene(1), (1, 3, 3)), 0)
    assert np.array_equal(mapped(tmp_path, stacked(tmp_path, [image, wide]))[:60, :60], TRUTH)


def test_gaps_are_judged_in_the_area_to_map(tmp_path):
    values = np.pad(scene(8), ((0, 0), (0, 600), (0, 600)), "wrap")
    values[4:, 60:] = 0
    image = write_raster(tmp_path / "i.tif", values, 0)
    with pytest.raises(CovermapError, match="gaps"):
        mapped(tmp_path, image)
    area = write_layer(tmp_path / "area.gpkg", [(box(0, 0, 60, 60), 1)], {"id": int})
    assert np.array_equal(mapped(tmp_path, image, area=area)[:60, :60], TRUTH)


@pytest.mark.parametrize(
    ("name", "mask", "nodata", "options"),
    [
        ("T33SWV_20230601T100031_SCL_20m", SCL, None, {}),
        ("SCL", SCL, 0, {}),
        ("scl_clipped", SCL.astype("f4"), 0, {}),
        ("LC08_L2SP_190035_20230601_20230607_02_T1_QA_PIXEL", QA_PIXEL, 1, {}),
        ("qa_pixel", QA_PIXEL.astype("f4"), None, {}),
        ("clouds_from_SCL", TOP.astype("u1"), None, {}),
        ("clouds", TOP.astype("u1"), 0, {}),
        ("mask", SCL, 0, {"exclude_values": "0, 1; 3 8-10"}),
        ("mask", SCL, None, {"exclude_values": [0, 1, 3, 8, 9, 10]}),
        ("mask", QA_PIXEL, None, {"exclude_bits": "0 to 4"}),
        ("mask", QA_PIXEL.view("i2"), None, {"exclude_bits": [0, 1, 2, 3, 4]}),
        ("probability", np.where(TOP, 40, 39).astype("u1"), None, {"exclude_threshold": 40}),
        ("masks", np.array([~TOP, TOP], "u1"), None, {"exclude_band": 2}),
        ("SCL", np.where(TOP, 11, 9).astype("u1"), None, {"exclude_values": "11"}),
    ],
)
def test_masks_as_delivered(tmp_path, name, mask, nodata, options):
    image = write_raster(tmp_path / "i.tif", scene())
    exclude = write_raster(tmp_path / f"{name}.tif", mask, nodata)
    assert np.array_equal(mapped(tmp_path, image, exclude=exclude, **options), expected(TOP))


def test_a_coarse_quality_layer_that_covers_a_part(tmp_path):
    scl = write_raster(tmp_path / "SCL.tif", SCL[:40:2, ::2], 0, transform=(WEST, 20, 0, NORTH, 0, -20))
    assert np.array_equal(mapped(tmp_path, write_raster(tmp_path / "i.tif", scene()), exclude=scl), expected(TOP))


def test_a_real_quality_layer(tmp_path):
    start = "products/LC08_L2SP_008059_20191201_20200825_02_T1/LC08_L2SP_008059_20191201_20200825_02_T1"
    image = stacked(tmp_path, [shared(f"{start}_{band}.TIF") for band in ("SR_B4", "SR_B5", "QA_PIXEL")])
    ndvi = read(api.indices(image, indices=["NDVI"], exclude=image, output=tmp_path / "ndvi.tif")["OUTPUT"])[-1]
    flags = read(shared(f"{start}_QA_PIXEL.TIF"))
    assert np.array_equal(np.isnan(ndvi), (flags & 0b11111 > 0) | np.isnan(read(image)[:2]).any(axis=0))
    assert np.nanmedian(ndvi[flags == 21824]) == pytest.approx(0.783, abs=0.001)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({}, "exclude_band"),
        ({"exclude_band": 3}, "Cannot use band 3"),
        ({"exclude_band": 1, "exclude_values": "cloud"}, "has 'cloud'"),
        ({"exclude_band": 1, "exclude_values": "1-99999999"}, "short ranges"),
        ({"exclude_band": 1, "exclude_bits": "64"}, "from 0 to 31"),
        ({"exclude": None, "exclude_values": "3"}, "Choose the mask"),
        ({"exclude_band": 2}, "exclude_values"),
    ],
)
def test_masks_that_cannot_be_followed(tmp_path, options, words):
    mask = write_raster(tmp_path / "masks.tif", np.array([TOP, SCL + 1], "u1"))
    with pytest.raises(CovermapError, match=words):
        mapped(tmp_path, write_raster(tmp_path / "i.tif", scene()), **{"exclude": mask, **options})


@pytest.mark.parametrize("name", ["SCL", "QA_PIXEL", "QA60", "MSK_CLDPRB", "Fmask", "cloud_mask", "pixel_qa", ""])
def test_a_quality_band_is_no_feature(tmp_path, name):
    image = write_raster(tmp_path / "i.tif", np.vstack([scene(3), [SCL]]), names=["B2", "B3", "B4", name])
    assert bands_used(tmp_path, image) == (1, 2, 3)
    assert bands_used(tmp_path, stacked(tmp_path, [image])) == (1, 2, 3)


@pytest.mark.parametrize("name", ["water quality", "soil type", "masked NDVI", "Qatar"])
def test_other_bands_are(tmp_path, name):
    image = write_raster(tmp_path / "i.tif", np.vstack([scene(3), [SCL]]), names=["B2", "B3", "B4", name])
    assert bands_used(tmp_path, image) == (1, 2, 3, 4)


def test_an_image_may_be_its_own_mask(tmp_path):
    stack = stacked(tmp_path, band_files(tmp_path, [*scene(3), SCL], ["B02", "B03", "B04", "SCL"]))
    assert np.array_equal(mapped(tmp_path, stack, exclude=stack), expected(TOP))


def test_a_class_map_is_no_image(tmp_path):
    mapped(tmp_path, write_raster(tmp_path / "i.tif", scene()))
    foreign = gdal.Open(write_raster(tmp_path / "foreign.tif", TRUTH), gdal.GA_Update)
    foreign.GetRasterBand(1).SetRasterCategoryNames(["", "water", "forest", "town"])
    del foreign
    for name in ("map.tif", "foreign.tif"):
        for function in (api.kmeans, api.pca, api.texture, api.segment):
            with pytest.raises(CovermapError, match="is a class map"):
                function(tmp_path / name, output=tmp_path / "out.tif")
    ruled = api.rules(tmp_path / "map.tif", rules=[["1", "b1 == 2"]], output=tmp_path / "out.tif")
    assert np.array_equal(read(ruled["OUTPUT"]) == 1, TRUTH == 2)


def test_one_band_with_a_colour_ramp_is_an_image(tmp_path):
    dataset = gdal.Open(write_raster(tmp_path / "grey.tif", (scene(1) // 16).astype("u1")), gdal.GA_Update)
    ramp = gdal.ColorTable()
    ramp.CreateColorRamp(0, (0, 0, 0, 255), 255, (255, 255, 255, 255))
    dataset.GetRasterBand(1).SetRasterColorTable(ramp)
    del dataset
    assert bands_used(tmp_path, edited(tmp_path / "grey.tif")) == (1,)
