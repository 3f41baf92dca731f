import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from covermap.core.numeric.diffusion import HALO, Contrast, Diffusion


def smoothed(plane, guide, active, tolerance=1, **more):
    result = plane.astype(np.float32).ravel()
    Diffusion(Contrast.from_block(guide[None], active, np.ones(1)), tolerance).smooth(result, **more)
    return result.reshape(plane.shape)


def test_without_edges_it_is_a_plain_mean():
    plane = np.random.default_rng(0).normal(size=(20, 23))
    inner = np.s_[HALO:-HALO, HALO:-HALO]
    for steps, size in (([1], 3), ([1, 3], 9)):
        found = smoothed(plane, np.zeros(plane.shape), np.ones(plane.shape, bool), steps=steps)
        np.testing.assert_allclose(found[inner], ndimage.uniform_filter(plane, size)[inner], atol=1e-6)


def test_nothing_crosses_a_strong_edge_unless_edges_are_ignored():
    line = np.zeros((12, 13))
    line[:, 6] = 100
    active = np.ones(line.shape, bool)
    np.testing.assert_array_equal(smoothed(line, line, active), line)
    np.testing.assert_allclose(smoothed(line, line, active, np.inf)[:, 6], 100 / 9, rtol=1e-5)


@given(st.integers(1, 12), st.integers(1, 12), st.integers(0, 99))
def test_it_keeps_the_total_and_the_range_and_leaves_inactive_pixels_alone(rows, columns, seed):
    rng = np.random.default_rng(seed)
    plane, guide = rng.normal(size=(2, rows, columns)).astype(np.float32)
    active = rng.random((rows, columns)) < 0.8
    found = smoothed(plane, np.where(active, guide, np.nan), active)
    np.testing.assert_array_equal(found[~active], plane[~active])
    np.testing.assert_allclose(found.sum(), plane.sum(), atol=1e-4)
    assert plane.min() - 1e-6 <= found.min() <= found.max() <= plane.max() + 1e-6
