"""Change maps, their strata, and the ready-made model for an area of change."""

import json
from pathlib import Path

import headless
import numpy as np
import processing
import pytest
from qgis.core import QgsApplication, QgsVectorLayer
from samples import edit, holds, labelled_sample
from scipy.ndimage import maximum_filter

from covermap.rasters.maps.class_map import ClassMap
from qgis_support import TEMPORARY, records, refusal, run
from support import legend_of, read, shared, write_map

NAMES = {1: "crop", 2: "forest", 3: "urban"}


@pytest.fixture
def dates(tmp_path):
    rng = np.random.default_rng(0)
    before = rng.integers(1, 4, (30, 30)).repeat(10, 0).repeat(10, 1)
    after = np.where(rng.random(before.shape) < 0.01, rng.integers(0, 4, before.shape), before)
    after[:3] = 255
    return (
        before,
        after,
        {"INPUT": write_map(tmp_path / "a.tif", before, NAMES), "OTHER": write_map(tmp_path / "b.tif", after, NAMES)},
    )


def is_warm(colour):
    return int(colour[1:3], 16) > int(colour[5:7], 16)


def test_chosen_transitions_stable_classes_and_buffers(dates):
    before, after, maps = dates
    table = ["Forest", "crop", "cleared", 2, 3, "Cleared", "*", "forest", ""]
    result = run("compare", TRANSITIONS=table, STABLE_APART=True, CHANGE=TEMPORARY, STRATA=TEMPORARY, **maps)
    names = ["Stable crop", "Stable forest", "Stable urban", "cleared", "other → forest", "Other change"]
    assert list(legend_of(result["CHANGE"]).values()) == names
    cases = [after == 255, after == 0, before == after, before == 2, after == 2]
    expected = np.select(cases, [255, 0, before, 4, 5], 6)
    assert np.array_equal(read(result["CHANGE"]), expected)
    is_buffer = maximum_filter(np.isin(expected, [4, 5]), 5) & np.isin(expected, [1, 2, 3])
    assert np.array_equal(read(result["STRATA"]), np.where(is_buffer, expected + 6, expected))
    assert legend_of(result["STRATA"])[8] == "Stable forest, beside change"
    colours = ClassMap.open(result["CHANGE"]).stored.colours
    assert is_warm(colours[4]) and not is_warm(colours[5])
    assert "none of the classes" in refusal("compare", TRANSITIONS=["forst", "crop", ""], **maps)


def test_leaving_forest_is_a_loss_even_where_forest_gains_overall(tmp_path):
    names = {1: "NonForest", 2: "Forest"}
    maps = {
        "INPUT": write_map(tmp_path / "a.tif", [[1, 1, 2]], names),
        "OTHER": write_map(tmp_path / "b.tif", [[2, 2, 1]], names),
    }
    stored = ClassMap.open(run("compare", CHANGE=TEMPORARY, **maps)["CHANGE"]).stored
    assert {stored.names[code]: is_warm(stored.colours[code]) for code in (2, 3)} == {
        "NonForest → Forest": False,
        "Forest → NonForest": True,
    }


def test_a_buffer_narrows_the_interval_where_omissions_lie_beside_change(tmp_path):
    before = np.full((400, 400), 2)
    after, truth = before.copy(), np.ones_like(before)
    after[100:130, 100:130] = 1
    truth[98:132, 98:132] = 3
    names = {1: "crop", 2: "forest"}
    maps = {"INPUT": write_map(tmp_path / "a.tif", before, names), "OTHER": write_map(tmp_path / "b.tif", after, names)}
    made = run("compare", STABLE_APART=True, CHANGE=tmp_path / "change.tif", STRATA=tmp_path / "strata.tif", **maps)
    sample = labelled_sample(made["CHANGE"], np.where(truth == 3, 3, 2), strata=made["STRATA"])
    result = run("assess", INPUT=made["CHANGE"], REFERENCE=sample, RESULTS=TEMPORARY)
    loss = json.loads(Path(result["RESULTS"]).read_text(encoding="utf-8"))["classes"][2]
    assert (loss["mapped_ha"], loss["area_ha"]) == pytest.approx((9, 11.56)) and loss["users_interval"][0] > 0.92


def test_a_sample_saved_as_csv_comes_back_through_the_toolbox(dates, tmp_path):
    _, _, maps = dates
    path = run("sample", INPUT=maps["INPUT"], OUTPUT=tmp_path / "points.csv")["OUTPUT"]
    assert run("assess", INPUT=maps["INPUT"], REFERENCE=path, REFERENCE_FIELD="map_name")["OVERALL_ACCURACY"] == 1
    points = QgsVectorLayer(f"{Path(path).as_uri()}?xField=lon&yField=lat&crs=EPSG:4326", "points", "delimitedtext")
    assert run("assess", INPUT=maps["INPUT"], REFERENCE=points, REFERENCE_FIELD="map_name")["OVERALL_ACCURACY"] == 1


def test_the_change_model_on_costa_rica(tmp_path):
    """The labels are a forest's maps of the two dates, which stand in for an interpreter."""
    folder = Path(shared("products/change_costarica/labels.gpkg")).parent
    inputs = {
        "EARLIER": str(folder / "image_1986.tif"),
        "LATER": str(folder / "image_2001.tif"),
        "TRAINING": str(folder / "labels.gpkg"),
        "EARLIER_FIELD": "class_1986",
        "LATER_FIELD": "class_2001",
        "TRANSITIONS": ["Forest", "NonForest", "Forest loss", "NonForest", "Forest", "Forest gain"],
    }
    model = QgsApplication.processingRegistry().createAlgorithmById("covermap:Two dates to area of change")
    paths = {
        each.description(): tmp_path / f"{each.description()}.{each.defaultFileExtension()}"
        for each in model.destinationParameterDefinitions()
    }
    processing.run(model, inputs | headless.model_outputs(model, paths))
    assert not paths["Area report"].exists() and len({row["stratum"] for row in records(paths["Sample points"])}) == 6

    before, after = (
        read(
            run(
                "machinelearning", INPUT=inputs[date], TRAINING=inputs["TRAINING"], CLASS_FIELD=inputs[f"{date}_FIELD"]
            )["OUTPUT"]
        )
        for date in ("EARLIER", "LATER")
    )
    truth = np.where(before == after, before, before + 2)
    grid = ClassMap.open(paths["Change map"]).grid
    names = legend_of(paths["Change map"])
    assert list(names.values()) == ["Stable Forest", "Stable NonForest", "Forest loss", "Forest gain"]
    sample = edit(
        paths["Sample points"],
        lambda f: f.SetField("reference", names[truth[tuple(map(int, grid.to_pixel(f["x"], f["y"])))]]),
    )
    processing.run(model, inputs | {"LABELLED": sample} | headless.model_outputs(model, paths))
    figures = json.loads(paths["Figures"].read_text(encoding="utf-8"))
    assert (figures["describes"], figures["notes"], figures["used"]) == ("the whole map", [], len(records(sample)))
    assert holds(figures["classes"][2]["area_interval_ha"], 0.09 * (truth == 3).sum())
