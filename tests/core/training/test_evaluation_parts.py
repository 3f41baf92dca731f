"""The measurements behind the training report, against plain and independent ways of making them."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from osgeo import ogr
from scipy import ndimage

from covermap.core.covariance import usable_covariances
from covermap.core.moments import Moments
from covermap.core.training.area_scores import score_areas
from covermap.core.training.band_subsets import best_subsets
from covermap.core.training.modes import count_modes
from covermap.core.training.runs import Runs
from covermap.core.training.separability import separability
from covermap.core.training.survey import group_folds
from covermap.core.training.validation import cross_validate
from covermap.rasters.blocks.engine import Engine
from covermap.rasters.image import Image
from covermap.rasters.training import FeatureTraining, LabelledFeature
from covermap.reports.feature_space import ellipse
from covermap.workflows.train.survey import survey_training
from support import QUIET, box, real_set, signatures_of, statlog, write_raster


def real_features(name):
    given = real_set(name)
    source = ogr.Open(given["TRAINING"])
    features = [
        LabelledFeature(f.GetFID(), bytes(f.GetGeometryRef().ExportToWkb()), f["class_id"]) for f in source.GetLayer()
    ]
    return Image.open(given["INPUT"]), features


def survey_of(image, features, **engine):
    return survey_training(image, FeatureTraining(features, image.grid, QUIET), Engine(QUIET, **engine))


@given(st.integers(0, 10_000), st.integers(1, 12), st.integers(1, 12))
def test_patches_and_edges_from_runs_equal_those_from_the_whole_array(seed, rows, columns):
    random = np.random.default_rng(seed)
    labels = random.choice([-1, 0, 1], (rows, columns), p=random.dirichlet([1, 1, 1]))
    labels[0, 0] = 0
    positions = np.flatnonzero(labels >= 0)
    halves = [part for part in (positions[positions % columns < 4], positions[positions % columns >= 4]) if len(part)]
    runs = Runs.joined([Runs.from_positions(part, labels.ravel()[part], columns) for part in halves])
    patches, owners = runs.patches(np.array([True, False]), QUIET)
    expected, count = ndimage.label(labels == 0, np.ones((3, 3)))
    expected[labels == 1] = count + 1
    assert (patches.labels_at(np.arange(labels.size)) == expected.ravel() - 1).all()
    assert owners.tolist() == [0] * count + [1] * bool((labels == 1).any())
    assert (expected[patches.middles()] == np.arange(len(owners)) + 1).all()
    low, high = (f(expected, 3, mode="constant") for f in (ndimage.minimum_filter, ndimage.maximum_filter))
    assert (patches.on_edge(positions) == (low != high).ravel()[positions]).all()


@pytest.mark.parametrize("name", ["landsat", "sentinel"])
def test_every_swapped_label_comes_first_among_the_suspects(name):
    image, features = real_features(name)
    survey = survey_of(image, features)
    for area, own in enumerate(survey.areas.classes):
        for other in sorted({0, 1, 2, 3} - {own}):
            classes = survey.areas.classes.copy()
            classes[area] = other
            swapped = replace(survey, areas=replace(survey.areas, classes=classes))
            shared = usable_covariances(signatures_of(survey.pixels, swapped.classes), QUIET, pool=True)
            assert score_areas(swapped, shared, QUIET).suspects[0] == area


def test_cross_validation_equals_scikit_learn_on_the_same_folds():
    selection, analysis, neighbours = (
        pytest.importorskip(f"sklearn.{name}") for name in ("model_selection", "discriminant_analysis", "neighbors")
    )
    survey = survey_of(*real_features("landsat"))
    scores = cross_validate(survey, 3, QUIET).scores
    folds = selection.PredefinedSplit(group_folds(survey.areas.classes, 10, 3)[survey.owners])
    for score, model in (
        (scores[0], analysis.QuadraticDiscriminantAnalysis(priors=[0.25] * 4)),
        (scores[2], neighbours.NearestCentroid()),
    ):
        given = selection.cross_val_predict(model, survey.pixels.T.astype(float), survey.classes, cv=folds)
        assert score.matrix.ravel().tolist() == np.bincount(given * 4 + survey.classes, minlength=20).tolist()


def test_holding_out_whole_areas_is_not_flattered_by_their_likeness(tmp_path):
    # Each area is distinct and even, and its label is arbitrary: pixel by pixel, the labels could be learnt.
    random = np.random.default_rng(0)
    values = random.normal(0, 100, (30, 1, 20)).repeat(20, axis=1).repeat(10, axis=2) + random.normal(
        size=(30, 20, 200)
    )
    shapes = (bytes(ogr.CreateGeometryFromWkt(box(0, 10 * i, 20, 10)).ExportToWkb()) for i in range(20))
    features = [LabelledFeature(i, wkb, 1 + i % 2) for i, wkb in enumerate(shapes)]
    survey = survey_of(Image.open(write_raster(tmp_path / "a.tif", values)), features)
    assert separability(survey.signatures, QUIET).jeffries_matusita[0, 1] > 1.99
    assert cross_validate(survey, 0, QUIET).scores[0].overall < 0.75


def test_a_large_class_is_sampled_alike_in_any_tiles_and_its_small_area_is_kept(tmp_path):
    values = np.random.default_rng(0).normal(size=(2, 300, 300))
    image = Image.open(write_raster(tmp_path / "a.tif", values))
    shapes = (bytes(ogr.CreateGeometryFromWkt(wkt).ExportToWkb()) for wkt in (box(0, 0, 290, 300), box(295, 0, 2, 3)))
    features = [LabelledFeature(i, wkb, 1) for i, wkb in enumerate(shapes)]
    whole, tiled = survey_of(image, features), survey_of(image, features, block_bytes=50_000)
    assert whole.areas.sizes.tolist() == tiled.areas.sizes.tolist() == [87_000, 6]
    assert 4_700 < whole.random.sum() < 5_300 and (whole.owners == 1).sum() == 6
    assert np.array_equal(whole.pixels, tiled.pixels) and np.array_equal(whole.on_edge, tiled.on_edge)
    assert whole.signatures.means[0] == pytest.approx(
        np.hstack([values[:, :290].reshape(2, -1), values[:, 295:297, :3].reshape(2, -1)]).mean(axis=1)
    )


def subsets_of(signatures):
    shared = usable_covariances(signatures, QUIET, pool=True)
    return best_subsets(signatures, shared, separability(signatures, QUIET), QUIET)


def test_the_exhaustive_search_finds_what_trying_every_subset_does():
    pixels, codes = statlog("train")
    signatures = signatures_of(pixels[14:20], codes)

    def mean(bands):
        return separability(signatures.select(bands), QUIET).jeffries_matusita.sum() / 30

    for size, subset in enumerate(subsets_of(signatures), 1):
        assert subset.exhaustive and subset.bands == max(combinations(range(6), size), key=mean)
        assert subset.mean == pytest.approx(mean(subset.bands))


def test_the_sequential_search_finds_the_few_bands_that_matter():
    codes, telling = np.repeat(np.arange(6), 1000), [7, 30, 31, 55, 79]
    pixels = np.random.default_rng(0).normal(size=(80, 6000))
    pixels[telling] += 3 * (codes == np.arange(5)[:, None])
    found = subsets_of(signatures_of(pixels, codes))
    assert (found[4].bands, found[4].exhaustive, len(found[-1].bands)) == (tuple(telling), False, 80)


@pytest.mark.parametrize(
    ("make", "modes"),
    [
        (lambda r: r.normal(size=60), 1),
        (lambda r: r.uniform(size=500), 1),
        (lambda r: r.lognormal(size=2000), 1),
        (lambda r: 37 * r.normal(size=3000).round(), 1),  # a band with few levels
        (lambda r: np.append(r.normal(size=970), r.normal(12, 1, 30)), 1),  # strays are no mode
        (lambda r: 37 * r.normal(size=3000).round() + r.normal(size=3000), 1),  # the same after calibration
        (lambda r: r.normal(size=600) + 10 * r.integers(2, size=600), 2),  # two covers, pixel by pixel
        (lambda r: np.full(100, 7), 1),
        (lambda r: np.append(r.normal(size=300), r.normal(6, 1, 100)), 2),
        (lambda r: r.normal(size=900) + np.repeat([0, 7, 15], 300), 3),
    ],
)
def test_counting_modes(make, modes):
    samples = (make(np.random.default_rng(seed)) for seed in range(20))
    assert {count_modes(values, np.arange(len(values)) // 50) for values in samples} == {modes}


def test_the_ellipse_is_at_the_95_percent_point_of_chi_square():
    moments = Moments.from_pixels(np.array([[3.0, 1], [2, -2]]) @ np.random.default_rng(0).normal(5, 1, (2, 50)))
    steps = ellipse(moments) - moments.mean[:, None]
    assert (steps * np.linalg.solve(moments.covariance, steps)).sum(axis=0) == pytest.approx(5.991465)
