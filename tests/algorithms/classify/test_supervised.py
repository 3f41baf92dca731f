"""The supervised algorithms on real and planted scenes, through every interface."""

import json
import subprocess
from pathlib import Path

import headless
import numpy as np
import processing
import pytest
from osgeo import gdal
from qgis.core import QgsProcessingException, QgsProject, QgsRasterLayer
from textbook import Textbook

from covermap.core.signatures import Signatures
from qgis_support import TEMPORARY, Log, memory_layer, refusal, run, stripe_fields
from support import TRANSFORM, box, legend_of, read, real_set, shared, stripes, write_raster

COUNTS = {"landsat": [1124, 220, 2271, 795], "sentinel": [204, 1056, 614, 496], "chiapas": [383, 16, 145, 106, 68]}
STORED = headless.ROOT / "tests" / "stored"


def legend_rows(layer):
    return [(entry.value, entry.label) for entry in layer.renderer().classes()]


@pytest.mark.parametrize("name", COUNTS)
def test_training_pixel_counts(name):
    assert Signatures.load(run("signatures", **real_set(name))["OUTPUT"]).counts.tolist() == COUNTS[name]


@pytest.mark.parametrize("name", ["landsat", "sentinel"])
@pytest.mark.parametrize("rule", range(5))
def test_real_maps_equal_the_textbook_on_every_pixel(name, rule, tmp_path):
    inputs = real_set(name)
    image = read(inputs["INPUT"])
    canvas = gdal.Translate("", inputs["INPUT"], format="MEM", bandList=[1])
    canvas.GetRasterBand(1).Fill(0)
    gdal.Rasterize(canvas, inputs["TRAINING"], attribute="class_id")
    codes, pixels = canvas.ReadAsArray().ravel(), image.reshape(len(image), -1)
    expected = np.array([1, 2, 3, 4, 0])[Textbook(pixels[:, codes > 0], codes[codes > 0]).predict(rule, pixels)]
    assert np.array_equal(read(run("supervised", RULE=rule, **inputs)["OUTPUT"]).ravel(), expected)


def test_indian_pines_with_fewer_pixels_than_bands():
    result = run(
        "supervised",
        INPUT=shared("indian_pines/indian_pines.tif"),
        TRAINING_RASTER=shared("indian_pines/train_10pct.tif"),
    )
    truth = read(shared("indian_pines/test_90pct.tif"))
    assert (read(result["OUTPUT"]) == truth)[truth > 0].mean() >= 0.75


@pytest.mark.parametrize("name", COUNTS)
def test_console_model_and_command_line_agree_and_show_one_named_row_a_class(name, tmp_path):
    inputs = real_set(name)
    processing.runAndLoadResults("covermap:supervised", inputs | {"OUTPUT": str(tmp_path / "console.tif")})
    model = headless.one_step_model("covermap:supervised", inputs, ["OUTPUT"], tmp_path / "saved.model3")
    processing.runAndLoadResults(model, headless.model_outputs(model, {"OUTPUT": tmp_path / "model.tif"}))
    command = headless.qgis_process_arguments("covermap:supervised", inputs | {"OUTPUT": tmp_path / "command.tif"})
    subprocess.run(command, env=headless.qgis_process_environment(), check=True, capture_output=True)
    for other in ("model.tif", "command.tif"):
        assert np.array_equal(read(tmp_path / other), read(tmp_path / "console.tif"))
    names = legend_of(tmp_path / "console.tif")
    assert "water" in names.values() and len(names) == len(COUNTS[name])
    layers = [*QgsProject.instance().mapLayers().values(), QgsRasterLayer(str(tmp_path / "command.tif"))]
    assert [legend_rows(layer) for layer in layers] == [list(names.items())] * 3
    water = next(entry.color for entry in layers[0].renderer().classes() if entry.label == "water")
    assert water.blue() > max(water.red(), water.green())


def test_soft_outputs_and_the_class_map_format(tmp_path):
    values, truth = stripes()
    values[:, 0, 0] = 9
    inputs = {"INPUT": write_raster(tmp_path / "i.tif", values, 9), "TRAINING": stripe_fields(), "CLASS_FIELD": "class"}
    result = run("supervised", CONFIDENCE=TEMPORARY, MEMBERSHIP=TEMPORARY, RUNNER_UP=TEMPORARY, **inputs)
    shares, labels, second = (read(result[name]) for name in ("MEMBERSHIP", "OUTPUT", "RUNNER_UP"))
    assert np.isnan(shares[:, 0, 0]).all() and labels[0, 0] == second[0, 0] == 255
    assert np.allclose(shares[:, 1:].sum(axis=0), 1) and np.array_equal(shares[:, 1:].argmax(axis=0) + 1, truth[1:])
    assert np.array_equal(read(result["CONFIDENCE"])[1:], shares[:, 1:].max(axis=0))
    assert (second[1:] != labels[1:]).all()
    info = gdal.Info(result["OUTPUT"], format="json")
    assert info["bands"][0]["block"] == [256, 256] and info["bands"][0]["noDataValue"] == 255
    assert info["metadata"]["IMAGE_STRUCTURE"]["COMPRESSION"] == "DEFLATE"
    assert info["geoTransform"] == list(TRANSFORM)


