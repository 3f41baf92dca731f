"""Images, signature files and output paths as users really bring them."""

import json
import os
from pathlib import Path

import numpy as np
import pytest
from osgeo import gdal
from qgis.core import QgsRasterLayer, QgsRasterRange

from covermap.core.signatures import Signatures
from qgis_support import TEMPORARY, Log, memory_layer, refusal, run, stripe_fields
from support import NORTH, WEST, box, read, stripes, write_raster

VALUES, TRUTH = stripes()
HOLE = np.zeros(TRUTH.shape, bool)
HOLE[8:13, :30] = True
HOLED = np.where(HOLE, 255, TRUTH)


def inputs(image, **more):
    return {"INPUT": image, "TRAINING": stripe_fields(), "CLASS_FIELD": "class", **more}


def mapped(image, log=None, **more):
    return read(run("supervised", log, **inputs(image, **more))["OUTPUT"])


def with_hole(dtype, value, bands=1):
    values = VALUES.astype(dtype)
    values[-bands:, HOLE] = value
    return values


@pytest.mark.parametrize(
    ("dtype", "value", "declared"),
    [
        ("f4", -3.4028234663852886e38, -3.4028234663852886e38),
        ("f4", -3.4028234663852886e38, -3.40282e38),
        ("f4", -3.4e38, None),
        ("f8", -1.7976931348623157e308, -1.7976931348623157e308),
        ("f4", -9999.9, -9999.9),
        ("f4", np.nan, None),
        ("f4", np.nan, np.nan),
        ("f4", np.inf, -9999),
        ("i4", -2147483648, -2147483648),
        ("u2", 65535, 65535),
    ],
)
def test_nodata_in_one_band(tmp_path, dtype, value, declared):
    assert np.array_equal(mapped(write_raster(tmp_path / "i.tif", with_hole(dtype, value), declared)), HOLED)


def test_nodata_that_the_type_cannot_hold(tmp_path):
    assert np.array_equal(mapped(write_raster(tmp_path / "i.tif", VALUES, -9999)), TRUTH)


def test_an_undeclared_zero_border_is_fill(tmp_path):
    values, log = with_hole("u2", 0, bands=3), Log()
    values[:2, 0, 0] = 0
    image = write_raster(tmp_path / "i.tif", values)
    for labels in (mapped(image, log), mapped(image, BANDS=[1, 2])):
        assert np.array_equal(labels == 255, HOLE)
    assert "150 pixels are 0 in every band" in log.text
    assert (mapped(image, ZERO_IS_FILL=False) != 255).all()


