import json
import subprocess
import sys
from pathlib import Path

import headless
import numpy as np
import pytest

from covermap import api
from covermap.core.errors import CovermapError
from support import box, read, stripes, write_layer, write_raster

STORED = headless.ROOT / "tests/stored"
CHIAPAS = headless.SHARED / "data/chiapas_landsat7"
NAMES = ["blue", "green", "red", "nir"]
SPECTRA = np.array([(300, 400, 250, 150), (300, 500, 300, 3000), (1200, 1400, 1600, 2200)])
TRUTH = stripes()[1]
COVERS = SPECTRA[TRUTH - 1].transpose(2, 0, 1) + np.random.default_rng(0).normal(0, 30, (4, *TRUTH.shape)).round()
TRAINERS = {
    "forest": ("machinelearning", "output_model", {"trees": 10}),
    "boosting": ("machinelearning", "output_model", {"model": api.ModelType.GRADIENT_BOOSTING, "trees": 5}),
    "deep boosting": (
        "machinelearning",
        "output_model",
        {"model": api.ModelType.GRADIENT_BOOSTING, "trees": 5, "max_depth": 6},
    ),
    "svm": ("machinelearning", "output_model", {"model": api.ModelType.SUPPORT_VECTORS}),
    "extra trees": ("machinelearning", "output_model", {"model": api.ModelType.EXTRA_TREES, "trees": 10}),
    "automatic": ("automatic", "output_model", {}),
    "network": ("neuralnetwork", "output_network", {"epochs": 3}),
    "signatures": ("supervised", "output_signatures", {}),
}


def train(folder, kind, values=COVERS, **more):
    algorithm, output, options = TRAINERS[kind]
    areas = [(box(10, 5 + 20 * index, 10, 10), index + 1) for index in range(3)]
    training = write_layer(folder / "training.gpkg", areas, {"class": int})
    image = write_raster(folder / "first.tif", values.astype(np.float32), names=NAMES)
    outputs = {"output": folder / "first-map.tif", output: folder / "model.json"}
    getattr(api, algorithm)(image, training=training, class_field="class", **outputs, **options, **more)
    return folder / "model.json"


def apply(folder, model, values, names=NAMES, **options):
    image = write_raster(folder / "second.tif", values.astype(np.float32), names=names)
    return read(api.applymodel(image, model_file=model, output=folder / "second-map.tif", **options)["OUTPUT"])


@pytest.mark.parametrize("kind", TRAINERS)
def test_a_saved_model_gives_the_same_map_with_the_bands_in_any_order(kind, tmp_path):
    noisy = COVERS + np.random.default_rng(1).normal(0, 700, COVERS.shape)
    model = train(tmp_path, kind, noisy, membership=tmp_path / "first-shares.tif")
    mapped = apply(tmp_path, model, noisy[::-1], NAMES[::-1], membership=tmp_path / "second-shares.tif")
    assert np.array_equal(mapped, read(tmp_path / "first-map.tif"))
    np.testing.assert_allclose(read(tmp_path / "second-shares.tif"), read(tmp_path / "first-shares.tif"), atol=1e-6)


def stored_image(folder):
    """The image that the stored models were trained on."""
    return write_raster(folder / "image.tif", COVERS.astype(np.uint16), names=NAMES)


def test_stored_models_are_applied_without_scikit_learn(tmp_path):
    models = sorted(STORED.glob("model-1-*.json"))
    script = """
import sys
sys.modules["sklearn"] = None
import headless
headless.import_checkout()
from covermap import api
for number, model in enumerate(sys.argv[2:]):
    api.applymodel(sys.argv[1], model_file=model, output=f"{sys.argv[1]}{number}.tif")
"""
    image = stored_image(tmp_path)
    subprocess.run([sys.executable, "-c", script, image, *models], cwd=headless.ROOT / "scripts", check=True)
    assert len(models) >= 3
    for number in range(len(models)):
        assert np.array_equal(read(f"{image}{number}.tif"), TRUTH)


def first_tree(stored):
    tree = stored["classifier"]["trees"][0]
    return tree[0] if isinstance(tree, list) else tree


def set_root(key, value):
    return lambda stored: first_tree(stored)[key].__setitem__(0, value)


@pytest.mark.parametrize(
    ("kind", "damage", "message"),
    [
        ("forest", set_root("left", 0), "cycle"),
        ("boosting", set_root("right", 0), "cycle"),
        ("forest", set_root("left", 10_000), "'left' should hold whole numbers"),
        ("forest", set_root("left", 2), "no parent, or with two"),
        ("forest", set_root("left", -1), "without two children"),
        ("forest", set_root("band", 4), "'band' should hold whole numbers from -1 to 3"),
        ("forest", set_root("threshold", None), "finite numbers"),
        ("forest", set_root("value", 3), "from 0 to 2"),
        ("forest", lambda stored: first_tree(stored)["right"].pop(), "'right' should hold"),
        ("forest", lambda stored: stored["classifier"]["trees"].clear(), "no tree"),
        ("forest", lambda stored: stored["classifier"].update(kind="other"), "its kind"),
        ("forest", lambda stored: stored.pop("classifier"), "'classifier' is missing"),
        ("forest", lambda stored: stored["classes"].reverse(), "order of code"),
        ("forest", lambda stored: stored.update(version=2), "Update the plugin"),
        ("forest", lambda stored: stored.update(format=["other"]), "not a Covermap model"),
        ("boosting", lambda stored: stored["classifier"]["trees"].pop(), "3 lists of trees"),
        ("svm", lambda stored: stored["classifier"]["machines"].pop(), "each pair"),
        ("svm", lambda stored: stored["classifier"].update(gamma=-1), "gamma"),
    ],
)
def test_a_damaged_model_is_refused_clearly(kind, damage, message, tmp_path):
    stored = json.loads((STORED / f"model-1-{kind}.json").read_text())
    damage(stored)
    (tmp_path / "bad.json").write_text(json.dumps(stored))
    with pytest.raises(CovermapError, match=message) as error:
        apply(tmp_path, tmp_path / "bad.json", COVERS)
    assert "bad.json" in str(error.value) and not (tmp_path / "second-map.tif").exists()


