import json
import sys
from pathlib import Path

import numpy as np
import pytest

from covermap import api
from covermap.core.errors import CovermapError
from covermap.rasters.blocks.engine import Engine
from covermap.workflows.classify import mapping
from covermap.workflows.running.job import run
from support import QUIET, box, page_text, point, read, real_set, stripes, write_layer, write_raster

STORED = Path(__file__).parents[2] / "stored"
AREAS = [(box(top, 20 * index + 6, 5, 8), index + 1) for index in range(3) for top in (1, 8, 15, 22)]


def automatic(folder, values, areas=AREAS, **more):
    """The map and the figures."""
    image = write_raster(folder / "image.tif", values)
    training = write_layer(folder / "training.gpkg", areas, {"class": int})
    outputs = {"output": folder / "map.tif", "results": folder / "figures.json", "report": folder / "report.html"}
    api.automatic(image, training=training, class_field="class", **outputs, **more)
    return read(outputs["output"]), json.loads(outputs["results"].read_text())


@pytest.mark.parametrize("bands", [1, 3, 1000])
def test_any_number_of_bands(tmp_path, bands):
    values, truth = stripes(max(bands, 3))
    found, figures = automatic(tmp_path, values[:1] + 500 * truth.astype("u2") ** 2 if bands == 1 else values)
    np.testing.assert_array_equal(found, truth)
    assert figures["held_out"] == pytest.approx({"overall_accuracy": 1, "mean_f1": 1, "areas": 12})
    assert sum(band["importance"] for band in figures["bands"]) == pytest.approx(1)


@pytest.mark.parametrize("shape", [point(9, 9), box(5, 5, 9, 9)])
def test_one_area_a_class_gives_a_map_and_claims_no_accuracy(tmp_path, shape):
    values, truth = stripes()
    found, figures = automatic(tmp_path, values, [(shape, 1), (point(9, 30), 2), (point(9, 50), 3)])
    assert (found == truth).mean() > 0.97
    assert figures["held_out"] is None and "accuracy is unknown" in page_text(tmp_path / "report.html")


def test_a_class_with_one_area_is_mapped_but_not_tested(tmp_path):
    values, truth = stripes()
    found, figures = automatic(tmp_path, values, AREAS[:9])
    np.testing.assert_array_equal(found, truth)
    assert [entry["f1"] for entry in figures["classes"]] == [1, 1, None]


def test_a_mislabelled_area_is_named_and_lowers_the_held_out_accuracy(tmp_path):
    _, figures = automatic(tmp_path, stripes()[0], [*AREAS[:11], (AREAS[11][0], 1)])
    assert [(s["feature"], s["code"], s["looks_like"]) for s in figures["suspect_areas"]] == [(12, 1, 3)]
    assert figures["held_out"]["overall_accuracy"] == pytest.approx(11 / 12, abs=0.03)
    assert "feature 12" in page_text(tmp_path / "report.html")