@pytest.mark.parametrize("how", [{"SUBCLASS_FIELD": "kind"}, {"SUBCLASSES": 4}])
def test_subclasses_are_scored_apart_and_mapped_as_one(how, tmp_path):
    truth = np.repeat([0, 1, 2], 20)[None].repeat(30, axis=0)
    values = np.array([100, 480, 900])[truth] + np.random.default_rng(0).normal(0, 20, (2, 30, 60))
    rows = [(box(5, 5 + 20 * i, 20, 10), *labels) for i, labels in enumerate([(1, "dark"), (2, None), (1, "Bright")])]
    inputs = {"INPUT": write_raster(tmp_path / "i.tif", values), "CLASS_FIELD": "class", "RULE": 2}
    inputs["TRAINING"] = memory_layer(rows, "class:integer,kind:string")
    assert (read(run("supervised", **inputs)["OUTPUT"]) == np.array([1, 2, 1])[truth]).mean() < 0.7
    result = run("supervised", OUTPUT_SIGNATURES=TEMPORARY, **inputs, **how)
    assert np.array_equal(read(result["OUTPUT"]), np.array([1, 2, 1])[truth])
    assert [(m.code, m.moments.count) for m in Signatures.load(result["OUTPUT_SIGNATURES"]).members] == [
        (1, 200),
        (1, 200),
        (2, 200),
    ]


def test_signature_file_holds_the_statistics_and_trimming_drops_the_edge(tmp_path):
    values, _ = stripes()
    image = write_raster(tmp_path / "i.tif", values)
    stored = json.loads(
        Path(
            run("signatures", INPUT=image, TRAINING=stripe_fields(), CLASS_FIELD="class", TRIM=2)["OUTPUT"]
        ).read_text()
    )
    first, pixels = stored["signatures"][0], values[:, 12:18, 7:13].reshape(3, -1)
    assert first["count"] == 36
    for key, expected in {
        "mean": pixels.mean(1),
        "deviation": pixels.std(1, ddof=1),
        "covariance": np.cov(pixels),
        "minimum": pixels.min(1),
        "maximum": pixels.max(1),
    }.items():
        assert np.allclose(first[key], expected)


def test_priors_table_by_name(tmp_path):
    values = np.random.default_rng(0).normal(100, 10, (2, 30, 60))
    inputs = {"INPUT": write_raster(tmp_path / "i.tif", values), "CLASS_FIELD": "class", "PRIORS": 2}
    inputs["TRAINING"] = stripe_fields(["a", "b"], "class:string")
    assert (read(run("supervised", PRIOR_TABLE=["A", 0.001, "b", "0.999"], **inputs)["OUTPUT"]) == 2).all()
    assert "no row for 'b'" in refusal("supervised", PRIOR_TABLE=["a", 1], **inputs)
    assert "Row 2" in refusal("supervised", PRIOR_TABLE=["a", 1, "b", "much"], **inputs)


def test_cancelling_keeps_the_earlier_output_and_leaves_nothing_else(tmp_path):
    image = write_raster(tmp_path / "i.tif", np.tile(stripes()[0], (1, 20, 10)))
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / "map.tif").write_text("earlier")
    log, seen = Log(), []
    log.progressChanged.connect(lambda done: (seen.append(done), done > 30 and log.cancel()))
    with pytest.raises(QgsProcessingException):
        run(
            "supervised",
            log,
            INPUT=image,
            TRAINING=stripe_fields(),
            CLASS_FIELD="class",
            OUTPUT=tmp_path / "out" / "map.tif",
        )
    assert seen == sorted(seen) and 30 < seen[-1] < 100
    assert [(path.name, path.read_text()) for path in (tmp_path / "out").iterdir()] == [("map.tif", "earlier")]


def test_files_stored_by_format_version_1_still_open(tmp_path):
    values, truth = stripes()
    result = run("classify", INPUT=write_raster(tmp_path / "i.tif", values), SIGNATURES=STORED / "signatures-1.json")
    assert np.array_equal(read(result["OUTPUT"]), truth)
    assert legend_of(result["OUTPUT"]) == legend_of(STORED / "class-map-1.tif") == {1: "crop", 2: "forest", 3: "water"}
