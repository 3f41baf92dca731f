"""Labels in their many forms, zones, several maps, and samples that grow or go out to spreadsheets."""

import csv
from pathlib import Path

import numpy as np
import pytest
from osgeo import gdal, ogr
from samples import assessed, edit, holds, label, labelled_sample, noisy, width

from covermap import api
from covermap.core.errors import CovermapError
from support import NORTH, PIXEL, WEST, box, point, read_layer, write_layer, write_map, write_raster

NAMES = {1: "crop", 2: "forest", 3: "water"}
TRUTH = np.tile(np.repeat(np.array([1, 2, 3], np.uint8), 100), (200, 1))
MAP = noisy(TRUTH, 0.2)
TRUE_NAMES = np.array(["", *NAMES.values()])[TRUTH]


@pytest.fixture
def class_map(tmp_path):
    return write_map(tmp_path / "map.tif", MAP, NAMES)


@pytest.fixture
def sample(class_map):
    return labelled_sample(class_map, TRUE_NAMES)


def references(folder, labels):
    """Points, polygons and a raster that give the three stripes these labels."""
    points = [(point(row, 100 * index + 5), code) for index, code in enumerate(labels) for row in range(10)]
    boxes = [(box(0, 100 * index, 10, 10), code) for index, code in enumerate(labels)]
    yield {"reference": write_layer(folder / "points.gpkg", points, {"reference": int})}
    yield {"reference": write_layer(folder / "boxes.gpkg", boxes, {"reference": int})}
    if min(labels) >= 0:
        yield {"reference_raster": write_raster(folder / "truth.tif", np.array([0, *labels], np.uint8)[TRUTH])}


def test_a_zero_that_may_be_a_class_must_be_explained(tmp_path):
    forest = write_raster(tmp_path / "forest.tif", (TRUTH > 1).astype(np.uint8), nodata=0)
    for reference in references(tmp_path, (0, 0, 1)):
        with pytest.raises(CovermapError, match="labelled 0"):
            api.assess(forest, **reference)
        assert assessed(forest, label_table=[[0, "open land"]], **reference)["overall_accuracy"] == pytest.approx(0.5)
        assert assessed(forest, label_table=[[0, 0]], **reference)["overall_accuracy"] == pytest.approx(0.5)
        assert assessed(forest, label_table=[[0, "Ignore"]], **reference)["overall_accuracy"] == 1


def test_a_zero_that_the_map_has_is_a_class_and_a_rasters_background_is_not(tmp_path):
    for reference in references(tmp_path, (0, 0, 1)):
        found = assessed(write_raster(tmp_path / "m.tif", (TRUTH > 1).astype(np.uint8)), **reference)
        assert found["overall_accuracy"] == pytest.approx(2 / 3)
    sparse = write_raster(tmp_path / "sparse.tif", TRUTH * (np.arange(200)[:, None] < 10))
    found = assessed(write_map(tmp_path / "m.tif", TRUTH, NAMES), reference_raster=sparse)
    assert (found["overall_accuracy"], found["used"]) == (1, 3000) and "zeros count as unlabelled" in found["notes"][0]


def test_minus_one_is_unlabelled(tmp_path):
    for reference in references(tmp_path, (1, 2, -1)):
        found = assessed(write_map(tmp_path / "m.tif", TRUTH, NAMES), **reference)
        assert [entry["users_accuracy"] for entry in found["classes"]] == [1, 1, None]


@pytest.mark.parametrize("labels", [("crop", "FOREST"), (1, 2)])
def test_a_sample_survives_a_recode(class_map, sample, tmp_path, labels):
    merged = write_map(tmp_path / "merged.tif", np.where(MAP == 3, 2, 1), {1: "land", 2: "water"})
    found = assessed(merged, reference=sample, label_table=[[each, "land"] for each in labels])
    assert [entry["name"] for entry in found["classes"]] == ["land", "water"] and found["notes"] == []
    water = assessed(class_map, reference=sample)["classes"][2]
    assert found["classes"][1]["area_ha"] == pytest.approx(water["area_ha"])
    assert found["classes"][1]["users_interval"] == pytest.approx(water["users_interval"], abs=0.002)


def test_a_reference_raster_survives_a_recode(tmp_path):
    merged = write_map(tmp_path / "merged.tif", np.where(TRUTH == 3, 2, 1), {1: "land", 2: "water"})
    truth = write_map(tmp_path / "truth.tif", TRUTH, NAMES)
    found = assessed(merged, reference_raster=truth, label_table=[["crop", "land"], [2, "ignore"]])
    assert found["matrix_counts"] == [[20_000, 0], [0, 20_000]]


def test_the_confidence_level(class_map, sample):
    usual, lower = (assessed(class_map, reference=sample, confidence_level=level) for level in (95, 90))
    assert usual["overall_normal_margin"] == pytest.approx(1.96 * usual["overall_se"])
    assert lower["overall_normal_margin"] == pytest.approx(1.645 * usual["overall_se"])
    assert width(lower["overall_interval"]) < width(usual["overall_interval"])
    assert "90 % interval" in lower["page"] and "95 % interval" not in lower["page"]


