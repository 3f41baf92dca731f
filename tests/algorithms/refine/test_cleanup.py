import numpy as np
import pytest
from scipy import ndimage

from qgis_support import Log, refusal, run
from support import legend_of, read, write_map, write_raster

NAMES = {1: "Water", 2: "Forest", 3: "Town", 4: "Snow"}


def speckled(seed, shape=(17, 21)):
    """Classes 1 to 3 in ragged patches, with some unclassified and nodata."""
    rng = np.random.default_rng(seed)
    codes = ndimage.uniform_filter(rng.random((3, *shape)), (1, 2, 2)).argmax(axis=0) + 1
    return np.select([rng.random(shape) < 0.05, rng.random(shape) < 0.05], [0, 255], codes).astype(np.uint8)


def test_by_default_speckle_goes_and_the_legend_and_gaps_stay(tmp_path):
    codes = np.array([[1, 1, 1, 2, 2], [1, 3, 1, 2, 0], [1, 1, 255, 2, 2]])
    output = run("cleanup", INPUT=write_map(tmp_path / "m.tif", codes, NAMES))["OUTPUT"]
    assert read(output).tolist() == [[1, 1, 1, 2, 2], [1, 1, 1, 2, 0], [1, 1, 255, 2, 2]]
    assert legend_of(output) == NAMES


def test_another_programs_map_with_class_0_and_many_large_codes(tmp_path):
    codes = (np.arange(300, dtype=np.float32) * 100).repeat(3)[None].repeat(5, axis=0)
    spoilt = codes.copy()
    spoilt[2, 1::3] = 700
    image = write_raster(tmp_path / "m.tif", spoilt)
    np.testing.assert_array_equal(read(run("cleanup", INPUT=image)["OUTPUT"]), codes)
    np.testing.assert_array_equal(read(run("cleanup", INPUT=image, WINDOW=1, MIN_SIZE=2)["OUTPUT"]), codes)


@pytest.mark.parametrize(
    ("place", "pixels"),
    [
        ({}, 100),
        ({"transform": (500_000, 30, 0, 5_000_000, 0, -30)}, 12),  # eleven would be 0.99 ha
        ({"transform": (167_000, 10, 0, 1_000, 0, -10)}, 100),  # at the zone's edge these are 0.998 ha
        ({"crs": "EPSG:3857", "transform": (0, 10, 0, 8_399_738, 0, -10)}, 399),  # at 60 N lengths are doubled
        ({"crs": "EPSG:4326", "transform": (10, 1e-4, 0, 0, 0, -1e-4)}, 81),  # 11.132 m by 11.057 m
    ],
)
def test_a_hectare_is_one_on_the_ground(tmp_path, place, pixels):
    codes, log = np.ones((9, pixels + 4), np.uint8), Log()
    codes[2, 1 : pixels + 1], codes[6, 1:pixels] = 2, 3
    image = write_map(tmp_path / "m.tif", codes, NAMES, **place)
    found = read(run("cleanup", log, INPUT=image, WINDOW=1, MIN_SIZE=1, UNIT=1)["OUTPUT"])
    assert f"is {pixels} pixels" in log.text
    np.testing.assert_array_equal(found, np.where(codes == 3, 1, codes))


def test_bad_input(tmp_path):
    image = write_map(tmp_path / "m.tif", speckled(0), NAMES, crs=None)
    assert "odd" in refusal("cleanup", INPUT=image, WINDOW=4)
    assert "no CRS" in refusal("cleanup", INPUT=image, MIN_SIZE=1, UNIT=1)
    assert "whole numbers" in refusal("cleanup", INPUT=write_raster(tmp_path / "f.tif", np.full((3, 3), 0.5)))
