from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from covermap.core.assess.allocation import allocate
from covermap.core.assess.options import Estimator
from covermap.core.assess.reference_points import MapAtPoints, assess_points, fit_design, post_stratified
from covermap.core.assess.sample_design import SampleDesign
from covermap.core.legend import Legend

NAMES = {1: "crop", 2: "forest", 3: "water"}


@given(
    st.lists(st.tuples(st.integers(0, 10**9), st.floats(0.01, 1e9)), min_size=1, max_size=12),
    st.integers(1, 5000),
    st.integers(0, 80),
)
def test_allocations_add_up_and_stay_in_bounds(strata, size, minimum):
    available, weights = map(np.array, zip(*strata))
    counts = allocate(size, weights, available, minimum)
    assert counts.sum() == min(size, available.sum()) and (counts <= available).all()
    assert (counts >= np.minimum(available, min(minimum, size // len(strata)))).all()


@pytest.mark.parametrize("kind", ["stratified", "other strata", "simple", "post-stratified"])
def test_estimates_are_unbiased_and_intervals_cover(kind):
    rng, size = np.random.default_rng(1), 60_000
    mapped = rng.choice(3, size, p=[0.6, 0.3, 0.1])
    truth = np.where(rng.random(size) < np.array([0.85, 0.7, 0.6])[mapped], mapped, rng.integers(0, 3, size))
    area = 1 + (truth == 0) * 0.3 + rng.random(size) * 0.3  # as on a geographic grid, and related to the class
    strata = {"other strata": np.where(rng.random(size) < 0.7, mapped, 1), "simple": np.zeros(size, int)}.get(
        kind, mapped
    )
    members, legend = [np.flatnonzero(strata == h) for h in np.unique(strata)], Legend.from_names(NAMES)
    right = area * (mapped == truth)
    true = np.array(
        [
            right.sum() / area.sum(),
            right[mapped == 1].sum() / area[mapped == 1].sum(),
            right[truth == 1].sum() / area[truth == 1].sum(),
            area[truth == 2].sum(),
        ]
    )
    values, covered = [], []
    for _ in range(400):
        groups = [np.arange(size)] if kind == "post-stratified" else members
        at = np.hstack([rng.choice(group, 600 // len(groups), replace=False) for group in groups])
        areas, pixels = np.bincount(mapped, area, 4), np.bincount(mapped, minlength=4)
        found = MapAtPoints(legend, areas, "ha", pixels, mapped[at], mapped[at] + 1, area[at])
        labels = np.where(rng.random(600) < 0.1, -1, truth[at])  # as if labelling had stopped early
        estimator = Estimator.SIMPLE if kind == "simple" else Estimator.OTHER_STRATA
        sizes = np.bincount(strata)
        design = SampleDesign.from_strata(estimator, list("abc")[: len(sizes)], sizes, strata[at], area[at])
        design = fit_design(replace(design, codes=[1, 2, 3]), found, labels)
        design = post_stratified(found) if kind == "post-stratified" else design
        result = assess_points(found, labels, replace(design, in_turn=labels >= 0))
        estimates = [result.overall, result.classes[1].users, result.classes[1].producers, result.classes[2].area]
        values.append([each.value for each in estimates])
        covered.append([each.interval[0] <= value <= each.interval[1] for each, value in zip(estimates, true)])
    assert (np.abs(np.mean(values, axis=0) - true) < 3.5 * np.std(values, axis=0) / 400**0.5).all()
    assert np.mean(covered, axis=0) == pytest.approx(0.955, abs=0.035)
