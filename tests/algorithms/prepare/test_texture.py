import numpy as np
import pytest

from qgis_support import memory_layer, refusal, run
from support import band_names, box, read, stripes, write_raster


def test_haralicks_worked_example(tmp_path):
    """His 4 x 4 image has the horizontal matrix [[4, 2, 1, 0], [2, 4, 0, 0], [1, 0, 6, 1], [0, 0, 1, 2]]."""
    grey = np.array([[0, 0, 1, 1], [0, 0, 1, 1], [0, 2, 2, 2], [2, 2, 3, 3]], np.uint8)
    options = {"LEVELS": 4, "MINIMUM": 0, "MAXIMUM": 4, "DIRECTION": 1, "MEASURES": [3, 4, 5, 6], "WINDOW": 7}
    made = read(run("texture", INPUT=write_raster(tmp_path / "i.tif", grey), APPEND=False, **options)["OUTPUT"])
    for plane, value in zip(made, [14 / 24, 10 / 24, (16 + 6 / 2 + 2 / 5) / 24, 84**0.5 / 24]):
        np.testing.assert_allclose(plane, value, rtol=1e-6)


def test_bands_are_appended_and_named_and_nodata_stays(tmp_path):
    values = stripes()[0]
    values[2, 4, 5] = 9
    image = write_raster(tmp_path / "i.tif", values, nodata=9, names=["green", "red", "nir"])
    output = run("texture", INPUT=image, BANDS=[3, 1], MEASURES=[0, 7], WINDOW=3)["OUTPUT"]
    made = read(output)
    added = ["nir mean 3x3", "nir entropy 3x3", "green mean 3x3", "green entropy 3x3"]
    assert band_names(output) == ["green", "red", "nir", *added]
    assert np.isnan(made[:, 4, 5]).all() and np.isnan(made).sum() == 7
    np.testing.assert_array_equal(made[:3, 5:], values[:, 5:])
    assert made[3, 0, 0] == pytest.approx(values[2, :2, :2].mean())
    assert made[3, 4, 6] == pytest.approx((values[2, 3:6, 5:8].sum() - 9) / 8)
    again = band_names(run("texture", INPUT=output, BANDS=[3], MEASURES=[0], WINDOW=3)["OUTPUT"])
    assert len(set(again)) == 8


def test_variance_survives_a_large_offset_and_a_constant_image_is_flat(tmp_path):
    noise = np.random.default_rng(0).normal(size=(5, 5))
    made = read(run("texture", INPUT=write_raster(tmp_path / "i.tif", noise + 1e9))["OUTPUT"])
    assert made[2, 2, 2] == pytest.approx(noise.var(), rel=1e-5)
    made = read(run("texture", INPUT=write_raster(tmp_path / "c.tif", np.full((1, 4), 7, np.uint8)))["OUTPUT"])
    np.testing.assert_array_equal(made[:, 0, 0], [7, 7, 0, 0, 0, 0, 1, 1, 0, 1])


def test_a_classifier_tells_covers_that_differ_only_in_grain(tmp_path):
    rng, truth = np.random.default_rng(0), np.repeat([1, 2], 40)[None].repeat(60, axis=0)
    values = np.where(truth == 1, np.arange(60)[:, None] % 2, np.arange(60)[:, None] // 6 % 2) * 100
    image = write_raster(tmp_path / "i.tif", (values + rng.normal(500, 10, (2, 60, 80))).astype(np.uint16))
    training = {"TRAINING": memory_layer([(box(5, 5, 24, 24), 1), (box(5, 50, 24, 24), 2)]), "CLASS_FIELD": "class"}
    plain, textured = (
        (read(run("supervised", INPUT=source, **training)["OUTPUT"]) == truth).mean()
        for source in (image, run("texture", INPUT=image)["OUTPUT"])
    )
    assert plain < 0.6 and textured > 0.95


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"WINDOW": 4}, "odd"),
        ({"WINDOW": 3, "DISTANCE": 3}, "do not fit"),
        ({"MINIMUM": 5, "MAXIMUM": 5}, "below the highest"),
        ({"MEASURES": []}, "one texture measure"),
        ({"BANDS": [7]}, "band 7"),
    ],
)
def test_bad_input(tmp_path, options, words):
    assert words in refusal("texture", INPUT=write_raster(tmp_path / "i.tif", stripes()[0]), **options)
