"""The measurements behind the training report, against plain and independent ways of making them."""

from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from covermap.core.covariance import usable_covariances
from covermap.core.training.band_subsets import best_subsets
from covermap.core.training.modes import count_modes
from covermap.core.training.runs import Runs
from covermap.core.training.separability import separability
from support import QUIET, signatures_of, statlog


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