def test_held_out_accuracy_is_not_fooled_by_areas_that_only_resemble_themselves(tmp_path):
    rng = np.random.default_rng(0)
    values = np.kron(rng.normal(0, 50, (4, 8, 8)), np.ones((10, 10))) + rng.normal(size=(4, 80, 80))
    codes = rng.permutation(64) % 2 + 1
    areas = [(box(10 * (i // 8) + 2, 10 * (i % 8) + 2, 6, 6), int(code)) for i, code in enumerate(codes)]
    found, figures = automatic(tmp_path, values, areas)
    np.testing.assert_array_equal(found[5::10, 5::10].ravel(), codes)
    assert figures["held_out"]["overall_accuracy"] < 0.68


def test_covers_that_differ_only_in_texture(tmp_path):
    rng = np.random.default_rng(0)
    coarse = np.kron(rng.normal(size=(30, 15)), np.ones((3, 3)))
    values = np.hstack([coarse * 0.3, rng.normal(size=(90, 45))])
    areas = [(box(top, left, 12, 20), code) for top in (4, 34, 64) for code, left in ((1, 10), (2, 60))]
    found, figures = automatic(tmp_path, values, areas)
    assert (found[:, :40] == 1).mean() > 0.98 and (found[:, 50:] == 2).mean() > 0.98
    forest, _, trees, _ = figures["members"]
    assert trees["weight"] > forest["weight"]


def test_the_informative_band_matters_most(tmp_path):
    values = np.random.default_rng(0).normal(size=(4, 30, 60))
    values[2] += 6 * stripes()[1]
    _, figures = automatic(tmp_path, values)
    assert figures["bands"][2]["importance"] > 0.7


def test_nodata_stays_so_and_does_not_disturb_its_neighbours(tmp_path):
    values, truth = stripes()
    values = values.astype(np.float32)
    gaps = (np.add(*np.indices(truth.shape)) % 11 == 0) | (np.arange(60) > 55)
    values[1, gaps] = np.nan
    values[0, gaps] = 3e38
    soft = {name: tmp_path / f"{name}.tif" for name in ("membership", "confidence", "runner_up")}
    found, _ = automatic(tmp_path, values, **soft)
    np.testing.assert_array_equal(found, np.where(gaps, 255, truth))
    shares = read(soft["membership"])
    np.testing.assert_allclose(shares.sum(axis=0)[~gaps], 1, atol=1e-5)
    np.testing.assert_array_equal(read(soft["confidence"]), shares.max(axis=0))
    np.testing.assert_array_equal(read(soft["runner_up"])[~gaps], shares.argsort(axis=0)[1][~gaps] + 1)


def test_an_image_of_one_row(tmp_path):
    values, truth = stripes()
    found, _ = automatic(tmp_path, values[:, :1], [(point(0, column), column // 20 + 1) for column in range(2, 60, 5)])
    np.testing.assert_array_equal(found, truth[:1])


def test_blocks_and_threads_change_nothing(tmp_path, monkeypatch):
    found = []
    for engine, held in ((Engine(QUIET, 1), 1 << 23), (Engine(QUIET, 3, block_bytes=90_000), 1)):
        monkeypatch.setattr(mapping, "_SPATIAL_VALUES", held)
        paths = {name: tmp_path / f"{name}{held}.tif" for name in ("OUTPUT", "MEMBERSHIP")}
        run("automatic", real_set("chiapas") | paths, engine)
        found.append([read(path) for path in paths.values()])
    for first, second in zip(*found):
        np.testing.assert_array_equal(first, second)


def test_a_saved_model_makes_the_same_map(tmp_path):
    values = stripes()[0] + np.random.default_rng(1).normal(0, 400, (3, 30, 60))
    model = tmp_path / "model.json"
    automatic(tmp_path, values, output_model=model, membership=tmp_path / "first.tif")
    for context in api.SpatialContext:
        second = tmp_path / f"{context.name}.tif"
        api.applymodel(
            tmp_path / "image.tif", model_file=model, output=tmp_path / "m.tif", membership=second, context=context
        )
        np.testing.assert_array_equal(read(second), read(tmp_path / "first.tif"))


def apply_stored(folder, damage):
    stored = json.loads((STORED / "automatic-model-1.json").read_text())
    damage(stored["classifier"])
    (folder / "model.json").write_text(json.dumps(stored))
    image = write_raster(folder / "image.tif", stripes(seed=5)[0])
    return read(api.applymodel(image, model_file=folder / "model.json", output=folder / "map.tif")["OUTPUT"])


def test_a_stored_model_still_opens(tmp_path):
    np.testing.assert_array_equal(apply_stored(tmp_path, lambda _: None), stripes()[1])


@pytest.mark.parametrize(
    "damage",
    [
        lambda stored: stored["members"].pop(),
        lambda stored: stored.update(weights=[1, 1, -1, 0]),
        lambda stored: stored.update(context=2),
        lambda stored: stored.update(distinct=[[0]]),
        lambda stored: stored["features"].update(scale=[0, 1, 1]),
        lambda stored: stored["features"].update(loadings=[]),
        lambda stored: stored["members"][2].update(stride=0),
        lambda stored: stored["members"][2].update(projection=[[1]]),
        lambda stored: stored["members"][0].update(learner="other"),
        lambda stored: stored["members"][0]["classifier"].update(kind="automatic"),
    ],
)
def test_a_damaged_model_is_refused(tmp_path, damage):
    with pytest.raises(CovermapError, match="damaged"):
        apply_stored(tmp_path, damage)


def test_training_data_that_cannot_teach_is_refused(tmp_path):
    with pytest.raises(CovermapError, match="one class only"):
        automatic(tmp_path, stripes()[0], AREAS[:4])
    (tmp_path / "training.gpkg").unlink()
    with pytest.raises(CovermapError, match="same values"):
        automatic(tmp_path, np.ones((2, 30, 60)))


def test_it_needs_neither_scipy_nor_scikit_learn(tmp_path, monkeypatch):
    for name in [*sys.modules, "scipy", "sklearn"]:
        if name.split(".")[0] in ("scipy", "sklearn"):
            monkeypatch.setitem(sys.modules, name, None)
    values, truth = stripes()
    np.testing.assert_array_equal(automatic(tmp_path, values)[0], truth)
