import json
from pathlib import Path

import numpy as np
import pytest
from qgis.core import QgsCoordinateReferenceSystem, QgsDistanceArea, QgsGeometry, QgsProject, QgsRectangle
from scipy.stats import binomtest

from qgis_support import TEMPORARY, memory_layer, records, refusal, run
from support import NORTH, TRANSFORM, WEST, legend_of, point, read, write_map, write_raster

HALVES = np.repeat(np.array([1, 2], np.uint8), 150)[:, None].repeat(200, axis=1)


@pytest.mark.parametrize(
    ("crs", "transform"),
    [
        ("EPSG:4326", (10, 0.1, 0, 75, 0, -0.1)),
        ("EPSG:4326", (-56.37, 9e-5, 0, -1.45, 0, -9e-5)),
        ("EPSG:3857", (1e6, 3000, 0, 9e6, 0, -3000)),
        ("EPSG:3413", (1e6, 5000, 0, -2e6, 0, -5000)),
        ("EPSG:32633", (2e6, 1000, 0, 5e6, 0, -1000)),
    ],
)
def test_true_ground_hectares_equal_qgis_ellipsoidal_areas(tmp_path, crs, transform):
    rows = records(run("areas", INPUT=write_raster(tmp_path / "m.tif", HALVES, crs=crs, transform=transform))["OUTPUT"])
    measure = QgsDistanceArea()
    measure.setSourceCrs(QgsCoordinateReferenceSystem(crs), QgsProject.instance().transformContext())
    measure.setEllipsoid("EPSG:7030")
    x, size, _, y, _, _ = transform
    for row, top in zip(rows, (y, y - 150 * size)):
        outline = QgsGeometry.fromRect(QgsRectangle(x, top - 150 * size, x + 200 * size, top)).densifyByCount(200)
        assert row["hectares"] == pytest.approx(measure.measureArea(outline) / 1e4, rel=1e-4)


@pytest.mark.parametrize(
    ("crs", "transform", "hectares"),
    [
        ("EPSG:32633", TRANSFORM, 300),
        ("EPSG:2263", (1e6, 100, 0, 2e5, 0, -100), 3e4 * (100 * 1200 / 3937) ** 2 / 1e4),
        ("ESRI:54009", (-1.8e7, 1.8e5, 0, 9e6, 0, -6e4), 3e4 * 1.8e5 * 6e4 / 1e4),
        (None, TRANSFORM, None),
    ],
)
def test_nominal_areas_feet_and_no_crs(tmp_path, crs, transform, hectares):
    result = run(
        "areas", INPUT=write_raster(tmp_path / "m.tif", HALVES, crs=crs, transform=transform), REPORT=TEMPORARY
    )
    expected = {
        "code": 1,
        "name": "1",
        "pixels": 30_000,
        "hectares": hectares and pytest.approx(hectares),
        "share": pytest.approx(0.5),
    }
    assert records(result["OUTPUT"])[0] == expected
    assert ("areas are in pixels" in Path(result["REPORT"]).read_text()) == (crs is None)


@pytest.mark.parametrize("ending", ["gpkg", "shp", "csv"])
def test_saved_figures_keep_their_digits(tmp_path, ending):
    path = write_raster(tmp_path / "m.tif", np.array([[1, 2, 2]], np.uint8), transform=(WEST, 0.03, 0, NORTH, 0, -0.03))
    row = records(run("areas", INPUT=path, OUTPUT=tmp_path / f"areas.{ending}")["OUTPUT"])[0]
    assert [float(row["share"]), float(row["hectares"])] == pytest.approx([1 / 3, 9e-8], rel=1e-7, abs=0)


def test_names_set_in_the_layers_style_are_used(tmp_path):
    from qgis.core import QgsPalettedRasterRenderer, QgsRasterLayer
    from qgis.PyQt.QtGui import QColor

    layer = QgsRasterLayer(write_raster(tmp_path / "m.tif", HALVES))
    classes = [QgsPalettedRasterRenderer.Class(code, QColor("red"), name) for code, name in ((1, "moor"), (2, "2"))]
    layer.setRenderer(QgsPalettedRasterRenderer(layer.dataProvider(), 1, classes))
    assert [row["name"] for row in records(run("areas", INPUT=layer)["OUTPUT"])] == ["moor", "2"]


def test_compare_matches_by_name_and_maps_the_changes(tmp_path):
    before = write_map(tmp_path / "a.tif", [[1, 1, 1, 1, 2, 2, 0, 255]], {1: "forest", 2: "crop"})
    after = write_map(tmp_path / "b.tif", [[2, 1, 1, 3, 1, 255, 1, 1]], {1: "Crop", 2: "forest", 3: "urban"})
    result = run("compare", INPUT=before, OTHER=after, CHANGE=TEMPORARY, REPORT=TEMPORARY)
    pairs = {(row["from_name"], row["to_name"]): row["pixels"] for row in records(result["OUTPUT"])}
    assert pairs == {
        ("forest", "forest"): 1,
        ("forest", "crop"): 2,
        ("forest", "urban"): 1,
        ("crop", "crop"): 1,
        ("Unclassified", "crop"): 1,
    }
    assert read(result["CHANGE"]).tolist() == [[1, 2, 2, 3, 1, 255, 0, 255]]
    assert legend_of(result["CHANGE"]) == {1: "No change", 2: "forest → crop", 3: "forest → urban"}
    assert "60.0 %" in Path(result["REPORT"]).read_text()


def test_mcnemar(tmp_path):
    first, second = (
        np.repeat(codes, [20, 12, 3, 5])[None].repeat(9, 0).astype(np.uint8) for codes in ([1, 1, 2, 2], [1, 2, 1, 2])
    )
    reference = memory_layer([(point(0, column), 1) for column in range(40)], "reference:integer", "Point")
    maps = {"INPUT": write_raster(tmp_path / "a.tif", first), "OTHER": write_raster(tmp_path / "b.tif", second)}
    result = run("compare", REFERENCE=reference, RESULTS=TEMPORARY, REPORT=TEMPORARY, **maps)
    test = json.loads(Path(result["RESULTS"]).read_text())["mcnemar"]
    assert [test[key] for key in ("both", "first_only", "second_only", "neither", "chi_square")] == [
        20,
        12,
        3,
        5,
        81 / 15,
    ]
    assert result["P_VALUE"] == pytest.approx(binomtest(3, 15).pvalue)
    assert test["difference"]["value"] == pytest.approx(-9 / 40)


def test_maps_of_different_places_are_refused(tmp_path):
    far = write_raster(tmp_path / "b.tif", HALVES, transform=(0, 10, 0, 0, 0, -10))
    assert "no pixel in common" in refusal("compare", INPUT=write_raster(tmp_path / "a.tif", HALVES), OTHER=far)
