"""Counts, spectra, the quick classifier and the look-alike check."""

import numpy as np
import pytest
from osgeo import ogr
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from covermap.core.monitor import SILENT
from covermap.rasters.blocks.engine import Engine
from covermap.rasters.image import Image
from covermap.rasters.training import FeatureTraining, LabelledFeature
from covermap.workflows.interactive.classes import with_labels
from covermap.workflows.interactive.live_training import LiveTraining
from support import box, point, stripes, write_raster

CLASSES = with_labels([], ["a", "b", "c"])


def areas(*rows):
    return [
        LabelledFeature(number, bytes(ogr.CreateGeometryFromWkt(wkt).ExportToWkb()), label)
        for number, (wkt, label) in enumerate(rows)
    ]


@pytest.fixture
def image(tmp_path):
    values = stripes()[0]
    values[:, 0, :] = 9
    return Image.open(write_raster(tmp_path / "image.tif", values, nodata=9))


def test_counts_leave_out_nodata_repeats_and_disputed_pixels(image):
    features = areas(
        (box(0, 0, 5, 10), "a"),  # 40 valid
        (box(3, 0, 5, 10), "A "),  # 30 more
        (box(7, 8, 3, 4), "b"),  # 12, of which 2 are also a's
        (point(20, 30), "b"),
        (box(100, 100, 5, 5), "c"),  # off the image
        (box(20, 0, 5, 5), None),
    )
    state = LiveTraining(image).update(CLASSES, features, SILENT)
    assert [(amount.areas, amount.pixels) for amount in state.amounts] == [(2, 68), (2, 11), (0, 0)]
    assert state.spectra[2] is None and state.amounts[0].pixels_wanted == 100


@pytest.mark.parametrize("seed", range(5))
def test_counts_and_means_are_those_of_a_full_run_after_any_edits(image, seed):
    rng = np.random.default_rng(seed)
    live = LiveTraining(image)
    rows = [(box(*rng.integers(1, [25, 55]), *rng.integers(2, 9, 2)), "abc"[index % 3]) for index in range(15)]
    live.update(CLASSES, areas(*rows[:10]), SILENT)
    state = live.update(CLASSES, areas(*rows[4:]), SILENT)
    samples = FeatureTraining(areas(*rows[4:]), image.grid, SILENT).sample(image, Engine(SILENT), 10_000, 0)
    for index in range(3):
        own = samples.pixels[:, samples.classes == index]
        assert state.amounts[index].pixels == own.shape[1]
        assert state.spectra[index].mean == pytest.approx(own.mean(axis=1))


def test_a_huge_area_is_counted_whole_but_only_sampled(tmp_path):
    image = Image.open(
        write_raster(tmp_path / "big.tif", np.random.default_rng(0).integers(1, 99, (2, 600, 600), "u1"))
    )
    state = LiveTraining(image).update(CLASSES, areas((box(0, 0, 600, 550), "a")), SILENT)
    assert state.amounts[0].pixels == 330_000 and state.spectra[0].count == 2_000
    assert state.colouring is None


def test_the_classifier_is_linear_discriminant_analysis_and_skips_empty_classes(image):
    values = stripes()[0]
    state = LiveTraining(image).update(CLASSES, areas((box(5, 5, 10, 10), "a"), (box(5, 45, 10, 10), "c")), SILENT)
    taught = np.hstack([values[:, 5:15, left : left + 10].reshape(3, -1) for left in (5, 45)])
    oracle = LinearDiscriminantAnalysis().fit(taught.T, np.repeat([0, 1], 100))
    pixels = np.random.default_rng(0).uniform(400, 1600, (3, 2000))
    assert (state.colouring.predict(pixels) == oracle.predict(pixels.T)).all()
    assert state.colouring.colours == [CLASSES[0].colour, CLASSES[2].colour]


def test_single_pixels_and_flat_images_give_a_preview_or_none(image, tmp_path):
    features = areas((point(5, 5), "a"), (point(5, 25), "b"))
    live = LiveTraining(image)
    live.update(CLASSES, features[:1], SILENT)
    colouring = live.update(CLASSES, features, SILENT).colouring
    assert colouring.predict(stripes()[0][:, 9, [9, 29]]).tolist() == [0, 1]
    flat = LiveTraining(Image.open(write_raster(tmp_path / "flat.tif", np.ones((3, 30, 60), np.uint8))))
    flat.update(CLASSES, features[:1], SILENT)
    assert flat.update(CLASSES, features, SILENT).colouring is None


@pytest.mark.parametrize(
    ("left", "label", "other"),
    [(5, "a", None), (5, "b", 0), (5, "c", 0), (45, "c", None), (45, "a", None)],
    ids=["right", "slip", "first of its class", "new class", "new kind of its class"],
)
def test_only_an_area_that_resembles_another_class_is_flagged(image, left, label, other):
    live = LiveTraining(image)
    before = [(box(2, 5, 8, 8), "a"), (box(2, 25, 8, 8), "b")]
    live.update(CLASSES, areas(*before), SILENT)
    found = live.update(CLASSES, areas(*before, (box(18, left, 6, 6), label)), SILENT).look_alike
    assert (found and found.other) == other
