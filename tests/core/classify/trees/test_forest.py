from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier

from covermap.core.classify.classifier import memberships
from covermap.core.classify.trees import forest as module
from covermap.core.classify.trees.bins import Bins
from covermap.core.classify.trees.forest import Forest, ForestOptions, fit_forest
from covermap.core.errors import CovermapError
from covermap.core.legend import Legend


def fit(pixels, classes, run=map, **options):
    legend = Legend.from_names({code: str(code) for code in range(classes.max() + 1)})
    return fit_forest(pixels, classes, legend, ForestOptions(**options), run)


def blobs(count, classes=4, bands=5, seed=0, dtype=np.float64):
    random = np.random.default_rng(seed)
    labels = np.arange(count) % classes
    means = np.random.default_rng(0).uniform(20, 28, (bands, classes))
    return (means[:, labels] + random.normal(0, 2, (bands, count))).astype(dtype), labels


def votes_one_by_one(forest, pixels):
    votes = np.zeros((len(forest.legend), pixels.shape[1]), int)
    for place, pixel in enumerate(pixels.T.astype(np.float32)):
        for tree in forest.trees:
            node = 0
            while tree.band[node] >= 0:
                node = tree.right[node] if pixel[tree.band[node]] > tree.threshold[node] else tree.left[node]
            votes[tree.value[node], place] += 1
    return votes


@settings(max_examples=25)
@given(
    st.integers(2, 6),
    st.integers(1, 9),
    st.integers(1, 23),
    st.booleans(),
    st.sampled_from([None, 1, 3]),
    st.sampled_from([np.uint8, np.int16, np.float32, np.float64]),
)
def test_both_ways_of_voting_agree_with_a_plain_walk(classes, bands, trees, extra, depth, dtype):
    pixels, labels = blobs(200, classes, bands, trees, dtype)
    forest = fit(pixels, labels, trees=trees, extra=extra, max_depth=depth).forest
    at_thresholds = np.tile(forest.trees[0].threshold[:20], (bands, 1))
    others = np.hstack([blobs(70, classes, bands, 99)[0], at_thresholds, np.full((bands, 2), [-1e30, 1e30])])
    expected = votes_one_by_one(forest, others)
    assert np.array_equal(forest.votes(others), expected)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(module, "_MAX_SLICED_NODES", 0)
        walked = Forest(forest.legend, forest.trees, bands)
    assert np.array_equal(walked.votes(others), expected)
    assert np.array_equal(walked.predict(others), forest.predict(others))


FLOATS = st.floats(-(2.0**99), 2.0**99, width=32)


@given(st.lists(FLOATS, max_size=30), st.lists(FLOATS, max_size=30))
def test_bins_are_those_of_a_binary_search(edges, values):
    edges = np.unique(np.array(edges, np.float32))
    values = np.concatenate([values, edges, np.nextafter(edges, np.float32(np.inf))]).astype(np.float32)
    assert np.array_equal(Bins([edges]).digitize(values[None])[0], np.searchsorted(edges, values))


def test_a_case_worked_on_paper():
    # Band 0 tells class 2 from the rest, and band 1 class 0 from class 1. With weights of 2, 2 and 4, the root's
    # impurity is 8 - 24 / 8 = 5. Band 0 leaves 4 - 8 / 4 = 2 of it, and band 1 removes the rest.
    pixels = np.array([[0, 0, 0, 0, 9, 9, 9, 9], [0, 0, 9, 9, 0, 0, 9, 9], [5] * 8])
    fitted = fit(pixels, np.array([0, 0, 1, 1, 2, 2, 2, 2]), trees=1, extra=True, bands_tried=3)
    assert fitted.forest.trees[0].band.tolist() == [0, 1, -1, -1, -1]
    np.testing.assert_allclose(fitted.importance, [3 / 5, 2 / 5, 0])


def test_a_split_lies_halfway_across_a_gap():
    pixels = np.repeat([[0, 1, 2, 98, 99, 100]], 30, axis=1)
    forest = fit(pixels, np.repeat([0, 1], 90), trees=5).forest
    assert forest.predict(np.array([[47, 53]])).tolist() == [0, 1]


