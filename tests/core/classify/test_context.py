import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from covermap.core.classify.context import HALO, MarkovRandomField


def test_without_edges_it_is_iterated_conditional_modes_on_a_nine_by_nine_window():
    scores = np.random.default_rng(0).normal(0, 2, (3, 40, 44)).astype(np.float32)
    context = MarkovRandomField(np.array([3, 4, 5], np.float32), np.ones(1))
    expected = scores
    for _ in range(3):
        support = ndimage.uniform_filter(1.0 * (expected == expected.max(axis=0)), (1, 9, 9))
        expected = scores + context.weights[:, None, None] * support
    found = context.apply(scores, np.zeros((1, 40, 44)), np.ones((40, 44), bool))
    inner = np.s_[:, HALO:-HALO, HALO:-HALO]
    np.testing.assert_allclose(found[inner], expected[inner], atol=1e-4)


def test_a_narrow_but_unanimous_lead_is_not_overturned_by_a_rarer_class():
    scores = np.log([0.51, 0.49], dtype=np.float32)[:, None, None] * np.ones((2, 20, 20), np.float32)
    found = MarkovRandomField.from_scene(1, np.array([0.99, 0.01]), np.ones(1)).apply(
        scores, scores[:1], np.ones((20, 20), bool)
    )
    assert (found[0] > found[1]).all()


@given(st.integers(1, 12), st.integers(1, 12), st.integers(0, 99))
def test_inactive_pixels_neither_give_nor_get(rows, columns, seed):
    rng = np.random.default_rng(seed)
    scores, values = rng.normal(size=(2, 3, rows, columns)).astype(np.float32)
    active, context = (
        rng.random((rows, columns)) < 0.7,
        MarkovRandomField.from_scene(1, np.array([0.2, 0.3, 0.5]), np.ones(3)),
    )
    first = context.apply(scores, values, active)
    second = context.apply(np.where(active, scores, -np.inf), np.where(active, values, np.nan), active)
    np.testing.assert_array_equal(first[:, active], second[:, active])
    np.testing.assert_array_equal(first[:, ~active], scores[:, ~active])
