import json
from pathlib import Path

import headless
import numpy as np
import pytest

from qgis_support import TEMPORARY, Log, memory_layer, refusal, run, stripe_fields
from support import box, legend_of, point, read, real_set, stripes, write_raster

STORED = headless.ROOT / "tests" / "stored"


@pytest.fixture
def scene(tmp_path):
    image = write_raster(tmp_path / "image.tif", stripes()[0], names=["green", "red", "nir"])
    return {"INPUT": image, "TRAINING": stripe_fields(("<b>crop", "forest", "water"), "c:string"), "CLASS_FIELD": "c"}


def test_map_soft_outputs_and_report(scene):
    soft = dict.fromkeys(("CONFIDENCE", "MEMBERSHIP", "REPORT", "RESULTS"), TEMPORARY)
    made = run("neuralnetwork", **scene, **soft, LAYERS="12, 5")
    assert np.array_equal(read(made["OUTPUT"]), stripes()[1])
    assert legend_of(made["OUTPUT"]) == {1: "<b>crop", 2: "forest", 3: "water"}
    np.testing.assert_allclose(read(made["MEMBERSHIP"]).sum(axis=0), 1, atol=1e-6)
    assert read(made["CONFIDENCE"]).min() > 0.9
    figures, page = json.loads(Path(made["RESULTS"]).read_text()), Path(made["REPORT"]).read_text(encoding="utf-8")
    assert figures["layers"] == [3, 12, 5, 3] and figures["curve"][figures["kept_epoch"] - 1]["held_out_accuracy"] == 1
    assert "Learning curve" in page and "<svg" in page and "&lt;b&gt;crop" in page and "<b>crop" not in page


def test_one_point_a_class_is_enough_and_too_few_epochs_are_reported(scene):
    scene["TRAINING"] = memory_layer([(point(3, 10 + 20 * i), i + 1) for i in range(3)], "c:integer", "Point")
    assert np.array_equal(read(run("neuralnetwork", **scene, REPORT=TEMPORARY)["OUTPUT"]), stripes()[1])
    log = Log()
    run("neuralnetwork", log, **scene, EPOCHS=1, REPORT=TEMPORARY)
    assert "EPOCHS" in log.warnings[0]


def test_a_saved_network_gives_the_same_map_and_memberships():
    inputs = real_set("sentinel")
    first = run("neuralnetwork", **inputs, OUTPUT_NETWORK=TEMPORARY, MEMBERSHIP=TEMPORARY)
    again = run("neuralnetwork", INPUT=inputs["INPUT"], NETWORK=first["OUTPUT_NETWORK"], MEMBERSHIP=TEMPORARY)
    assert legend_of(again["OUTPUT"]) == legend_of(first["OUTPUT"])
    for name in ("OUTPUT", "MEMBERSHIP"):
        np.testing.assert_array_equal(read(again[name]), read(first[name]))


def test_a_saved_network_finds_its_bands_in_another_image(scene, tmp_path):
    saved = run("neuralnetwork", **scene, OUTPUT_NETWORK=TEMPORARY)["OUTPUT_NETWORK"]
    values, truth = stripes(seed=5)
    other = write_raster(tmp_path / "b.tif", values[[2, 0, 0, 1]], names=["NIR", "blue", "green", "red"])
    assert np.array_equal(read(run("neuralnetwork", INPUT=other, NETWORK=saved)["OUTPUT"]), truth)
    assert "do not match" in refusal("neuralnetwork", INPUT=write_raster(tmp_path / "c.tif", values[:2]), NETWORK=saved)
    assert "units" in refusal("neuralnetwork", INPUT=write_raster(tmp_path / "d.tif", values / 1e4), NETWORK=saved)
    assert "not both" in refusal("neuralnetwork", **scene, NETWORK=saved)
    assert "saved network" in refusal("neuralnetwork", INPUT=other)


def test_training_that_cannot_tell_classes_apart_is_refused(scene, tmp_path):
    assert "one class only" in refusal("neuralnetwork", **scene | {"TRAINING": stripe_fields((1, 1), "c:integer")})
    flat = write_raster(tmp_path / "flat.tif", np.full((3, 30, 60), 7, np.uint8))
    assert "same values" in refusal("neuralnetwork", **scene | {"INPUT": flat})


def test_the_network_stored_by_release_1_still_gives_its_labels(tmp_path):
    expected = json.loads((STORED / "network-1-labels.json").read_text())
    image = write_raster(tmp_path / "i.tif", np.array(expected["pixels"], np.uint16).T[:, None])
    made = run("neuralnetwork", INPUT=image, NETWORK=STORED / "network-1.json")["OUTPUT"]
    assert read(made)[0].tolist() == expected["codes"]
    assert legend_of(made) == {1: "crop", 2: "forest", 3: "water"}


@pytest.mark.parametrize("hidden_by", ["area", "nodata"])
def test_other_units_are_refused_though_the_middle_of_the_image_is_not_mapped(tmp_path, hidden_by):
    values, saved = stripes()[0], tmp_path / "network.json"
    training = {"TRAINING": stripe_fields(), "CLASS_FIELD": "class", "EPOCHS": 1}
    run("neuralnetwork", INPUT=write_raster(tmp_path / "i.tif", values), OUTPUT_NETWORK=saved, **training)
    other = np.full((3, 400, 400), 0.1 if hidden_by == "area" else np.nan, np.float32)
    other[:, :30, :60] = values / 10_000
    area = {"AREA": memory_layer([(box(0, 0, 30, 60), 1)])} if hidden_by == "area" else {}
    assert "units differ" in refusal(
        "neuralnetwork", INPUT=write_raster(tmp_path / "o.tif", other), NETWORK=saved, **area
    )
