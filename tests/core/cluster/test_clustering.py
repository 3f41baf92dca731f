import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from sklearn.cluster import KMeans
from textbook import overlapping_classes

from covermap.core.cluster.clusters import cluster_colours
from covermap.core.cluster.isodata import IsodataLimits, isodata
from covermap.core.cluster.kmeans import PixelSample, Stopping, diagonal_centres, kmeans
from covermap.core.colours import to_rgb
from support import QUIET


@given(seed=st.integers(0, 1000), iterations=st.sampled_from([1, 3, 300]))
def test_kmeans_equals_scikit_learns_lloyd(seed, iterations):
    pixels, _ = overlapping_classes(seed, 4, 5, 100)
    start = pixels[:, ::100].T
    theirs = KMeans(5, init=start, n_init=1, max_iter=iterations, tol=0, algorithm="lloyd").fit(pixels.T)
    assert np.allclose(
        kmeans(PixelSample(pixels), start, Stopping(1, iterations), QUIET).centres, theirs.cluster_centers_
    )


def test_three_changed_pixels_of_ten_is_seventy_percent():
    pixels, start = np.array([[0.0, 1, 2, 3, 4, 20, 21, 22, 23, 24]]), np.array([[0.0], [3.0]])
    for fit in (
        kmeans(PixelSample(pixels), start, Stopping(0.7, 9), QUIET),
        isodata(PixelSample(pixels), start, IsodataLimits(2, 0, 99, 0), Stopping(0.7, 9), QUIET),
    ):
        assert [step.unchanged for step in fit.steps] == [None, 0.7] and fit.converged
    assert len(kmeans(PixelSample(pixels), start, Stopping(0.71, 9), QUIET).steps) == 3


@given(seed=st.integers(0, 1000), most=st.integers(2, 9), iterations=st.integers(1, 12))
def test_isodata_keeps_to_n_and_m(seed, most, iterations):
    pixels = PixelSample(overlapping_classes(seed, 3, 8, 40)[0])
    fit = isodata(
        pixels,
        diagonal_centres(pixels.sample, 2),
        IsodataLimits.for_pixels(pixels, most, 0.02),
        Stopping(1, iterations),
        QUIET,
    )
    assert 1 <= len(fit.centres) <= most and len(fit.steps) <= iterations


@given(count=st.integers(1, 40), bands=st.integers(1, 8))
def test_cluster_colours_can_be_told_apart(count, bands):
    colours = np.array(
        [to_rgb(each) for each in cluster_colours(np.random.default_rng(0).normal(size=(count, 1)) * np.ones(bands))]
    )
    assert (np.linalg.norm(colours[:, None] - colours, axis=2) + 999 * np.eye(count)).min() > 38
