import numpy as np
import pytest
from scipy import stats

from qgis_support import TEMPORARY, memory_layer, records, refusal, run, stripe_fields
from spatial_support import accuracy, held_out, indian_pines
from support import NORTH, REAL_SETS, WEST, box, legend_of, read, stripes, write_map, write_raster

SQUARES = (np.arange(30)[:, None] // 5 * 12 + np.arange(60) // 5).astype(np.uint32)


@pytest.fixture
def inputs(tmp_path):
    """Squares with scattered ids, 0 among them, on the three stripes."""
    image, ids = write_raster(tmp_path / "i.tif", stripes()[0]), write_raster(tmp_path / "s.tif", SQUARES * 29_000_001)
    return {"INPUT": image, "SEGMENTS": ids, "TRAINING": stripe_fields(), "CLASS_FIELD": "class"}


@pytest.mark.parametrize("method", [0, 1])
@pytest.mark.parametrize("rule", range(5))
def test_every_rule_by_either_method(inputs, rule, method):
    np.testing.assert_array_equal(
        read(run("classifyobjects", RULE=rule, METHOD=method, **inputs)["OUTPUT"]), stripes()[1]
    )


def test_object_means_get_their_likeliest_class(tmp_path, inputs):
    values, labels = np.random.default_rng(0).normal(size=(2, 30, 60)), stripes()[1].astype(np.uint8)
    sources = {"INPUT": write_raster(tmp_path / "n.tif", values), "SEGMENTS": inputs["SEGMENTS"], "METHOD": 1}
    made = run(
        "classifyobjects", TRAINING_RASTER=write_raster(tmp_path / "t.tif", labels), POLYGONS=TEMPORARY, **sources
    )
    means = np.array([values[:, index == SQUARES].mean(axis=1) for index in range(72)])
    classes = [values[:, labels == code] for code in (1, 2, 3)]
    densities = np.array([stats.multivariate_normal(own.mean(axis=1), np.cov(own)).pdf(means) for own in classes])
    np.testing.assert_array_equal(read(made["OUTPUT"]), densities.argmax(axis=0)[SQUARES] + 1)
    rows = records(made["POLYGONS"])
    assert [row["class"] for row in rows] == list(densities.argmax(axis=0) + 1)
    assert [row["confidence"] for row in rows] == pytest.approx(densities.max(axis=0) / densities.sum(axis=0))


@pytest.mark.parametrize("method", [0, 1])
def test_nodata_stays_and_an_unlike_object_is_rejected(tmp_path, inputs, method):
    values, wanted = stripes()[0], stripes()[1]
    values[:, :5, 5:10], wanted[:5, 5:10] = 5000, 0
    values[1, 22, 3], wanted[22, 3], wanted[:5, :5] = 9, 255, 255
    inputs["INPUT"] = write_raster(tmp_path / "j.tif", values, nodata=9)
    inputs["SEGMENTS"] = write_raster(tmp_path / "z.tif", SQUARES, nodata=0)
    made = run("classifyobjects", METHOD=method, REJECT_PROBABILITY=0.001, **inputs)
    np.testing.assert_array_equal(read(made["OUTPUT"]), wanted)


def test_an_existing_map_is_pooled(tmp_path):
    codes, names = [[2, 2, 7, 0], [7, 2, 0, 0], [7, 2, 255, 255], [255, 255, 255, 255]], {2: "Water", 7: "Town"}
    ids = write_raster(tmp_path / "s.tif", np.array([[1, 2], [3, 4]], np.uint8), transform=(WEST, 20, 0, NORTH, 0, -20))
    image, pixels = write_raster(tmp_path / "i.tif", np.ones((4, 4))), write_map(tmp_path / "m.tif", codes, names)
    made = run("classifyobjects", INPUT=image, SEGMENTS=ids, CLASS_MAP=pixels, POLYGONS=tmp_path / "o.shp")
    np.testing.assert_array_equal(read(made["OUTPUT"]), np.kron([[2, 0], [2, 255]], np.ones((2, 2))))
    assert legend_of(made["OUTPUT"]) == names
    found = [(row["class"], row["name"], row["confidence"]) for row in records(made["POLYGONS"])]
    assert found == [(2, "Water", 0.75), (0, "Unclassified", 0), (2, "Water", 0.5), (None, None, None)]


@pytest.mark.parametrize("rule", [0, 2])
@pytest.mark.parametrize("feature", [0, 1])
def test_texture_and_shape_tell_what_colour_cannot(tmp_path, feature, rule):
    rows, columns = np.mgrid[:96, :96]
    truth, noise = (1 + columns // 48).astype(np.uint8), np.random.default_rng(0).normal(size=(2, 96, 96))
    ids = np.where((truth == 2) & bool(feature), 1000 + rows * 3 + columns // 16, rows // 4 * 24 + columns // 4)
    values = 100 + noise * (1 if feature else 5.0 ** (truth - 1))
    sources = {"INPUT": write_raster(tmp_path / "i.tif", values), "RULE": rule, "METHOD": 1}
    sources["SEGMENTS"] = write_raster(tmp_path / "s.tif", ids.astype(np.int16))
    sources["TRAINING_RASTER"] = write_raster(tmp_path / "t.tif", truth * (rows < 32))
    without, using = (read(run("classifyobjects", FEATURES=chosen, **sources)["OUTPUT"]) for chosen in ([], [feature]))
    assert (without == truth).mean() < 0.8 and (using == truth).mean() > 0.98


@pytest.mark.parametrize("name", [*REAL_SETS, "pines"])
def test_no_worse_than_per_pixel_on_real_images(name):
    folds = [indian_pines()] if name == "pines" else list(held_out(name))
    segments = run("segment", INPUT=folds[0][0]["INPUT"])["OUTPUT"]
    plain = accuracy(folds, lambda inputs: run("supervised", **inputs)["OUTPUT"])
    assert accuracy(folds, lambda inputs: run("classifyobjects", SEGMENTS=segments, **inputs)["OUTPUT"]) >= plain


def test_bad_input(tmp_path, inputs):
    far = write_raster(tmp_path / "far.tif", SQUARES, transform=(0, 10, 0, 0, 0, -10))
    part = write_raster(tmp_path / "part.tif", SQUARES[:, :40])
    for changes, words in (
        ({"SEGMENTS": inputs["INPUT"]}, "has 3 bands"),
        ({"SEGMENTS": far}, "Do they overlap"),
        ({"SEGMENTS": far, "METHOD": 1}, "Do they overlap"),
        ({"SEGMENTS": write_raster(tmp_path / "neg.tif", -SQUARES.astype(np.int16))}, "holds the value -1"),
        ({"SEGMENTS": part, "FEATURES": [0]}, "class 3 lies in an object"),
        ({"CLASS_MAP": far}, "not both"),
        ({"CLASS_MAP": far, "FEATURES": [1]}, "only vote"),
        ({"CLASS_MAP": far, "METHOD": 1}, "only vote"),
        ({"RULE": 4, "FEATURES": [1]}, "spectra only"),
        ({"TRAINING": stripe_fields((1,))}, "one class only"),
    ):
        assert words in refusal("classifyobjects", **{**inputs, **changes})


@pytest.mark.parametrize("options", [{}, {"METHOD": 1}, {"FEATURES": [0, 1]}])
def test_an_area_limits_the_map_and_not_the_training(tmp_path, options):
    values, truth = stripes()
    inputs = {"INPUT": write_raster(tmp_path / "i.tif", values), "SEGMENTS": write_raster(tmp_path / "s.tif", truth)}
    inputs |= {"TRAINING": stripe_fields(), "CLASS_FIELD": "class", **options}
    made = run("classifyobjects", **inputs, AREA=memory_layer([(box(0, 0, 30, 22), 1)]), POLYGONS=tmp_path / "o.gpkg")
    np.testing.assert_array_equal(read(made["OUTPUT"]), np.where(np.arange(60) < 22, truth, 255))
    assert [(row["class"], row["pixels"]) for row in records(made["POLYGONS"])] == [(1, 600), (2, 60)]
    assert "overlap" in refusal("classifyobjects", **inputs, AREA=memory_layer([(box(100, 0, 5, 5), 1)]))
