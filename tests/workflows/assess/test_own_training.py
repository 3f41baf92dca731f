"""A map remembers where it was trained."""

import shutil

import headless
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from osgeo import gdal
from samples import assessed, labelled_sample

from covermap import api
from covermap.rasters.grid import Grid
from covermap.rasters.maps.footprints import FootprintBuilder, footprints_from_text, footprints_to_text
from support import TRANSFORM, box, point, stripes, write_layer, write_raster

VALUES, TRUTH = stripes()
HEADLINE = "agreement with the map's own training data"


def boxes(path, top):
    return write_layer(path, [(box(top, 5 + 20 * index, 10, 10), index + 1) for index in range(3)], {"reference": int})


@pytest.fixture
def image(tmp_path):
    return write_raster(tmp_path / "image.tif", VALUES)


@pytest.fixture
def training(tmp_path):
    return {"training": boxes(tmp_path / "training.gpkg", 2), "class_field": "reference"}


def maps(image, training, folder):
    """One for each way of coming by a map."""
    model = folder / "model.json"
    yield (first := api.supervised(image, output=folder / "a.tif", **training)["OUTPUT"])
    yield api.machinelearning(image, output=folder / "b.tif", output_model=model, **training)["OUTPUT"]
    yield api.applymodel(image, model_file=model, output=folder / "c.tif")["OUTPUT"]
    signatures = api.signatures(image, output=folder / "s.json", **training)["OUTPUT"]
    edited = api.editsignatures(signatures, output=folder / "t.json")["OUTPUT"]
    yield api.classify_file(image, edited, folder / "d.tif")["OUTPUT"]
    yield (cleaned := api.cleanup(first, output=folder / "e.tif")["OUTPUT"])
    yield api.recode(cleaned, table=[[1, 1, "one"], [2, 2, "two"], [3, 3, "three"]], output=folder / "f.tif")["OUTPUT"]
    yield api.fuse([first, cleaned], output=folder / "g.tif")["OUTPUT"]
    gdal.Warp(str(folder / "h.tif"), first, dstSRS="EPSG:3857")
    yield str(folder / "h.tif")


def test_every_kind_of_map_knows_its_training_data(image, training, tmp_path):
    elsewhere = boxes(tmp_path / "elsewhere.gpkg", 15)
    for class_map in maps(image, training, tmp_path):
        found = assessed(class_map, reference=training["training"])
        assert found["own_training_share"] > 0.9 and HEADLINE in found["page"], class_map
        assert assessed(class_map, reference=elsewhere)["own_training_share"] == 0


def test_training_points_and_rasters_get_no_interval(image, tmp_path):
    rows = [(point(row, 20 * index + row), index + 1) for index in range(3) for row in range(12)]
    points = write_layer(tmp_path / "points.gpkg", rows, {"reference": int})
    class_map = api.supervised(image, training=points, class_field="reference", output=tmp_path / "a.tif")["OUTPUT"]
    found = assessed(class_map, reference=points)
    assert found["overall_interval"] is None and HEADLINE in found["page"]
    assert api.compare(class_map, other=class_map, reference=points, output=tmp_path / "t.csv")["P_VALUE"] is None
    labels = write_raster(tmp_path / "labels.tif", (TRUTH * (np.arange(30)[:, None] < 8)).astype(np.uint8))
    class_map = api.supervised(image, training_raster=labels, output=tmp_path / "b.tif")["OUTPUT"]
    assert assessed(class_map, reference_raster=labels)["own_training_share"] == 1


def test_a_probability_sample_or_a_whole_truth_may_overlap_the_training(image, training, tmp_path):
    truth = write_raster(tmp_path / "truth.tif", TRUTH.astype(np.uint8))
    class_map = api.supervised(image, output=tmp_path / "a.tif", **training)["OUTPUT"]
    assert assessed(class_map, reference_raster=truth)["own_training_share"] == 0
    everywhere = api.supervised(image, training_raster=truth, output=tmp_path / "b.tif")["OUTPUT"]
    for seed, path in enumerate([class_map, everywhere] * 2):
        assert assessed(path, reference=labelled_sample(path, TRUTH, f"{seed}.gpkg", seed=seed))["overall_interval"]


@given(st.lists(st.lists(st.integers(0, 199), min_size=1), min_size=1, max_size=4))
def test_a_stored_footprint_holds_exactly_its_pixels(batches):
    grid = Grid(10, 20, TRANSFORM)
    builder = FootprintBuilder(grid)
    for batch in batches:
        builder.add(np.array(batch))
    (footprint,) = footprints_from_text(footprints_to_text([builder.finish()] * 2))
    expected = sorted({position for batch in batches for position in batch})
    assert np.flatnonzero(footprint.holds(grid, *np.divmod(np.arange(200), 20))).tolist() == expected
    assert ([20, 1] @ footprint.sample(grid, 1000)[0]).tolist() == expected


def test_a_stored_map_with_a_footprint(tmp_path, training):
    class_map = shutil.copy(headless.ROOT / "tests/stored/class-map-1-trained.tif", tmp_path)
    assert assessed(class_map, reference=training["training"])["own_training_share"] == 1
