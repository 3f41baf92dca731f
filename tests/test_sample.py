from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from qgis.core import QgsVectorLayer
from scipy.stats import chisquare

from covermap.core.allocation import allocate
from covermap.core.legend import Legend
from covermap.core.reference_points import MapAtPoints, assess_points
from covermap.core.sample_design import SampleDesign
from covermap.rasters.class_map import ClassMap
from covermap.rasters.engine import Engine
from covermap.rasters.sampling import CountedFrame, Frame
from support import NORTH, PIXEL, QUIET, WEST, Log, box, memory_layer, records, refusal, run, write_map, write_raster

NAMES = {1: "crop", 2: "forest", 3: "water"}
CODES = np.repeat([1, 2, 3, 0, 255], [7000, 2500, 6, 294, 200]).reshape(100, 100)
STORED = Path(__file__).with_name("stored")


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


@given(
    st.lists(st.tuples(st.integers(0, 10**9), st.floats(0.01, 1e9)), min_size=1, max_size=12),
    st.integers(1, 5000),
    st.integers(0, 80),
)
def test_allocations_add_up_and_stay_in_bounds(strata, size, minimum):
    available, weights = map(np.array, zip(*strata))
    counts = allocate(size, weights, available, minimum)
    assert counts.sum() == min(size, available.sum()) and (counts <= available).all()
    assert (counts >= np.minimum(available, min(minimum, size // len(strata)))).all()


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


@pytest.mark.parametrize("design", ["random", "aligned", "unaligned"])
def test_every_pixel_has_the_same_chance(tmp_path, design):
    codes = np.zeros((260, 1030), np.uint8)
    codes[252:, 1020:] = 1  # across the corner of four cells
    class_map, engine = ClassMap.open(write_raster(tmp_path / "m.tif", codes, 0)), Engine(QUIET, 1)
    counted, hits = CountedFrame.of(Frame(class_map, class_map), engine), np.zeros(codes.shape)
    for seed in range(100):
        rng = np.random.default_rng(seed)
        points = (
            counted.draw_at_random([16], rng, engine)
            if design == "random"
            else counted.draw_on_lattice(16, design == "aligned", rng, engine)
        )
        hits[points.rows, points.columns] += 1
    assert hits.sum() == hits[252:, 1020:].sum() and chisquare(hits[252:, 1020:].ravel()).pvalue > 0.01


@pytest.mark.parametrize("ending", ["gpkg", "shp"])
def test_the_design_and_the_form_survive_saving(class_map, tmp_path, ending):
    layer = QgsVectorLayer(run("sample", INPUT=class_map, OUTPUT=tmp_path / f"points.{ending}")["OUTPUT"])
    widgets = {field.name(): layer.editorWidgetSetup(index) for index, field in enumerate(layer.fields())}
    assert widgets["reference"].config()["map"] == [{name: name} for name in NAMES.values()]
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


@pytest.mark.parametrize("kind", ["stratified", "other strata", "simple", "post-stratified"])
def test_estimates_are_unbiased_and_intervals_cover(kind):
    rng, size = np.random.default_rng(1), 60_000
    mapped = rng.choice(3, size, p=[0.6, 0.3, 0.1])
    truth = np.where(rng.random(size) < np.array([0.85, 0.7, 0.6])[mapped], mapped, rng.integers(0, 3, size))
    area = 1 + (truth == 0) * 0.3 + rng.random(size) * 0.3  # as on a geographic grid, and related to the class
    strata = {"other strata": np.where(rng.random(size) < 0.7, mapped, 1), "simple": np.zeros(size, int)}.get(
        kind, mapped
    )
    members, legend = [np.flatnonzero(strata == h) for h in np.unique(strata)], Legend.from_names(NAMES)
    right = area * (mapped == truth)
    true = np.array(
        [
            right.sum() / area.sum(),
            right[mapped == 1].sum() / area[mapped == 1].sum(),
            right[truth == 1].sum() / area[truth == 1].sum(),
            area[truth == 2].sum(),
        ]
    )
    values, covered = [], []
    for _ in range(1000):
        groups = [np.arange(size)] if kind == "post-stratified" else members
        at = np.hstack([rng.choice(group, 600 // len(groups), replace=False) for group in groups])
        found = MapAtPoints(
            legend,
            np.bincount(mapped, minlength=4),
            np.bincount(mapped, area, 4),
            "ha",
            mapped[at],
            mapped[at] + 1,
            area[at],
        )
        title = "Simple random" if kind == "simple" else ""
        design = SampleDesign(list("abc"), np.bincount(strata), strata[at], area[at], [1, 2, 3], title)
        labels = np.where(rng.random(600) < 0.1, -1, truth[at])
        result = assess_points(found, labels, None if kind == "post-stratified" else design)
        estimates = [result.overall, result.classes[1].users, result.classes[1].producers, result.classes[2].area]
        values.append([each.value for each in estimates])
        covered.append([each.interval[0] <= value <= each.interval[1] for each, value in zip(estimates, true)])
    assert (np.abs(np.mean(values, axis=0) - true) < 3.5 * np.std(values, axis=0) / 1000**0.5).all()
    assert np.mean(covered, axis=0) == pytest.approx(0.95, abs=0.03)
