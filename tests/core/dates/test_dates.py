"""Composites and interpolation in time, against NumPy and plain loops."""

import itertools
import warnings

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from covermap.core.dates import compositing
from covermap.core.dates.gaps import interpolate


def cloudy(dates, seed, pixels=60):
    """Values (dates, 3, pixels) with NaN for cloud, from never cloudy to always; and which are clear."""
    random = np.random.default_rng(seed)
    clear = random.random((dates, pixels)) >= np.linspace(0, 1, pixels)
    return np.where(clear[:, None], random.normal(0.2, 0.2, (dates, 3, pixels)), np.nan).astype(np.float32), clear


@pytest.mark.parametrize("dates", [*range(1, 34), 64, 65])
def test_the_median_is_numpys(dates):
    values, clear = cloudy(dates, dates, 40_000 if dates == 3 else 200)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        expected = np.nanmedian(values, axis=0)
    for stored in (values, np.nan_to_num(values, nan=-9999)):
        assert np.array_equal(compositing.median(stored, clear), expected, equal_nan=True)


@pytest.mark.parametrize("size", range(1, 14))
def test_the_network_sorts_every_list_of_zeros_and_ones(size):
    lists = np.array(list(itertools.product([0, 1], repeat=size))).T
    for pair in compositing.sorting_network(size):
        lists[list(pair)] = np.sort(lists[list(pair)], axis=0)
    assert (np.diff(lists, axis=0) >= 0).all()


@given(st.integers(1, 9), st.integers(0, 1000))
def test_the_methods_that_pick_a_date(dates, seed):
    values, clear = cloudy(dates, seed)
    found = [compositing.medoid(values, clear), compositing.latest(values, clear)]
    for pixel in range(clear.shape[1]):
        seen = values[clear[:, pixel], :, pixel]
        expected = np.full((2, 3), np.nan)
        if len(seen):
            sums = [sum(float(np.linalg.norm(one - other)) for other in seen) for one in seen]
            expected = [seen[np.argmin(sums)], seen[-1]]
        assert np.array_equal([each[:, pixel] for each in found], expected, equal_nan=True)


def test_a_negative_reflectance_is_not_green():
    red_and_nir = np.array([[-0.02, -0.001], [0.03, 0.35], [0.01, -0.02], [0, 0]])[:, :, None]
    assert compositing.greenest(red_and_nir, np.ones((4, 1), bool), 0, 1).ravel().tolist() == [0.03, 0.35]


@given(st.integers(1, 12), st.integers(0, 1000))
def test_interpolation_is_numpys(dates, seed):
    values, clear = cloudy(dates, seed)
    times = np.random.default_rng(seed).integers(1, 40, dates).cumsum() + 738_000
    filled = interpolate(values[:, 0], times)
    assert np.array_equal(filled[clear], values[:, 0][clear])
    for series, known, found in zip(values[:, 0].T, clear.T, filled.T):
        expected = np.interp(times, times[known], series[known]) if known.any() else series
        np.testing.assert_allclose(found, expected, atol=1e-6)


def test_a_gap_between_two_scenes_of_its_own_day():
    assert interpolate(np.array([[1], [np.nan], [3]]), [5, 5, 5]).ravel().tolist() == [1, 2, 3]
