"""Importing small generated products, whole and damaged."""

import os
import shutil
import zipfile
from collections import Counter

import numpy as np
import pytest
from osgeo import gdal
from product_support import CLEAR, TRUTH, enlarged, landsat, reflectance, safe, stac, write_jp2

from covermap import api
from covermap.core.errors import Cancelled
from covermap.core.monitor import Monitor
from covermap.rasters.blocks.engine import Engine
from covermap.rasters.products import band_files
from covermap.workflows.running import job
from support import NORTH, WEST, band_names, box, read, write_layer, write_raster


@pytest.fixture
def run(tmp_path):
    def imported(product, name="scene.tif", **options):
        return api.importscene(product, output=tmp_path / "out" / name, **options)["OUTPUT"]

    return imported


@pytest.fixture
def refusal(run, tmp_path):
    def message(product, **options):
        with pytest.raises(api.CovermapError) as caught:
            run(product, **options)
        assert list((tmp_path / "out").iterdir()) == []
        return str(caught.value)

    return message


def one(folder, pattern):
    return min(folder.rglob(pattern))


def packed(folder, form):
    """Landsat's archives hold the files, and ESA's hold the folder."""
    inside = {"root_dir": folder.parent, "base_dir": folder.name} if form == "zip" else {"root_dir": folder}
    return shutil.make_archive(str(folder.parent / "my download (1)"), form, **inside)


@pytest.mark.parametrize(("sensor", "level"), [("LC09", "L2SP"), ("LT04", "L2SP"), ("LC08", "L1TP"), ("LE07", "L1TP")])
def test_landsat_gives_back_the_reflectance(sensor, level, run, tmp_path):
    np.testing.assert_allclose(read(run(landsat(tmp_path, sensor, level=level))), reflectance(), atol=3e-5)


@pytest.mark.parametrize("name", ["scene.tif", "scene.vrt"])
def test_every_way_to_name_a_product_gives_the_same_image(name, run, tmp_path):
    folder = landsat(tmp_path / "landsat", cloud=np.s_[:4])
    ways = [one(folder, "*MTL.txt"), one(folder, "*B4.TIF"), one(folder, "*QA_PIXEL.TIF"), folder.parent]
    sentinel = safe(tmp_path / "sentinel")
    others = [one(sentinel, "MTD*"), one(sentinel, "*B11*.jp2"), packed(sentinel, "zip")]
    for first, rest in [
        (folder, [*ways, *(packed(folder, form) for form in ("tar", "gztar", "zip"))]),
        (sentinel, others),
    ]:
        expected = read(run(first))
        for way in rest:
            np.testing.assert_allclose(read(run(way, name)), expected, atol=1e-7, err_msg=str(way))
    assert set(os.listdir(tmp_path / "out")) <= {"scene.tif", "scene.vrt", "scene.vrt.mask.tif"}


def test_names_in_lower_case_and_a_level_2_product_without_its_mtl(run, tmp_path):
    folder = landsat(tmp_path)
    expected = read(run(folder))
    one(folder, "*MTL.txt").unlink()
    for path in list(folder.iterdir()):
        path.rename(path.with_name(path.name.lower()))
    assert np.array_equal(read(run(one(folder, "*b4.tif"))), expected)


def test_a_vrt_moves_with_its_product(tmp_path):
    path = api.importscene(landsat(tmp_path / "a", cloud=np.s_[:4]), output=tmp_path / "a" / "scene.vrt")["OUTPUT"]
    expected = read(path)
    (tmp_path / "a").rename(tmp_path / "b")
    assert np.array_equal(read(tmp_path / "b" / "scene.vrt"), expected, equal_nan=True)


def test_each_bit_of_qa_pixel(tmp_path):
    quality = np.full(TRUTH.shape, CLEAR, np.uint16)
    quality[:16] = 1 << np.arange(16)[:, None]
    folder = landsat(tmp_path, quality=quality)
    for mask_clouds, rows in [(True, [0, 1, 2, 3, 4]), (False, [0])]:
        result = api.importscene(folder, mask_clouds=mask_clouds, output=tmp_path / "scene.tif")
        assert np.flatnonzero(np.isnan(read(result["OUTPUT"])).any(axis=(0, 2))).tolist() == rows
        assert result["CLEAR_PERCENT"] == pytest.approx(100 * 25 / 29)


