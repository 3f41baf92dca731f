import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import cython_blas
from scipy.stats import chi2, multivariate_normal
from textbook import Textbook, overlapping_classes
from threadpoolctl import threadpool_info, threadpool_limits

from covermap.core.classify.classifier import confidence, memberships, runner_up
from covermap.core.classify.decision_rules import build_rule
from covermap.core.classify.options import Overlap, Priors, Rule, RuleOptions
from covermap.core.errors import CovermapError
from covermap.core.moments import Moments, pooled
from covermap.core.monitor import Monitor
from covermap.core.numeric import arrays, scipy_blas
from covermap.core.numeric.quadratic_forms import QuadraticForms
from covermap.core.numeric.scipy_blas import scipy_product
from support import QUIET, signatures_of, statlog

RULES = list(Rule)


def rule_for(pixels, codes, rule=Rule.MAXIMUM_LIKELIHOOD, monitor=QUIET, **options):
    return build_rule(signatures_of(pixels, codes), RuleOptions(rule, **options), monitor)


@given(
    seed=st.integers(0, 1000),
    bands=st.sampled_from([2, 3, 7, 12, 40]),
    classes=st.sampled_from([2, 3, 8, 17]),
    units=st.sampled_from([(1e-4, 0, "f4"), (100, 0, "u2"), (100, -3000, "i2"), (1, 1e6, "f8"), (1e5, 0, "i4")]),
    rule=st.integers(0, 4),
)
def test_labels_equal_the_float64_textbook(seed, bands, classes, units, rule):
    pixels, codes = overlapping_classes(seed, bands, classes, 10 * bands + 30, *units[:2])
    pixels = pixels.astype(units[2])
    others = pixels[::-1] if seed % 2 else pixels
    if rule == 4 and units[1] == 1e6:
        return  # all the angles are then too small for the textbook's arccos to tell apart
    before = others.copy()
    assert np.array_equal(
        rule_for(pixels, codes, RULES[rule]).predict(others), Textbook(pixels, codes).predict(rule, others)
    )
    assert np.array_equal(others, before)


@pytest.mark.parametrize("bands", [3, 10, 40])
@pytest.mark.parametrize("rule", [0, 1, 2, 4])
def test_pixels_a_hair_from_a_boundary_fall_on_the_right_side(bands, rule):
    pixels, codes = overlapping_classes(1, bands, 4, 500, 100)
    book = Textbook(pixels, codes)
    near, far = pixels[:, :1000].copy(), pixels[:, 1000:].copy()
    side = book.predict(rule, near)
    for _ in range(26):  # bisect to well inside float32's rounding
        middle = (near + far) / 2
        same = book.predict(rule, middle) == side
        near[:, same], far[:, ~same] = middle[:, same], middle[:, ~same]
    close = np.hstack([near, far])
    assert np.array_equal(rule_for(pixels, codes, RULES[rule]).predict(close), book.predict(rule, close))


def test_few_pixels_need_float64(monkeypatch):
    pixels, codes = overlapping_classes(2, 10, 12, 2000, 100)
    redone, exactly = [], QuadraticForms._exact_argmin
    monkeypatch.setattr(QuadraticForms, "_exact_argmin", lambda self, p: redone.append(p.shape[1]) or exactly(self, p))
    rule_for(pixels, codes).predict(pixels)
    assert sum(redone) < 0.02 * len(codes)


@pytest.mark.parametrize("bands", [12, 45])
@pytest.mark.parametrize("scipy_has_one", [False, True])
def test_labels_are_the_same_without_blas(monkeypatch, bands, scipy_has_one):
    pixels, codes = overlapping_classes(3, bands, 6, 2500, 100)
    monkeypatch.setattr(
        arrays, "is_faster_than_einsum", lambda multiply, *_: scipy_has_one and multiply is not np.matmul
    )
    assert np.array_equal(rule_for(pixels, codes).predict(pixels), Textbook(pixels, codes).predict(0, pixels))


LAYOUTS = [
    lambda matrix: matrix,
    np.asfortranarray,
    lambda matrix: np.pad(matrix, 2)[2:-2, 2:-2],
    lambda matrix: np.repeat(matrix, 2, axis=1)[:, ::2],
    lambda matrix: matrix[::-1].copy()[::-1],
]


