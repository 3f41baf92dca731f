"""Surveying training areas on an image, and the scores that come of it."""

from dataclasses import replace

import numpy as np
import pytest
from osgeo import ogr

from covermap.core.covariance import usable_covariances
from covermap.core.training.area_scores import score_areas
from covermap.core.training.separability import separability
from covermap.core.training.survey import group_folds
from covermap.core.training.validation import cross_validate
from covermap.rasters.blocks.engine import Engine
from covermap.rasters.image import Image
from covermap.rasters.training import FeatureTraining, LabelledFeature
from covermap.workflows.train.survey import survey_training
from support import QUIET, box, real_set, signatures_of, write_raster


def real_features(name):
    given = real_set(name)
    source = ogr.Open(given["TRAINING"])
    features = [
        LabelledFeature(f.GetFID(), bytes(f.GetGeometryRef().ExportToWkb()), f["class_id"]) for f in source.GetLayer()
    ]
    return Image.open(given["INPUT"]), features


def survey_of(image, features, **engine):
    return survey_training(image, FeatureTraining(features, image.grid, QUIET), Engine(QUIET, **engine))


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
