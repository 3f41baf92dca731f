"""Undeclared fill, and the ordinary values that look like it, in files, stacks and arrays alike."""

import numpy as np
import pytest
from osgeo import gdal
from striped_scene import EMPTY, TRUTH, band_files, covers, edited, expected, mapped, scene, stacked, training

from covermap import api
from covermap.rasters.grid import Grid
from covermap.rasters.image import Image
from support import NORTH, WEST, read, write_raster

ROWS, COLUMNS = np.indices(TRUTH.shape)
TOP = ROWS < 10
SLANTING = (ROWS + COLUMNS < 16) | (ROWS + COLUMNS > 104)
ROOF = (abs(ROWS - 28) < 3) & (abs(COLUMNS - 50) < 4)
ENDINGS = pytest.mark.parametrize("name", ["stack.vrt", "stack.tif"])


def put(values, bands, where, value=0):
    values = values.copy()
    for plane in values[bands]:
        plane[where] = value
    return values


def aerial():
    return covers((60, 80, 60), (120, 90, 50), (170, 160, 150), noise=4, dtype="u1")


def saturated(brightness):
    noise = np.random.default_rng(0).normal(0, 6, (3, 60, 60))
    return np.maximum(aerial(), brightness + noise).clip(1, 255).astype("u1")


def lake(bands, dark):
    """Water in the first stripe, whose last bands are exactly 0."""
    return put(covers([300] * bands, [900] * bands, [2000] * bands), np.s_[bands - dark :], TRUTH == 1)


def clipped_lake(bands, dark):
    return covers([400] * (bands - dark) + [-40] * dark, [450] * (bands - dark) + [2500] * dark, [2000] * bands)


ALL = np.s_[:]
IMAGES = {
    "black border": (put(scene(), ALL, TOP), TOP),
    "second of two dates": (put(scene(8), np.s_[4:], ROWS >= 50), ROWS >= 50),
    "gap over one whole cover": (put(scene(8), np.s_[4:], TRUTH == 2), TRUTH == 2),
    "first of two dates of three bands": (put(scene(6), np.s_[:3], TOP), TOP),
    "second of two dates of three bands": (put(scene(6), np.s_[3:], TOP), TOP),
    "a cloud in the middle date": (put(scene(18), np.s_[6:12], ROOF), ROOF),
    "a few pixels of one date": (put(scene(12), np.s_[4:8], np.s_[3, 3:5]), np.s_[3, 3:5]),
    "border beside elevation": (put(scene(5), np.s_[:4], TOP), TOP),
    "elevation before a border": (put(scene(5), np.s_[1:], TOP), TOP),
    "white collar": (put(aerial(), ALL, TOP, 255), TOP),
    "slanting collar and a white roof": (put(aerial(), ALL, SLANTING | ROOF, 255), SLANTING),
    "collar of 65535": (put(scene(), ALL, SLANTING, 65535), SLANTING),
    "collar of -9999": (put(scene().astype("f4"), ALL, SLANTING, -9999), SLANTING),
    "hole of -32768": (put(scene().astype("i2"), ALL, ROOF, -32768), ROOF),
    "one date's -9999": (put(scene(8).astype("i2"), np.s_[4:], TOP, -9999), TOP),
    "one date's collar": (put(scene(8), np.s_[4:], TOP, 65535), TOP),
    "white roof": (put(aerial(), ALL, ROOF, 255), EMPTY),
    "white roof at an edge": (put(aerial(), ALL, np.s_[:8, 20:35], 255), EMPTY),
    "white roof in a corner": (put(aerial(), ALL, np.s_[:10, :12], 255), EMPTY),
    "saturated cloud along an edge": (saturated(400 - 8 * ROWS), EMPTY),
    "saturated snow in a corner": (saturated(330 - 5 * np.hypot(ROWS, COLUMNS)), EMPTY),
    "white in a drawing": (covers((255, 9, 9), (9, 255, 9), (255, 255, 255), noise=0, dtype="u1"), EMPTY),
    "one dark band": (put(scene(8), np.s_[3:4], TOP), EMPTY),
    "two dark bands": (put(scene(4), np.s_[2:], TOP), EMPTY),
    "a lake, dark in three of six bands": (lake(6, 3), EMPTY),
    "a lake, dark in half of ten bands": (lake(10, 5), EMPTY),
    "a lake cut off at 0": (clipped_lake(12, 6), EMPTY),
}


@pytest.mark.parametrize("kind", IMAGES)
@pytest.mark.parametrize("way", ["file", "array", "stack.vrt", "stack.tif"])
def test_the_same_pixels_are_fill_however_the_image_comes(tmp_path, kind, way):
    values, fill = IMAGES[kind]
    wanted = expected(fill) == 255
    if way == "array":
        signatures = api.train(values, np.where(ROOF, 0, TRUTH))
        assert np.array_equal(api.classify(values, signatures, allow_mismatch=True) == 255, wanted)
        return
    path = write_raster(tmp_path / "image.tif", values)
    if way != "file":
        path = stacked(tmp_path, [path, write_raster(tmp_path / "height.tif", scene(1) * ~TOP, 65535)], way)
    image = Image.open(path)
    assert np.array_equal(~image.read(image.grid.window).valid, wanted)
    assert np.array_equal(image.read_bands(image.grid.window)[1].all(axis=0), ~wanted)
    pieces = [image.read(window).valid for window in image.grid.window.split(7, 60)]
    assert np.array_equal(np.vstack(pieces), ~wanted)