@given(
    st.tuples(*[st.sampled_from([1, 2, 7, 300])] * 3),
    st.tuples(*[st.sampled_from(LAYOUTS)] * 3),
    st.sampled_from([np.uint16, np.float32, np.float64]),
    st.sampled_from([np.float32, np.float64]),
)
def test_scipy_multiplies_matrices_of_any_layout(sizes, layouts, given_type, result_type):
    left, right = (np.random.default_rng(0).integers(0, 9, shape) for shape in (sizes[:2], sizes[1:]))
    out = layouts[2](np.full(sizes[::2], np.nan, result_type))
    scipy_product(layouts[0](left.astype(result_type)), layouts[1](right.astype(given_type)), out)
    assert np.array_equal(out, left @ right)


def test_scipy_gets_its_threads_back():
    before, matrix = threadpool_info(), np.ones((400, 400))
    with ThreadPoolExecutor(4) as pool:
        results = pool.map(lambda _: scipy_product(matrix, matrix, np.empty_like(matrix)), range(12))
    assert all((result == 400).all() for result in results)
    assert all(library in threadpool_info() for library in before)


@pytest.mark.parametrize("fault", ["no SciPy", "no table", "another table"])
def test_products_fall_back_when_scipys_blas_cannot_be_loaded(monkeypatch, fault):
    if fault == "no SciPy":
        monkeypatch.setitem(sys.modules, "scipy.linalg", None)
    elif fault == "no table":
        monkeypatch.delattr(cython_blas, "__pyx_capi__")
    else:
        monkeypatch.setattr(cython_blas, "__pyx_capi__", {"sgemm": 1, "dgemm": 2})
    monkeypatch.setattr(scipy_blas, "_load_blas", scipy_blas._load_blas.__wrapped__)
    assert scipy_blas._load_blas() is None
    left, right = np.arange(6.0).reshape(2, 3), np.arange(12.0).reshape(3, 4)
    assert np.array_equal(scipy_product(left, right, np.empty((2, 4), np.float32)), left @ right)


def test_scipys_openblas_is_held_to_one_thread():
    if not any(library["internal_api"] == "openblas" for library in threadpool_info()):
        pytest.skip("SciPy does not use OpenBLAS here")
    with threadpool_limits(2), scipy_blas._load_blas().one_thread:
        assert 1 in [library["num_threads"] for library in threadpool_info()]


def test_three_hundred_classes():
    pixels, codes = overlapping_classes(4, 2, 300, 25, 100)
    for rule in (0, 2, 3):
        assert np.array_equal(
            rule_for(pixels, codes, RULES[rule]).predict(pixels), Textbook(pixels, codes).predict(rule, pixels)
        )


@pytest.mark.parametrize(
    ("options", "errors"),
    [
        ({}, 286),
        ({"priors": Priors.TRAINING_SHARE}, 304),
        ({"pooled": True}, 321),
        ({"pooled": True, "rule": Rule.MAHALANOBIS}, 321),
        ({"pooled": True, "priors": Priors.TRAINING_SHARE}, 343),
        ({"rule": Rule.MINIMUM_DISTANCE}, 450),
    ],
)
def test_statlog_error_counts(options, errors):
    classifier, (pixels, codes) = rule_for(*statlog("train"), **options), statlog("test")
    assert (classifier.legend.values[classifier.predict(pixels)] != codes).sum() == errors


def test_thresholds():
    pixels, codes = overlapping_classes(5, 4, 3, 400, 100)
    book, everywhere = Textbook(pixels, codes), np.arange(1200)
    own = book.mahalanobis(pixels)[book.predict(0, pixels), everywhere]
    for number, options, rejected in (
        (0, {"reject_probability": 0.05}, chi2.sf(own, 4) < 0.05),
        (1, {"max_distance": 2.5}, book.mahalanobis(pixels).min(axis=0) > 2.5**2),
        (2, {"max_distance": 300}, book.distance(pixels).min(axis=0) > 300),
        (4, {"max_angle": 1.5}, book.angle(pixels).min(axis=0) > 1.5),
    ):
        assert 0 < rejected.sum() < 1200
        labels = rule_for(pixels, codes, RULES[number], **options).predict(pixels)
        assert np.array_equal(labels, np.where(rejected, 3, book.predict(number, pixels)))


@pytest.mark.parametrize("dtype", ["u2", "f4"])
@pytest.mark.parametrize("overlap", list(Overlap))
@pytest.mark.parametrize("fill_gaps", [False, True])
def test_parallelepiped_options(dtype, overlap, fill_gaps):
    pixels, codes = overlapping_classes(6, 3, 4, 300, 10)
    pixels = pixels.astype(dtype)
    book = Textbook(pixels, codes)
    inside, costs = book.boxes(pixels, 1.5), book.likelihood(pixels)
    shared = {Overlap.LIKELIEST: np.where(inside, costs, np.inf).argmin(0), Overlap.FIRST: inside.argmax(0)}.get(
        overlap, 4
    )
    expected = np.select(
        [inside.sum(0) == 1, inside.sum(0) > 1], [inside.argmax(0), shared], costs.argmin(0) if fill_gaps else 4
    )
    classifier = rule_for(pixels, codes, Rule.PARALLELEPIPED, box_deviations=1.5, overlap=overlap, fill_gaps=fill_gaps)
    assert {0, 1, 2} <= set(inside.sum(0))
    assert np.array_equal(classifier.predict(pixels), expected)


