import numpy as np
import pytest
from scipy import ndimage

from qgis_support import TEMPORARY, run, stripe_fields
from spatial_support import accuracy, held_out, indian_pines, rivers
from support import REAL_SETS, read, stripes, write_raster


@pytest.fixture
def river_scene(tmp_path):
    values, truth = rivers(8)
    image, labels = write_raster(tmp_path / "i.tif", values), write_raster(tmp_path / "t.tif", truth)
    return {"INPUT": image, "TRAINING_RASTER": labels}, values, truth


def test_it_clears_speckle_and_keeps_rivers_that_a_majority_filter_loses(river_scene):
    inputs, _, truth = river_scene
    plain, context = (read(run("supervised", CONTEXT=on, **inputs)["OUTPUT"]) for on in (0, 1))
    majority = np.argmax([ndimage.uniform_filter(1.0 * (plain == code), 3) for code in (1, 2, 3)], axis=0) + 1
    land = truth < 3
    assert (plain == truth)[land].mean() < 0.9
    assert (context == truth)[land].mean() > max((majority == truth)[land].mean(), 0.999)
    assert (context == 3)[~land].mean() > 0.99 > 0.05 > (majority == 3)[~land].mean()


def test_no_strength_is_no_context(river_scene):
    plain, weak = (read(run("supervised", CONTEXT=on, CONTEXT_STRENGTH=0, **river_scene[0])["OUTPUT"]) for on in (0, 1))
    np.testing.assert_array_equal(plain, weak)


@pytest.mark.parametrize(
    "options", [{"REJECT_PROBABILITY": 0.2}, {"RULE": 2, "MAX_DISTANCE": 50}, {"RULE": 3}, {"RULE": 4, "MAX_ANGLE": 1}]
)
def test_rejected_and_nodata_pixels_stay_so_and_soft_outputs_agree(tmp_path, options):
    values = stripes()[0].astype(np.float32)
    values[1, 3:6, 18:24] = np.nan
    inputs = {"INPUT": write_raster(tmp_path / "i.tif", values), "TRAINING": stripe_fields(), "CLASS_FIELD": "class"}
    plain = read(run("supervised", **inputs, **options)["OUTPUT"])
    made = run("supervised", CONTEXT=1, MEMBERSHIP=TEMPORARY, CONFIDENCE=TEMPORARY, **inputs, **options)
    labels, shares, sure = (read(made[name]) for name in ("OUTPUT", "MEMBERSHIP", "CONFIDENCE"))
    assert (plain == 0).any()
    np.testing.assert_array_equal(labels, plain)
    given_a_class = (labels > 0) & (labels < 255)
    np.testing.assert_array_equal(shares.argmax(axis=0)[given_a_class] + 1, labels[given_a_class])
    np.testing.assert_allclose(shares.sum(axis=0)[labels < 255], 1, atol=1e-5)
    assert (sure[labels == 0] == 0).all() and np.isnan(sure[labels == 255]).all()


def test_a_pixel_without_a_direction_stays_unclassified(tmp_path):
    values = stripes()[0]
    values[:, 2, 2] = 0
    image = write_raster(tmp_path / "i.tif", values, nodata=9)
    made = run("supervised", INPUT=image, TRAINING=stripe_fields(), CLASS_FIELD="class", RULE=4, CONTEXT=1)
    assert read(made["OUTPUT"])[2, 2] == 0


def test_indian_pines_reaches_ninety_percent():
    assert accuracy([indian_pines()], lambda inputs: run("supervised", CONTEXT=1, **inputs)["OUTPUT"]) >= 0.9


@pytest.mark.parametrize("name", REAL_SETS)
def test_no_worse_than_per_pixel_on_held_out_polygons(name):
    folds = list(held_out(name))
    plain = accuracy(folds, lambda inputs: run("supervised", **inputs)["OUTPUT"])
    assert accuracy(folds, lambda inputs: run("supervised", CONTEXT=1, **inputs)["OUTPUT"]) >= plain


@pytest.mark.parametrize("algorithm", ["neuralnetwork", "machinelearning"])
def test_learners_get_it_too(tmp_path, algorithm):
    values, truth = rivers(8)
    few = truth * (np.random.default_rng(0).random(truth.shape) < 0.05)
    inputs = {
        "INPUT": write_raster(tmp_path / "i.tif", values),
        "TRAINING_RASTER": write_raster(tmp_path / "t.tif", few),
    }
    plain, context = ((read(run(algorithm, CONTEXT=on, **inputs)["OUTPUT"]) == truth).mean() for on in (0, 1))
    assert plain < 0.92 and context > 0.98
