import json
from pathlib import Path

import numpy as np
import pytest

from qgis_support import TEMPORARY, run
from spatial_support import accuracy, held_out, indian_pines, rivers
from support import read, real_set, write_raster


def labels_for(truth, kind):
    if kind == "all":
        return truth
    if kind == "scattered":
        return truth * (np.random.default_rng(0).random(truth.shape) < 0.05)
    rows, columns = np.indices(truth.shape)  # as an analyst draws them: well inside the land, and bits of one river
    patches = (rows % 40 < 12) & np.isin(columns // 8, [0, 4, 8, 10, 14, 17])
    return truth * np.where(truth == 3, (rows % 40 < 12) & (columns < 35), patches)


@pytest.mark.parametrize("kind", ["all", "scattered", "patches"])
def test_it_keeps_rivers_and_boundaries_as_context_does(tmp_path, kind):
    values, truth = rivers(8)
    inputs = {
        "INPUT": write_raster(tmp_path / "i.tif", values),
        "TRAINING_RASTER": write_raster(tmp_path / "t.tif", labels_for(truth, kind)),
    }
    is_right = read(run("automatic", **inputs)["OUTPUT"]) == truth
    assert is_right[truth < 3].mean() > 0.999
    assert is_right[truth == 3].mean() > 0.99


def test_indian_pines_reaches_ninety_five_percent():
    assert accuracy([indian_pines()], lambda inputs: run("automatic", **inputs)["OUTPUT"]) >= 0.95


@pytest.mark.parametrize("name", ["landsat", "sentinel"])
def test_held_out_polygons(name):
    assert accuracy(held_out(name), lambda inputs: run("automatic", **inputs)["OUTPUT"]) > 0.98


def test_it_finds_the_two_chiapas_polygons_whose_codes_are_swapped():
    made = run("automatic", **real_set("chiapas"), RESULTS=TEMPORARY)
    suspects = json.loads(Path(made["RESULTS"]).read_text())["suspect_areas"]
    assert {6, 8} <= {suspect["feature"] for suspect in suspects[:4]}