@pytest.mark.parametrize("name", ["scene.tif", "scene.vrt"])
def test_an_area_clips_the_image_between_the_pixels_of_coarser_bands(name, run, tmp_path):
    folder = safe(tmp_path)
    area = write_layer(tmp_path / "area.gpkg", [(box(33, 41, 10, 10),), (box(71, 63, 10, 30),)], {})
    bands = ["red", "swir1", "coastal"]
    whole = read(run(folder, "whole.tif", bands=bands))
    inside = np.zeros((120, 120), bool)
    inside[33:43, 41:51] = inside[71:81, 63:93] = True
    path = run(folder, name, area=area, bands=bands)
    assert band_names(path) == bands
    assert gdal.Open(path).GetGeoTransform() == (WEST + 410, 10, 0, NORTH - 330, 0, -10)
    np.testing.assert_allclose(read(path)[:, :48, :52], np.where(inside, whole, np.nan)[:, 33:81, 41:93], atol=1e-7)
    assert max(np.subtract(read(path).shape, (3, 48, 52))) <= 1


def test_no_tile_is_decoded_twice(run, tmp_path, monkeypatch):
    folder = safe(tmp_path)
    area = write_layer(tmp_path / "area.gpkg", [(box(7, 13, 100, 100),)], {})
    expected = read(run(folder, area=area))
    decoded = Counter()
    read_array = band_files.read_array

    def counting(dataset, place, *arguments, **keywords):
        left, top, columns, rows = place
        if dataset.GetDescription().endswith(".jp2"):
            tiles = {(y // 32, x // 32) for y in range(top, top + rows) for x in range(left, left + columns)}
            decoded.update((dataset.GetDescription(), tile) for tile in tiles)
        return read_array(dataset, place, *arguments, **keywords)

    monkeypatch.setattr(band_files, "read_array", counting)
    monkeypatch.setattr(band_files, "_WINDOW_SIDE", 32)
    assert np.array_equal(read(run(folder, area=area)), expected, equal_nan=True)
    assert set(decoded.values()) == {1} and len(decoded) > 80


def test_level_1c_masks_cloud_and_cirrus_but_not_snow(run, tmp_path):
    folder = safe(tmp_path, "1C")
    classes = np.zeros((3, 20, 20), np.uint8)
    classes[0, 0] = classes[1, 1] = classes[2, 2] = 1
    write_jp2(folder / "GRANULE/tile/QI_DATA/MSK_CLASSI_B00.jp2", classes, 60)
    assert np.flatnonzero(np.isnan(read(run(folder))[0, :, 50])).tolist() == list(range(12))


@pytest.mark.parametrize("cloudy_rows", [0, 6])
def test_an_early_level_1c_has_no_offset_and_its_clouds_are_polygons(cloudy_rows, run, tmp_path):
    folder = safe(tmp_path, "1C", "02.06")
    corners = [(0, 0), (1200, 0), (1200, 60), (0, 60), (0, 0)]
    ring = " ".join(f"{WEST + east:.0f} {NORTH - south:.0f}" for east, south in corners)
    cloud = (
        '<eop:maskMembers><eop:MaskFeature gml:id="OPAQUE.0"><eop:maskType>OPAQUE</eop:maskType><eop:extentOf>'
        f'<gml:Polygon gml:id="p"><gml:exterior><gml:LinearRing><gml:posList srsDimension="2">{ring}</gml:posList>'
        "</gml:LinearRing></gml:exterior></gml:Polygon></eop:extentOf></eop:MaskFeature></eop:maskMembers>"
    )
    (folder / "GRANULE/tile/MSK_CLOUDS_B00.gml").write_text(
        '<?xml version="1.0"?>\n<eop:Mask xmlns:eop="http://www.opengis.net/eop/2.0" '
        f'xmlns:gml="http://www.opengis.net/gml/3.2" gml:id="m">{cloud if cloudy_rows else ""}</eop:Mask>'
    )
    expected = enlarged(one(folder, "*B02.jp2"), 120)[:, 50] / 10_000
    expected[:cloudy_rows] = np.nan
    np.testing.assert_allclose(read(run(folder))[0, :, 50], expected, rtol=1e-6)


@pytest.mark.parametrize(("applied", "expected"), [(True, 0.13), (False, 0.03)])
def test_an_items_offset_is_applied_exactly_once(applied, expected, run, tmp_path):
    folder = stac(tmp_path / "scene", **{"earthsearch:boa_offset_applied": applied})
    band = gdal.Open(str(folder / "B04.tif"), gdal.GA_Update)
    band.GetRasterBand(1).SetScale(1e-4)  # newer files declare it too
    del band
    for name in ("scene.tif", "scene.vrt"):
        np.testing.assert_allclose(read(run(folder / "item.json", name)), expected, rtol=1e-6)


def test_indices_and_rules_need_no_band_numbers(run, tmp_path):
    for sensor in ("LC08", "LT05"):
        image = run(landsat(tmp_path, sensor))
        indices = api.indices(image, output=tmp_path / "indices.tif")["OUTPUT"]
        ndvi = read(indices).reshape(-1, 30, 60)[band_names(indices).index("NDVI")]
        assert np.median(ndvi[TRUTH == 2]) == pytest.approx(0.32 / 0.38, abs=0.005)
        rules = [(1, "nir < 0.1"), (2, "(nir - red) / (nir + red) > 0.6"), (3, "swir1 > 0.3")]
        assert np.array_equal(read(api.rules(image, rules=rules, output=tmp_path / "map.tif")["OUTPUT"]), TRUTH)


@pytest.mark.parametrize("sensor", ["LC09", "LT05"])
def test_a_landsat_8_classifier_finds_its_bands(sensor, run, tmp_path):
    areas = [(box(10, 5 + 20 * index, 10, 10), index + 1) for index in range(3)]
    training = write_layer(tmp_path / "training.gpkg", areas, {"class": int})
    signatures = api.train_from_files(run(landsat(tmp_path)), training, "class")
    shuffled = ["swir2", "nir", "blue", "swir1", "red", "green"]
    image = run(landsat(tmp_path, sensor, "20220308", seed=1), "other.tif", bands=shuffled)
    assert np.array_equal(read(api.classify_file(image, signatures, tmp_path / "map.tif")["OUTPUT"]), TRUTH)


def test_a_missing_band_is_named_and_can_be_done_without(run, refusal, tmp_path):
    folder = landsat(tmp_path)
    one(folder, "*B5.TIF").unlink()
    assert "B5 (nir)" in refusal(folder)
    assert "has no rededge1" in refusal(folder, bands=["rededge1"])
    sentinel = safe(tmp_path)
    one(sentinel, "*B04_10m.jp2").unlink()
    assert "B04 (red)" in refusal(sentinel)
    assert band_names(run(folder, bands=["red", "green"])) == ["red", "green"]


def test_a_missing_quality_layer(run, refusal, tmp_path):
    folder = landsat(tmp_path)
    one(folder, "*QA_PIXEL.TIF").unlink()
    assert "QA_PIXEL" in refusal(folder)
    assert np.isfinite(read(run(folder, mask_clouds=False))).all()


@pytest.mark.parametrize(
    ("make", "pattern", "old", "new", "named"),
    [
        (landsat, "*MTL.txt", "REFLECTANCE_MULT_BAND_4 = 2.75e-05", "", "REFLECTANCE_MULT_BAND_4 is missing"),
        (landsat, "*MTL.txt", "BAND_5 = -0.2", "BAND_5 = nan", "REFLECTANCE_ADD_BAND_5 is 'nan'"),
        (landsat, "*MTL.txt", "2023-06-01", "June", "DATE_ACQUIRED"),
        (landsat, "*MTL.txt", "END_GROUP", "", "cut short"),
        (safe, "MTD*", "</Product>", "", "not complete XML"),
        (safe, "MTD*", ">10000<", ">0<", "QUANTIFICATION_VALUE"),
        (safe, "MTD*", 'band_id="3"', "", "ADD_OFFSET of B04"),
        (safe, "MTD*", "<Product>", "<!DOCTYPE a><Product>", "document type"),
        (stac, "item.json", "}}}", "", "not complete JSON"),
        (stac, "item.json", "-0.1", "[]", "the offset of B04.tif"),
    ],
)
def test_damaged_metadata_is_named(make, pattern, old, new, named, refusal, tmp_path):
    folder = make(tmp_path / "product")
    path = one(folder, pattern)
    path.write_text(path.read_text().replace(old, new))
    message = refusal(folder)
    assert named in message and path.name in message


@pytest.mark.parametrize("name", ["scene.tif", "scene.vrt"])
@pytest.mark.parametrize("form", ["zip", "tar"])
def test_an_archive_that_is_cut_short(form, name, refusal, tmp_path):
    archive = packed(landsat(tmp_path), form)
    os.truncate(archive, os.path.getsize(archive) // 2)
    assert "Download" in refusal(archive, name=name)


@pytest.mark.parametrize(("make", "pattern"), [(landsat, "*B4.TIF"), (safe, "*B04_10m.jp2")])
def test_a_band_file_that_is_cut_short(make, pattern, refusal, tmp_path):
    folder = make(tmp_path)
    path = one(folder, pattern)
    os.truncate(path, path.stat().st_size * 3 // 4)
    assert path.name in refusal(folder)


def test_band_files_that_were_changed(refusal, tmp_path):
    folder = landsat(tmp_path)
    path = one(folder, "*B4.TIF")
    write_raster(path, reflectance()[2])
    assert "converted" in refusal(folder)
    write_raster(path, np.ones((20, 60), np.uint16))
    assert "same ground" in refusal(folder)
    gdal.Translate(str(path), str(one(folder, "*B3.TIF")), format="VRT")
    assert path.name in refusal(folder)


def test_what_is_not_one_product(refusal, tmp_path):
    folder = landsat(tmp_path / "two", level="L1TP")
    landsat(tmp_path / "two", "LT05")
    assert "2 products" in refusal(tmp_path / "two")
    assert "Cannot find" in refusal(tmp_path / "nothing.zip")
    assert "Stack bands" in refusal(write_raster(stac(tmp_path / "item") / "elevation.tif", TRUTH.astype(np.uint8)))
    assert "Collection 2" in refusal(shutil.copy(one(folder, "*B4.TIF"), tmp_path / f"{folder.name[:-5]}01_T1_B4.TIF"))
    assert "does not overlap" in refusal(folder, area=write_layer(tmp_path / "far.gpkg", [(box(900, 0, 5, 5),)], {}))
    one(folder, "*MTL.txt").unlink()
    assert "MTL.txt is missing" in refusal(folder)


def test_the_output_may_not_replace_a_band(tmp_path):
    folder = stac(tmp_path / "scene")
    with pytest.raises(api.CovermapError, match="also an input"):
        api.importscene(folder, output=folder / "B04.tif")


@pytest.mark.parametrize("compression", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])
def test_one_changed_byte_in_a_zip_is_noticed(compression, refusal, tmp_path):
    folder = safe(tmp_path)
    archive = tmp_path / "download.zip"
    with zipfile.ZipFile(archive, "w", compression) as written:
        for path in folder.rglob("*.*"):
            written.write(path, path.relative_to(tmp_path))
        band = next(entry for entry in written.infolist() if "B03" in entry.filename)
    content = bytearray(archive.read_bytes())
    content[band.header_offset + band.compress_size // 2] ^= 1
    archive.write_bytes(content)
    assert "B03" in refusal(archive)


def test_cancelling_leaves_nothing_behind(tmp_path):
    archive = packed(safe(tmp_path), "zip")
    progress = [0.0]
    monitor = Monitor(show_progress=progress.append, is_cancelled=lambda: progress[-1] > 0.5)
    with pytest.raises(Cancelled):
        job.run("importscene", {"INPUT": archive, "OUTPUT": tmp_path / "out" / "scene.tif"}, Engine(monitor))
    assert progress == sorted(progress) and list(tmp_path.glob("out/*")) == []
