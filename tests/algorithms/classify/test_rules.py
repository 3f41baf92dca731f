import numpy as np
import pytest
from osgeo import gdal
from qgis.core import QgsRasterLayer

from qgis_support import Log, memory_layer, refusal, run
from support import NORTH, PIXEL, WEST, box, legend_of, read, shared, write_map, write_raster

NDVI = "(nir - red) / (nir + red)"


@pytest.fixture
def image(tmp_path):
    """NDVI by column: 0.8, 0.8, -0.5, 0.2, nodata, 0.8. The third band is nodata everywhere."""
    bands = [[100, 100, 300, 400, 9, 100], [900, 900, 100, 600, 900, 900], [9] * 6]
    values = np.array(bands, np.uint16)[:, None].repeat(2, axis=1)
    return write_raster(tmp_path / "image.tif", values, nodata=9, names=["red", "nir", "broken"])


def test_the_first_match_wins_and_the_log_counts_each_rule(image):
    log, rules = Log(), ["Water", f"{NDVI} < 0", "Forest", f"{NDVI} > 0.5", "7", "nir == 900", "Grass", "b1 == 100"]
    made = run("rules", log, INPUT=image, RULES=rules)["OUTPUT"]
    assert read(made).tolist() == [[1, 1, 3, 0, 255, 1]] * 2
    assert legend_of(made) == {1: "Forest", 2: "Grass", 3: "Water", 7: "7"}
    assert "Rule 1, 'Water' (class 3): 2 pixels (20.0%)" in log.text and "'Forest' (class 1): 6 pixels" in log.text
    assert "No rule: 2 pixels" in log.text and "b1 is band 1 (red) of the image" in log.text
    assert log.warnings == ["Rule 3, class 7: 0 pixels (0.0%).", "Rule 4, 'Grass' (class 2): 0 pixels (0.0%)."]


def test_elevation_on_a_coarser_grid_that_covers_only_a_part(image, tmp_path):
    coarse = (WEST - PIXEL, 2 * PIXEL, 0, NORTH, 0, -2 * PIXEL)  # its cells hold columns 0, 1 and 2, then none
    dem = write_raster(tmp_path / "dem.tif", np.array([[800, 1500]], np.int16), transform=coarse)
    log, rules = Log(), [1, f"{NDVI} > 0.5 and dem < 1200", 2, "else"]
    assert read(run("rules", log, INPUT=image, RASTERS=[dem], RULES=rules)["OUTPUT"])[0].tolist() == [
        1,
        2,
        2,
        2,
        255,
        255,
    ]
    assert "Rule 1 needs a raster that has no data at 2 pixels" in log.warnings[0]
    rules[1] = f"{NDVI} > 0.5 and 'my heights' < 1200 and not nodata(r1)"
    made = run("rules", INPUT=image, RASTERS=[QgsRasterLayer(dem, "My heights")], RULES=rules)
    assert read(made["OUTPUT"])[0].tolist() == [1, 2, 2, 2, 255, 2]


def test_a_raster_in_another_crs_and_one_that_is_elsewhere(image, tmp_path):
    heights = write_raster(tmp_path / "utm.tif", np.arange(6, dtype=np.float32)[None].repeat(2, axis=0))
    gdal.Warp(str(tmp_path / "dem.tif"), heights, dstSRS="EPSG:4326", width=90, height=30)
    rules = [1, "dem >= 2", 2, "else"]
    made = run("rules", INPUT=image, RASTERS=[str(tmp_path / "dem.tif")], RULES=rules)
    assert read(made["OUTPUT"])[0].tolist() == [2, 2, 1, 1, 255, 1]
    far = write_raster(tmp_path / "far.tif", np.ones((2, 6), np.uint8), transform=(0, 10, 0, 0, 0, -10))
    assert "far.tif has no data anywhere" in refusal("rules", INPUT=image, RASTERS=[far], RULES=[1, "far > 0"])


def test_correcting_an_existing_map(image, tmp_path):
    codes = [[1, 2, 2, 0, 1, 255], [2, 1, 1, 2, 2, 0]]
    inputs = {"INPUT": image, "EXISTING": write_map(tmp_path / "map.tif", codes, {1: "Water", 2: "Forest"})}
    rules = ["forest", "existing == 'Water' and ndvi > 0.5", "Bare", "existing in ('Unclassified', 9) and ndvi < 0.5"]
    inputs |= {"RULES": rules, "DEFINITIONS": ["ndvi", NDVI]}
    made = run("rules", **inputs)["OUTPUT"]
    assert read(made).tolist() == [[2, 2, 2, 3, 255, 255], [2, 2, 1, 2, 255, 0]]
    assert legend_of(made) == {1: "Water", 2: "Forest", 3: "Bare"}
    made = run("rules", **inputs, OTHERWISE=1)["OUTPUT"]
    assert read(made).tolist() == [[2, 0, 0, 3, 255, 255], [0, 2, 0, 0, 255, 0]]
    assert legend_of(made) == {2: "Forest", 3: "Bare"}


def test_class_zero_and_wide_codes_stay_apart_from_unclassified_and_nodata(image, tmp_path):
    foreign = write_raster(tmp_path / "map.tif", np.array([[0, 255, 0, 255, 0, 0]] * 2, np.uint8))
    made = run("rules", INPUT=image, EXISTING=foreign, RULES=[1000, "red == 300", "Unclassified", "red == 400"])
    assert read(made["OUTPUT"])[0].tolist() == [0, 255, 1000, 65534, 65535, 0]


def test_a_table_given_as_one_text_as_on_the_command_line(image):
    made = run("rules", INPUT=image, RULES="Farmer's,max(red, nir) in (300, 600) and b1 = 300, O'Hare (north),else")
    assert read(made["OUTPUT"])[0].tolist() == [2, 2, 1, 2, 255, 2]
    assert legend_of(made["OUTPUT"]) == {1: "Farmer's", 2: "O'Hare (north)"}


def test_the_area_and_the_mask(image, tmp_path):
    cloud = write_raster(tmp_path / "cloud.tif", np.eye(2, 6, dtype=np.uint8))
    made = run("rules", INPUT=image, RULES=[4, "else"], EXCLUDE=cloud, AREA=memory_layer([(box(0, 0, 2, 3), 1)]))
    assert read(made["OUTPUT"]).tolist() == [[255, 4, 4, 255, 255, 255], [4, 255, 4, 255, 255, 255]]


def test_a_refused_run_leaves_no_file(image, tmp_path):
    output = tmp_path / "out" / "map.tif"
    assert "Row 2 of the rules: 'swir'" in refusal(
        "rules", INPUT=image, RULES=[1, "b1 > 0", 2, "swir > 0"], OUTPUT=output
    )
    assert "no valid pixel" in refusal("rules", INPUT=image, RULES=[1, "broken > 0"], OUTPUT=output)
    assert not list(output.parent.iterdir())


def test_a_real_image_against_numpy():
    path = shared("amazon_landsat5/lsat_stack.tif")
    red, nir = read(path)[2:4].astype(float)
    made = run("rules", INPUT=path, RULES=[1, "b4 < 20", 2, "(b4 - b3) / (b4 + b3) > 0.6"])["OUTPUT"]
    assert np.array_equal(read(made), np.select([nir < 20, (nir - red) / (nir + red) > 0.6], [1, 2]))


def test_a_code_that_is_too_large_is_not_taken_for_part_of_the_name(tmp_path):
    image = write_raster(tmp_path / "i.tif", np.ones((2, 2), np.uint8))
    assert "0 to 65533" in refusal("rules", INPUT=image, RULES=["70000: Forest", "else"])