@ENDINGS
@pytest.mark.parametrize("names", [["B2", "B3", "B4", "B8"], ["a", "b", "c", "d"], ["blue", "green", "red", "nir"]])
@pytest.mark.parametrize(("height", "nodata"), [("dem", None), ("dem", 65535), ("e", None), ("e", 65535)])
def test_band_files_keep_their_border_beside_sea_level(tmp_path, name, names, height, nodata):
    files = band_files(tmp_path, put(scene(), ALL, TOP), names)
    files.append(write_raster(tmp_path / f"{height}.tif", scene(1, 5) * (ROWS < 52), nodata))
    assert np.array_equal(mapped(tmp_path, stacked(tmp_path, files, name), rule="minimum_distance") == 255, TOP)


@ENDINGS
def test_band_files_keep_their_white_collar(tmp_path, name):
    files = band_files(tmp_path, put(aerial(), ALL, SLANTING | ROOF, 255), ["r", "g", "b"])
    files.append(write_raster(tmp_path / "dem.tif", scene(1, 5), 65535))
    assert np.array_equal(mapped(tmp_path, stacked(tmp_path, files, name)) == 255, SLANTING)


@pytest.mark.parametrize("names", [["dem", "slope", "aspect"], ["wetness", "roads", "rivers"]])
def test_layers_that_are_0_together_at_the_coast_are_data(tmp_path, names):
    layers = np.random.default_rng(0).integers(0, 300, (3, 60, 60), np.uint16) * ~TOP
    files = [write_raster(tmp_path / "image.tif", scene(), 65535), *band_files(tmp_path, layers, names)]
    assert np.array_equal(mapped(tmp_path, stacked(tmp_path, files)), TRUTH)


def test_dates_are_known_by_the_bands_names(tmp_path):
    names = [f"{date}_{band}" for band in ("B4", "B8") for date in ("20230601", "20230701")]
    values = put(scene(), np.s_[1::2], TOP)
    assert np.array_equal(mapped(tmp_path, write_raster(tmp_path / "i.tif", values, names=names)), expected(TOP))


def test_a_scenes_coarse_bands_have_an_edge_of_their_own(tmp_path):
    values, start = scene(), "T33SWV_20230601T100031"
    files = band_files(tmp_path, put(values[:2], ALL, ROWS < 9), [f"{start}_B04_10m", f"{start}_B08_10m"])
    coarse = put(values[2:], ALL, TOP)[:, ::2, ::2]
    files += band_files(
        tmp_path, coarse, [f"{start}_B11_20m", f"{start}_B12_20m"], transform=(WEST, 20, 0, NORTH, 0, -20)
    )
    assert np.array_equal(mapped(tmp_path, stacked(tmp_path, files)), expected(TOP))
    smooth = read(stacked(tmp_path, files, "smooth.tif", resampling="bilinear"))
    assert np.nanmin(smooth[2, 10:]) >= coarse[0, 5:].min()


def test_a_black_collar_is_fill_although_another_nodata_is_declared(tmp_path):
    image = write_raster(tmp_path / "i.tif", put(scene(), ALL, TOP | ROOF), 65535)
    assert np.array_equal(mapped(tmp_path, image) == 255, TOP)


def test_fill_can_be_switched_off(tmp_path):
    image = write_raster(tmp_path / "i.tif", IMAGES["white collar"][0])
    assert (mapped(tmp_path, image, zero_is_fill=False) != 255).all()


def test_a_collar_follows_its_image_to_another_grid_and_crs(tmp_path):
    image = Image.open(write_raster(tmp_path / "i.tif", IMAGES["slanting collar and a white roof"][0]))
    truth = write_raster(tmp_path / "truth.tif", (~SLANTING).astype(np.uint8))
    warped = gdal.Warp("", truth, format="MEM", dstSRS="EPSG:4326", width=90, height=70, errorThreshold=0)
    grid = Grid.from_dataset(warped)
    assert (image.on(grid).read(grid.window).valid == warped.ReadAsArray()).mean() > 0.999


def test_a_gap_that_no_patch_meets_and_a_collar_of_many_pieces(tmp_path):
    values = np.tile(scene(8), (1, 10, 30))
    rows, columns = np.indices(values.shape[1:])
    collar = 3 * rows + columns < 1400
    gap = (abs(rows - 590) < 3) & (abs(columns - 1700) < 3)
    values = put(put(values, ALL, collar, 65535), np.s_[4:], gap)
    image = Image.open(write_raster(tmp_path / "i.tif", values))
    assert np.array_equal(~image.read(image.grid.window).valid, collar | gap)