def test_a_model_given_as_signatures_is_pointed_to_applymodel(tmp_path):
    with pytest.raises(CovermapError, match="Apply a saved model"):
        api.classify_file(stored_image(tmp_path), STORED / "model-1-forest.json", tmp_path / "map.tif")


@pytest.mark.parametrize("kind", ["forest", "network", "signatures"])
def test_an_offset_is_refused_unless_allowed_while_haze_and_cloud_still_map(kind, tmp_path):
    model = train(tmp_path, kind)
    with pytest.raises(CovermapError, match=r"like the training pixels.*allow_mismatch"):
        apply(tmp_path, model, COVERS + 1000)
    assert apply(tmp_path, model, COVERS + 1000, allow_mismatch=True).shape == TRUTH.shape
    assert (apply(tmp_path, model, COVERS * 1.05 + 80) == TRUTH).mean() > 0.95
    cloudy = COVERS.copy()
    cloudy[:, 8:] += 6000
    assert np.array_equal(apply(tmp_path, model, cloudy)[:8], TRUTH[:8])
    assert (apply(tmp_path, model, COVERS[:, :, :20]) == 1).all()  # a scene with one of the classes only


def test_every_use_of_a_stored_classifier_has_the_refusal_and_the_override(tmp_path):
    (tmp_path / "n").mkdir()
    network = train(tmp_path / "n", "network")
    signatures = train(tmp_path, "signatures")
    image = write_raster(tmp_path / "offset.tif", (COVERS + 1000).astype(np.uint16), names=NAMES)
    output = tmp_path / "map.tif"
    for use in (
        lambda **more: api.classify_file(image, signatures, output, **more),
        lambda **more: api.classify(COVERS + 1000, api.Signatures.load(signatures), **more),
        lambda **more: api.neuralnetwork(image, network=network, output=output, **more),
        lambda **more: api.kmeans(image, signatures=signatures, output=output, **more),
    ):
        with pytest.raises(CovermapError, match="like the training pixels"):
            use()
        use(allow_mismatch=True)


def test_rules_that_are_meant_for_it_still_map_a_brighter_image_or_a_rare_cover():
    signatures = api.train(COVERS, TRUTH)
    assert (api.classify(COVERS * 1.6, signatures, rule=api.Rule.SPECTRAL_ANGLE) == TRUTH).mean() > 0.99
    rare = COVERS + 1000
    rare[:, 0, 0] = SPECTRA[0]
    mapped = api.classify(rare, signatures, reject_probability=0.001)
    assert mapped[0, 0] == 1 and (mapped == signatures.legend.unclassified).sum() == TRUTH.size - 1


@pytest.mark.skipif(not CHIAPAS.exists(), reason="needs the Chiapas scenes in ../shared/data")
@pytest.mark.parametrize("class_field", ["id", "class"])
@pytest.mark.parametrize("bands", [None, [1, 2, 3, 4, 5, 6], [1, 2, 3, 4, 5, 6, 7]])
def test_chiapas_in_1999_does_not_fit_the_dry_season_of_2002(class_field, bands, tmp_path):
    first, second = sorted(CHIAPAS.glob("*_stack.gtif"))
    saved = tmp_path / "s.json"
    api.signatures(first, training=CHIAPAS / "training_data.shp", class_field=class_field, bands=bands, output=saved)
    with pytest.raises(CovermapError, match="like the training pixels"):
        api.classify_file(second, saved, tmp_path / "map.tif")
    hazy = read(first) + np.array([100, 80, 60, 40, 20, 10, 0, 0], np.int16)[:, None, None]
    assert Path(api.classify_file(write_raster(tmp_path / "h.tif", hazy), saved, tmp_path / "m.tif")["OUTPUT"]).exists()


@pytest.mark.parametrize("kind", ["forest", "svm", "network", "signatures"])
def test_novelty_marks_an_untrained_cover_when_training_and_when_applying(kind, tmp_path):
    values = COVERS.copy()
    expected = np.zeros(TRUTH.shape, np.uint8)
    values[:, :3] = np.array([750, 950, 950, 2600])[:, None, None]  # halfway between two classes
    values[:, 3:5] += 5000  # cloud
    expected[:5] = 1
    values[0, 5] = np.nan
    expected[5] = 255
    model = train(tmp_path, kind, values, novelty=tmp_path / "first-novelty.tif")
    assert np.array_equal(read(tmp_path / "first-novelty.tif"), expected)
    apply(tmp_path, model, values, novelty=tmp_path / "second-novelty.tif")
    assert np.array_equal(read(tmp_path / "second-novelty.tif"), expected)


def test_a_network_file_without_signatures_is_still_checked(tmp_path):
    model = train(tmp_path, "network")
    stored = json.loads(model.read_text())
    del stored["signatures"]
    model.write_text(json.dumps(stored))
    assert (apply(tmp_path, model, COVERS + 80, novelty=tmp_path / "novelty.tif") == TRUTH).mean() > 0.95
    assert not read(tmp_path / "novelty.tif").any()
    with pytest.raises(CovermapError, match="like the training pixels"):
        apply(tmp_path, model, COVERS + 1000)
