"""Accuracy assessment against published examples, through QGIS."""

import json
from pathlib import Path

import numpy as np
import processing
import pytest
from qgis.core import QgsCoordinateReferenceSystem

from qgis_support import TEMPORARY, Log, memory_layer, refusal, run
from support import NORTH, WEST, box, page_text, point, stripes, write_map, write_raster

OLOFSSON = [[66, 0, 5, 4], [0, 55, 8, 12], [1, 0, 153, 11], [2, 1, 9, 313]]
CONGALTON = [[65, 4, 22, 24], [6, 81, 5, 8], [0, 11, 85, 19], [4, 7, 3, 90]]
NAMES = {1: "crop", 2: "forest", 3: "water"}
TRUTH = stripes()[1].astype(np.uint8)


def assess(log=None, **parameters):
    result = run("assess", log, REPORT=TEMPORARY, RESULTS=TEMPORARY, **parameters)
    page = page_text(result["REPORT"])
    assert "nan" not in page.lower().split("</style>")[1]
    return json.loads(Path(result["RESULTS"]).read_text(encoding="utf-8")) | result | {"page": page}


def column(figures, key):
    return [entry[key] for entry in figures["classes"]]


def points(rows, fields="reference:string"):
    return memory_layer([(point(row, col), *rest) for row, col, *rest in rows], fields, "Point")


def matrix_points(matrix, tops):
    return [
        (top, col, code)
        for top, row in zip(tops, matrix)
        for col, code in enumerate(np.repeat([1, 2, 3, 4], row).tolist())
    ]


def test_olofsson_2014(tmp_path):
    codes = np.repeat(np.arange(1, 5, dtype=np.uint8), [100, 75, 1600, 3225])[:, None].repeat(2000, axis=1)
    path = write_raster(tmp_path / "map.tif", codes, transform=(WEST, 30, 0, NORTH, 0, -30))
    rows = [(3 * row + 1, 3 * col + 1, code) for row, col, code in matrix_points(OLOFSSON, [0, 100, 175, 1775])]
    found = assess(INPUT=path, REFERENCE=points(rows, "reference:integer"))
    assert found["matrix_counts"] == OLOFSSON and found["estimator"] == "post-stratified"
    assert (found["OVERALL_ACCURACY"], 1.96 * found["OVERALL_SE"]) == pytest.approx((0.946512, 0.018484), abs=1e-6)
    for key, factor, tolerance, expected in (
        ("users_accuracy", 1, 1e-6, [0.88, 0.733333, 0.927273, 0.963077]),
        ("users_se", 1.96, 1e-6, [0.074041, 0.100757, 0.039745, 0.020534]),
        ("producers_accuracy", 1, 1e-6, [0.748661, 0.847156, 0.934509, 0.961609]),
        ("producers_se", 1.96, 1e-6, [0.213310, 0.254408, 0.034324, 0.018362]),
        ("area_ha", 1, 0.01, [21157.76, 11686.15, 285769.93, 581386.15]),
        ("area_se_ha", 1.96, 0.01, [6157.63, 3755.83, 15509.84, 16281.66]),
    ):
        assert factor * np.array(column(found, key)) == pytest.approx(expected, abs=tolerance)
    assert "assumes that within each map class" in found["page"]

    table = [1, 0.7, 2, 0.6, 3, 0.9, 4, 0.95]
    assert run("sample", INPUT=path, TARGET_SE=0.01, ACCURACY_TABLE=table, ALLOCATION=3)["OUTPUT"].featureCount() == 641