@pytest.mark.parametrize("dtype", ["u1", "u2"])
def test_near_infrared_that_is_tagged_alpha_is_a_band(tmp_path, dtype):
    values = covers((60, 80, 60, 2), (60, 80, 60, 190), (170, 160, 150, 140), noise=4, dtype=dtype)
    image = edited(write_raster(tmp_path / "i.tif", values), alpha=4)
    assert np.array_equal(mapped(tmp_path, image), TRUTH)
    assert np.array_equal(read(stacked(tmp_path, [image])), values)
    degrees = write_raster(tmp_path / "d.tif", TRUTH)
    gdal.Warp(str(tmp_path / "first.tif"), degrees, dstSRS="EPSG:4326")
    both = read(stacked(tmp_path, [tmp_path / "first.tif", image], "warped.tif"))
    assert np.array_equal(np.isnan(both[1]), np.isnan(both[4])) and np.nanmin(both[4]) == 0


def test_signatures_made_without_the_tagged_band_still_apply(tmp_path):
    values = covers((60, 80, 60, 20), (120, 90, 50, 190), (170, 160, 150, 140), noise=4, dtype="u1")
    three = api.signatures(
        write_raster(tmp_path / "3.tif", values[:3]), **training(tmp_path), output=tmp_path / "s.json"
    )
    image = edited(write_raster(tmp_path / "4.tif", values), alpha=4)
    assert np.array_equal(read(api.classify_file(image, three["OUTPUT"], tmp_path / "map.tif")["OUTPUT"]), TRUTH)


@ENDINGS
@pytest.mark.parametrize("nodata", [None, 7])
@pytest.mark.parametrize("kind", ["alpha of four", "alpha of six", "feathered alpha", "mask"])
@pytest.mark.parametrize("is_warped", [False, True])
def test_true_masks_and_nodata_both_survive_stacking(tmp_path, name, nodata, kind, is_warped):
    values = put(scene(5 if kind == "alpha of six" else 3), np.s_[1:2], ROOF, 7)
    if kind == "mask":
        image = edited(write_raster(tmp_path / "i.tif", values, nodata), mask=~TOP)
    else:
        alpha = np.clip((ROWS - 9) * (4000 if kind == "feathered alpha" else 65535), 0, 65535).astype("u2")
        image = edited(write_raster(tmp_path / "i.tif", np.vstack([values, [alpha]]), nodata), alpha=len(values) + 1)
    shifted = "+proj=tmerc +lon_0=15 +k=0.9996 +x_0=500100 +datum=WGS84"
    place = {"crs": shifted, "transform": (WEST + 100, 10, 0, NORTH, 0, -10)} if is_warped else {}
    stack = Image.open(stacked(tmp_path, [write_raster(tmp_path / "dem.tif", scene(1), **place), image], name))
    assert len(stack.used) == len(values) + 1
    assert np.array_equal(~stack.read(stack.grid.window).valid, TOP | ROOF if nodata else TOP)


@ENDINGS
@pytest.mark.parametrize(("dtype", "nodata"), [("i8", -9999), ("i8", -(2**63)), ("u8", 2**64 - 1)])
def test_nodata_of_64_bit_integers(tmp_path, name, dtype, nodata):
    values = put(scene().astype(dtype), ALL, TOP, nodata)
    image = write_raster(tmp_path / "i.tif", values, nodata)
    assert np.array_equal(mapped(tmp_path, stacked(tmp_path, [image], name)), expected(TOP))


def test_a_white_collar_that_jpeg_has_blurred(tmp_path):
    path = write_raster(tmp_path / "i.tif", put(aerial(), ALL, ROWS < 19, 255), options=["COMPRESS=JPEG"])
    image = Image.open(path)
    valid = image.read(image.grid.window).valid
    assert not valid[:16].any() and valid[19:].all()


def test_two_radar_bands_keep_their_border_beside_elevation(tmp_path):
    files = band_files(tmp_path, put(scene(3), np.s_[:2], TOP), ["vv", "vh", "dem"])
    assert np.array_equal(mapped(tmp_path, stacked(tmp_path, files)) == 255, TOP)


def test_terrain_that_reaches_beyond_the_scene_is_no_gap(tmp_path):
    files = [write_raster(tmp_path / "i.tif", scene(3)[:, :15])]
    files += band_files(tmp_path, scene(3, 1), ["dem", "slope", "aspect"])
    clusters = api.kmeans(stacked(tmp_path, files), clusters=3, output=tmp_path / "k.tif")["OUTPUT"]
    assert np.array_equal(read(clusters) != 255, ROWS < 15)


def test_a_class_that_is_all_fill_is_refused_with_the_remedy(tmp_path):
    image = write_raster(tmp_path / "i.tif", put(aerial(), ALL, TRUTH == 3, 255))
    with pytest.raises(api.CovermapError, match="ZERO_IS_FILL"):
        mapped(tmp_path, image)
    assert np.array_equal(mapped(tmp_path, image, zero_is_fill=False), TRUTH)