def test_a_second_interpreter(class_map, sample):
    source = ogr.Open(sample, 1)
    source.GetLayer().CreateField(ogr.FieldDefn("reference2", ogr.OFTString))
    del source
    answers = {4: "swamp", 5: "Cannot tell"}
    edit(
        sample, lambda f: f["point"] <= 21 and f.SetField("reference2", answers.get(f["point"], f["reference"].upper()))
    )
    found = assessed(class_map, reference=sample)
    assert [found["interpreters"][key] for key in ("points", "share", "disagreements")] == [20, 0.95, [4]]
    assert len(found["classes"]) == 3 and "agree on 95.0 %" in found["page"]


@pytest.fixture
def zones(tmp_path):
    rows = [(box(0, 0, 200, 120), "west"), (box(0, 120, 200, 180), "east"), (box(0, 0, 1, 1), "speck")]
    return {"zones": write_layer(tmp_path / "zones.gpkg", rows, {"name": str}), "zone_field": "name"}


@pytest.mark.parametrize("design", [api.Design.STRATIFIED, api.Design.SIMPLE])
def test_a_zone_has_the_figures_of_the_map_clipped_to_it(class_map, zones, tmp_path, design):
    sample = labelled_sample(class_map, TRUTH, design=design)
    found = assessed(class_map, reference=sample, **zones)
    clipped = assessed(write_map(tmp_path / "west.tif", MAP[:, :120], NAMES), reference=sample)
    assert [row["zone"] for row in found["classes"]] == [None] * 3 + ["west"] * 3 + ["east"] * 3
    for row, expected in zip(found["classes"][3:6], clipped["classes"]):
        assert row["area_interval_ha"] == pytest.approx(expected["area_interval_ha"])
    assert holds(found["classes"][3]["area_interval_ha"], 200) and holds(found["classes"][8]["area_interval_ha"], 200)
    assert [zone["overall_accuracy"] is None for zone in found["zones"]] == [False, False, True]


def test_zones_of_polygons_and_rasters(class_map, zones, tmp_path):
    _, boxes, raster = references(tmp_path, (1, 2, 3))
    right = MAP == TRUTH
    assert assessed(class_map, **raster, **zones)["zones"][0]["overall_accuracy"] == pytest.approx(
        right[:, :120].mean()
    )
    found = assessed(class_map, **boxes, **zones)["zones"][1]
    assert found["overall_accuracy"] == pytest.approx(right[:10, 200:210].mean())


def test_several_maps_give_one_table(class_map, sample, tmp_path):
    others = [write_map(tmp_path / f"{share}.tif", noisy(TRUTH, share, 2), NAMES) for share in (0.2, 0.6)]
    found = assessed(class_map, reference=sample, other_maps=others)
    first, same, worse = found["maps"]
    assert worse["overall_interval"] == assessed(others[1], reference=sample)["overall_interval"]
    assert first["p_value"] is None and same["p_value"] > 0.05 > worse["p_value"]
    assert holds(worse["difference_interval"], -0.4 * 2 / 3) and "The maps compared" in found["page"]


@pytest.mark.parametrize("design", [api.Design.STRATIFIED, api.Design.SIMPLE])
def test_enlarging_keeps_every_label_and_the_weights_right(class_map, tmp_path, design):
    small = edit(labelled_sample(class_map, TRUTH, size=150, design=design), lambda f: f.SetField("comment", "seen"))
    large = api.sample(class_map, existing=small, size=600, design=design, output=tmp_path / "large.gpkg")["OUTPUT"]
    rows = read_layer(large)
    keys = ("point", "x", "y", "reference", "comment", "sample_id")
    assert [[row[key] for key in keys] for row in rows[:150]] == [
        [row[key] for key in keys] for row in read_layer(small)
    ]
    assert [row["point"] for row in rows] == list(range(1, 601)) and len({(row["x"], row["y"]) for row in rows}) == 600
    assert sum(row["weight"] for row in rows) == pytest.approx(MAP.size)
    before = assessed(class_map, reference=small)
    assert assessed(class_map, reference=large)["overall_interval"] == pytest.approx(before["overall_interval"])
    assert width(assessed(class_map, reference=label(large, TRUTH))["overall_interval"]) < 0.6 * width(
        before["overall_interval"]
    )
    other = write_map(tmp_path / "other.tif", TRUTH[:150], NAMES)
    for path, size, cause in ((other, 600, "another map"), (class_map, 100, "already has 150")):
        with pytest.raises(CovermapError, match=cause):
            api.sample(path, existing=small, size=size, design=design, output=tmp_path / "no.gpkg")