@pytest.mark.parametrize("recorded", [True, False])
def test_stehman_2014(tmp_path, recorded):
    mapped = ["AAAAAAABBB", "ABBBBBBBBB", "BBCCCCCCBB", "DDDDDDDDDD"]
    true = ["AAAAACBABC", "ABBBBBAABB", "CCCCCDDBBA", "DDDDDDDCCB"]
    heights, tops = [400, 300, 200, 100], [0, 400, 700, 900]
    codes = np.array([[ord(letter) - 64 for letter in row] for row in mapped]).repeat(heights, 0).repeat(10, 1)
    rows = [(tops[h], 10 * i, true[h][i], h + 1, heights[h] * 10) for h in range(4) for i in range(10)]
    inputs = {"INPUT": write_map(tmp_path / "map.tif", codes, dict(enumerate("ABCD", 1)))}
    if recorded:
        inputs["REFERENCE"] = points(rows, "reference:string,stratum:integer,weight:double")
    else:
        inputs["REFERENCE"] = points([row[:3] for row in rows])
        inputs["STRATA"] = write_raster(
            tmp_path / "strata.tif", np.repeat([1.0, 2, 3, 4], heights)[:, None].repeat(100, 1)
        )
    found = assess(**inputs)
    a, b, c, _ = found["classes"]
    assert (found["OVERALL_ACCURACY"], found["OVERALL_SE"]) == pytest.approx((0.63, 0.0846422), abs=1e-7)
    assert [each[key] / 1000 for each in (a, c) for key in ("area_ha", "area_se_ha")] == pytest.approx(
        [0.35, 0.0822478, 0.2, 0.0642798], abs=1e-7
    )
    figures = [b[key] for key in ("users_accuracy", "users_se", "producers_accuracy", "producers_se")]
    assert figures == pytest.approx([0.5744681, 0.1247822, 0.7941176, 0.1165479], abs=1e-7)


def test_congalton_1991(tmp_path):
    codes = np.array([np.where(np.arange(120) < sum(row), code, 0) for code, row in enumerate(CONGALTON, 1)], np.uint8)
    path = write_raster(tmp_path / "map.tif", codes.repeat(50, axis=0), nodata=0)
    found = assess(INPUT=path, REFERENCE=points(matrix_points(CONGALTON, range(0, 200, 50))))
    keys = ("OVERALL_ACCURACY", "KAPPA", "kappa_of_counts", "quantity_disagreement", "allocation_disagreement")
    assert [found[key] for key in keys] == pytest.approx([0.739631, 0.653516, 0.653516, 0.092166, 0.168203], abs=1e-6)
    assert found["kappa_of_counts_variance"] == pytest.approx(0.00076995, abs=1e-8)


@pytest.fixture
def class_map(tmp_path):
    codes = TRUTH.copy()
    codes[0, :10], codes[1, :10] = 0, 255
    return write_map(tmp_path / "map.tif", codes, NAMES)


GOOD = [
    (5, 5, "crop"),
    (6, 5, " CROP"),
    (7, 5, "2"),
    (5, 25, "Forest"),
    (6, 25, "forest"),
    (5, 45, "3.0"),
    (6, 45, "water"),
]


def test_names_codes_another_crs_and_points_left_out(class_map):
    layer = points([*GOOD, (0, 0, "crop"), (0, 1, "water"), (1, 0, "crop"), (90, 90, "crop"), (9, 9, None), (9, 8, "")])
    options = {"INPUT": layer, "TARGET_CRS": QgsCoordinateReferenceSystem("EPSG:4326"), "OUTPUT": TEMPORARY}
    found = assess(INPUT=class_map, REFERENCE=processing.run("native:reprojectlayer", options)["OUTPUT"])
    assert found["matrix_counts"] == [[2, 1, 0], [0, 2, 0], [0, 0, 2], [1, 0, 1]]
    assert found["left_out"] == {"off the map": 1, "on nodata": 1, "unlabelled": 2}
    assert found["OVERALL_ACCURACY"] == pytest.approx((580 * 2 / 3 + 1200) / 1790)
    assert sum(column(found, "area_ha")) == pytest.approx(17.9)
    forest = found["classes"][1]
    assert forest["users_se"] == 0 and forest["users_interval"] == pytest.approx([0.025**0.5, 1])


def test_unclassified_counts_as_error_even_without_a_point(class_map):
    assert assess(INPUT=class_map, REFERENCE=points(GOOD))["OVERALL_ACCURACY"] == pytest.approx(
        (580 * 2 / 3 + 1200) / 1790
    )


def test_a_one_point_stratum(class_map):
    found = assess(INPUT=class_map, REFERENCE=points(GOOD[:-1]))
    assert found["OVERALL_ACCURACY"] > 0 and found["OVERALL_SE"] is None
    assert [se is None for se in column(found, "users_se")] == [False, False, True]
    assert "two labelled points in &#39;water&#39;" in found["page"]


def test_an_empty_stratum(class_map):
    found = assess(INPUT=class_map, REFERENCE=points(GOOD[:-2]))
    assert found["OVERALL_ACCURACY"] is None and "'water'" in found["overall_not_estimable"]
    assert column(found, "users_accuracy") == [pytest.approx(2 / 3), 1, None]
    assert column(found, "area_ha") == [None] * 3


