import runpy

import headless
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, stats

from covermap.core.assess.allocation import allocate_for_margin, relative_margin
from covermap.core.assess.difference import accuracy_difference
from covermap.core.assess.intervals import Outcome, StratifiedCounts, lower_limit
from covermap.core.assess.options import Estimator
from covermap.core.assess.sample_design import SampleDesign

SIMULATION = runpy.run_path(str(headless.ROOT / "benchmarks" / "interval_coverage.py"))


def interval(areas, points, hits, level=0.95):
    areas, points, hits = (np.array(each, float) for each in (areas, points, hits))
    anywhere = np.ones(len(areas), bool)
    counts = StratifiedCounts(areas, points, 1.0 * anywhere, Outcome(hits, anywhere), Outcome(points - hits, anywhere))
    return lower_limit(counts, level), 1 - lower_limit(counts.swapped(), level)


@pytest.mark.parametrize("name", SIMULATION["POPULATIONS"])
def test_intervals_cover_and_stay_narrow(name):
    """With 100 samples, a true coverage of 95 % falls below 87 % once in 2,000 figures. The benchmark is finer."""
    found = SIMULATION["simulate"](SIMULATION["POPULATIONS"][name], 100)
    assert found.covering >= 0.87 and found.widening < 2
    assert found.normal < 0.7 or name != "A 0.5 % class, a third of it omitted"


@pytest.mark.parametrize("hits", [0, 50])
def test_one_stratum_without_variation_gives_clopper_pearson(hits):
    assert interval([1], [50], [hits]) == pytest.approx(tuple(stats.binomtest(hits, 50).proportion_ci()))


def test_an_unseen_class_equals_the_recipe_worked_with_scipy():
    """40 of 50 in a stratum of 0.5 %, and none of 400 in the rest."""
    areas = np.array([0.005, 0.995])
    up = np.hypot(*areas * (stats.beta.ppf(0.975, [40.5, 0.5], [10.5, 400.5]) - [0.8, 0]))
    odds = optimize.brentq(lambda t: (0.996 - t * 0.004) ** 2 - (up + t * up) ** 2, 0, 0.996 / 0.004)
    assert interval(areas, [50, 400], [40, 0])[1] == pytest.approx(1 / (1 + odds))


@given(st.lists(st.tuples(st.floats(1e-3, 1e6), st.integers(1, 400), st.floats(0, 1)), min_size=1, max_size=6))
def test_intervals_hold_the_estimate_have_width_and_grow_with_the_level(strata):
    areas, points, shares = map(np.array, zip(*strata))
    hits = (points * shares).round()
    low, high = interval(areas, points, hits)
    lower, higher = interval(areas, points, hits, 0.99)
    assert 0 <= lower <= low <= np.average(hits / points, weights=areas) + 1e-12 <= high + 2e-12
    assert low < high <= higher <= 1


def test_the_planned_size_is_the_smallest_that_meets_the_margin():
    pixels, shares, floor = np.array([5_000, 595_000, 400_000]), np.array([0.8, 0.002, 0.001]), np.full(3, 50)
    counts = allocate_for_margin(pixels, shares, floor, 0.25, 0.95)
    assert relative_margin(pixels, shares, counts, 0.95) <= 0.25 < relative_margin(pixels, shares, counts * 0.98, 0.95)


def p_values(first_only, second_only, samples):
    """For a common and a rare stratum, from the shares of each that only one map has right."""
    rng = np.random.default_rng(0)
    stratum = np.repeat([0, 1], [350, 100])
    everywhere = np.ones(len(stratum), bool)
    sizes = np.array([990_000, 10_000])
    design = SampleDesign.from_strata(Estimator.OTHER_STRATA, ["a", "b"], sizes, stratum, 1.0 * everywhere)
    for _ in range(samples):
        chance = rng.random(len(stratum))
        first, second = chance < 1 - np.take(second_only, stratum), chance > np.take(first_only, stratum)
        test = accuracy_difference(design, (first, second), first != second, everywhere, everywhere)
        assert (test.p_value < 0.05) != (test.difference.interval[0] <= 0 <= test.difference.interval[1])
        yield test.p_value, test.difference.value


def test_equally_accurate_maps_seldom_differ_significantly():
    assert np.mean([p < 0.05 for p, _ in p_values([0, 0.495], [0.005, 0], 60)]) < 0.1


def test_the_better_map_wins_although_it_loses_more_points():
    found = np.array(list(p_values([0, 0.6], [0.06, 0], 20)))
    assert (found[:, 0] < 0.05).all() and (found[:, 1] > 0).all()
