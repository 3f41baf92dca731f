"""The training report, through Processing: each fault that is planted is named, and sound data is left in peace."""

import html
import json
from pathlib import Path

import numpy as np
import pytest
from qgis.core import QgsVectorLayer

from qgis_support import TEMPORARY, Log, memory_layer, records, refusal, run, stripe_fields
from support import box, point, read, real_set, shared, stripes, write_raster

NAMES = ("forest", "water", "urban")


def evaluate(log=None, **parameters):
    """The figures, with the report's text as 'page' and the scored layer as 'layer'."""
    done = run("evaluate", log, **{"REPORT": TEMPORARY, "RESULTS": TEMPORARY, "FIELDS": TEMPORARY, **parameters})
    figures = json.loads(Path(done["RESULTS"]).read_text(encoding="utf-8"))
    return figures | {"page": Path(done["REPORT"]).read_text(encoding="utf-8"), "layer": done["FIELDS"]}


class Chequers:
    """A 120 x 120 image of 36 squares of three covers, with an area inside each square. Feature ids run from 1."""

    def __init__(self, folder):
        self.path, self.truth = folder / "image.tif", np.add.outer(np.arange(6), np.arange(6)) % 3
        self.means = np.array([[500.0, 1500, 1000], [1000, 500, 1500], [1500, 1000, 500]])
        self.values = self.means[self.truth].transpose(2, 0, 1).repeat(20, axis=1).repeat(20, axis=2)
        self.rows = [[box(20 * r + 5, 20 * c + 5, 10, 10), NAMES[k]] for (r, c), k in np.ndenumerate(self.truth)]

    def image(self):
        return write_raster(self.path, self.values + np.random.default_rng(0).normal(0, 25, self.values.shape))

    def evaluate(self, kind="Polygon", **more):
        training = memory_layer(self.rows, "class:string", kind)
        return evaluate(INPUT=self.image(), TRAINING=training, CLASS_FIELD="class", **more)


@pytest.fixture
def scene(tmp_path):
    return Chequers(tmp_path)


def kinds(found):
    return [finding["kind"] for finding in found["findings"]]


def test_sound_training_data_has_no_findings(scene):
    found = scene.evaluate()
    assert (found["findings"], found["best_rule"]) == ([], "Maximum likelihood")
    assert [(c["pixels"], c["fields"], c["zones"], c["failed"]) for c in found["classes"]] == [(1200, 12, 9, [])] * 3
    assert {(row["pixels"], row["fit"], row["verdict"]) for row in records(found["layer"])} == {(100, 1, "fits")}
    assert len(found["rules"]) == 6 and found["rules"][0]["overall_accuracy"] == 1


def test_several_wrong_labels_are_all_found_and_nothing_else_is_blamed(scene):
    for index, name in ((0, "urban"), (3, "urban"), (1, "forest"), (2, "water")):
        scene.rows[index][1] = name
    found = scene.evaluate()
    suspects = {row["feature"]: row["other_name"] for row in records(found["layer"]) if row["rank"]}
    assert suspects == {1: "forest", 4: "forest", 2: "water", 3: "urban"}
    assert kinds(found)[:4] == ["mislabelled"] * 4
    assert sorted(number for finding in found["findings"][:4] for number in finding["features"]) == [1, 2, 3, 4]


def test_overlapping_classes(scene):
    for row in scene.rows[::2]:
        row[1] = row[1].replace("urban", "barren")
    first = scene.evaluate()["findings"][0]
    assert first["kind"] == "overlap" and first["text"].startswith("barren and urban overlap, JM 0.0")


def test_an_area_across_two_covers_is_mixed(scene):
    scene.rows[0][0] = box(5, 13, 10, 10)
    found = scene.evaluate()
    assert [(f["kind"], f["features"]) for f in found["findings"]] == [("mixed", [1])]
    row = records(found["layer"])[0]
    assert (row["fit"], row["other_name"], row["other_fit"], row["verdict"]) == (0.7, "water", 0.3, "mixed")