def test_classes_missing_on_one_side(class_map):
    log = Log()
    found = assess(log, INPUT=class_map, REFERENCE=points([*GOOD[:-2], (5, 45, "urban"), (6, 45, "Urban")]))
    water, urban = found["classes"][2:]
    assert (water["users_accuracy"], water["producers_accuracy"], water["area_se_ha"]) == (0, None, None)
    assert (urban["users_accuracy"], urban["producers_accuracy"], urban["producers_se"]) == (None, 0, None)
    assert "check their spelling: urban" in log.text
    assert "None of the reference classes" in refusal("assess", INPUT=class_map, REFERENCE=points([(5, 5, "x")]))
    assert "1 have no label" in refusal("assess", INPUT=class_map, REFERENCE=points([(5, 5, None)]))


def test_polygons_give_plain_proportions(class_map):
    layer = memory_layer([(box(0, 0, 4, 25), "Crop"), (box(10, 38, 5, 10), 3)], "kind:string")
    found = assess(INPUT=class_map, REFERENCE=layer, REFERENCE_FIELD="kind")
    assert found["matrix_counts"] == [[60, 0, 0], [20, 0, 10], [0, 0, 40], [10, 0, 0]]
    assert found["OVERALL_ACCURACY"] == pytest.approx(100 / 140)
    assert found["OVERALL_SE"] is found["kappa_variance"] is found["kappa_of_counts_variance"] is None
    assert column(found, "users_se") == column(found, "area_ha") == [None] * 3
    assert "10 labelled pixels are nodata" in found["page"]


def test_rasters_equal_scikit_learn_and_match_by_name(tmp_path):
    from sklearn.metrics import cohen_kappa_score, confusion_matrix, f1_score

    rng = np.random.default_rng(0)
    true = rng.integers(1, 4, (300, 400))
    mapped = np.where(rng.random(true.shape) < 0.7, true, rng.integers(1, 4, true.shape))
    ours = write_map(tmp_path / "map.tif", mapped, NAMES)
    floats = write_raster(tmp_path / "true.tif", np.pad(true, (0, 5)).astype(np.float32))
    renumbered = write_map(
        tmp_path / "other.tif", np.array([0, 3, 700, 1])[true], {3: "Crop", 700: "forest", 1: "water"}
    )
    for reference in (floats, renumbered):
        found = assess(INPUT=ours, REFERENCE_RASTER=reference)
        assert found["matrix_counts"] == confusion_matrix(mapped.ravel(), true.ravel()).tolist()
        assert found["KAPPA"] == pytest.approx(cohen_kappa_score(mapped.ravel(), true.ravel()))
        assert column(found, "f1") == pytest.approx(f1_score(true.ravel(), mapped.ravel(), average=None))
    translated = write_map(tmp_path / "fr.tif", true, {1: "culture", 2: "forêt", 3: "eau"})
    assert "by code" in refusal("assess", INPUT=ours, REFERENCE_RASTER=translated)
    assert assess(INPUT=ours, REFERENCE_RASTER=translated, MATCH=1)["KAPPA"] == found["KAPPA"]


def test_what_is_not_a_class_map_is_refused(tmp_path):
    assert "holds the value 0.5" in refusal("areas", INPUT=write_raster(tmp_path / "a.tif", np.full((3, 3), 0.5)))
    assert "holds the value -1" in refusal(
        "sample", INPUT=write_raster(tmp_path / "b.tif", np.full((3, 3), -1, np.int16))
    )
    assert "has 3 bands" in refusal("areas", INPUT=write_raster(tmp_path / "c.tif", stripes()[0]))
    assert "limit is 1,000" in refusal(
        "areas", INPUT=write_raster(tmp_path / "d.tif", np.arange(1600.0).reshape(40, 40))
    )


def test_class_names_stay_text(tmp_path):
    path = write_map(tmp_path / "map.tif", TRUTH, {1: "<script>x</script>", 2: "=1+1", 3: "{{ 7 * 7 }}"})
    page = assess(INPUT=path, REFERENCE=points([(row, col, col // 20 + 1) for row in (1, 2) for col in (5, 25, 45)]))[
        "page"
    ]
    assert "<script" not in page and "&lt;script&gt;x" in page and "{{ 7 * 7 }}" in page
    assert "'=1+1" in Path(run("areas", INPUT=path, OUTPUT=tmp_path / "areas.csv")["OUTPUT"]).read_text()
