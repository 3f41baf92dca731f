import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from covermap.core.classify.automatic.classifier import Evidence
from covermap.core.classify.automatic.sampling import AreaSample, sample_areas
from covermap.core.classify.automatic.tuning import (
    DEFAULT_CONTEXT,
    blend_weights,
    calibrate,
    default_calibration,
    distinct_classes,
)
from covermap.core.classify.automatic.validation import NEVER, HeldOut, assign_folds
from covermap.core.classify.classifier import memberships
from covermap.core.training.runs import Runs


def sample_of(areas, area_classes, sizes=None):
    areas = np.array(areas)
    sizes = np.bincount(areas) if sizes is None else np.array(sizes)
    return AreaSample(np.zeros_like(areas), np.arange(len(areas)), areas, np.array(area_classes), sizes)


def points(classes):
    return sample_of(np.arange(len(classes)), classes)


def runs_of(areas):
    positions = np.flatnonzero(areas >= 0)
    return Runs.from_positions(positions, areas.ravel()[positions], areas.shape[1])


@given(st.integers(0, 99))
def test_small_training_data_is_taken_whole(seed):
    areas = np.random.default_rng(seed).integers(-1, 6, (17, 19))
    sample = sample_areas(runs_of(areas), np.arange(6) % 3, seed)
    assert sorted(zip(sample.rows, sample.columns)) == list(zip(*np.nonzero(areas >= 0)))
    np.testing.assert_array_equal(areas[sample.rows, sample.columns], sample.areas)


def test_large_areas_share_a_quota_by_the_root_of_their_size_and_are_covered_evenly():
    areas = np.full((510, 100), -1)
    areas[:400] = 0
    areas[400:500] = 1
    areas[505, :7] = 2
    sample = sample_areas(runs_of(areas), np.array([0, 0, 1]), 0)
    np.testing.assert_allclose(np.bincount(sample.areas), [1000, 500, 7], atol=1)
    np.testing.assert_array_equal(areas[sample.rows, sample.columns], sample.areas)
    assert len(np.unique(sample.columns[sample.areas == 0])) > 95


def test_areas_are_held_out_whole_unless_they_are_nearly_all_of_their_class():
    sample = sample_of(np.repeat(np.arange(7), 3), [0, 0, 0, 1, 2, 2, 2], [9, 9, 9, 9, 1000, 9, 9])
    folds = assign_folds(sample, 0).reshape(7, 3)
    assert (folds == folds[:, :1]).all()
    assert np.flatnonzero(folds[:, 0] == NEVER).tolist() == [3, 4]
    assert len(set(folds[:3, 0])) == 3


def test_the_weights_follow_the_better_member_as_far_as_the_evidence_goes():
    def weight_of_better(areas):
        classes = np.arange(areas) % 2
        good = np.where(np.arange(2)[:, None] == classes, 0.9, 0.1)
        weights = blend_weights(np.array([good, np.full(good.shape, 0.5)]), points(classes), [0.5, 0.5])
        assert weights.sum() == pytest.approx(1)
        return weights[0]

    assert 0.5 < weight_of_better(2) < 0.75 < weight_of_better(20) < weight_of_better(2000) <= 0.95


def test_members_that_err_on_different_pixels_share_the_weight():
    classes = np.zeros(900, int)
    right = np.array([np.arange(900) % 3 != member for member in (0, 1, 1)])
    weights = blend_weights(np.stack([right, ~right], axis=1).astype(float), points(classes), [1 / 3] * 3)
    np.testing.assert_allclose(weights, [0.5, 0.25, 0.25], atol=0.03)


@pytest.mark.parametrize("exaggeration", [0.5, 1, 2])
def test_calibration_recovers_true_probabilities(exaggeration):
    rng = np.random.default_rng(0)
    logits = rng.normal(0, 2, (3, 6000)).astype(np.float32)
    sample = points((logits + rng.gumbel(size=logits.shape)).argmax(axis=0))
    evidence = Evidence(logits * exaggeration, logits * exaggeration)
    calibration = calibrate(default_calibration(sample), evidence, sample)
    assert calibration.context == DEFAULT_CONTEXT
    assert np.abs(memberships(calibration.scores(evidence)) - memberships(logits)).mean() < 0.02


def test_the_context_follows_the_evidence():
    rng = np.random.default_rng(0)
    logits, noise = rng.normal(0, 2, (2, 3, 2000)).astype(np.float32)
    sample = points((logits + rng.gumbel(size=logits.shape)).argmax(axis=0))
    assert calibrate(default_calibration(sample), Evidence(logits, noise), sample).context == 0
    assert calibrate(default_calibration(sample), Evidence(noise, logits), sample).context == 0.9


def test_held_out_figures_worked_on_paper():
    # Two sampled pixels stand for each of areas 0 and 1, and one for area 2. The third class has no tested area.
    sample = sample_of([0, 0, 1, 1, 2], [0, 1, 1, 2], [60, 30, 10, 5])
    first = np.array([0.95, 0.4, 0.05, 0.05, 0.75])
    held_out = HeldOut(sample, np.array([first, 1 - first, 0 * first]))
    np.testing.assert_allclose(held_out.matrix, [[30, 10, 0], [30, 30, 0], [0, 0, 0]])
    assert held_out.overall == pytest.approx(0.6)
    assert held_out.brier == pytest.approx(2 * (0.6 * 0.05**2 + 0.3 * 0.6**2 + 0.1 * 0.75**2))
    np.testing.assert_allclose(held_out.producers, [0.5, 0.75, np.nan])
    np.testing.assert_allclose(held_out.users, [0.75, 0.5, np.nan])
    np.testing.assert_allclose(held_out.f1, [0.6, 0.6, np.nan])
    assert [(s.area, s.rival, s.rival_membership) for s in held_out.suspects()] == [(2, 0, 0.75)]
    found = [(band.low, band.share, band.confidence, band.accuracy) for band in held_out.reliability()]
    np.testing.assert_allclose(found, [(0.5, 0.3, 0.6, 0), (0.7, 0.1, 0.75, 0), (0.9, 0.6, 0.95, 1)])


def test_classes_are_distinct_only_if_no_trial_confuses_them():
    truth = np.repeat([0, 1, 2], 200)
    first = truth.copy()
    first[:3] = 1  # 1.5 % of class 0
    second = truth.copy()
    second[[200, 201]] = 2  # 1 % of class 1
    second[400:] = 0
    distinct = distinct_classes([(truth, first), (truth, second)], 3)
    assert distinct.tolist() == [[False, False, True], [True, False, True], [False, True, False]]
