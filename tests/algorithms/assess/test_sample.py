from collections import Counter

import headless
import numpy as np
import pytest
from qgis.core import QgsVectorLayer

from qgis_support import Log, memory_layer, records, refusal, run
from support import NORTH, PIXEL, WEST, box, write_map, write_raster

NAMES = {1: "crop", 2: "forest", 3: "water"}
CODES = np.repeat([1, 2, 3, 0, 255], [7000, 2500, 6, 294, 200]).reshape(100, 100)
STORED = headless.ROOT / "tests" / "stored"


@pytest.fixture
def class_map(tmp_path):
    return write_map(tmp_path / "map.tif", CODES, NAMES)


def cells(layer):
    places = np.array([(f.geometry().asPoint().y(), f.geometry().asPoint().x()) for f in layer.getFeatures()])
    found = (places - [NORTH, WEST]) / [-PIXEL, PIXEL] - 0.5
    assert np.allclose(found, found.round())
    return tuple(found.round().astype(int).T)


def label(layer, truth, keep=None):
    index = layer.fields().indexOf("reference")
    values = {f.id(): {index: NAMES[code]} for f, code in zip(layer.getFeatures(), truth[cells(layer)])}
    assert layer.dataProvider().changeAttributeValues(dict(list(values.items())[:keep]))


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"SIZE": 300}, {0: 50, 1: 180, 2: 64, 3: 6}),
        ({"SIZE": 300, "ALLOCATION": 1}, {0: 9, 1: 214, 2: 77}),
        ({"SIZE": 300, "ALLOCATION": 2}, {0: 98, 1: 98, 2: 98, 3: 6}),
        ({"SIZE": 300, "ALLOCATION": 3, "ACCURACY_TABLE": ["crop", 0.9, 2, 0.5]}, {0: 10, 1: 182, 2: 108}),
        (
            {"ALLOCATION": 4, "ALLOCATION_TABLE": ["Crop", 20, 2, 10, 3, 5, "unclassified", 2]},
            {0: 2, 1: 20, 2: 10, 3: 5},
        ),
        ({}, {0: 50, 1: 286, 2: 102, 3: 6}),
    ],
)
def test_allocations(class_map, options, expected):
    layer = run("sample", INPUT=class_map, **options)["OUTPUT"]
    rows = records(layer)
    assert Counter(row["stratum"] for row in rows) == expected
    assert [row["map_class"] for row in rows] == CODES[cells(layer)].tolist()
    assert len(set(zip(*cells(layer)))) == len(rows)
    assert sum(row["weight"] for row in rows) == pytest.approx(np.isin(CODES, list(expected)).sum())
    assert [row["stratum"] for row in rows] != sorted(row["stratum"] for row in rows)


def test_a_small_stratum_is_taken_whole_and_logged(class_map):
    log = Log()
    run("sample", log, INPUT=class_map)
    assert "taken whole: 'water' (class 3)" in log.text


@pytest.mark.parametrize("design", range(4))
def test_a_seed_gives_the_same_points_in_any_layout_and_avoids_training(tmp_path, design):
    codes = np.random.default_rng(0).integers(0, 4, (600, 1300), np.uint8)
    training = memory_layer([(box(0, 0, 300, 600), 1)])
    found = []
    for name, dtype, options, seed in (
        ("a", "u1", ["TILED=YES"], 0),
        ("b", "f4", ["COMPRESS=LZW"], 0),
        ("c", "u1", [], 1),
    ):
        path = write_raster(tmp_path / f"{name}.tif", codes.astype(dtype), 0, options=options)
        found.append(cells(run("sample", INPUT=path, DESIGN=design, SIZE=400, SEED=seed, TRAINING=training)["OUTPUT"]))
    assert np.array_equal(found[0], found[1]) and not np.array_equal(found[0], found[2])
    rows, columns = found[0]
    assert codes[rows, columns].all() and not ((rows < 300) & (columns < 600)).any()
    assert len(rows) == pytest.approx(400, abs=45 if design > 1 else 0)
    assert (len(set(rows)) < 25) == (design == 2)


@pytest.mark.parametrize("ending", ["gpkg", "shp"])
def test_the_design_and_the_form_survive_saving(class_map, tmp_path, ending):
    layer = QgsVectorLayer(run("sample", INPUT=class_map, OUTPUT=tmp_path / f"points.{ending}")["OUTPUT"])
    widgets = {field.name(): layer.editorWidgetSetup(index) for index, field in enumerate(layer.fields())}
    assert widgets["reference"].config()["map"] == [{name: name} for name in (*NAMES.values(), "Cannot tell")]
    assert {widgets[name].type() for name in ("stratum", "map_class", "map_name", "weight")} == {"Hidden"}
    label(layer, np.where(CODES == 0, 2, CODES), keep=400)
    log = Log()
    assert run("assess", log, INPUT=class_map, REFERENCE=layer)["OVERALL_ACCURACY"] == pytest.approx(0.97)
    assert "Estimator: stratified." in log.text and "44 unlabelled" in log.text


def test_a_sample_assesses_another_map_with_other_codes_and_less_extent(class_map, tmp_path):
    layer = run("sample", INPUT=class_map, SIZE=3000, ALLOCATION=2)["OUTPUT"]
    truth = np.where((CODES == 0) | (CODES == 255), 2, CODES)
    label(layer, truth)
    other = np.array([0, 3, 2, 1])[truth]
    other[:20], other[20:30] = 255, 1
    path, log = write_map(tmp_path / "other.tif", other, {3: "Crop", 2: "forest", 1: "water"}), Log()
    result = run("assess", log, INPUT=path, REFERENCE=layer)
    assert "strata that differ" in log.text
    assert result["OVERALL_ACCURACY"] == pytest.approx(6800 / 7800, abs=3 * result["OVERALL_SE"])
    unnamed = write_raster(tmp_path / "unnamed.tif", truth.astype(np.uint8))
    assert run("assess", INPUT=unnamed, REFERENCE=layer)["OVERALL_ACCURACY"] == 1


def test_a_geopackage_with_other_layers_is_not_replaced(class_map, tmp_path):
    for _ in range(2):
        run("sample", INPUT=class_map, OUTPUT=tmp_path / "project.gpkg")
    run("areas", INPUT=class_map, OUTPUT=f"ogr:dbname='{tmp_path / 'project.gpkg'}' table=\"areas\"")
    assert "would lose its layers areas" in refusal("sample", INPUT=class_map, OUTPUT=tmp_path / "project.gpkg")
    assert len(records(f"{tmp_path / 'project.gpkg'}|layername=areas")) == 4


def test_a_separate_strata_raster(class_map, tmp_path):
    halves = write_raster(tmp_path / "s.tif", np.array([[7, 9]], np.uint8), transform=(WEST, 500, 0, NORTH, 0, -1000))
    layer = run("sample", INPUT=class_map, STRATA=halves, SIZE=60, ALLOCATION=2)["OUTPUT"]
    assert [row["stratum"] for row in records(layer)] == np.where(cells(layer)[1] < 50, 7, 9).tolist()
    assert {row["stratum_px"] for row in records(layer)} == {4900}


def test_a_stored_sample_layer_still_assesses(tmp_path):
    import shutil

    layer = shutil.copy(STORED / "sample-1.geojson", tmp_path)
    log = Log()
    assert run("assess", log, INPUT=shutil.copy(STORED / "class-map-1.tif", tmp_path), REFERENCE=layer)[
        "OVERALL_ACCURACY"
    ] == pytest.approx(8 / 9)
    assert "Estimator: stratified." in log.text