def test_edge_pixels_are_noticed_and_trimming_cures_them(scene):
    for row, column in zip(*np.nonzero(scene.truth == 1)):
        scene.values[:, 20 * row : 20 * row + 20, 20 * column : 20 * column + 20] += 70
        scene.values[:, 20 * row + 6 : 20 * row + 14, 20 * column + 6 : 20 * column + 14] -= 70
    assert [c["name"] for c in scene.evaluate()["classes"] if "edges" in c["failed"]] == ["water"]
    assert scene.evaluate(TRIM=1)["findings"] == []


def test_two_covers_in_one_class_call_for_subclasses(scene):
    scene.rows = [[wkt, name.replace("urban", "water")] for wkt, name in scene.rows]
    (finding,) = scene.evaluate()["findings"]
    assert "water has 2" in finding["text"] and "subclasses" in finding["text"]


def test_few_small_bunched_areas(scene):
    scene.rows = [row for row in scene.rows if row[1] != "forest"] + [[box(2, c, 3, 3), "forest"] for c in (2, 8)]
    found = scene.evaluate()
    assert kinds(found) == ["pixels", "fields", "spread"]
    assert "forest has 18. A class needs 100" in found["findings"][0]["text"]


def test_classes_and_features_without_pixels_are_diagnosed_rather_than_refused(scene):
    scene.rows += [[box(500, 500, 5, 5), "cloud"], [None, "water"], [box(0, 0, 2, 2), None]]
    found = scene.evaluate()
    assert kinds(found) == ["empty", "no pixels"] and found["findings"][1]["features"] == [37, 38, 39]
    assert [c["name"] for c in found["classes"]] == ["forest", "urban", "water"]
    assert [(row["pixels"], row["verdict"]) for row in records(found["layer"])[36:]] == [(0, "no pixels")] * 3
    assert "off the image" in found["page"]


def test_the_parts_of_a_dissolved_layer_are_training_areas(scene):
    scene.rows[0][1] = "water"
    parts = {name: [wkt[7:] for wkt, own in scene.rows if own == name] for name in NAMES}
    scene.rows = [[f"MULTIPOLYGON({','.join(parts[name])})", name] for name in NAMES]
    found = scene.evaluate("MultiPolygon")
    assert [c["fields"] for c in found["classes"]] == [11, 12, 13]
    assert found["findings"][0]["text"].startswith("The part of feature 2 at 500105, 4999905 is labelled water")
    water = records(found["layer"])[1]
    assert (water["rank"], water["other_name"], water["fit"]) == (1, "forest", pytest.approx(12 / 13))


