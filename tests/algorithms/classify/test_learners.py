import json
import os
import subprocess
import sys
from pathlib import Path

import headless
import numpy as np
import pytest

from qgis_support import TEMPORARY, Log, memory_layer, run, stripe_fields
from support import legend_of, point, read, stripes, write_raster


@pytest.mark.parametrize("model", range(4))
def test_each_model_maps_an_image_with_nodata_and_a_useless_band(model, tmp_path):
    values, truth = stripes()
    values = np.concatenate([values, np.full_like(values[:1], 9)])
    values[1, :2], truth[:2] = 0, 255
    image, log = write_raster(tmp_path / "i.tif", values, nodata=0, names=["a", "b", "c", "<flat>"]), Log()
    outputs = dict.fromkeys(("CONFIDENCE", "RUNNER_UP", "REPORT", "RESULTS"), TEMPORARY)
    made = run(
        "machinelearning", log, INPUT=image, TRAINING=stripe_fields(), CLASS_FIELD="class", MODEL=model, **outputs
    )
    assert np.array_equal(read(made["OUTPUT"]), truth) and legend_of(made["OUTPUT"]) == {1: "1", 2: "2", 3: "3"}
    assert read(made["CONFIDENCE"])[2:].mean() > 0.85 and (read(made["RUNNER_UP"]) != truth)[2:].all()
    shares = [band["importance"] for band in json.loads(Path(made["RESULTS"]).read_text())["bands"]]
    page = Path(made["REPORT"]).read_text(encoding="utf-8")
    out_of_bag = json.loads(Path(made["RESULTS"]).read_text())["out_of_bag_accuracy"]
    assert (out_of_bag, "Out-of-bag accuracy" in page) == ((1, True) if model == 0 else (None, False))
    if model != 2:
        assert sum(shares) == pytest.approx(1) and shares[3] == 0
        assert "Band importance" in log.text and "&lt;flat&gt;" in page and "<flat>" not in page
    else:
        assert shares == [None] * 4 and "no measure of band importance" in page


@pytest.mark.parametrize("model", range(4))
def test_one_point_a_class(model, tmp_path):
    values, truth = stripes()
    points = memory_layer([(point(3, 10 + 20 * index), index + 1) for index in range(3)], kind="Point")
    inputs = {"INPUT": write_raster(tmp_path / "i.tif", values), "TRAINING": points, "CLASS_FIELD": "class"}
    assert (read(run("machinelearning", **inputs, MODEL=model)["OUTPUT"]) == truth).mean() > 0.95


@pytest.mark.parametrize("model", range(4))
def test_values_in_very_large_units_give_the_same_map(model, tmp_path):
    values, truth = stripes()
    image = write_raster(tmp_path / "i.tif", (values * 1e-11).astype(np.float32))
    options = {"TRAINING": stripe_fields(), "CLASS_FIELD": "class", "MODEL": model, "TREES": 10, "CONTEXT": model % 2}
    np.testing.assert_array_equal(read(run("machinelearning", INPUT=image, **options)["OUTPUT"]), truth)


def test_without_scikit_learn_the_plugin_loads_and_says_how_to_install_it(tmp_path):
    script = """
import os, sys
sys.modules["sklearn"] = None
import headless
headless.start()
from qgis_support import *
from support import *
inputs = dict(INPUT=write_raster("i.tif", stripes()[0]), TRAINING=stripe_fields(), CLASS_FIELD="class")
print(refusal("machinelearning", **inputs, MODEL=1), read(run("machinelearning", **inputs)["OUTPUT"]).max(), flush=True)
os._exit(0)
"""
    paths = [str(headless.ROOT / "tests/helpers"), str(headless.ROOT / "scripts"), os.environ.get("PYTHONPATH", "")]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(paths), "TMPDIR": str(tmp_path)}
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert "pip install scikit-learn" in done.stdout and done.stdout.endswith(" 3\n"), done.stderr


def test_one_saved_model_maps_several_scenes(tmp_path):
    values, truth = stripes()
    inputs = {"INPUT": write_raster(tmp_path / "i.tif", values), "TRAINING": stripe_fields(), "CLASS_FIELD": "class"}
    model = run("machinelearning", **inputs, OUTPUT_MODEL=TEMPORARY)["OUTPUT_MODEL"]
    for shift in (0, 7, 30):
        scene = write_raster(tmp_path / f"{shift}.tif", np.roll(values, shift, axis=2))
        made = run("applymodel", INPUT=scene, MODEL_FILE=model, NOVELTY=TEMPORARY, CONTEXT=shift % 2)
        assert np.array_equal(read(made["OUTPUT"]), np.roll(truth, shift, axis=1))
        assert legend_of(made["NOVELTY"])[0] == "Like the training data" and not read(made["NOVELTY"]).any()