def test_alpha_masks_and_is_no_feature(tmp_path):
    values = np.vstack([VALUES // 8, [np.where(HOLE, 0, 255)]]).astype(np.uint8)
    image = write_raster(tmp_path / "i.tif", values, options=["PHOTOMETRIC=RGB", "ALPHA=YES"])
    result = run("supervised", **inputs(image, OUTPUT_SIGNATURES=TEMPORARY))
    assert np.array_equal(read(result["OUTPUT"]), HOLED)
    assert Signatures.load(result["OUTPUT_SIGNATURES"]).bands.numbers == (1, 2, 3)
    assert (mapped(image, BANDS=[1, 4]) != 255).all()  # a band that the user picks is data


def test_a_gdal_mask(tmp_path):
    dataset = gdal.Open(write_raster(tmp_path / "i.tif", VALUES), gdal.GA_Update)
    dataset.CreateMaskBand(gdal.GMF_PER_DATASET)
    dataset.GetRasterBand(1).GetMaskBand().WriteArray(np.where(HOLE, 0, 255))
    del dataset
    assert np.array_equal(mapped(tmp_path / "i.tif"), HOLED)


def test_the_layers_own_nodata_settings(tmp_path):
    layer = QgsRasterLayer(write_raster(tmp_path / "i.tif", with_hole("u2", 7), nodata=int(VALUES[0, 0, 0])))
    layer.dataProvider().setUserNoDataValue(3, [QgsRasterRange(5, 9)])
    for band in (1, 2, 3):
        layer.dataProvider().setUseSourceNoDataValue(band, False)
    assert np.array_equal(mapped(layer), HOLED)


def test_scale_and_offset_are_applied(tmp_path):
    dataset = gdal.Open(write_raster(tmp_path / "i.tif", with_hole("u2", 7), 7), gdal.GA_Update)
    dataset.GetRasterBand(2).SetScale(1e-4)
    dataset.GetRasterBand(2).SetOffset(-0.1)
    del dataset
    result = run("supervised", **inputs(tmp_path / "i.tif", OUTPUT_SIGNATURES=TEMPORARY))
    assert np.array_equal(read(result["OUTPUT"]), HOLED)
    assert Signatures.load(result["OUTPUT_SIGNATURES"]).means[2, 1] == pytest.approx(
        VALUES[1, 10:20, 45:55].mean() / 1e4 - 0.1
    )


def test_a_constant_band(tmp_path):
    log, values = Log(), np.vstack([VALUES, np.ones_like(VALUES[:1])])
    assert np.array_equal(mapped(write_raster(tmp_path / "i.tif", values, names=["a", "b", "c", "cloud"]), log), TRUTH)
    assert "band 4 (cloud), which is constant" in log.text


@pytest.mark.parametrize("transform", [(WEST, 8, 6, NORTH, 6, -8), (WEST, 10, 0, NORTH, 0, 10), None])
def test_rotated_south_up_and_missing_grids(tmp_path, transform):
    def outline(left):
        corners = [(left, 10), (left + 10, 10), (left + 10, 20), (left, 20), (left, 10)]
        places = (gdal.ApplyGeoTransform(transform or (0, 1, 0, 0, 0, -1), *corner) for corner in corners)
        return "POLYGON((" + ",".join(f"{x} {y}" for x, y in places) + "))"

    image = write_raster(tmp_path / "i.tif", VALUES, transform=transform)
    training = memory_layer([(outline(5 + 20 * index), index + 1) for index in range(3)])
    path = run("supervised", **inputs(image, TRAINING=training))["OUTPUT"]
    assert np.array_equal(read(path), TRUTH)
    assert QgsRasterLayer(path).extent() == QgsRasterLayer(image).extent()


def test_area_and_exclusion_on_another_grid_and_crs(tmp_path):
    image = write_raster(tmp_path / "i.tif", VALUES)
    assert np.array_equal(mapped(image, AREA=memory_layer([(box(8, 0, 5, 30), 1)])), np.where(HOLE, TRUTH, 255))
    cloud = write_raster(
        tmp_path / "cloud.tif", HOLE[5:20].astype(np.uint8), transform=(WEST, 10, 0, NORTH - 50, 0, -10)
    )
    assert np.array_equal(mapped(image, EXCLUDE=cloud), HOLED)
    gdal.Warp(str(tmp_path / "degrees.tif"), cloud, dstSRS="EPSG:4326", width=600, height=200)
    assert np.array_equal(mapped(image, EXCLUDE=tmp_path / "degrees.tif"), HOLED)
    assert "outside the area" in refusal("supervised", **inputs(image, AREA=memory_layer([(box(90, 0, 5, 5), 1)])))


def test_a_truncated_file(tmp_path):
    image = write_raster(tmp_path / "whole.tif", np.tile(VALUES, (1, 30, 1)))
    gdal.Translate(str(tmp_path / "cut.tif"), image)
    os.truncate(tmp_path / "cut.tif", os.path.getsize(image) // 2)
    assert "damaged or cut short" in refusal(
        "supervised", **inputs(tmp_path / "cut.tif", OUTPUT=tmp_path / "out" / "map.tif")
    )
    assert not list((tmp_path / "out").iterdir())


def test_a_web_layer(tmp_path):
    tiles = QgsRasterLayer(f"type=xyz&url=file://{tmp_path}/%7Bz%7D/%7Bx%7D/%7By%7D.png", "Tiles", "wms")
    assert "'Tiles' is a web" in refusal("supervised", **inputs(tiles))


def test_bands_are_matched_to_the_signatures(tmp_path):
    signatures = run("signatures", **inputs(write_raster(tmp_path / "i.tif", VALUES, names=["B2", "B3", "B4"])))[
        "OUTPUT"
    ]

    def other(order, names=(), scale=1):
        return {
            "INPUT": write_raster(tmp_path / "other.tif", VALUES[order] * scale, names=names),
            "SIGNATURES": signatures,
        }

    assert np.array_equal(read(run("classify", **other([2, 0, 0, 1], ["b4", "B1", "B2", "B3"]))["OUTPUT"]), TRUTH)
    assert np.array_equal(read(run("classify", **other([0, 1, 2]))["OUTPUT"]), TRUTH)
    assert np.array_equal(read(run("classify", BANDS=[1, 3], **other([0, 1, 2]))["OUTPUT"]), TRUTH)
    assert np.array_equal(read(run("classify", BANDS=[2, 3, 4], **other([0, 0, 1, 2]))["OUTPUT"]), TRUTH)
    assert "training used 3 (B2, B3, B4) and the image has 2" in refusal("classify", **other([0, 1]))
    assert "do not match" in refusal("classify", **other([0, 1, 2], ["B3", "B4", "B8"]))
    assert "units differ" in refusal("classify", **other([0, 1, 2], scale=1e-4))


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (lambda text: text[:200], "damaged or is not JSON"),
        (lambda text: "", "damaged or is not JSON"),
        (lambda text: "[" * 100_000, "damaged or is not JSON"),
        (lambda text: "[1]", "not a Covermap signature file"),
        (lambda text: text.replace('"version": 1', '"version": 9'), "Update the plugin"),
        (lambda text: text.replace('"mean"', '"average"'), "'mean' is missing"),
        (lambda text: text.replace('"mean": [', '"mean": [1, '), "3 finite numbers"),
        (lambda text: text.replace('"covariance": [[', '"covariance": [[-'), "covariance of class 1"),
        (lambda text: text.replace('"colour": "#', '"colour": "red;#'), "colour"),
        (lambda text: json.dumps(json.loads(text) | {"signatures": []}), "needs a signature"),
    ],
)
def test_a_damaged_signature_file(tmp_path, damage, words):
    image = write_raster(tmp_path / "i.tif", VALUES)
    path = Path(run("signatures", **inputs(image))["OUTPUT"])
    path.write_text(damage(path.read_text()))
    assert words in refusal("classify", INPUT=image, SIGNATURES=path)


def test_non_ascii_paths(tmp_path):
    folder = tmp_path / "données 地図"
    folder.mkdir()
    image = write_raster(folder / "imágen.tif", VALUES)
    signatures = run("signatures", **inputs(image, OUTPUT=folder / "签名.json"))["OUTPUT"]
    assert np.array_equal(
        read(run("classify", INPUT=image, SIGNATURES=signatures, OUTPUT=folder / "карта.tif")["OUTPUT"]), TRUTH
    )


def test_outputs_that_cannot_or_must_not_be_written(tmp_path):
    image = write_raster(tmp_path / "i.tif", VALUES)
    (tmp_path / "link.tif").symlink_to(image)
    gdal.BuildVRT(str(tmp_path / "i.vrt"), [image])
    assert "Cannot write" in refusal("supervised", **inputs(image, OUTPUT=tmp_path / "i.tif" / "map.tif"))
    assert "also an input" in refusal("supervised", **inputs(image, OUTPUT=tmp_path / "link.tif"))
    assert "also an input" in refusal("supervised", **inputs(tmp_path / "i.vrt", OUTPUT=image))
    assert "same name" in refusal(
        "supervised", **inputs(image, OUTPUT=tmp_path / "a.tif", CONFIDENCE=tmp_path / "a.tif")
    )
    assert ".tif" in refusal("supervised", **inputs(image, OUTPUT=tmp_path / "map.vrt"))
    assert np.array_equal(read(image), VALUES)


def test_overwriting_clears_stale_sidecars_but_spares_another_layers_style(tmp_path):
    image = write_raster(tmp_path / "i.tif", VALUES)
    run("supervised", **inputs(image, OUTPUT=tmp_path / "map.tif"))
    (tmp_path / "map.tif.ovr").write_text("stale")
    run("stack", INPUTS=[image], OUTPUT=tmp_path / "map.tif")
    assert [path.name for path in tmp_path.glob("map.*")] == ["map.tif"]
    stripe_fields().saveNamedStyle(str(tmp_path / "map.qml"))
    before = (tmp_path / "map.qml").read_bytes()
    run("supervised", **inputs(image, OUTPUT=tmp_path / "map.tif"))
    assert (tmp_path / "map.qml").read_bytes() == before
    QgsRasterLayer(image).saveNamedStyle(str(tmp_path / "i.qml"))
    before = (tmp_path / "i.qml").read_bytes()
    run("supervised", **inputs(image, OUTPUT=tmp_path / "i.tiff"))
    assert (tmp_path / "i.qml").read_bytes() == before


def test_opening_a_mosaic_from_its_path_does_not_fill_the_block_cache(tmp_path):
    tile = write_raster(tmp_path / "t.tif", np.ones((4, 4000, 4000), np.uint16), options=["COMPRESS=DEFLATE"])  # 128 MB
    gdal.BuildVRT(str(tmp_path / "m.vrt"), [tile, write_raster(tmp_path / "u.tif", np.ones((4, 9, 9), np.uint16))])
    most, before, used, log = gdal.GetCacheMax(), gdal.GetCacheUsed(), [], Log()
    log.progressChanged.connect(lambda _: used.append(gdal.GetCacheUsed()))
    run("rules", log, INPUT=str(tmp_path / "m.vrt"), RULES=["any", "b1 > 0"])
    assert used[0] - before < 100 << 20 and gdal.GetCacheMax() == most