def test_points(scene):
    cells = [(row, column) for row in range(3, 120, 6) for column in range(3, 120, 6)]
    scene.rows = [[point(r, c), NAMES[scene.truth[r // 20, c // 20]]] for r, c in cells]
    scene.rows[0][1] = "urban"
    found = scene.evaluate("Point")
    assert [f["text"] for f in found["findings"]] == [
        "Feature 1 is labelled urban but looks like forest: check its label."
    ]


def test_the_patches_of_a_training_raster_are_training_areas(scene, tmp_path):
    labels = np.kron(scene.truth + 1, np.pad(np.ones((10, 10), int), 5)).astype(np.uint8)
    labels[5:15, 5:15] = 3
    found = evaluate(INPUT=scene.image(), TRAINING_RASTER=write_raster(tmp_path / "labels.tif", labels))
    assert [c["fields"] for c in found["classes"]] == [11, 12, 13]
    assert "at 500105, 4999905 is labelled class 3 but looks like class 1" in found["findings"][0]["text"]
    assert [(row["code"], row["other"]) for row in records(found["layer"]) if row["rank"]] == [(3, 1)]


@pytest.mark.parametrize("ending", ["gpkg", "shp"])
def test_the_scored_layer_keeps_its_style_and_can_be_scored_again(scene, tmp_path, ending):
    scene.rows[0][1] = "water"
    first = scene.evaluate(FIELDS=tmp_path / f"a.{ending}")["layer"]
    second = evaluate(INPUT=scene.path, TRAINING=first, CLASS_FIELD="class", FIELDS=tmp_path / f"b.{ending}")["layer"]
    layer = QgsVectorLayer(second)
    assert layer.renderer().classAttribute() == "verdict_2"
    assert {row["verdict_2"] for row in records(layer)} <= {c.value() for c in layer.renderer().categories()}
    assert records(layer)[0]["verdict"] == records(layer)[0]["verdict_2"] == "looks like another class"


def test_names_stay_text_in_the_page(scene):
    name = "<script>{0}</script>"
    scene.rows[0][1] = name
    page = scene.evaluate()["page"]
    assert "<script" not in page and f"{name} has 1" in html.unescape(page)


@pytest.mark.parametrize("bands", [1, 2, 3])
@pytest.mark.parametrize("labels", [(1, 2, 3), (1, 1, 2), (1, 1, 1)])
def test_the_least_that_can_be_drawn(tmp_path, bands, labels):
    image = write_raster(tmp_path / "a.tif", stripes(bands)[0])
    for training in (
        stripe_fields(labels),
        memory_layer([(point(5, 20 * i), k) for i, k in enumerate(labels)], kind="Point"),
    ):
        found = evaluate(INPUT=image, TRAINING=training, CLASS_FIELD="class")
        assert "fields" in kinds(found) and ("one class" in kinds(found)) == (labels == (1, 1, 1))
        assert len(found["rules"]) == ((5 if bands == 1 else 6) if labels == (1, 1, 2) else 0)
        assert "nan" not in found["page"]


def test_an_id_field_is_refused(scene):
    training = memory_layer([(point(index // 100, index % 100), index) for index in range(300)], kind="Point")
    assert "the limit is 255" in refusal("evaluate", INPUT=scene.image(), TRAINING=training, CLASS_FIELD="class")


def test_chiapas_names_the_small_class_the_constant_band_and_the_misnamed_features():
    log = Log()
    found = evaluate(log, **real_set("chiapas"))
    top = found["page"].split("Worth a look")[0]
    for words in ("water has 16", "band 8 is constant", "feature 6 is named barren", "feature 8 is named urban"):
        assert words in top and words in log.text
    assert [c["pixels"] for c in found["classes"]] == [383, 16, 145, 106, 68]
    assert {field["number"] for field in found["fields"] if field["rank"] in (1, 2)} == {6, 8}


@pytest.mark.parametrize(("name", "remarks"), [("landsat", 0), ("sentinel", 3)])
def test_the_amazon_sets_are_left_in_peace_until_a_label_is_swapped(name, remarks):
    given = real_set(name)
    found = evaluate(**given)
    assert [finding["serious"] for finding in found["findings"]] == [False] * remarks
    source = QgsVectorLayer(given["TRAINING"])
    rows = [[feature.geometry().asWkt(), feature["class"]] for feature in source.getFeatures()]
    true, rows[4][1] = rows[4][1], "water" if rows[4][1] != "water" else "forest"
    swapped = memory_layer(rows, "class:string", "MultiPolygon", source.crs().authid())
    first = evaluate(INPUT=given["INPUT"], TRAINING=swapped, CLASS_FIELD="class")["findings"][0]
    assert first["text"].startswith(f"Feature 5 is labelled {rows[4][1]} but looks like {true}")


def test_the_reference_separability_comes_through_processing(tmp_path):
    table = np.loadtxt(shared("statlog_landsat/train.csv"), delimiter=",", skiprows=1, usecols=range(37))
    planes = table.T.reshape(37, 5, -1).astype(np.uint8)
    image, labels = write_raster(tmp_path / "a.tif", planes[16:20]), write_raster(tmp_path / "b.tif", planes[36])
    (pair,) = (p for p in evaluate(INPUT=image, TRAINING_RASTER=labels)["pairs"] if (p["a"], p["b"]) == (3, 4))
    figures = [pair[key] for key in ("bhattacharyya", "jeffries_matusita", "divergence", "transformed_divergence")]
    assert figures == pytest.approx([0.586629, 0.887602, 4.802287, 0.902690], abs=1e-6)


def test_indian_pines_gives_a_small_report_with_a_short_list():
    image, truth = shared("indian_pines/indian_pines.tif"), shared("indian_pines/ground_truth.tif")
    found = evaluate(INPUT=image, TRAINING_RASTER=truth)
    assert len(found["page"]) < 1_000_000 and len(found["pairs"]) == 120
    assert [c["pixels"] for c in found["classes"]] == np.bincount(read(truth).ravel())[1:].tolist()
    assert sum(finding["serious"] for finding in found["findings"]) <= 6