def test_posteriors_with_a_table_of_priors_equal_scipys():
    pixels, codes = overlapping_classes(7, 3, 3, 200, 50)
    book = Textbook(pixels, codes)
    joint = np.array(
        [w * multivariate_normal(m, c).pdf(pixels.T) for w, m, c in zip((1, 2, 7), book.means, book.covariances)]
    )
    classifier = rule_for(pixels, codes, priors=Priors.TABLE, prior_table={1: 10, "2": 20, 3.0: 70})
    assert np.allclose(memberships(classifier.decision_function(pixels)), joint / joint.sum(axis=0), atol=1e-9)
    assert np.array_equal(classifier.predict(pixels), joint.argmax(axis=0))


@pytest.mark.parametrize("rule", RULES)
def test_soft_outputs_agree_with_the_labels(rule):
    pixels, codes = overlapping_classes(8, 4, 3, 200, 50)
    classifier = rule_for(pixels, codes, rule)
    scores, labels = classifier.decision_function(pixels), classifier.predict(pixels)
    shares = memberships(scores)
    assert np.allclose(shares.sum(axis=0), 1)
    assert np.array_equal(shares.argmax(axis=0), labels)
    assert np.array_equal(confidence(shares, labels), shares.max(axis=0))
    second = np.where(np.isinf(np.sort(scores, axis=0)[-2]), 3, np.argsort(scores, axis=0)[-2])
    assert np.array_equal(runner_up(scores, labels), second)


@given(seed=st.integers(0, 1000), few=st.sampled_from([1, 2, 5, 30]), rule=st.sampled_from(RULES[:2]))
def test_shrinkage_ignores_units_and_redundant_bands(seed, few, rule):
    pixels, codes = overlapping_classes(seed, 5, 3, 80)
    pixels[2, codes == 2] = 31  # constant within one class
    chosen = slice(0, 160 + few)
    expected = rule_for(pixels[:, chosen], codes[chosen], rule).predict(pixels)
    rescaled = pixels * np.array([1e-6, 1, 1e4, 3, 0.01])[:, None] + np.array([0, -50, 1e5, 0, 0])[:, None]
    padded = np.vstack([np.full(240, 0.1), pixels, pixels[1], 2 * pixels[0] - pixels[3]])
    for variant in (rescaled, padded):
        assert np.array_equal(rule_for(variant[:, chosen], codes[chosen], rule).predict(variant), expected)


def test_the_log_names_class_band_and_remedy_and_shrinkage_can_be_off():
    pixels, codes = overlapping_classes(9, 3, 2, 100)
    pixels[1, codes == 2] = 30
    lines = []
    rule_for(pixels, codes, monitor=Monitor(warn=lines.append))
    assert lines == ["Covariance shrunk 10% toward the pooled one: class 2 is constant in band 2."]
    with pytest.raises(CovermapError, match="class 2 is constant in band 2"):
        rule_for(pixels, codes, shrink=False)


@pytest.mark.parametrize("rule", RULES)
def test_one_pixel_a_class_still_classifies(rule):
    pixels = np.array([[10, 200, 90], [80, 20, 150], [5, 60, 240], [7, 7, 7]])
    assert rule_for(pixels, [1, 2, 3], rule).predict(pixels).tolist() == [0, 1, 2]


def test_a_band_that_is_constant_within_every_class_still_separates_them():
    rng = np.random.default_rng(0)
    pixels, codes = np.vstack([rng.normal(size=200), np.repeat([3.0, 4.0], 100)]), np.repeat([1, 2], 100)
    assert np.array_equal(rule_for(pixels, codes).predict(pixels), codes - 1)


@given(seed=st.integers(0, 1000), cuts=st.sets(st.integers(1, 99), max_size=8))
def test_moments_merge_stably_far_from_zero(seed, cuts):
    small = np.random.default_rng(seed).integers(0, 9, (3, 100))
    merged = pooled(Moments.from_pixels(part) for part in np.split(small + 1e9, sorted(cuts), axis=1))
    assert merged.count == 100
    assert np.allclose(merged.covariance, np.cov(small), atol=1e-5)
    assert np.array_equal(merged.maximum, small.max(axis=1) + 1e9)