@pytest.mark.parametrize("extra", [False, True])
def test_accuracy_importance_and_out_of_bag_are_like_scikit_learns(extra):
    pixels, labels = blobs(1500)
    others, truth = blobs(6000, seed=1)
    ours = fit(pixels, labels, extra=extra)
    theirs = ExtraTreesClassifier(random_state=0) if extra else RandomForestClassifier(oob_score=True, random_state=0)
    theirs.fit(pixels.T, labels)
    assert (ours.forest.predict(others) == truth).mean() == pytest.approx(theirs.score(others.T, truth), abs=0.01)
    np.testing.assert_allclose(ours.importance, theirs.feature_importances_, atol=0.03)
    if not extra:
        assert (ours.out_of_bag.argmax(axis=0) == labels).mean() == pytest.approx(theirs.oob_score_, abs=0.02)
        assert ours.out_of_bag.sum(axis=0).mean() == pytest.approx(100 / np.e, abs=1)


def test_out_of_bag_accuracy_on_random_labels_is_chance():
    pixels, labels = blobs(1000, 2)
    labels = np.random.default_rng(0).permutation(labels)
    fitted = fit(pixels, labels)
    assert (fitted.forest.predict(pixels) == labels).mean() > 0.99
    assert (fitted.out_of_bag.argmax(axis=0) == labels).mean() == pytest.approx(0.5, abs=0.06)


def test_stopping_early_hardly_changes_the_map_and_never_contradicts_the_memberships():
    forest = fit(*blobs(800)).forest
    others = blobs(50_000, seed=1)[0]
    labels = forest.predict(others)
    assert (labels == forest.votes(others).argmax(axis=0)).mean() > 0.999
    assert np.array_equal(memberships(forest.decision_function(others)).argmax(axis=0), labels)
    assert np.array_equal(forest.shares(others, early=True).argmax(axis=0), labels)


def test_results_depend_on_neither_threads_nor_blocks(monkeypatch):
    monkeypatch.setattr(module, "_GROWN_AT_ONCE", 5000)
    pixels, labels = blobs(500)
    others = blobs(3000, seed=1)[0]
    with ThreadPoolExecutor(3) as pool:
        threaded = fit(pixels, labels, pool.map, trees=30).forest
    whole = fit(pixels, labels, trees=30).forest.decision_function(others)
    pieces = [threaded.decision_function(piece) for piece in np.split(others, [0, 1, 64, 1001], axis=1)]
    assert np.array_equal(np.hstack(pieces), whole)
    assert not np.array_equal(fit(pixels, labels, trees=30, seed=1).forest.decision_function(others), whole)


@pytest.mark.parametrize("extra", [False, True])
@pytest.mark.parametrize("change", [lambda x: x * 1e-12, lambda x: 10**x, lambda x: np.where(x < 17, -9999, x)])
def test_tiny_skewed_and_outlying_values_are_learned(change, extra):
    labels = np.arange(600) % 3
    pixels = change(
        20 + 3 * labels[None] + np.random.default_rng(0).normal(0, 0.3, (1, 600)) - 9 * (np.arange(600) < 1)
    )
    assert (fit(pixels, labels, trees=15, extra=extra).forest.predict(pixels) == labels).mean() > 0.99


def test_a_rare_class_and_one_useful_band_among_many_flat_ones():
    pixels = np.zeros((50, 5005))
    pixels[17] = np.concatenate([np.random.default_rng(0).normal(0, 1, 5000), np.linspace(5, 5.1, 5)])
    labels = np.repeat([0, 1], [5000, 5])
    assert np.array_equal(fit(pixels, labels, trees=15).forest.predict(pixels), labels)


def test_equal_pixels_of_different_classes_end_in_one_leaf():
    forest = fit(np.ones((2, 40)), np.repeat([0, 1], [5, 35]), trees=3).forest
    assert [len(tree) for tree in forest.trees] == [1, 1, 1]
    assert forest.predict(np.zeros((2, 3))).tolist() == [1, 1, 1]


def test_more_votes_and_classes_than_a_byte_holds():
    labels = np.repeat(np.arange(300), 2)
    pixels = np.array([labels // 20, labels % 20])
    forest = fit(pixels, labels, trees=260, extra=True).forest
    assert np.array_equal(forest.predict(pixels), labels)
    assert (forest.votes(pixels).max(axis=0) == 260).all()


def test_too_large_a_forest_is_refused(monkeypatch):
    monkeypatch.setattr(module, "MAX_NODES", 1000)
    with pytest.raises(CovermapError, match="nodes in the forest"):
        fit(*blobs(300))