def test_the_size_for_a_margin_reaches_it(tmp_path):
    codes = np.where(np.arange(400)[:, None] < 12, 1, 2).repeat(500, axis=1)
    chance = np.random.default_rng(0).random(codes.shape)
    truth = np.where(chance < np.where(codes == 1, 0.8, 0.006), 1, 2)
    class_map = write_map(tmp_path / "map.tif", codes, {1: "loss", 2: "stable"})
    sample = labelled_sample(class_map, truth, target_class="Loss", target_margin=0.2)
    assert assessed(class_map, reference=sample)["classes"][0]["area_relative_margin"] == pytest.approx(0.2, abs=0.05)
    more = labelled_sample(class_map, truth, "more.gpkg", existing=sample, target_class=1, target_margin=0.1)
    assert assessed(class_map, reference=more)["classes"][0]["area_relative_margin"] == pytest.approx(0.1, abs=0.025)


def test_the_report_says_what_a_large_stratum_could_hide(tmp_path):
    codes = np.where(np.arange(400)[:, None] < 2, 1, 2).repeat(500, axis=1)
    class_map = write_map(tmp_path / "map.tif", codes, {1: "loss", 2: "stable"})
    found = assessed(class_map, reference=labelled_sample(class_map, codes))
    loss = found["classes"][0]
    assert loss["area_hidden_ha"] == pytest.approx(1990 * 0.00629, rel=0.01)  # Jeffreys's limit for none of 398
    assert (loss["area_se_ha"], loss["area_normal_margin_ha"]) == (0, None) and loss["area_interval_ha"][1] > 22
    assert "unseen in 'stable' (class 2). None of the 398 points" in found["page"]


def fill_in(path, separator=",", decimal=".", above=()):
    """Label a CSV file as someone might in a spreadsheet, sorted by place."""
    with open(path, encoding="utf-8-sig", newline="") as file:
        rows = sorted(csv.DictReader(file), key=lambda row: row["x"])
    with open(path, "w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file, delimiter=separator)
        writer.writerows([*above, [name.title() for name in rows[0]]])
        for row in rows:
            row["reference"] = TRUE_NAMES[int((NORTH - float(row["y"])) / PIXEL), int((float(row["x"]) - WEST) / PIXEL)]
            writer.writerow(value.replace(".", decimal) for value in row.values())
        writer.writerow([""] * 3)
    return path


@pytest.mark.parametrize("style", [(), (";", ",", [["Field season"], []]), ("\t",)])
def test_a_sample_comes_back_from_a_spreadsheet(class_map, sample, tmp_path, style):
    expected = assessed(class_map, reference=sample)["classes"]
    whole = api.sample(class_map, output=tmp_path / "whole.csv")["OUTPUT"]
    assert assessed(class_map, reference=fill_in(whole, *style))["classes"] == expected
    made = api.sample(class_map, output=tmp_path / "blank.gpkg", sheet=tmp_path / "sheet.csv")
    assert "crop" not in Path(made["SHEET"]).read_text(encoding="utf-8")
    assert assessed(class_map, reference=made["OUTPUT"], labels=fill_in(made["SHEET"], *style))["classes"] == expected
    with pytest.raises(CovermapError, match="written with"):
        api.assess(class_map, reference=labelled_sample(class_map, TRUTH, "other.gpkg", seed=1), labels=made["SHEET"])


def test_a_table_of_a_map_with_no_crs(tmp_path):
    class_map = write_map(tmp_path / "map.tif", TRUTH, NAMES, crs=None)
    found = assessed(class_map, reference=fill_in(api.sample(class_map, output=tmp_path / "whole.csv")["OUTPUT"]))
    assert (found["overall_accuracy"], found["estimator"]) == (1, "stratified")


def save_rows(path, rows):
    with open(path, "w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([rows[0], *(row.values() for row in rows)])
    return path


def test_coordinates_that_were_rounded_edited_or_lost(class_map, sample, tmp_path):
    rows = read_layer(sample)
    rounded = save_rows(
        tmp_path / "a.csv", [row | {name: round(row[name], 3) for name in ("lon", "lat")} for row in rows]
    )
    with pytest.raises(CovermapError, match="rounded to 3 decimals"):
        api.assess(class_map, reference=rounded)
    assert assessed(class_map, reference=sample, labels=rounded)["used"] == len(rows)
    rows[4]["lon"] += 0.001
    assert assessed(class_map, reference=save_rows(tmp_path / "b.csv", rows))["damage"]["moved"] == 1
    rows[4]["lon"] = "#N/A"
    with pytest.raises(CovermapError, match="not coordinates at points 5"):
        api.assess(class_map, reference=save_rows(tmp_path / "c.csv", rows))


def test_labels_come_back_from_a_workbook(class_map, tmp_path):
    made = api.sample(class_map, output=tmp_path / "points.gpkg", sheet=tmp_path / "sheet.xlsx")
    rows = [row | {"reference": "crop"} for row in read_layer(made["SHEET"])]
    gdal.VectorTranslate(str(tmp_path / "filled.xlsx"), str(save_rows(tmp_path / "filled.csv", rows)))
    found = assessed(class_map, reference=made["OUTPUT"], labels=tmp_path / "filled.xlsx")
    assert found["used"] == len(rows) and found["classes"][0]["area_ha"] == pytest.approx(600)
